"""The measures that papers report: beside other packages, on hard input, and where they refuse."""

import json
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx  # noqa: PT013
from scipy import sparse, spatial, stats
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import TSNE

import corank
import twin
from support import DATA, allow_ties, awkward, blobs, load_case, on_both_engines

pytestmark = allow_ties

ZADU = json.loads((DATA / "zadu.json").read_text())["cases"]
LABELED = [case for case in ZADU if case.startswith("cases/")]
TOLERANCES = {
    "spearman_r": 1e-4, "non_metric_stress": 1e-3, "class_angular_distortion": 2e-3, "distance_consistency": 0,
    "kl_divergence": 1e-9, "distance_to_measure": 1e-9, "gap_index": 1e-9,
}  # fmt: skip
OF_RANKS = ("class_trustworthiness", "class_continuity", "neighbor_dissimilarity")
OF_COORDINATES = (
    "procrustes", "gap_index", "distance_consistency", "calinski_harabasz", "davies_bouldin", "cluster_ari",
    "label_trustworthiness", "centroid_correlation", "class_neighbors", "class_angular_distortion",
)  # fmt: skip
BINNED = ("spearman_r", "non_metric_stress")
POINTS, PICTURE, LABELS = blobs(60)


def case_of(path):
    folder, name = path.split("/")
    return load_case(DATA / folder, name)


@cache
def analysis_of(path, engine):
    data, embedding, labels = case_of(path)
    families = ("neighborhoods", "classes", "density", "distances")
    return corank.analyze(data, embedding, labels=labels, local_k=(5, 20), extra=families, engine=engine, ties="index")


@pytest.mark.parametrize(
    ("path", "way"), [*((path, "compiled") for path in ZADU), ("cases/grid_ties", "array"), ("cases/roll_pca", "array")]
)
def test_zadu(path, way):
    analysis = by_ranks = analysis_of(path, way)
    if path == "cases/iris_pca":  # zadu ranks the roots, which merge distances that differ in their last digit
        *spaces, labels = case_of(path)
        given = {"metric": "precomputed", "embedding_metric": "precomputed", "labels": labels, "ties": "index"}
        by_ranks = corank.analyze(*map(pdist, spaces), local_k=(5, 20), extra=OF_RANKS, **given)
    for key, expected in ZADU[path].items():
        name, _, k = key.partition("@")
        if isinstance(expected, str):  # zadu refuses duplicates, and we leave out the points that meet one
            case = twin.Case(*case_of(path))
            expected = np.nanmean(twin.TWINS[name](case, int(k)))
        found = (by_ranks if name in OF_RANKS else analysis).score(name, int(k) if k else None)
        assert found == approx(expected, rel=0, abs=TOLERANCES.get(name, 1e-12)), key


@pytest.mark.parametrize("path", LABELED)
def test_scipy_and_scikit_learn(path):
    (data, embedding, labels), analysis = case_of(path), analysis_of(path, "compiled")
    assert analysis.score("spearman_r") == approx(stats.spearmanr(pdist(data), pdist(embedding)).statistic, abs=1e-4)
    padded = np.pad(embedding, [(0, 0), (0, data.shape[1] - embedding.shape[1])])
    assert analysis.score("procrustes") == approx(spatial.procrustes(data, padded)[2], abs=1e-9)
    gaps = (pdist([points[labels == each].mean(axis=0) for each in np.unique(labels)]) for points in (data, embedding))
    assert analysis.score("centroid_correlation") == approx(stats.spearmanr(*gaps).statistic, abs=1e-9)
    for suffix, points in (("", embedding), ("_data", data)):
        clusters = KMeans(len(set(labels)), random_state=0).fit_predict(points)
        expected = {
            "silhouette": metrics.silhouette_score(squareform(pdist(points)), labels, metric="precomputed"),
            "calinski_harabasz": metrics.calinski_harabasz_score(points, labels),
            "davies_bouldin": metrics.davies_bouldin_score(points, labels),
            "cluster_ari": metrics.adjusted_rand_score(labels, clusters),
            "cluster_nmi": metrics.normalized_mutual_info_score(labels, clusters),
        }
        assert {name: analysis.score(name + suffix) for name in expected} == approx(expected, rel=0, abs=1e-9)


@pytest.mark.parametrize("path", LABELED)
def test_the_measures_that_only_the_twin_has(path):
    case, analysis = twin.Case(*case_of(path)), analysis_of(path, "compiled")
    for name, tolerance in (("sammon_stress", 1e-9), ("class_neighbors", 1e-15), ("tsne_kl", 1e-4)):
        assert analysis.score(name) == approx(twin.TWINS[name](case, None), rel=0, abs=tolerance)
    for name in ("knn_accuracy", "knn_accuracy_data"):
        assert_array_equal(analysis.local(name, 20), twin.TWINS[name](case, 20))


def test_tsne_kl_is_what_an_exact_tsne_reaches():
    fitted = TSNE(method="exact", random_state=0).fit(POINTS)
    found = corank.analyze(POINTS, 50 * fitted.embedding_, extra="tsne_kl").score("tsne_kl")
    assert fitted.kl_divergence_ - 0.01 < found <= fitted.kl_divergence_ + 1e-4


@on_both_engines
@pytest.mark.parametrize(
    "kind", ["clean", "duplicates", "grid", "binary", "outlier", "heavy tails", "one common point", "tight clusters"]
)
def test_binned_measures_on_ties_and_tails(kind):
    data = awkward(kind, 400, 6, 0)
    if kind == "heavy tails":
        data = np.exp(2 * data)
    if kind == "one common point":
        data[100:] = 0
    d, e = pdist(data), pdist(data[:, :2])
    analysis = corank.analyze(data, data[:, :2], extra=BINNED, max_k=1)
    assert analysis.score("spearman_r") == approx(stats.spearmanr(d, e).statistic, abs=1e-4)
    stress = np.sqrt(((e - IsotonicRegression().fit_transform(d, e)) ** 2).sum() / (e @ e))
    assert analysis.score("non_metric_stress") == approx(stress, abs=1e-3)
    copy = corank.analyze(data, 3 * data, extra=BINNED, max_k=1)
    assert [copy.score(name) for name in BINNED] == approx([1, 0], abs=1e-4)


def test_a_sample_estimates_the_measures_of_all_pairs_under_any_metric():
    data, embedding, _ = blobs(500)
    names = (*BINNED, "kl_divergence", "distance_to_measure")
    exact, sampled = (
        corank.analyze(data, embedding, metric="cityblock", extra=names, n_queries=count) for count in (None, 250)
    )
    assert exact.score("spearman_r") == approx(stats.spearmanr(pdist(data, "cityblock"), pdist(embedding))[0], abs=1e-4)
    assert_allclose(*([each.score(name) for name in BINNED] for each in (sampled, exact)), atol=0.02)
    for name in names[2:]:
        interval = sampled.confidence_interval(name, confidence_level=0.99)
        assert 0 < interval.low < exact.score(name) < interval.high


def test_threads_change_nothing():
    data, embedding, labels = blobs(700)
    names = (*BINNED, "tsne_kl", "kl_divergence", "neighbor_dissimilarity", "silhouette", "cluster_ari")
    one, three = (corank.analyze(data, embedding, labels=labels, extra=names, n_jobs=count) for count in (1, 3))
    assert one.summary().equals(three.summary())


@pytest.mark.parametrize(
    "form",
    [lambda x: x * 2.0**600, lambda x: x * 2.0**-600, lambda x: x + 1e8, sparse.csr_array],
    ids=["huge", "tiny", "offset", "sparse"],
)
def test_measures_of_coordinates_do_not_depend_on_their_form(form):
    plain, other = (
        corank.analyze(each(POINTS), each(PICTURE), labels=LABELS, extra=OF_COORDINATES) for each in (np.array, form)
    )
    names = plain.options["extra"]
    assert {name: other.score(name) for name in names} == approx({name: plain.score(name) for name in names}, rel=1e-6)


def test_many_classes_are_compared_by_their_nearest_third():
    labels = [None, *np.arange(59) % 11]
    analysis, case = corank.analyze(POINTS, PICTURE, labels=labels, extra="classes"), twin.Case(POINTS, PICTURE, labels)
    for name in ("class_neighbors", "centroid_correlation", "label_trustworthiness", "label_continuity"):
        assert analysis.score(name) == approx(twin.TWINS[name](case, None), abs=1e-12)
    assert analysis.summary().set_index("measure").loc["class_neighbors", "chance"] == 3 / 10


def test_a_collapsed_picture_gets_no_plausible_number():
    analysis = corank.analyze(POINTS, np.ones((60, 2)), labels=LABELS, extra=("all",))
    undefined = (
        *BINNED, "procrustes", "gap_index", "kl_divergence", "distance_to_measure", "topographic_product",
        "calinski_harabasz", "davies_bouldin", "centroid_correlation",
    )  # fmt: skip
    assert [name for name in undefined if not np.isnan(analysis.score(name))] == []


def test_tsne_kl_over_many_powers_of_ten():
    data = POINTS * np.logspace(-14, 14, len(POINTS))[:, None]
    expected = twin.tsne_kl(squareform(pdist(data)), squareform(pdist(data[:, :2])))
    assert corank.analyze(data, data[:, :2], extra="tsne_kl").score("tsne_kl") == approx(expected, abs=1e-4)


def test_tsne_kl_of_distances_that_no_float_can_span_is_undefined():
    vast = np.vstack([POINTS[1:], POINTS[:1] * 1e200])
    for data, embedding in ((vast, PICTURE), (POINTS, vast)):
        assert np.isnan(corank.analyze(data, embedding, extra="tsne_kl").score("tsne_kl"))


UNCONNECTED = squareform(np.where(pdist(POINTS) > 9, np.inf, pdist(POINTS)))
WITHOUT_COORDINATES = {"embedding": pdist(PICTURE), "embedding_metric": "precomputed"}
MANY = np.random.default_rng(0).normal(size=(2002, 2))


@pytest.mark.parametrize(
    ("name", "given", "reason"),
    [
        *((name, WITHOUT_COORDINATES, "needs coordinates") for name in OF_COORDINATES),
        ("procrustes", {"metric": "cosine"}, "euclidean distances, but the metric of data is cosine"),
        ("davies_bouldin_data", {"metric": lambda a, b: abs(a - b).sum()}, "metric of data is a function"),
        ("gap_index", {"embedding": POINTS[:, :3]}, "two columns, and embedding has 3"),
        ("centroid_correlation", {"labels": LABELS % 2}, "from 3 to 2,000 classes, and labels has 2"),
        ("class_neighbors", {"labels": LABELS % 2}, "from 3 to 2,000 classes"),
        ("davies_bouldin", {"data": MANY, "embedding": MANY, "labels": np.arange(2002) % 2001}, "labels has 2,001"),
        ("cluster_ari", {"labels": None}, "needs classes"),
        ("tsne_kl", {"data": POINTS[:31], "embedding": PICTURE[:31], "labels": None}, "takes 32 points"),
        ("tsne_kl", {"data": squareform(pdist(POINTS)) + np.tri(60, k=-1), "metric": "precomputed"}, "symmetric"),
        ("spearman_r", {"data": UNCONNECTED, "metric": "precomputed"}, "infinite"),
        ("neighbor_dissimilarity", {"data": MANY[:110], "embedding": MANY[:110], "labels": None, "local_k": 101},
         "up to k = 100"),
    ],
)  # fmt: skip
def test_a_measure_that_cannot_take_the_input_says_why_and_its_family_leaves_it_out(name, given, reason):
    given = {"data": POINTS, "embedding": PICTURE, "labels": LABELS} | given
    with pytest.raises(corank.InputError, match=reason) as refusal:
        corank.analyze(**given, extra=name)
    assert name in str(refusal.value)
    assert name not in corank.analyze(**given, extra=corank.MEASURES[name].family).options["extra"]


def test_one_class_is_refused():
    with pytest.raises(corank.InputError, match="only one class"):
        corank.analyze(POINTS, PICTURE, labels=["a"] * 60, extra="silhouette")


def test_the_embedding_keeps_a_measure_that_the_data_cannot_have():
    analysis = corank.analyze(POINTS, PICTURE, labels=LABELS, metric="cosine", extra="calinski_harabasz")
    assert analysis.options["extra"] == ["calinski_harabasz"]
    both = corank.analyze(POINTS, PICTURE, labels=LABELS, extra="calinski_harabasz")
    assert both.options["extra"] == ["calinski_harabasz", "calinski_harabasz_data"]


def test_a_family_stands_for_its_measures_and_all_for_every_one():
    def collected(extra):
        return set(corank.analyze(POINTS, PICTURE, labels=LABELS, extra=extra).summary()["measure"])

    assert collected("all") == set(corank.MEASURES)
    assert collected("density") - collected(()) == {"kl_divergence", "distance_to_measure"}
    assert not {row.family for row in corank.MEASURES.values()} & set(corank.MEASURES)
