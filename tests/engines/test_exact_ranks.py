"""Every fast path gives the ranks of the plain loop."""

from functools import cache, lru_cache, partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import corank
import twin
from corank._engines.compiled.ranking import row_by_row, select
from corank._engines.compiled.ranking.order import Ranker
from corank._engines.compiled.spaces import dense, mirrored, product, tree
from corank._engines.scheduling.workspace import Workspace
from corank._engines.ties import Ties
from support import KINDS, RANK_MEASURES, allow_ties, assert_identical, assert_matches_twin, awkward, on_both_engines

pytestmark = [allow_ties, pytest.mark.filterwarnings("ignore:.*square and symmetric")]

analyze = partial(corank.analyze, ties="index")  # as the twin has them
kinds, seeds = st.sampled_from(KINDS), st.integers(0, 1000)
# 1 forces the matrix product, whatever it has to repair; -1 forces the direct loop.
repair_limits = st.sampled_from([1, -1, dense._MOST_REPAIRS])
# The one-number functions of each family ask for the same ranks.
OF_ONE_PASS = ("trustworthiness", "mrre_false"), ("continuity", "mrre_missing"), ("qnx", "rnx", "lcmc")


@on_both_engines
@settings(max_examples=150)
@given(kinds, kinds, st.integers(3, 70), st.sampled_from([1, 2, 7, 12, 41]), seeds, repair_limits)
def test_every_k_matches_the_twin(data_kind, embedding_kind, n, columns, seed, repair_limit):
    data, embedding = awkward(data_kind, n, columns, seed), awkward(embedding_kind, n, 2, seed + 1)
    with patch.object(dense, "_MOST_REPAIRS", repair_limit):
        analysis = analyze(data, embedding, local_k=range(1, n, 1 + n // 12), extra="triplet_accuracy")
    d, e = twin.distances(data), twin.distances(embedding)
    assert_matches_twin(analysis, d, e)
    r, s = twin.ranks(d), twin.ranks(e)
    for name in ("auc_log_rnx", "triplet_accuracy"):
        expected = twin.local(name, r, s)
        assert_allclose(analysis.local(name), expected, rtol=0, atol=1e-12)
        assert analysis.score(name) == pytest.approx(expected.mean(), abs=1e-12)
    assert (analysis.score("q_local"), analysis.score("q_global")) == pytest.approx(twin.q_local_and_global(r, s))


# Blocks hold 16 queries up to n = 135, and 240 from 1,920. Rows past 96 get buckets, and a group of panels is 32.
# With stress to tally, a block has more than one strip from 1,449 points on. test_kernels.py has the finer edges.
@pytest.mark.parametrize("n", [15, 16, 17, 31, 32, 33, 63, 64, 65, 96, 97, 135, 136, 137, 1448, 1449, 1919, 1920, 1921])
@pytest.mark.parametrize("columns", [2, 9])  # an embedding is ranked row by row, or in strips
def test_sizes_around_block_boundaries(n, columns):
    data, embedding = awkward("tenths", n, 8, n), awkward("clean", n, columns, n)
    analysis = analyze(data, embedding, local_k=[1, n // 2], extra="stress" if n > 1000 else ())
    assert_matches_twin(analysis, twin.distances(data), twin.distances(embedding))


@pytest.mark.parametrize("kind", ["clean", "tenths", "duplicates"])
@pytest.mark.parametrize("options", [{"n_jobs": 1}, {"n_jobs": 3}, {"max_k": 5, "metric": "cosine"}])
@pytest.mark.parametrize("tile_bytes", [50_000, 1 << 28])
def test_wide_data_mirrors_its_products(kind, options, tile_bytes):
    data, embedding = awkward(kind, 301, 130, 0), awkward("clean", 301, 2, 1)
    with patch.object(dense, "_MOST_REPAIRS", 1), patch.object(mirrored, "_BYTES_FOR_TILES", tile_bytes):
        analysis = analyze(data, embedding, local_k=5, **options)
    assert_matches_twin(analysis, twin.distances(data, options.get("metric", "euclidean")), twin.distances(embedding))
    if "max_k" not in options:
        ranks = twin.ranks(twin.distances(data)), twin.ranks(twin.distances(embedding))
        assert_allclose(analysis.local("auc_log_rnx"), twin.local("auc_log_rnx", *ranks), atol=1e-12)


@pytest.mark.parametrize("max_k", [None, 9])
@pytest.mark.parametrize("uses_blas", [False, True])
def test_factors_made_afresh_give_the_same_ranks(max_k, uses_blas):
    data, embedding = awkward("offset", 900, 100, 0), awkward("clean", 900, 2, 1)
    with patch.object(product, "_MOST_BYTES_HELD", 0), patch.object(product, "_USES_BLAS", uses_blas):
        afresh = analyze(data, embedding, max_k=max_k)
    assert_matches_twin(afresh, twin.distances(data), twin.distances(embedding))


def plain_order(points, query):
    exponent = 400 - np.frexp(np.abs(points).max())[1]
    squares = np.zeros(len(points))
    for column in np.ldexp(points, exponent).T:
        squares = squares + (column - column[query]) ** 2
    squares[query] = -1
    return np.argsort(squares, kind="stable")


@lru_cache(1)
def long_rows(kind, n):
    points, queries = awkward(kind, n, 8, 3), np.array([0, 7, n - 1])
    return points, queries, np.array([plain_order(points, query) for query in queries])


@pytest.mark.parametrize("repair_limit", [1, -1])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [32_768, 32_769, 120_001])  # positions take another bit; the buckets outgrow the cache
def test_long_rows(kind, n, repair_limit):
    points, queries, expected = long_rows(kind, n)
    ranker = Ranker(Workspace(), "data", Ties())
    with patch.object(dense, "_MOST_REPAIRS", repair_limit):
        whole, picking = (dense.dense_space(points, "euclidean", nearest) for nearest in (None, 30))
    assert_array_equal(ranker.whole_rows(whole.distances(queries, Workspace())).points, expected)
    distances = picking.distances(queries, Workspace())
    assert_array_equal(select.nearest(distances, 30, ranker).points, expected[:, :31])
    places = np.array([0, 1, 5, 999, n // 2, n - 2, n - 1])
    found = select.ranks_of(distances, expected[:, places].astype(np.uint32), ranker, np.zeros(3, np.int64))
    assert_array_equal(found, np.tile(places, (3, 1)))


@pytest.mark.parametrize("n", [32_768, 32_769, 65_536, 65_537])  # where the types of ranks change
@pytest.mark.parametrize("columns", [2, 9])
def test_ranks_of_long_rows_are_crossed(n, columns):
    data, embedding = awkward("clean", n, 9, 0), awkward("tenths", n, columns, 1)
    analysis = analyze(data, embedding, n_queries=5, local_k=n - 2)
    t = np.arange(1, n - 1)
    for query, error in zip(analysis.queries, analysis.local("mrre_missing")[analysis.queries], strict=True):
        in_embedding = np.argsort(plain_order(embedding, query))[plain_order(data, query)]
        assert error == pytest.approx(1 - (abs(in_embedding[t] - t) / t).sum() / (abs(n - 2 * t + 1) / t).sum())


@pytest.mark.parametrize("ties", ["fair", "index", "random"])
@pytest.mark.parametrize("kind", ["clean", "grid", "collapsed", "tight clusters"])
def test_row_by_row_equals_the_pass_in_strips(kind, ties):
    data, embedding = awkward("tenths", 333, 12, 0), awkward(kind, 333, 3, 1)
    options = {"ties": ties, "labels": np.arange(333) % 3, "extra": ["triplet_accuracy", "coranking"]}
    with patch.object(row_by_row, "suits", lambda space: False):
        in_strips = analyze(data, embedding, **options)
    assert_identical(analyze(data, embedding, **options), in_strips)


@pytest.mark.parametrize("ties", ["fair", "index", "random"])
@pytest.mark.parametrize("copies", [1, 9, 12])  # from 11 on, too much of a row is tied to follow the data's order
def test_a_few_ties_go_by_row_number_and_not_by_the_order_in_the_data(copies, ties):
    data, embedding = awkward("clean", 333, 12, 0), awkward("clean", 333, 2, 1)
    embedding[100 : 100 + copies] = embedding[:copies]
    options = {"ties": ties, "labels": np.arange(333) % 3, "extra": "triplet_accuracy"}
    analysis = analyze(data, embedding, **options)
    with patch.object(row_by_row, "suits", lambda space: False):
        assert_identical(analysis, analyze(data, embedding, **options))
    if ties == "index":
        assert_matches_twin(analysis, twin.distances(data), twin.distances(embedding))


@pytest.mark.parametrize("columns", range(2, 10))
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("kind", "dtype"), [("clean", np.float32), ("grid", np.float64)])
def test_embeddings_of_every_narrow_width(columns, metric, kind, dtype):
    data, embedding = awkward("clean", 150, 12, 0), (awkward(kind, 150, columns, 1) + 7).astype(dtype)
    analysis = analyze(data, embedding, embedding_metric=metric)
    assert_matches_twin(analysis, twin.distances(data), twin.distances(embedding.astype(float), metric))


@settings(max_examples=150)
@given(
    kinds,
    kinds,
    st.integers(5, 420),
    st.sampled_from([2, 12, 41]),
    st.sampled_from(["fair", "index", "random"]),
    seeds,
    repair_limits,
)
def test_max_k_equals_the_full_pass(data_kind, embedding_kind, n, columns, ties, seed, repair_limit):
    data, embedding = awkward(data_kind, n, columns, seed), awkward(embedding_kind, n, 2, seed + 1)
    max_k = 1 + seed % min(n // 2, 25)
    options = {"local_k": {1, max_k}, "ties": ties, "labels": np.arange(n) % 2}
    full = analyze(data, embedding, **options)
    names = [family[seed % len(family)] for family in OF_ONE_PASS]
    with (
        patch.object(dense, "_MOST_REPAIRS", repair_limit),
        patch.object(select, "_ROW_LENGTH_PER_NEIGHBOR", 1),
    ):
        fast = analyze(data, embedding, max_k=max_k, **options)
        alone = {name: getattr(corank, name)(data, embedding, k=max_k, ties=ties) for name in names}
    assert alone == {name: full.score(name, max_k) for name in alone}
    points = fast.points()
    assert points.equals(full.points()[points.columns])
    for name in (*RANK_MEASURES, "neighborhood_hit"):
        values = fast.curve(name).values
        assert_array_equal(values[: max_k + 1], full.curve(name).values[: max_k + 1])
        assert np.isnan(values[max_k + 1 :]).all()
    assert_array_equal(fast.score("density_preservation"), full.score("density_preservation"))
    assert_array_equal(fast.neighbors(n - 1, max_k).false, full.neighbors(n - 1, max_k).false)


@on_both_engines
@settings(max_examples=60)
@given(kinds, st.sampled_from(["euclidean", "cosine", "correlation"]), st.integers(4, 150), seeds, repair_limits)
def test_dense_and_sparse_rows_match_the_twin(kind, metric, n, seed, repair_limit):
    data = awkward(kind, n, 14, seed)
    if seed % 4:
        data *= np.random.default_rng(seed).random(data.shape) < 0.3
    data[np.ptp(data, axis=1) == 0, 0] = 3
    embedding, options = awkward("clean", n, 2, seed), {"metric": metric, "local_k": [1, 2]}
    with patch.object(dense, "_MOST_REPAIRS", repair_limit):
        analysis = analyze(data, embedding, **options)
        fast = analyze(data, embedding, max_k=2, **options)
    assert_matches_twin(analysis, twin.distances(data, metric), twin.distances(embedding))
    assert_identical(analysis, analyze(sparse.csr_array(data), embedding, **options))
    assert_identical(fast, analyze(sparse.csr_array(data), embedding, max_k=2, **options))
    points = fast.points()
    assert points.equals(analysis.points()[points.columns])


@cache
def exact_distances(kind, metric):
    return twin.distances(awkward(kind, 200, 300, 1), metric)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("nearest", [None, 5])
def test_rounding_stays_inside_its_bound(kind, metric, nearest):
    points = awkward(kind, 200, 300, 1)
    with patch.object(dense, "_MOST_REPAIRS", 1):
        space = dense.dense_space(points, metric, nearest)
    exact = exact_distances(kind, metric)
    distances = space.distances(np.arange(200), Workspace())
    for row, truth, gap in zip(distances.values.astype(float), exact, distances.absolute_gaps, strict=True):
        order = np.argsort(row)[1:]
        apart = np.diff(row[order]) > gap + space.relative_gap * row[order][1:]
        assert (np.maximum.accumulate(truth[order])[:-1] < np.minimum.accumulate(truth[order][::-1])[-2::-1])[
            apart
        ].all()


@pytest.mark.parametrize(("number", "kind"), list(enumerate(KINDS)))
def test_a_tree_gives_the_ranks_of_whole_rows(number, kind):
    n, columns = 700 + 37 * number, 1 + number % 3
    data, embedding = awkward(KINDS[number - 3], n, 3 + number % 2, 0), awkward(kind, n, columns, 1)
    options = {"max_k": 12, "local_k": [1, 12], "ties": ("fair", "index", "random")[number % 3]}
    with (
        patch.object(tree, "_ROW_LENGTH_PER_NEIGHBOR", 1),
        patch.object(tree, "TreeSpace", wraps=tree.TreeSpace) as made,
    ):
        in_trees = analyze(data, embedding, **options)
    assert made.called or kind in ("grid", "tenths", "binary", "collapsed")
    assert_identical(in_trees, analyze(data, embedding, **options))
    if options["ties"] == "index":
        assert_matches_twin(in_trees, twin.distances(data), twin.distances(embedding))
