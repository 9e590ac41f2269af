"""Time and memory of explaining sparse counts, beside scanpy's Wilcoxon ranking of the same group.

python benchmarks/explain.py [ROWS COLUMNS]
"""

import sys
import time
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import scanpy as sc
from scipy import sparse

from corank._explaining.explain import explain
from corank._explaining.sources import Sources

DENSITY, MARKERS = 0.05, 20


def counts(n, width):
    """Log counts, in which some genes are far more common than others. The first tenth of the cells has markers."""
    random = np.random.default_rng(0)
    rates = random.lognormal(sigma=1.5, size=width)
    rates = np.minimum(rates * DENSITY / rates.mean(), 0.9).astype(np.float32)
    with_markers = np.where(np.arange(width) < MARKERS, 0.95, rates)
    parts = []
    for rows in np.array_split(np.arange(n), 100):
        is_stored = random.random((len(rows), width), np.float32) < (with_markers if rows[-1] < n // 10 else rates)
        part = sparse.csr_matrix(is_stored).astype(np.float32)
        depths = random.uniform(0.5, 2, len(rows)).repeat(np.diff(part.indptr))
        part.data = np.log1p(random.geometric(0.5, part.nnz) * depths).astype(np.float32)
        parts.append(part)
    return sparse.vstack(parts, "csr")


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def with_corank(matrix):
    n = matrix.shape[0]
    sources = Sources(kept=np.arange(n), n_rows=n)
    return explain(sources, np.arange(n // 10), None, ("a", "b"), "separate", "", matrix).features.index[:MARKERS]


def with_scanpy(matrix):
    n = matrix.shape[0]
    cells = anndata.AnnData(matrix)
    cells.obs["group"] = pd.Categorical(np.where(np.arange(n) < n // 10, "a", "b"))
    sc.tl.rank_genes_groups(cells, "group", groups=["a"], method="wilcoxon")
    return cells.uns["rank_genes_groups"]["names"]["a"][:MARKERS].astype(int)


def main(n=100_000, width=20_000):
    matrix = counts(n, width)
    size = matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes
    print(f"{n:,} x {width:,}, {matrix.nnz / n / width:.1%} stored, {size / 1e6:,.0f} MB")
    with_scanpy(matrix[:200, :200])  # It compiles on its first call.
    theirs, their_time = timed(with_scanpy, matrix)
    print(f"scanpy, CSR: {their_time:.1f} s")
    for layout in ("csr", "csc"):
        matrix = matrix.asformat(layout)
        ours, our_time = timed(with_corank, matrix)
        tracemalloc.start()
        with_corank(matrix)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"corank, {layout.upper()}: {our_time:.1f} s, {their_time / our_time:.1f} times as fast; peak memory with "
            f"the matrix is {1 + peak / size:.2f} times the matrix; {len(set(ours) & set(theirs))} of the first "
            f"{MARKERS} genes are scanpy's"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
