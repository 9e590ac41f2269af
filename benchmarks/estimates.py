"""How close approximate=True is on real pictures, and its search beside others: python benchmarks/estimates.py

The text vectors are all-MiniLM-L6-v2's, of WordNet's definitions of nouns. The first run makes them, and the UMAPs.
"""

import time

import numpy as np
from sklearn.decomposition import PCA

import corank
import inputs

K, TEXTS, SEARCHED, CHECKED = 20, 40_000, 200_000, 2000


def accuracy(title, data, metric):
    def umap():
        from umap import UMAP

        return UMAP(metric=metric, random_state=0).fit_transform(data)

    pictures = {"UMAP": inputs.kept(f"{title} umap", umap), "PCA": PCA(2, random_state=0).fit_transform(data)}
    exact = corank.compare(data, pictures, metric=metric, max_k=K)
    for name, estimate in corank.compare(data, pictures, metric=metric, approximate=True).items():
        for measure in ("trustworthiness", "continuity", "qnx", "mrre_false", "mrre_missing"):
            own, true, count = estimate.local(measure), exact[name].local(measure), len(data) // 100
            # Points that tie with the last of the worst are as bad as it is.
            found = np.mean(true[own.argsort(kind="stable")[:count]] <= np.sort(true)[count - 1])
            correlation, error = np.corrcoef(own, true)[0, 1], own.mean() - true.mean()
            verdict = "" if correlation >= 0.99 and abs(error) <= 0.002 and found >= 0.9 else "  SHORT"
            print(f"{title:8}{name:5}{measure:16} r {correlation:.4f}  error {error:+.5f}  worst {found:.1%}{verdict}")


def with_faiss(data):
    import faiss

    index = faiss.index_factory(data.shape[1], f"IVF{int(len(data) ** 0.5)},Flat")
    index.train(data)
    index.add(data)
    index.nprobe = 24
    return index.search(data, K + 1)[1]


def with_usearch(data):
    from usearch.index import Index

    index = Index(ndim=data.shape[1], metric="l2sq", dtype="f32")
    index.add(np.arange(len(data)), data)
    return index.search(data, K + 1).keys


def with_pynndescent(data):
    from pynndescent import NNDescent

    return NNDescent(data, n_neighbors=30, random_state=0, n_jobs=-1).neighbor_graph[0][:, : K + 1]


def with_corank(data):
    """A whole analysis, of which the search is about a third."""
    return corank.analyze(data, data[:, :2], approximate=True, engine="compiled")._record.arrays["data.neighbors"]


def searches():
    data = inputs.load("million", SEARCHED).astype(np.float32)
    exact = corank.analyze(data, data[:, :2], max_k=K, n_queries=CHECKED)
    for search in (with_corank, with_faiss, with_usearch, with_pynndescent):
        times = [time.perf_counter()]
        for rows in (data[:10_000], data):
            found = search(rows)
            times.append(time.perf_counter())
        recall = (exact._record.arrays["data.neighbors"][:, :, None] == found[exact.queries, None]).any(axis=2).mean()
        first, whole = np.diff(times)
        print(f"{search.__name__:18} {whole:6.1f} s  recall {recall:.4f}  a first call on 10,000 points {first:5.1f} s")


if __name__ == "__main__":
    inputs.prepare()
    accuracy("fashion", inputs.load("components", 70_000), "euclidean")
    accuracy("text", inputs.text_vectors(TEXTS), "cosine")
    searches()
