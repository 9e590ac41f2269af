"""Coordinates as users bring them: the right value, or the right message."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform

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
        (pd.DataFrame({"kind": ["oak"] * 40}), "not numeric.*'kind'"),
        (pd.DataFrame(DATA).assign(size=[*range(39), "n.d."]), "not numeric.*'size'"),
        (pd.DataFrame(DATA).assign(vector=list(DATA)), "not numeric.*'vector'"),
        (pd.DataFrame(DATA).assign(phase=DATA[:, 0] + 1j), "not numeric.*'phase'"),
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


@allow_ties
def test_a_warning_points_at_the_callers_line():
    with pytest.warns(corank.InputWarning, match="compares sets") as caught:
        analysis = corank.analyze(COUNTS, EMBEDDING, metric="jaccard")
    assert caught[0].filename == __file__
    assert analysis.warnings[0] == str(caught[0].message)


TIMES = 1_700_000_000_000_000_000 + 1000 * np.random.default_rng(0).permutation(40) ** 2


@allow_ties
@pytest.mark.parametrize(
    "form",
    [
        np.array,
        np.ndarray.tolist,
        lambda times: times.astype(np.uint64),
        pd.Series,
        lambda times: pd.DataFrame({"time": times, "level": 0.5}),
        lambda times: pd.DataFrame({"time": times}, dtype="Int64"),
        lambda times: pl.DataFrame({"level": 0.5, "time": times}),
        lambda times: pl.DataFrame({"time": times}).cast(pl.Int128),
        lambda times: pa.table({"time": times}),
        lambda times: [[time + 10**30, 0.5] for time in times.tolist()],
    ],
)
def test_nanosecond_times_are_not_rounded(form):
    assert corank.auc_log_rnx(form(TIMES), (TIMES - TIMES.min()) / 1000) == 1


@allow_ties
def test_whole_numbers_that_no_shift_can_save_are_refused():
    with pytest.raises(corank.InputError, match="more digits than float64"):
        corank.analyze(np.where(np.arange(40) % 2, TIMES, TIMES - TIMES.min()), EMBEDDING)


def test_masked_rows_in_a_list_are_missing():
    rows = list(np.ma.masked_equal(with_rows(7), 7))
    with pytest.raises(corank.InputError, match="masked values in 2 of its rows"):
        corank.analyze(rows, EMBEDDING)
    assert_identical(*(corank.analyze(data, EMBEDDING, missing="drop") for data in (rows, with_rows(np.nan))))


CODED = pa.table({"size": DATA[:, 0], "kind": pa.array(LABELS).dictionary_encode()})


@pytest.mark.parametrize("data", [CODED["kind"], pd.Categorical(LABELS)])
def test_categories_are_not_numbers(data):
    with pytest.raises(corank.InputError, match="categories"):
        corank.analyze(data, EMBEDDING)


@pytest.mark.parametrize("data", [CODED, CODED.to_pandas(types_mapper=pd.ArrowDtype)])
def test_a_column_of_categories_is_set_aside(data):
    assert_identical(corank.analyze(data, EMBEDDING), corank.analyze(DATA[:, 0], EMBEDDING))


@allow_ties
@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "correlation", "cityblock", "jaccard", "hamming", "russellrao", "yule"]
)
def test_memory_follows_the_stored_values_of_very_wide_rows(metric):
    values = 1.0 * (DATA > 0) if metric in ("jaccard", "russellrao", "yule") else np.maximum(DATA, 0)
    values = np.column_stack([values, np.eye(40)])

    def spread_over(width):
        narrow = sparse.csr_array(values)
        return sparse.csr_array((narrow.data, narrow.indices * (width // 48), narrow.indptr), shape=(40, width))

    wide = spread_over(2**20 + 1)
    found = corank.analyze(wide, EMBEDDING, metric=metric, n_queries=2).density_preservation().data_radius
    for query in np.flatnonzero(~np.isnan(found)):
        distances = [cdist(wide[[query]].toarray(), wide[[row]].toarray(), metric).item() for row in range(40)]
        assert found[query] == pytest.approx(np.sort(np.delete(distances, query))[:20].mean(), rel=1e-9)
    tracemalloc.start()
    corank.analyze(spread_over(2**26), EMBEDDING, metric=metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


def test_both_metrics_are_printed_and_a_wide_embedding_gets_a_hint():
    printed = str(corank.analyze(DATA, DATA[:, :6], metric="cosine"))
    assert "cosine in the data, euclidean in the embedding" in printed
    assert 'pass embedding_metric="cosine"' in printed
    assert "pass" not in str(corank.analyze(DATA, DATA[:, :6], metric="cosine", embedding_metric="cosine"))
    assert "pass" not in str(corank.analyze(DATA, EMBEDDING, metric="cosine"))
    with pytest.raises(corank.InputError, match='metric="cosine", which ranks'):
        corank.analyze(DATA, EMBEDDING, metric="angular")


@allow_ties
@pytest.mark.parametrize("metric", ["precomputed", "euclidean", "cosine"])
def test_duplicates_get_a_note(metric):
    blocks = np.arange(40) % 4
    data = squareform(pdist(DATA[blocks])) if metric == "precomputed" else DATA[blocks]
    assert "100% of the points have a duplicate" in str(corank.analyze(data, EMBEDDING, metric=metric))
    assert "duplicate" not in str(corank.analyze(DATA, EMBEDDING))


@pytest.mark.parametrize("extra", ["topological_h0", "steadiness"])
def test_measures_of_the_whole_set_warn_of_their_length_under_sampling(extra):
    points = np.random.default_rng(0).normal(size=(1_000_000, 2))
    with pytest.raises(corank.InputWarning, match=f"{extra} will take roughly .* even with n_queries"):
        corank.analyze(points, points, n_queries=10, extra=extra, n_jobs=2)
