"""The benchmark's data, from Debian's dataset-fashion-mnist and wordnet-base."""

import gzip
import os
from pathlib import Path

import numpy as np

FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
WORDNET = Path(os.environ.get("WORDNET", "/usr/share/wordnet"))
CACHE = Path(__file__).parent / ".cache"


def _idx(kind, header_bytes):
    parts = (gzip.decompress((FASHION / f"{part}-{kind}-ubyte.gz").read_bytes()) for part in ("train", "t10k"))
    return np.concatenate([np.frombuffer(part, np.uint8, offset=header_bytes) for part in parts])


def prepare():
    """Compute once what would otherwise count toward each case's peak memory."""
    if (CACHE / "table.csv").exists():
        return
    if not (FASHION.exists() and WORDNET.exists()):
        raise SystemExit("The data is missing. On Debian: apt-get install dataset-fashion-mnist wordnet-base")
    import pandas as pd
    from scipy import sparse
    from sklearn.decomposition import PCA, TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    CACHE.mkdir(exist_ok=True)
    random = np.random.default_rng(0)
    pixels = _idx("images-idx3", 16).reshape(-1, 784) / 255
    components = PCA(50, svd_solver="covariance_eigh").fit_transform(pixels)
    million = components[random.integers(70_000, size=1_000_000)] + random.normal(scale=0.2, size=(1_000_000, 50))
    arrays = {"pixels": pixels, "components": components, "million": million, "labels": _idx("labels-idx1", 8)}

    lines = (WORDNET / "data.noun").read_text().splitlines()
    definitions = [line.partition("|")[2] for line in lines if "|" in line]
    vectors = TfidfVectorizer().fit_transform(random.choice(np.array(definitions, object), 20_000, replace=False))
    sparse.save_npz(CACHE / "texts.npz", vectors)
    arrays["text map"] = TruncatedSVD(2, random_state=0).fit_transform(vectors)
    for name, array in arrays.items():
        np.save(CACHE / f"{name}.npy", np.ascontiguousarray(array))
    pd.DataFrame(million[:100_000]).add_prefix("pc").to_csv(CACHE / "table.csv", index=False)


def load(name, rows):
    """The first rows, read without mapping or loading the rest."""
    mapped = np.load(CACHE / f"{name}.npy", mmap_mode="r")
    count = rows * mapped[0].size
    return np.fromfile(mapped.filename, mapped.dtype, count, offset=mapped.offset).reshape(rows, *mapped.shape[1:])


def kept(name, make):
    path = CACHE / f"{name}.npy"
    if not path.exists():
        np.save(path, make())
    return np.load(path)


def _sources_of_the_million():
    return np.random.default_rng(0).integers(70_000, size=1_000_000)


def labels_of_the_million():
    return load("labels", 70_000)[_sources_of_the_million()]


def text_vectors(count):
    """all-MiniLM-L6-v2's, of WordNet's definitions of nouns."""

    def encode():
        from sentence_transformers import SentenceTransformer

        lines = [line.partition("|")[2].strip() for line in (WORDNET / "data.noun").open() if "|" in line]
        chosen = np.random.default_rng(0).choice(len(lines), count, replace=False)
        model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
        return model.encode([lines[line].split(";")[0] for line in chosen], batch_size=128)

    return kept(f"{count} text vectors", encode)


def with_map(name, rows):
    """Data, a picture and labels. The images have a real UMAP, and each of the million is drawn near its source's."""

    def fit():
        from umap import UMAP

        return UMAP(init="pca").fit_transform(load("components", 70_000))

    random = np.random.default_rng(0)
    if name in ("noise", "text vectors"):
        data = random.normal(size=(rows, 50)) if name == "noise" else text_vectors(20_000)[:rows]
        return data, data @ np.linalg.eigh(np.cov(data.T))[1][:, -2:], None
    picture = kept("map", fit)
    if name == "components":
        return load(name, rows), picture[:rows], load("labels", rows)
    # The scatter mixes the copies of about 20 images, so that drawn neighbors are as false as in the real picture.
    picture = picture[_sources_of_the_million()[:rows]] + random.normal(scale=0.03, size=(rows, 2))
    return load(name, rows), picture, labels_of_the_million()[:rows]


def pair(name, rows):
    """Data, and its first two principal components."""
    data = load(name, rows)
    return data, (load("components", rows) if name == "pixels" else data)[:, :2].copy()


def texts(rows):
    from scipy import sparse

    return sparse.load_npz(CACHE / "texts.npz")[:rows], load("text map", rows)


def awkward(kind, name, rows):
    data, embedding = pair(name, rows)
    random = np.random.default_rng(0)
    match kind:
        case "a far outlier":
            data[0] *= 1e9
            embedding[0] *= 1e9
        case "tight clusters":
            centers = random.integers(10, size=rows)
            data, embedding = (points[centers] + 1e-9 * points for points in (data, embedding))
        case "a Unix-time column":
            data[:, -1] = 1.7e9 + 3600.0 * random.permutation(rows)
        case "binary data":
            data = (data > data.mean(axis=0)).astype(float)
        case "a collapsed embedding":
            embedding[:] = 0
    return data, embedding
