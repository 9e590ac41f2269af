"""Coordinates as users bring them: the right value, or the right message."""

import sys
import tracemalloc
import types

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import corank
from support import allow_ties, assert_identical, blobs

DATA, EMBEDDING, LABELS = blobs(40, 8)
COUNTS = np.abs(np.rint(9 * DATA))
NAMES = [f"cell{i}" for i in range(40)]
SHUFFLE = np.random.default_rng(0).permutation(40)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "list": np.ndarray.tolist,
    "objects": lambda x: x.astype(object),
    "pandas": pd.DataFrame,
    "pandas nullable": lambda x: pd.DataFrame(x).convert_dtypes(),
    "pandas arrow": lambda x: pd.DataFrame(x).convert_dtypes(dtype_backend="pyarrow"),
    "pandas sparse": lambda x: pd.DataFrame(x).astype(pd.SparseDtype(float, 0)),
    "polars": pl.DataFrame,
    "csr_matrix": sparse.csr_matrix,
    "csc_array": sparse.csc_array,
    "coo of int8": lambda x: sparse.coo_array(x.astype(np.int8)),
    "lil": sparse.lil_array,
    "unmasked": np.ma.masked_array,
    "read-only": read_only,
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    **{
        dtype: (lambda x, dtype=dtype: x.astype(dtype))
        for dtype in ("float16", "float32", "uint8", "int64", ">f8", ">f4", ">i2")
    },
}


@allow_ties
@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
def test_every_form_gives_the_float64_result(form):
    assert_identical(corank.analyze(form(COUNTS), form(COUNTS[:, :3])), corank.analyze(COUNTS, COUNTS[:, :3]))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("max_k", [None, 1])
def test_float32_is_computed_in_float64(metric, max_k):
    narrow, options = (DATA + 100).astype(np.float32), {"metric": metric, "max_k": max_k}
    assert_identical(
        corank.analyze(narrow, EMBEDDING, **options),
        corank.analyze(narrow.astype(float), EMBEDDING, **options),
    )


@allow_ties
@pytest.mark.parametrize("form", [np.array, pl.DataFrame, lambda x: pd.DataFrame(x).astype({0: "boolean", 1: int})])
def test_bools_count_as_0_and_1(form):
    assert_identical(corank.analyze(form(DATA > 0), EMBEDDING), corank.analyze((DATA > 0) * 1.0, EMBEDDING))


def test_memory_maps_and_vectors(tmp_path):
    np.save(tmp_path / "data.npy", DATA)
    mapped = np.load(tmp_path / "data.npy", mmap_mode="r")
    assert_identical(corank.analyze(mapped, EMBEDDING[:, 0]), corank.analyze(DATA, EMBEDDING[:, :1]))


def test_tensors_are_detached_first(monkeypatch):
    class Tensor:
        """Like PyTorch's, it refuses to become an array while it tracks gradients."""

        def __init__(self, tracked):
            self.tracked = tracked

        def detach(self):
            return Tensor(tracked=False)

        cpu = double = lambda self: self

        def __array__(self, dtype=None, copy=None):
            assert not self.tracked
            return DATA

    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(Tensor=Tensor))
    assert corank.qnx(Tensor(tracked=True), EMBEDDING, k=5) == corank.qnx(DATA, EMBEDDING, k=5)


@allow_ties
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "cityblock"])
def test_sparse_data_is_never_made_dense(metric):
    wide = sparse.random_array((200, 100_000), density=2e-4, format="csr", rng=0)
    embedding = blobs(200)[1]
    corank.analyze(wide[:40], EMBEDDING, metric=metric, n_queries=2)  # compiles
    tracemalloc.start()
    corank.analyze(wide, embedding, metric=metric, n_queries=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 100_000 * 8 / 3


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "cityblock"])
def test_inputs_are_not_changed(metric):
    data, embedding = DATA * 1e200, EMBEDDING.copy()
    repeated = sparse.csr_array(
        (np.repeat(DATA.ravel(), 2) / 2, np.tile(np.arange(8).repeat(2), 40), np.arange(41) * 16)
    )
    stored = repeated.data.copy()
    corank.analyze(data, embedding, metric=metric)
    assert_identical(corank.analyze(repeated, embedding, metric=metric), corank.analyze(DATA, embedding, metric=metric))
    assert_array_equal(data, DATA * 1e200)
    assert_array_equal(embedding, EMBEDDING)
    assert_array_equal(repeated.data, stored)
    assert data.flags.writeable


def with_rows(value):
    data = DATA.copy()
    data[[3, 17]] = value
    return data


@pytest.mark.parametrize(
    ("data", "metric"),
    [
        (with_rows(np.nan), "euclidean"),
        (with_rows(-np.inf), "cityblock"),
        (np.ma.masked_equal(with_rows(7), 7), "euclidean"),
        (pd.DataFrame(with_rows(np.nan)).astype("Float64"), "euclidean"),
        (pl.DataFrame(with_rows(np.nan)).fill_nan(None), "euclidean"),
        (np.where(np.isnan(with_rows(np.nan)), None, DATA).tolist(), "euclidean"),
        (sparse.csr_array(with_rows(np.nan)), "correlation"),
        (with_rows(0), "cosine"),
        (sparse.csr_array(with_rows(0)), "cosine"),
        (with_rows(0.1), "correlation"),
        (sparse.csr_array(with_rows(0.1)), "correlation"),
    ],
)
def test_unusable_rows_are_refused_or_dropped(data, metric):
    with pytest.raises(corank.InputError, match=r'^data has .* rows: 3, 17 .*missing="drop"'):
        corank.analyze(data, EMBEDDING, metric=metric)
    dropped = corank.analyze(data, EMBEDDING, labels=LABELS, metric=metric, missing="drop")
    kept = np.delete(np.arange(40), [3, 17])
    clean = corank.analyze(DATA[kept], EMBEDDING[kept], labels=LABELS[kept], metric=metric)
    assert dropped.summary().equals(clean.summary())
    assert (dropped.n, dropped.n_ranked) == (40, 38)
    assert_array_equal(dropped.queries, kept)
    assert_array_equal(dropped.points().iloc[kept], clean.points())
    assert dropped.points().iloc[[3, 17]].isna().all(axis=None)
    assert_array_equal(dropped.neighbors(39).false, kept[clean.neighbors(37).false])
    assert "2 of 40 rows dropped" in str(dropped)
    with pytest.raises(corank.InputError, match="Row 3 was not scored"):
        dropped.neighbors(3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DATA[:39], "data has 39 rows but embedding has 40"),
        (pd.DataFrame(DATA).assign(kind="oak"), "not numeric.*'kind'"),
        (pd.DataFrame(DATA).assign(kind=pd.Categorical(LABELS)), "not numeric.*'kind'"),
        (pd.DataFrame(DATA).assign(day=pd.Timestamp("2020-01-01")), "not numeric.*'day'"),
        (pl.DataFrame(DATA).with_columns(kind=pl.lit("1")), "not numeric.*'kind'"),
        (DATA.astype(str), "text"),
        (DATA + 1j, "complex"),
        (sparse.csr_array(DATA + 1j), "complex"),
        (DATA.reshape(40, 2, 4), "3 dimensions"),
        (DATA[:, :0], "no columns"),
        (DATA[:2], "at least 3"),
        ([[1, 2], [3], [4, 5]], "differ in length"),
        (None, "NoneType"),
        (np.broadcast_to(1.0, (100_000_001, 1)), "limit of 100,000,000"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(data, EMBEDDING)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "euclid"}, "metric 'euclid'.*cosine"),
        ({"embedding_metric": None}, "embedding_metric.*cosine"),
        ({"ties": "first"}, "index, random"),
        ({"missing": "skip"}, "raise, drop"),
        ({"extra": ["stres"]}, "stress"),
        ({"local_k": [5, 40]}, "from 1 to 39"),
        ({"local_k": []}, "empty"),
        ({"local_k": 6, "max_k": 5}, "from 1 to 5, which is max_k"),
        ({"max_k": 0}, "from 1 to 39"),
        ({"max_k": 5, "extra": "triplet_accuracy"}, "max_k"),
        ({"n_queries": 41}, "from 1 to 40"),
        ({"seed": -1}, "seed"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"client": "tcp://localhost"}, "Client"),
        ({"progress": "yes"}, "progress"),
        ({"landmarks": 10}, "topological_h1"),
    ],
)
def test_bad_options_are_refused_with_the_valid_values(options, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(DATA, EMBEDDING, **options)


@pytest.mark.parametrize("k", [0, -1, 2.5, True, 21, None])
def test_one_number_functions_check_k(k):
    with pytest.raises(corank.InputError, match="k must be a whole number from 1 to 20"):
        corank.trustworthiness(DATA, EMBEDDING, k=k)


def test_unknown_names_list_the_valid_ones():
    with pytest.raises(corank.InputError, match="trustworthiness, continuity"):
        corank.analyze(DATA, EMBEDDING).score("trust")
    with pytest.raises(TypeError, match=r"'n_neighbors'.*metric"):
        corank.trustworthiness(DATA, EMBEDDING, k=5, n_neighbors=5)


def test_frames_are_aligned_by_index():
    frames = pd.DataFrame(DATA, NAMES), pd.DataFrame(EMBEDDING, NAMES).iloc[SHUFFLE]
    analysis = corank.analyze(*frames, labels=pd.Series(LABELS, NAMES).iloc[::-1])
    assert analysis.points().equals(corank.analyze(DATA, EMBEDDING, labels=LABELS).points().set_axis(NAMES))
    assert_array_equal(analysis.embedding, EMBEDDING)


@pytest.mark.parametrize(
    ("index", "message"),
    [([*NAMES[:-1], "other"], "lacks 'cell39'"), (["cell0", *NAMES[:-1]], "repeats 'cell0'")],
)
def test_indexes_that_do_not_match_are_refused(index, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(pd.DataFrame(DATA, NAMES), pd.DataFrame(EMBEDDING, index))


def test_a_default_index_pairs_by_position_unless_that_is_ambiguous():
    analysis = corank.analyze(pd.DataFrame(DATA), pd.DataFrame(EMBEDDING, NAMES))
    assert analysis.points().equals(corank.analyze(DATA, EMBEDDING).points().set_axis(NAMES))
    with pytest.raises(corank.InputError, match=r"to_numpy\(\).*sort_index\(\)"):
        corank.analyze(pd.DataFrame(DATA).iloc[SHUFFLE], pd.DataFrame(EMBEDDING))


def test_distances_passed_as_features_warn_at_the_callers_line():
    with pytest.warns(corank.InputWarning, match='metric="precomputed"') as caught:
        analysis = corank.analyze(squareform(pdist(DATA)), EMBEDDING)
    assert caught[0].filename == __file__
    assert analysis.warnings == (str(caught[0].message),)
