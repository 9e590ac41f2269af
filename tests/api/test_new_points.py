"""A new point has the values that it would have as the last row of the reference set."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import corank
from support import allow_ties, assert_identical, awkward, blobs, on_both_engines

pytestmark = allow_ties

DATA, EMBEDDING, LABELS = blobs(130)
OLD, NEW = slice(120), slice(120, None)
REFERENCE = DATA[OLD], EMBEDDING[OLD]
LABELED = {"labels": LABELS[NEW], "reference_labels": LABELS[OLD]}


def scored(**options):
    return corank.analyze(DATA[NEW], EMBEDDING[NEW], reference=REFERENCE, **options)


def assert_as_last_rows(data, embedding, labels, size, form=np.asarray, **options):
    new = corank.analyze(
        form(data[size:]), embedding[size:], labels=labels[size:],
        reference=(form(data[:size]), embedding[:size]), reference_labels=labels[:size], **options,
    )  # fmt: skip
    points = new.points().drop(columns="novelty", errors="ignore")
    for point in range(0, len(points), 3):
        rows = [*range(size), size + point]
        whole = corank.analyze(
            form(data[rows]), embedding[rows], labels=labels[rows], **options | {"extra": new.options["extra"]}
        )
        assert_allclose(points.iloc[point], whole.points()[points.columns].iloc[-1], rtol=1e-9, atol=1e-12)
        for field in ("kept", "false", "missing", "false_data_ranks", "missing_embedding_ranks"):
            assert_array_equal(getattr(new.neighbors(point), field), getattr(whole.neighbors(size), field))
    return new


@on_both_engines
def test_each_measure_has_the_value_of_the_last_row():
    labels = np.where(np.arange(130) % 7 == 4, None, LABELS)
    labels[126] = 9  # a class that the reference lacks
    new = assert_as_last_rows(DATA, EMBEDDING, labels, 120, extra="all", local_k=[3, 110])
    assert {"silhouette", "triplet_accuracy", "pr_auc", "trustworthiness_k3"} < set(new.points())
    for row in new.summary().itertuples():
        if corank.MEASURES[row.measure].per_point:
            k = None if pd.isna(row.k) else row.k
            assert row.value == pytest.approx(np.nanmean(new.local(row.measure, k)), abs=1e-12), row.measure


@on_both_engines
@pytest.mark.parametrize("max_k", [None, 2])
@pytest.mark.parametrize(
    ("kind", "form", "options"),
    [
        ("duplicates", np.asarray, {}),
        ("grid", np.asarray, {"ties": "random", "metric": "dot"}),
        ("tenths", np.asarray, {"ties": "random", "metric": "correlation"}),
        ("offset", np.asarray, {"metric": "cityblock"}),
        ("tenths", sparse.csr_array, {}),
        ("tenths", sparse.csr_array, {"metric": "correlation"}),
    ],
)
def test_ties_and_other_metrics(kind, form, options, max_k):
    data, embedding = awkward(kind, 254, 12, 0), awkward(kind, 254, 2, 1)
    assert_as_last_rows(data, embedding, np.arange(254) % 3, 250, form, max_k=max_k, **{"ties": "index"} | options)


@on_both_engines
def test_measures_of_distances_are_over_the_pairs_of_a_new_and_a_reference_point():
    new = scored(extra="distances")
    d, e = (cdist(points[NEW], points[OLD]).ravel() for points in (DATA, EMBEDDING))
    assert new.score("stress") == pytest.approx(np.sqrt(((d - e) ** 2).sum() / (d**2).sum()))
    assert new.score("sammon_stress") == pytest.approx(((d - e) ** 2 / d).sum() / d.sum())
    assert new.score("pearson_r") == pytest.approx(np.corrcoef(d, e)[0, 1])
    radii = [np.sort(each.reshape(10, 120))[:, :20].mean(axis=1) for each in (d, e)]
    assert new.score("density_preservation") == pytest.approx(np.corrcoef(np.log(radii))[0, 1])
    assert scored(extra="shepard").shepard().counts.sum() == scored(extra="coranking").coranking().counts.sum() == 1200


def test_new_points_that_land_far_away_are_seen_although_the_scorer_cannot():
    class Misplacing(PCA):
        def transform(self, X):
            return super().transform(X) + 1000

    fitted, wrong = PCA(2).fit(DATA[OLD]), Misplacing(2).fit(DATA[OLD])
    scorer, reference = corank.scorer("qnx", k=3), (DATA[OLD], fitted.transform(DATA[OLD]))
    assert scorer(wrong, DATA[NEW]) == scorer(fitted, DATA[NEW])
    good, bad = (
        corank.qnx(DATA[NEW], each.transform(DATA[NEW]), k=20, reference=reference) for each in (fitted, wrong)
    )
    assert bad < good / 2


def test_more_new_points_than_reference_points():
    new = corank.analyze(DATA[20:], EMBEDDING[20:], reference=(DATA[:20], EMBEDDING[:20]))
    assert (new.n, new.n_ranked, new.n_reference, new.local_k, new.sampled) == (110, 110, 20, (10,), False)
    assert (
        new.local("qnx")[-1] == corank.analyze(DATA[[*range(20), 129]], EMBEDDING[[*range(20), 129]]).local("qnx")[-1]
    )


@pytest.mark.parametrize("form", [np.asarray, list, pd.Series, np.atleast_2d])
def test_a_single_new_point(form):
    one = corank.analyze(
        form(DATA[125]), form(EMBEDDING[125]), reference=REFERENCE, labels=[2], reference_labels=LABELS[OLD]
    )
    assert_array_equal(one.points().iloc[0], scored(**LABELED).points().iloc[5])
    assert "Exact scores for 1 new point, each ranked against 120 reference points." in str(one)


@on_both_engines
def test_rectangular_distances():
    data, embedding = (cdist(points[NEW], points[OLD]) for points in (DATA, EMBEDDING))
    expected = scored(extra="stress").summary()["value"]
    for options in (
        {"reference": (None, EMBEDDING[OLD]), "embedding": EMBEDDING[NEW]},
        {"reference": (cdist(DATA[OLD], DATA[OLD]), None), "embedding": embedding, "embedding_metric": "precomputed"},
    ):
        assert_allclose(
            corank.analyze(data, metric="precomputed", extra="stress", **options).summary()["value"], expected
        )


def test_frames_pair_by_name_and_dropped_rows_keep_their_numbers():
    data = pd.DataFrame(DATA, [f"cell{row}" for row in range(130)], list("abcdefghij"))
    embedding = pd.DataFrame(EMBEDDING.copy(), data.index)
    embedding.iloc[[0, 121]] = np.nan
    found = corank.analyze(
        data[NEW].iloc[:, ::-1], embedding[NEW][::-1], reference=(data[OLD], embedding[OLD][::-1]), missing="drop"
    )
    expected = corank.analyze(DATA[NEW], EMBEDDING[NEW], reference=(DATA[1:120], EMBEDDING[1:120]))
    assert_array_equal(found.points().drop("cell121"), expected.points().drop(1))
    assert_array_equal(found.neighbors(0).kept, expected.neighbors(0).kept + 1)
    assert_array_equal(found.reference_embedding, embedding[OLD])
    distances = pd.DataFrame(cdist(DATA[NEW], DATA[OLD]), data.index[NEW], data.index[OLD]).iloc[:, ::-1]
    by_name = corank.analyze(
        distances, embedding[NEW], reference=(None, embedding[OLD]), missing="drop", metric="precomputed"
    )
    assert by_name.qnx() == found.qnx()


def test_sampling_comparing_and_saving(tmp_path):
    whole, sample = scored(**LABELED), scored(n_queries=8, **LABELED)
    assert sample.sampled
    assert_array_equal(sample.points().iloc[sample.queries], whole.points().iloc[sample.queries])
    assert sample.confidence_interval("qnx").low < sample.qnx()
    assert whole.by_label()["size"].sum() == 10
    layouts = {"map": EMBEDDING, "line": DATA[:, 5]}
    both = corank.compare(
        DATA[NEW], {name: each[NEW] for name, each in layouts.items()},
        reference=(DATA[OLD], {name: each[OLD] for name, each in layouts.items()}), **LABELED,
    )  # fmt: skip
    both.save(tmp_path / "both")
    assert_identical(corank.load(tmp_path / "both")["map"], whole)
    assert str(corank.load(tmp_path / "both")) == str(both)
    runs = corank.compare_runs(
        DATA[NEW], {"a": [EMBEDDING[NEW]] * 2}, reference=(DATA[OLD], {"a": [EMBEDDING[OLD]] * 2})
    )
    assert runs.analysis("a", 1).qnx() == whole.qnx()
    assert_array_equal(runs.stability("a"), np.ones(10))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extra": "topological_h0"}, "topological_h0 describes a whole set"),
        ({"extra": "steadiness"}, "describes a whole set"),
        ({"reference": DATA}, "must be a pair"),
        ({"reference": (DATA[OLD, :9], EMBEDDING[OLD])}, "data has 10 columns, but its reference has 9"),
        ({"reference": (DATA[OLD], EMBEDDING)}, "120 rows but the reference for embedding has 130"),
        ({"reference": (None, EMBEDDING[OLD])}, "reference has nothing for data"),
        ({"labels": LABELS[NEW]}, "both sets need classes"),
        ({"labels": LABELS[NEW].astype(str), "reference_labels": LABELS[OLD]}, "no class in common"),
        ({"reference": None, "reference_labels": LABELS[OLD]}, "Pass reference="),
        ({"metric": "precomputed", "reference": (None, EMBEDDING[:10])}, "negative distances"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(DATA[NEW], EMBEDDING[NEW], **{"reference": REFERENCE} | options)


def test_what_needs_a_whole_picture_says_so():
    with pytest.raises(corank.InputError, match="A diagnosis is of a whole picture"):
        corank.diagnose(DATA[NEW], EMBEDDING[NEW], reference=REFERENCE)
    with pytest.raises(corank.InputError, match="describes a whole set"):
        scored().score("cohesiveness")


def test_plots_draw_the_reference_set():
    new = scored(**LABELED)
    ax = corank.plot.neighbors(new, 3)
    drawn = [each.get_offsets() for each in ax.collections]
    for rows in (new.neighbors(3).missing, new.neighbors(3).false, range(120)):
        assert any(np.array_equal(each, EMBEDDING[rows]) for each in drawn)
    assert ax.get_title() == "10 new against 120 reference points"
    assert sorted(len(each.get_offsets()) for each in corank.plot.scatter(new).collections) == [10, 120]
    chance = corank.plot.by_label(new, "neighborhood_hit").collections[-1].get_offsets()[:, 0]
    assert_allclose(chance, [1 / 3] * 3)
    plt.close("all")
