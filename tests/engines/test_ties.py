import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA

import corank
import twin
from corank._engines.array.rows import Rows
from support import assert_identical, awkward, on_both_engines

TAGS = np.zeros((600, 2000))
np.put_along_axis(TAGS, np.random.default_rng(0).random(TAGS.shape).argsort(axis=1)[:, :3], 1, axis=1)
COLLAPSED = np.zeros((600, 2))
BINARY = (np.random.default_rng(0).random((600, 12)) < 0.5).astype(float)
GRID = np.indices((20, 15)).reshape(2, -1).T.astype(float)
BLOCKS = np.random.default_rng(0).normal(size=(6, 8)).repeat(50, axis=0)
NOISE = np.random.default_rng(1).normal(size=(600, 2))
PRECOMPUTED = {"metric": "precomputed", "embedding_metric": "precomputed"}
WAYS = [{}, {"max_k": 3}, {"approximate": True, "local_k": 5}]


def above_chance(analysis):
    table = analysis.summary().set_index("measure").loc[["trustworthiness", "continuity", "qnx"]]
    return (table["value"] - table["chance"]).abs().max()


@pytest.mark.parametrize("options", [{}, {"max_k": 6}, {"n_queries": 200}, {"approximate": True}])
@on_both_engines
def test_tags_on_one_spot_score_chance(options):
    analysis = corank.analyze(sparse.csr_array(TAGS), COLLAPSED, **options)
    assert analysis.trustworthiness() == pytest.approx(0.51, abs=0.015)
    assert analysis.warnings == ()


@pytest.mark.parametrize(
    ("data", "embedding", "options"),
    [
        (BLOCKS, COLLAPSED[:300], {}),
        (BLOCKS, NOISE[:300], {}),
        (NOISE[:300], BLOCKS, {}),
        (np.arange(300) // 150, COLLAPSED[:300] + 0.1, {}),
        (np.arange(300) // 150, np.arange(300) % 2, {}),
        (np.eye(300), COLLAPSED[:300], {}),
        (np.eye(300), COLLAPSED[:300] + 1, {"metric": "dot", "embedding_metric": "dot"}),
        (np.eye(300), np.arange(1, 301), {"metric": "cosine", "embedding_metric": "cosine"}),
        (1 - np.eye(300), np.zeros((300, 300)), PRECOMPUTED),
        (
            np.eye(300)[:150],
            COLLAPSED[:150] + 1,
            {"reference": (np.eye(300)[150:], COLLAPSED[:150]), "metric": "euclidean"},
        ),
    ],
)
def test_a_picture_that_knows_nothing_scores_chance(data, embedding, options):
    assert above_chance(corank.analyze(data, embedding, **options)) < 0.025


@pytest.mark.parametrize("data", [TAGS[:200, TAGS[:200].any(axis=0)], GRID, np.rint(3 * BLOCKS), np.eye(99)])
def test_a_copy_scores_one_in_any_form(data):
    copies = [data, 3 * data[:, ::-1] - 7, -data, data.astype(np.float32), sparse.csr_array(data), pdist(data)]
    embeddings = {str(number): copy for number, copy in enumerate(copies)}
    for analysis in corank.compare(data, embeddings, embedding_metric={"5": "precomputed"}).values():
        assert analysis.auc_log_rnx() == analysis.mrre_false() == 1
    assert corank.analyze(pdist(data), data, metric="precomputed", max_k=2).qnx() == 1
    assert corank.analyze(data, data, approximate=True).qnx() == 1
    assert corank.analyze(data[::3], data[::3], reference=(data, data)).auc_log_rnx() == 1


@on_both_engines
def test_duplicates_that_stay_on_one_spot_are_kept():
    assert corank.qnx(BLOCKS, BLOCKS[:, :2], k=20) == 1


def test_binary_columns_under_pca_are_not_flattered():
    embedding = PCA(2).fit_transform(BINARY)
    by_chance = corank.qnx(BINARY, embedding, k=20, ties="random")
    assert corank.qnx(BINARY, embedding, k=20) == pytest.approx(by_chance, abs=0.01)


@pytest.mark.parametrize("options", [{}, {"approximate": True}])
@pytest.mark.parametrize("data", [NOISE, COLLAPSED])
@on_both_engines
def test_two_classes_on_one_spot_score_a_half_each(data, options):
    analysis = corank.analyze(data, COLLAPSED + 0.1, labels=np.arange(600) // 300, extra="knn_accuracy", **options)
    assert_allclose(analysis.by_label()["neighborhood_hit"], 0.5, atol=0.02)
    assert analysis.score("knn_accuracy") == pytest.approx(0.5, abs=0.06)


def test_centroids_on_one_spot_favor_no_class():
    labels = np.repeat(range(7), [30, 5, 5, 5, 5, 5, 5])
    data, extra = np.eye(7)[labels], ["distance_consistency", "class_neighbors", "label_trustworthiness"]
    analysis = corank.analyze(data, COLLAPSED[:60] + 0.1, labels=labels, extra=extra)
    assert_allclose(analysis.local("distance_consistency"), 1 / 7)
    assert [analysis.score(name) for name in extra[1:]] == pytest.approx([1 / 3, 0.5])
    assert corank.analyze(data, data, labels=labels, extra=extra).score("class_neighbors") == 1


@pytest.mark.parametrize(
    ("data", "embedding", "metric"),
    [
        (BINARY[:300], BINARY[:300, :2], "euclidean"),
        (BLOCKS, NOISE[:300], "cosine"),
        (NOISE[:300], BLOCKS, "euclidean"),
        (BLOCKS, COLLAPSED[:300], "cityblock"),
        (sparse.csr_array(TAGS[:300]), np.rint(NOISE[:300]), "euclidean"),
        (np.packbits(BINARY[:300].astype(bool), axis=1), np.rint(NOISE[:300]), "bits"),
        (GRID[:40], GRID[:40, :1], lambda a, b: np.abs(a - b).max()),
        (cdist(GRID, GRID), COLLAPSED[:300], "precomputed"),
        (cdist(BLOCKS, BLOCKS), NOISE[:300], "precomputed"),
    ],
)
def test_the_order_of_rows_changes_no_score(data, embedding, metric):
    n = len(embedding)
    rows, labels = np.random.default_rng(0).permutation(n), 3 * np.arange(n) // n + np.arange(n) % 2
    labels = None if metric == "precomputed" and not embedding.any() else labels
    shuffled = data[rows][:, rows] if metric == "precomputed" else data[rows]
    first, second = (
        corank.analyze(*spaces, labels=own, metric=metric, local_k=5, extra="neighbor_dissimilarity").summary()["value"]
        for *spaces, own in (
            (data, embedding, labels),
            (shuffled, embedding[rows], None if labels is None else labels[rows]),
        )
    )
    assert_allclose(first, second, rtol=0, atol=1e-12)


def test_the_form_of_the_data_changes_no_score():
    embedding = np.rint(NOISE)
    expected, packed = corank.analyze(BINARY, embedding, max_k=5), np.packbits(BINARY.astype(bool), axis=1)
    for data in (sparse.csr_array(BINARY), BINARY.astype(np.float32), np.where(BINARY, 1, -0.0), 3 * BINARY + 5):
        assert corank.qnx(data, 2 * embedding, k=5) == expected.qnx()
    assert corank.qnx(packed, embedding, k=5, metric="bits", seed=9) == expected.qnx()


@pytest.mark.parametrize("kind", ["duplicates", "grid", "tenths", "collapsed"])
@on_both_engines
def test_fair_ranks_differ_from_the_twin_only_within_ties(kind):
    data, embedding = awkward(kind, 330, 8, 0), awkward("grid", 330, 2, 1)
    whole, picked = (corank.analyze(data, embedding, local_k=3, max_k=max_k)._record.arrays for max_k in (None, 3))
    for name in ("data.neighbors", "embedding.neighbors", "embedding.ranks_in_data", "embedding.ranks_in_embedding"):
        assert_array_equal(picked[name], whole[name])
    for points, own, other in ((data, "data", "embedding"), (embedding, "embedding", "data")):
        lengths = twin.distances(points) - np.eye(330)
        ordered = np.sort(lengths, axis=1)
        assert_array_equal(np.take_along_axis(lengths, whole[f"{own}.neighbors"], 1), ordered[:, 1:4])
        at_their_ranks = np.take_along_axis(ordered, whole[f"embedding.ranks_in_{own}"], 1)
        assert_array_equal(np.take_along_axis(lengths, whole[f"{other}.neighbors"], 1), at_their_ranks)


def test_an_embedding_scores_the_same_beside_others_that_spread_duplicates_differently():
    embeddings = {"kept": BLOCKS[:, :2], "spread": NOISE[:300], "also kept": BLOCKS[:, 2:4], "other": NOISE[300:]}
    together = corank.compare(BLOCKS, embeddings, max_k=20)
    assert list(together) == list(embeddings)
    for name, embedding in embeddings.items():
        assert_identical(together[name], corank.analyze(BLOCKS, embedding, max_k=20))


@on_both_engines
def test_a_new_point_scores_the_same_in_any_batch():
    reference, new = (BINARY[:500], np.rint(NOISE[:500])), np.unique(BINARY[500:], axis=0)
    few, all_ = (
        corank.analyze(new[rows], NOISE[: len(new)][rows], reference=reference) for rows in (slice(50, 60), ...)
    )
    assert_array_equal(few.local("trustworthiness"), all_.local("trustworthiness")[50:60])


def test_doubled_rows_are_put_in_order_at_once(monkeypatch):
    """Each such step makes the host wait for a GPU."""
    steps, in_order = [], Rows._in_exact_order
    monkeypatch.setattr(Rows, "_in_exact_order", lambda *arguments: steps.append(1) or in_order(*arguments))
    data = awkward("clean", 1000, 8, 0).repeat(2, axis=0)
    corank.analyze(data, data[:, :2], max_k=20, n_queries=8, engine="array")
    assert len(steps) == 4


@pytest.mark.parametrize("options", [{}, {"max_k": 20}, {"n_queries": 100}])
@on_both_engines
def test_index_order_flatters_a_collapsed_embedding_and_says_so(options):
    with pytest.warns(corank.TiesWarning, match=r'is 0\.\d+ with ties given .* about 0\.\d+ with ties="random"'):
        analysis = corank.analyze(TAGS, COLLAPSED, ties="index", **options)
    assert analysis.trustworthiness() > 0.99
    assert "Equal distances" in str(analysis)


@pytest.mark.parametrize("name", ["trustworthiness", "continuity", "qnx", "mrre_missing"])
def test_one_number_functions_warn_too(name):
    with pytest.warns(corank.TiesWarning):
        getattr(corank, name)(TAGS, COLLAPSED, k=20, ties="index")


@on_both_engines
def test_random_ties_score_chance_and_repeat():
    analysis = corank.analyze(TAGS, COLLAPSED, ties="random", n_jobs=1)
    table = analysis.summary().set_index("measure").loc[["trustworthiness", "continuity", "qnx", "auc_log_rnx"]]
    assert_allclose(table["value"], table["chance"], atol=0.02)
    assert_identical(analysis, corank.analyze(TAGS, COLLAPSED, ties="random", n_jobs=3))
    assert analysis.trustworthiness() != corank.trustworthiness(TAGS, COLLAPSED, k=20, ties="random", seed=1)


@pytest.mark.parametrize("ties", ["fair", "random"])
def test_the_order_is_uniform_and_independent_for_each_query(ties):
    analysis = corank.analyze(np.arange(600.0) ** 1.1, COLLAPSED, ties=ties, local_k=100)
    drawn = np.concatenate([[*(found := analysis.neighbors(i)).kept, *found.false] for i in range(600)])
    counts = np.bincount(drawn, minlength=600)
    assert counts.std() == pytest.approx(np.sqrt(100 * 5 / 6), rel=0.15)


@pytest.mark.parametrize("load", [load_iris, load_digits])
def test_ordinary_tied_data_does_not_warn(load):
    data = load().data
    assert corank.analyze(data, PCA(2).fit_transform(data), ties="index").warnings == ()
