import logging

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples

import corank
import twin
from corank import sneer
from support import KINDS, allow_ties, awkward, blobs, on_both_engines

pytestmark = on_both_engines

DATA, EMBEDDING, CODES = blobs(30)


@allow_ties
@given(st.sampled_from(KINDS), st.integers(4, 60), st.sampled_from(["index", "random"]), st.integers(0, 999))
def test_label_measures_match_the_twin(kind, n, ties, seed):
    data, embedding = awkward(kind, n, 9, seed), awkward(kind, n, 2, seed + 1)
    labels = ["a", "a", "b", *np.random.default_rng(seed).choice(["a", "b", "c", None], n - 3)]
    analysis = corank.analyze(data, embedding, labels=labels, ties=ties, local_k=3)
    for space, suffix, points in (("data", "_data", data), ("embedding", "", embedding)):
        roc, pr = twin.aucs(twin.distances(points), labels)
        assert_allclose(analysis.roc_auc(space).per_point, roc, atol=1e-12)
        assert_allclose(analysis.pr_auc(space).per_point, pr, atol=1e-12)
        if ties == "index":
            hits = twin.neighborhood_hit(twin.ranks(twin.distances(points)), labels, 3)
            assert_allclose(analysis.local(f"neighborhood_hit{suffix}"), hits, atol=1e-12)
            assert analysis.score(f"neighborhood_hit{suffix}") == pytest.approx(np.nanmean(hits))


@pytest.mark.parametrize("n", [63, 64, 65, 128, 200])  # positives are found among 64 ranks at a time
@pytest.mark.parametrize("shares", [(0.3, 0.3, 0.4), (1, 0, 0), (0.02, 0.02, 0.96)])
def test_long_runs_of_one_class_or_of_unlabeled_points(n, shares):
    labels = ["a", "a", "b", *np.random.default_rng(n).choice(["a", "b", None], n - 3, p=shares)]
    embedding = awkward("clean", n, 2, 0)
    roc, pr = twin.aucs(twin.distances(embedding), labels)
    assert_allclose(corank.roc_auc(embedding, labels).per_point, roc, atol=1e-12)
    assert_allclose(corank.pr_auc(embedding, labels).per_point, pr, atol=1e-12)


@pytest.mark.parametrize("classes", [128, 129, 257])  # their codes fit a byte, and then do not
def test_many_classes_stay_apart(classes):
    labels = [*range(classes), *range(classes), None]
    embedding = awkward("clean", len(labels), 2, 0)
    roc, _ = twin.aucs(twin.distances(embedding), labels)
    assert_allclose(corank.roc_auc(embedding, labels).per_point, roc, atol=1e-12)


@pytest.mark.parametrize("labels", [[0] * 7 + [1] * 23, [1] * 23 + [0] * 7])
def test_a_collapsed_embedding_scores_exactly_chance(labels):
    assert corank.roc_auc(np.zeros((30, 2)), labels).mean == 0.5
    precision = corank.pr_auc(np.zeros((30, 2)), labels)
    assert precision.mean == pytest.approx(precision.chance)


@pytest.mark.parametrize(
    "values", [["oak", "elm", "ash"], [-1, 0, 7], [True, False, False], [0.5, 1.5, 2.5], [1, "1", (1, 2)]]
)
@pytest.mark.parametrize(
    "container",
    [list, lambda x: pd.Series(x).to_numpy(), pd.Series, pd.Categorical, lambda x: pd.DataFrame({"kind": x})],
)
def test_results_use_the_users_own_values(values, container):
    labels = [values[code] for code in CODES]
    analysis = corank.analyze(DATA, EMBEDDING, labels=container(labels))
    roc, _ = twin.aucs(twin.distances(EMBEDDING), labels)
    expected = {value: roc[[label == value for label in labels]].mean() for value in values}
    assert analysis.roc_auc().per_label == pytest.approx(expected)
    assert {type(label) for label in analysis.roc_auc().per_label} == set(map(type, values))
    assert analysis.by_label()["roc_auc"].to_dict() == pytest.approx(expected)
    assert analysis.labels.tolist() == labels


def test_categories_keep_their_order_and_unused_ones_are_left_out():
    labels = pd.Categorical(np.array(["low", "mid", "high"])[CODES], ["none", "low", "mid", "high"])
    assert corank.analyze(DATA, EMBEDDING, labels=labels).by_label().index.tolist() == ["low", "mid", "high"]


@pytest.mark.parametrize(
    "labels",
    [
        [None, None, *CODES[2:]],
        [np.nan, pd.NA, *map(str, CODES[2:])],
        np.array([np.nan, np.nan, *CODES[2:]]),
        pd.array([None, None, *CODES[2:]], "Int64"),
        pd.Categorical([None, None, *CODES[2:]]),
        pl.Series([None, None, *map(int, CODES[2:])]),
        np.ma.masked_array(CODES, np.arange(30) < 2),
    ],
)
def test_missing_labels_are_unlabeled_and_counted(labels):
    score = corank.roc_auc(EMBEDDING, labels)
    assert (score.n_unlabeled, score.n_undefined) == (2, 0)
    assert_array_equal(score.per_point, [np.nan, np.nan, *corank.roc_auc(EMBEDDING[2:], CODES[2:]).per_point])
    assert "left out of the label measures: 2" in str(corank.analyze(DATA, EMBEDDING, labels=labels))


def test_a_class_of_one_is_nan_and_counted():
    score = corank.pr_auc(EMBEDDING, [9, *CODES[1:]])
    assert score.n_undefined == 1
    assert np.isnan([score.per_point[0], score.per_label[9]]).all()
    assert score.mean == pytest.approx(score.per_point[1:].mean())


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 30, "only one class"),
        ([None] * 30, "only missing"),
        (range(30), "Every label is different"),
        (CODES[:29], "30 rows but labels has 29"),
        (np.eye(3)[CODES], "one-hot"),
        ([[0, 1]] * 30, "one class for each point"),
        ("kind", "one class for each point"),
    ],
)
def test_useless_labels_are_refused(labels, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(DATA, EMBEDDING, labels=labels)


def test_by_label_marks_classes_that_cannot_fill_a_neighborhood():
    analysis = corank.analyze(DATA, EMBEDDING, labels=["few"] * 5 + ["many"] * 25, local_k=(4, 5))
    assert analysis.by_label(4)["smaller_than_k"].tolist() == [False, False]
    table = analysis.by_label(5)
    assert table["smaller_than_k"].tolist() == [True, False]
    assert table["size"].tolist() == [5, 25]
    assert table.loc["few", "qnx"] == pytest.approx(analysis.local("qnx", 5)[:5].mean())


def test_sneer_embed_fits_scores_and_logs(caplog):
    with caplog.at_level(logging.INFO, "corank"):
        result = sneer.embed(DATA, CODES, estimator=PCA(2), quality_measures=("p", "rn"), ret=("dy",))
    analysis = corank.analyze(DATA, PCA(2).fit_transform(DATA), labels=CODES)
    assert (result.av_roc_auc, result.av_pr_auc, result.av_rnx_auc) == (
        None,
        analysis.pr_auc().mean,
        analysis.auc_log_rnx(),
    )
    assert result.dx is None
    assert_array_equal(result.dy, squareform(pdist(result.coords)))
    assert f"av_pr_auc = {result.av_pr_auc:.4f}" in caplog.text
    assert sneer.embed(DATA, CODES, quality_measures="rocauc").av_roc_auc > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quality_measures": "r"}, "ambiguous"),
        ({"quality_measures": "x"}, "rocauc, prauc"),
        ({"quality_measures": "p"}, "labels"),
        ({"ret": "dz"}, "dx, dy"),
    ],
)
def test_sneer_embed_refuses_before_fitting(options, message):
    with pytest.raises(corank.InputError, match=message):
        sneer.embed(DATA, estimator=object(), **options)


@pytest.mark.parametrize(
    "form",
    [
        lambda values: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
        lambda values: pd.arrays.FloatingArray(values, np.zeros(len(values), bool)),
        lambda values: list(np.ma.masked_invalid(values)),
        lambda values: list(map(np.array, values)),
        lambda values: list(pa.array(values)),
        pa.array,
    ],
)
def test_nan_is_no_class_in_any_container(form):
    _, embedding, labels = blobs(60)
    gaps = np.arange(60) % 4 == 0
    found = corank.roc_auc(embedding, form(np.where(gaps, np.nan, labels)))
    assert (list(found.per_label), found.n_unlabeled) == ([0, 1, 2], 15)
    assert found.mean == pytest.approx(corank.roc_auc(embedding[~gaps], labels[~gaps]).mean)


def test_a_class_that_the_sample_misses_is_named():
    data, embedding, labels = blobs(200)
    undrawn = np.setdiff1d(np.arange(200), corank.analyze(data, embedding, n_queries=30).queries)
    labels[undrawn[:3]] = 7
    with pytest.warns(corank.InputWarning, match="in the class 7,"):
        assert corank.analyze(data, embedding, labels=labels, n_queries=30).warnings
    with pytest.warns(corank.InputWarning, match="in the class 7,"):
        corank.roc_auc(embedding, labels, n_queries=30)
    assert not corank.analyze(data, embedding, labels=labels, n_queries=199).warnings


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_silhouette_is_scikit_learns(metric):
    data, embedding, labels = blobs(300)
    labels[0] = 7
    analysis = corank.analyze(data, embedding, labels=labels, metric=metric, extra="silhouette", max_k=3)
    assert_allclose(analysis.local("silhouette"), silhouette_samples(embedding, labels), atol=1e-9)
    assert_allclose(analysis.local("silhouette_data"), silhouette_samples(data, labels, metric=metric), atol=1e-9)
