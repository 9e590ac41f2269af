"""What is timed. Run as a script, this times one case whenever it is asked, and prints JSON.

A case takes a number of rows and other arguments, loads its input, and returns the work to time.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import corank
import inputs

K = 20
WARM_UP_ROWS = 1500
SHARED_MEASURES = ("trustworthiness", "continuity", "mrre_false", "mrre_missing", "lcmc")


def _read_out(analysis):
    return {name: float(analysis.curve(name).values[K]) for name in SHARED_MEASURES}


def every_k(rows, name="components", labels=False, kind=None, **options):
    data, embedding = inputs.awkward(kind, name, rows) if kind else inputs.pair(name, rows)
    classes = inputs.load("labels", rows) if labels else None
    return lambda: _read_out(corank.analyze(data, embedding, labels=classes, **options))


def one_number(rows, name="components", measure="trustworthiness"):
    data, embedding = inputs.pair(name, rows)
    return lambda: {measure: getattr(corank, measure)(data, embedding, k=K)}


def on_a_map(rows, call, name, **options):
    data, picture, labels = inputs.with_map(name, rows)

    def analyze():
        analysis = corank.analyze(data, picture, max_k=K, **options)
        return _read_out(analysis) | {"qnx": analysis.qnx()}

    return {
        "qnx": lambda: {"qnx": corank.qnx(data, picture, k=K, **options)},
        "analyze": analyze,
        "diagnose": lambda: {"qnx": corank.diagnose(data, picture, labels, **options).analysis.qnx()},
    }[call]


def umap_fit(rows):
    from umap import UMAP

    data = inputs.load("components", rows)
    return lambda: {"points": len(UMAP(init="pca").fit_transform(data))}


def faiss_flat(rows):
    import faiss

    data = inputs.load("components", rows).astype(np.float32)

    def work():
        index = faiss.IndexFlatL2(data.shape[1])
        index.add(data)
        index.search(data, K + 1)

    return work


def new_points(rows, **options):
    data, embedding = inputs.pair("million", rows)
    reference = data[1000:], embedding[1000:]
    return lambda: _read_out(corank.analyze(data[:1000], embedding[:1000], reference=reference, **options))


def binary_vectors(rows, is_packed, **options):
    """The pixels that are brighter than their mean, against the principal components."""
    data, pixels = inputs.load("components", rows), inputs.load("pixels", rows)
    bits = pixels > pixels.mean(axis=0)
    # Of the metrics for unpacked bits that rank as Hamming's does, the Euclidean one is the fastest.
    vectors, metric = (np.packbits(bits, axis=1), "bits") if is_packed else (bits.astype(np.float32), "euclidean")
    return lambda: _read_out(corank.analyze(data, vectors, embedding_metric=metric, **options))


def beside_umap(rows):
    """Fit umap-learn on all cores, and then diagnose that picture. Its spectral start alone can take far longer."""
    from umap import UMAP

    data, labels = inputs.load("million", rows), inputs.labels_of_the_million()[:rows]
    UMAP(init="pca").fit(data[:5000])  # smaller inputs would leave its search to be compiled

    def work():
        started = time.perf_counter()
        picture = UMAP(init="pca").fit_transform(data)
        fitted = time.perf_counter()
        str(corank.diagnose(data, picture, labels, approximate=True))
        return {"fitting": fitted - started, "diagnosing": time.perf_counter() - fitted}

    return work


def sweep(rows):
    """A second sweep finds every fit in the cache, so its time is all that a sweep adds to the fits."""
    from umap import UMAP

    data, grid = inputs.load("components", rows), {"n_neighbors": [15, 50], "min_dist": [0.1, 0.5]}

    def work():
        seconds = []
        with tempfile.TemporaryDirectory() as folder:
            for _ in range(2):
                started = time.perf_counter()
                str(corank.sweep(UMAP(n_jobs=1), data, grid, seeds=3, cache=folder))
                seconds.append(time.perf_counter() - started)
        return {"fitting": seconds[0] - seconds[1], "scoring": seconds[1]}

    return work


def diagnosis(rows, is_diagnosed):
    (data, embedding), labels = inputs.pair("components", rows), inputs.load("labels", rows)

    def work():
        found = (
            corank.diagnose(data, embedding, labels).analysis
            if is_diagnosed
            else corank.analyze(data, embedding, max_k=K)
        )
        return {"qnx": found.qnx()}

    return work


def five_embeddings(rows):
    data, components = inputs.load("pixels", rows), inputs.load("components", rows)
    embeddings = {str(first): components[:, first : first + 2].copy() for first in range(5)}
    return lambda: _read_out(corank.compare(data, embeddings)["0"])


def zadu(rows, name="components", backend="auto", on_umap=False):
    from zadu.engine.config import ExecutionConfig
    from zadu.zadu import ZADU

    data, embedding = inputs.with_map(name, rows)[:2] if on_umap else inputs.pair(name, rows)
    execution = ExecutionConfig(backend=backend, dtype="float32" if backend == "torch" else None)
    wanted = [{"id": measure, "params": {"k": K}} for measure in ("tnc", "mrre", "lcmc")]

    def work():
        parts = ZADU(wanted, data, execution=execution).measure(embedding)
        return {name: float(value) for part in parts for name, value in part.items()}

    return work


def sklearn(rows, name="components"):
    from sklearn.manifold import trustworthiness

    data, embedding = inputs.texts(rows) if name == "texts" else inputs.pair(name, rows)
    metric = "cosine" if name == "texts" else "euclidean"
    return lambda: {"trustworthiness": trustworthiness(data, embedding, n_neighbors=K, metric=metric)}


def product(rows, name="components", dtype="float64"):
    """All dot products, in blocks, on BLAS's own threads."""
    data = inputs.load(name, rows).astype(dtype)
    columns, out = data.T.copy(), np.empty((500, rows), dtype)

    def work():
        for start in range(0, rows, 500):
            np.matmul(data[start : start + 500], columns, out=out)

    return work


def both_aucs(rows):
    embedding, labels = inputs.pair("components", rows)[1], inputs.load("labels", rows)
    return lambda: {name: getattr(corank, name)(embedding, labels).mean for name in ("roc_auc", "pr_auc")}


def sklearn_aucs(rows):
    from sklearn.metrics import average_precision_score, roc_auc_score

    embedding, labels = inputs.pair("components", rows)[1], inputs.load("labels", rows)

    def areas(point):
        nearness = -np.delete(np.linalg.norm(embedding - embedding[point], axis=1), point)
        same = np.delete(labels == labels[point], point)
        return roc_auc_score(same, nearness), average_precision_score(same, nearness)

    return lambda: {"roc_auc": np.mean([areas(point) for point in range(rows)], axis=0)[0]}


def texts(rows):
    data, embedding = inputs.texts(rows)
    return lambda: _read_out(corank.analyze(data, embedding, metric="cosine"))


def topology(rows, dimension, name="components"):
    data, embedding = inputs.pair(name, rows)
    return lambda: {"value": getattr(corank, f"topological_h{dimension}")(data, embedding).value}


def clusters(rows):
    data, embedding = inputs.pair("components", rows)

    def work():
        found = corank.steadiness_cohesiveness(data, embedding)
        return {"steadiness": found.steadiness, "cohesiveness": found.cohesiveness}

    return work


def zadu_clusters(rows):
    from zadu.measures.steadiness_cohesiveness import measure

    data, embedding = inputs.pair("components", rows)
    return lambda: measure(data, embedding, clustering_strategy="kmeans", random_state=0)


def read_csv(rows, reader):
    import pandas as pd

    from corank._io.files.gather import gather
    from corank._io.files.hints import Hints
    from corank._io.files.location import locate

    path = inputs.CACHE / "table.csv"
    if reader == "pandas":
        return lambda: {"sum": pd.read_csv(path).to_numpy().sum()}
    return lambda: {"sum": gather([locate(str(path))], ["euclidean"], Hints()).arrays[0].sum()}


def new_process(rows, task, cache="warm"):
    points = f"numpy.load('{inputs.CACHE / 'components.npy'}', mmap_mode='r')[:{rows}]"
    program = f"import corank, numpy; data = {points}; print(corank.analyze(data, data[:, :2]))"
    arguments = ["-m", "corank", "--help"] if task == "help" else ["-c", program]

    def work():
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | {"CORANK_ENGINE": "compiled" if task == "compile" else "auto"}
            environment |= {"NUMBA_CACHE_DIR": empty} if cache == "empty" else {}
            subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)

    return work


def _peak_megabytes():
    """Unlike getrusage, this does not inherit the peak of the process that started this one."""
    [line] = (line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) * 1024 / 1e6


def _wait_until_idle():
    """BLAS's threads spin for a while after their work, and would take a core from the next case."""
    for _ in range(50):
        used = time.process_time()
        time.sleep(0.02)
        if time.process_time() - used < 0.002:
            return


def serve(case, rows, arguments):
    """Time one run for each line of input, after one on a small input that pays for imports and compilation."""
    warnings.simplefilter("ignore", corank.TiesWarning)
    os.environ["CORANK_ENGINE"] = arguments.pop("engine", "compiled")
    arguments.pop("source", None)
    warm_up = arguments.pop("warm_up", WARM_UP_ROWS)
    case(min(rows, 100 if case is topology else max(warm_up, arguments.get("n_queries", 0))), **arguments)()
    work = case(rows, **arguments)
    for _ in sys.stdin:
        started = time.perf_counter()
        values = work()
        seconds = time.perf_counter() - started
        _wait_until_idle()
        print(json.dumps({"seconds": seconds, "megabytes": _peak_megabytes(), "values": values or {}}), flush=True)


if __name__ == "__main__":
    name, rows, arguments = json.loads(sys.argv[1])
    serve(globals()[name], rows, arguments)
