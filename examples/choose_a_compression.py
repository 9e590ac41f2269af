"""Which compression of text vectors keeps the search results? python examples/choose_a_compression.py [vectors.npy]

Without a file, the vectors are made from the paragraphs of Python's own help, so that this runs anywhere.
"""

import sys
from pydoc_data.topics import topics

import numpy as np
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import corank

K, CANDIDATES, WANTED = 10, 40, 0.9


def help_vectors():
    texts = sorted({part for page in topics.values() for part in page.split("\n\n") if len(part.split()) > 8})
    vectors = TruncatedSVD(256, random_state=0).fit_transform(
        TfidfVectorizer(stop_words="english").fit_transform(texts)
    )
    # A model's vectors spread their variance over all columns, and these would have it in the first.
    return vectors @ np.linalg.qr(np.random.default_rng(0).normal(size=(256, 256)))[0]


files = [name for name in sys.argv[1:] if name.endswith(".npy")]
vectors = normalize(np.load(files[0]) if files else help_vectors()).astype(np.float32)
width = vectors.shape[1] // 4
compressed = {
    "truncated": vectors[:, :width],
    "pca": PCA(width, random_state=0).fit_transform(vectors),
    "int8": np.rint(127 * vectors / np.abs(vectors).max()).astype(np.int8),
    "bits": np.packbits(vectors > 0, axis=1),
}
# Each is judged by the metric that it would be searched with.
metrics = {"truncated": "cosine", "pca": "cosine", "int8": "dot", "bits": "bits"}
comparison = corank.compare(vectors, compressed, metric="cosine", embedding_metric=metrics, max_k=K)

sizes = {name: array[0].nbytes for name, array in compressed.items()}
print(f"{'':10}{'bytes':>6}{f'recall of {K}':>14}{f'among {CANDIDATES}':>10}")
for name, analysis in comparison.items():
    print(f"{name:10}{sizes[name]:6}{analysis.recall(K):14.3f}{analysis.recall(K, CANDIDATES):10.3f}")
for title, candidates in (("Searched alone", K), (f"With {CANDIDATES} candidates rescored", CANDIDATES)):
    enough = [name for name, analysis in comparison.items() if analysis.recall(K, candidates) >= WANTED]
    print(f"{title}, the smallest that finds {WANTED:.0%} is: {min(enough, key=sizes.get, default='none')}")
