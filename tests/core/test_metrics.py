"""Other metrics, and precomputed distances."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.neighbors import kneighbors_graph

import corank
import twin
from corank._core.metrics import BOOLEAN_METRICS, SCIPY_METRICS
from support import allow_ties, assert_identical, assert_matches_twin, blobs, on_both_engines

pytestmark = on_both_engines

DATA, EMBEDDING, _ = blobs(50, 12)
SQUARE, DRAWN = squareform(pdist(DATA)), twin.distances(EMBEDDING)


def precomputed(matrix, **options):
    return corank.analyze(matrix, EMBEDDING, metric="precomputed", ties="index", **options)


def changed(where, value):
    matrix = SQUARE.copy()
    matrix[where] = value
    return matrix


@allow_ties
@pytest.mark.parametrize("metric", [*SCIPY_METRICS, "sqeuclidean", lambda a, b: np.abs(a - b).sum() ** 0.5])
def test_any_metric_in_either_space(metric):
    data = DATA > 0 if metric in BOOLEAN_METRICS else np.abs(DATA)
    whole = squareform(pdist(data, metric))  # its parameters come from all rows
    analysis = corank.analyze(data, EMBEDDING, metric=metric, ties="index")
    assert_matches_twin(analysis, whole, DRAWN)
    assert_matches_twin(corank.analyze(EMBEDDING, data, embedding_metric=metric, ties="index"), DRAWN, whole)
    assert_identical(corank.analyze(sparse.csr_array(data), EMBEDDING, metric=metric, ties="index"), analysis)


@pytest.mark.parametrize(
    ("data", "metric", "message"),
    [
        (DATA, lambda a, b: np.nan, "gives nan for rows 0 and 1"),
        (DATA, lambda a, b: -1.0, "gives -1.0"),
        (np.column_stack([DATA, np.full(50, 0.1)]), "seuclidean", r"constant columns \(12\)"),
        (np.column_stack([DATA, DATA[:, 0] * 3]), "mahalanobis", "linearly dependent"),
    ],
)
def test_a_metric_without_a_value_is_refused(data, metric, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(data, EMBEDDING, metric=metric, n_jobs=1)


@allow_ties
def test_set_metrics_say_that_they_ignore_counts():
    counts = np.maximum(np.rint(DATA), 0)
    with pytest.warns(corank.InputWarning, match="counts as 1"):
        analysis = corank.analyze(counts, EMBEDDING, metric="dice", ties="index")
    assert_matches_twin(analysis, squareform(pdist(counts > 0, "dice")), DRAWN)


@pytest.mark.parametrize("matrix", [SQUARE, pdist(DATA)], ids=["square", "condensed"])
@pytest.mark.parametrize("max_k", [None, 1])
def test_square_condensed_and_memory_mapped(matrix, max_k, tmp_path):
    np.save(tmp_path / "d.npy", matrix)
    for form in (matrix, matrix.tolist(), np.load(tmp_path / "d.npy", mmap_mode="r")):
        assert_matches_twin(precomputed(form, max_k=max_k), SQUARE, DRAWN)
    both = corank.analyze(pdist(EMBEDDING), matrix, metric="precomputed", embedding_metric="precomputed", max_k=max_k)
    assert_matches_twin(both, DRAWN, SQUARE)
    assert both.embedding is None


@allow_ties
@pytest.mark.parametrize(
    "matrix",
    [
        SQUARE * np.random.default_rng(0).uniform(1, 2, SQUARE.shape),
        changed(([0, 1], [1, 0]), -1e-16),
        changed(np.diag_indices(50), 0.5),
        changed(np.diag_indices(50), np.inf),
        changed(np.diag_indices(50), np.nan),
        changed(np.median(SQUARE) < SQUARE, np.inf),
        np.rint(SQUARE).astype(np.uint8),
        squareform(pdist(DATA[np.arange(50) % 2])),
        np.zeros((50, 50)),
    ],
    ids=[
        "asymmetric",
        "noise",
        "diagonal",
        "inf diagonal",
        "nan diagonal",
        "inf",
        "bytes",
        "duplicates",
        "collapsed",
    ],
)
@pytest.mark.parametrize("max_k", [None, 1])
def test_imperfect_matrices_are_ranked_row_by_row(matrix, max_k):
    before = matrix.copy()
    assert_matches_twin(precomputed(matrix, max_k=max_k), matrix, DRAWN)
    np.testing.assert_array_equal(matrix, before)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (changed((4, 9), np.nan), "NaN distances in rows 4"),
        (changed((4, 9), -1), "negative distances.*rows 4"),
        (SQUARE[:, :49], "must be square"),
        (pdist(DATA)[:-1], "must be square"),
        (np.triu(SQUARE), "lower triangle"),
        (np.tril(SQUARE), "upper triangle"),
        (np.exp(-SQUARE), "similarities"),
        (np.corrcoef(DATA), "similarities"),
        (kneighbors_graph(DATA, 10, mode="distance"), "k-nearest-neighbor graph"),
        (kneighbors_graph(DATA, 10, mode="distance").toarray(), "k-nearest-neighbor graph"),
        (kneighbors_graph(DATA, 25, mode="distance").toarray(), "k-nearest-neighbor graph"),
    ],
)
def test_what_is_not_distances_is_refused(matrix, message):
    with pytest.raises(corank.InputError, match=message):
        precomputed(matrix)


def test_a_matrix_follows_dropped_and_realigned_rows():
    embedding = EMBEDDING.copy()
    embedding[5] = np.nan
    dropped = corank.analyze(pdist(DATA), embedding, metric="precomputed", missing="drop")
    assert dropped.qnx() == corank.qnx(np.delete(DATA, 5, 0), np.delete(EMBEDDING, 5, 0), k=20)
    names = [f"p{i}" for i in range(50)]
    matrix = pd.DataFrame(SQUARE, names, names).sample(frac=1, random_state=0)  # the rows only
    aligned = corank.analyze(pd.DataFrame(EMBEDDING, names), matrix, embedding_metric="precomputed")
    assert_matches_twin(aligned, DRAWN, SQUARE)
