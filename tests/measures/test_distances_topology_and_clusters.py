"""Distances, density, topology and clusters."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import corank
import twin
from corank._measures.bottleneck import bottleneck
from support import DATA, allow_ties, awkward, blobs, load_case, on_both_engines, recording_clusters

pytestmark = [on_both_engines, allow_ties]

DISTANCE_MEASURES = ("stress", "scale_normalized_stress", "pearson_r")
kinds = st.sampled_from(["clean", "duplicates", "grid", "tenths", "offset", "unix time", "outlier", "tight clusters"])


def square(points, metric="euclidean"):
    return squareform(pdist(points, metric))


@given(kinds, st.integers(20, 80), st.sampled_from([None, 1]), st.integers(0, 999))
def test_distance_measures_match_the_twin(kind, n, max_k, seed):
    data, embedding = awkward(kind, n, 12, seed), awkward("duplicates", n, 2, seed)
    analysis = corank.analyze(data, embedding, max_k=max_k, extra=DISTANCE_MEASURES)
    expected = twin.distance_measures(square(data), square(embedding))
    assert {name: analysis.score(name) for name in expected} == pytest.approx(expected, rel=1e-9, abs=1e-9)
    density = corank.analyze(data, embedding, local_k=12).density_preservation()
    assert_allclose(density.data_radius, twin.radii(square(data), 12), rtol=1e-12)
    assert_allclose(density.embedding_radius, twin.radii(square(embedding), 12), rtol=1e-12)
    assert density.value == pytest.approx(twin.density_preservation(square(data), square(embedding), 12), abs=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "correlation", "cityblock"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_distance_measures_under_other_metrics(metric, form):
    data, embedding, _ = blobs(60)
    analysis = corank.analyze(form(data), embedding, metric=metric, extra=(*DISTANCE_MEASURES, "topological_h0"))
    d, e = square(data, metric), square(embedding)
    expected = twin.distance_measures(d, e) | {"density_preservation": twin.density_preservation(d, e, 20)}
    assert {name: analysis.score(name) for name in expected} == pytest.approx(expected, abs=1e-9)
    assert_allclose(analysis.persistence().data_diagram[:, 1], twin.tree_lengths(d), atol=1e-12)


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_extreme_scales(scale):
    data, embedding, _ = blobs()
    names = (*DISTANCE_MEASURES, "density_preservation", "topological_h0")
    plain, scaled = (corank.analyze(data * factor, embedding * factor, extra=names) for factor in (1, scale))
    assert [scaled.score(name) for name in names] == pytest.approx([plain.score(name) for name in names])
    assert_allclose(scaled.density_preservation().data_radius / scale, plain.density_preservation().data_radius)


def test_a_rotated_and_zoomed_copy_has_no_normalized_stress():
    data = blobs()[0]
    rotated = 3 * data @ np.linalg.qr(np.random.default_rng(0).normal(size=(10, 10)))[0]
    analysis = corank.analyze(data, rotated, extra=DISTANCE_MEASURES)
    assert [analysis.score(name) for name in DISTANCE_MEASURES] == pytest.approx([2, 0, 1], abs=1e-12)


def test_undefined_scores_are_nan_or_refused():
    data, embedding, _ = blobs()
    collapsed = corank.analyze(data, np.zeros(120), extra=DISTANCE_MEASURES)
    assert_allclose(
        [collapsed.score(name) for name in (*DISTANCE_MEASURES, "density_preservation")],
        [1, 1, np.nan, np.nan],
    )
    disconnected = np.where(square(data) > 9, np.inf, square(data))
    for name in ("stress", "topological_h0"):
        with pytest.raises(corank.InputError, match="finite"):
            corank.analyze(disconnected, embedding, metric="precomputed", extra=name)
    with pytest.raises(corank.InputError, match="symmetric"):
        corank.topological_h0(square(data) * np.arange(1, 121), embedding, metric="precomputed")
    with pytest.raises(corank.InputError, match="coordinates"):
        corank.steadiness_cohesiveness(square(data), embedding, metric="precomputed")


@pytest.mark.parametrize("max_k", [None, 3])
def test_rows_that_need_exact_lengths_are_counted_once(max_k):
    data, embedding = (awkward("clean", 300, 12, seed) for seed in (0, 1))
    data[:20], embedding[10:40] = data[100:120] + 1e-9, embedding[200:230]
    for drawn in (embedding, embedding[:, :2]):
        analysis = corank.analyze(data, drawn, max_k=max_k, extra=(*DISTANCE_MEASURES, "shepard"))
        expected = twin.distance_measures(square(data), square(drawn))
        assert {name: analysis.score(name) for name in expected} == pytest.approx(expected, rel=1e-9)
        assert analysis.shepard().counts.sum() == 300 * 299


def test_diagrams_count_every_pair_once():
    data, embedding, _ = blobs(300)
    analysis, pairs = (
        corank.analyze(data, embedding, extra=("shepard", "coranking")),
        ~np.eye(300, dtype=bool),
    )
    d, e = square(data), square(embedding)
    for diagram, first, second in (
        (analysis.shepard(), d, e),
        (analysis.coranking(), twin.ranks(d), twin.ranks(e)),
    ):
        # The longest distance may lie exactly on an edge.
        expected, *_ = np.histogram2d(first[pairs], second[pairs], (diagram.data_edges, diagram.embedding_edges))
        assert diagram.counts.sum() == 300 * 299
        assert np.abs(diagram.counts - expected).sum() <= (8 if first is d else 0)
    with pytest.raises(corank.InputError, match=r'extra=\("shepard",\)'):
        corank.analyze(data, embedding).shepard()


@settings(max_examples=60)
@given(kinds, kinds, st.integers(3, 40), st.integers(0, 999))
def test_h0_matches_the_twin(data_kind, embedding_kind, n, seed):
    data, embedding = awkward(data_kind, n, 9, seed), awkward(embedding_kind, n, 2, seed + 1)
    found = corank.topological_h0(data, embedding)
    diagrams = [[(0, length) for length in twin.tree_lengths(square(points))] for points in (data, embedding)]
    assert_allclose(found.data_diagram, diagrams[0], rtol=1e-12)
    assert_allclose(found.embedding_diagram, diagrams[1], rtol=1e-12)
    assert found.value == pytest.approx(twin.bottleneck(*diagrams), abs=1e-12)


@settings(max_examples=40)
@given(kinds, st.integers(3, 18), st.integers(0, 999))
def test_h1_matches_the_twin(kind, n, seed):
    data, embedding = awkward(kind, n, 7, seed), awkward(kind, n, 2, seed + 1)
    expected = twin.bottleneck(twin.loops(square(data)), twin.loops(square(embedding)))
    assert corank.topological_h1(data, embedding).value == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 8), st.integers(0, 8), st.integers(0, 999))
def test_bottleneck_matches_the_twin(first_bars, second_bars, seed):
    bars = np.sort(np.random.default_rng(seed).integers(20, size=(16, 2)), axis=1) / 20
    first, second = bars[:first_bars], bars[8 : 8 + second_bars]
    assert bottleneck(first, second) == twin.bottleneck(first, second)


def test_h1_needs_landmarks_past_its_limit():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 2001)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    with pytest.raises(corank.InputError, match=r"2,000 points.*landmarks="):
        corank.topological_h1(circle, angles)
    found = corank.topological_h1(circle, angles, landmarks=60)
    assert np.diff(np.sort(angles[found.landmarks])).max() < 2.1 * 2 * np.pi / 60
    assert found.value == pytest.approx(corank.topological_h1(circle[found.landmarks], angles[found.landmarks]).value)
    assert "60 landmarks" in str(corank.analyze(circle, angles, extra="topological_h1", landmarks=60))


@pytest.mark.parametrize("kind", ["clean", "duplicates", "grid"])
def test_cluster_scores_match_the_twin_on_the_same_groups(kind):
    data, embedding = awkward(kind, 80, 5, 0), awkward(kind, 80, 2, 1)
    with recording_clusters() as groupings:
        found = corank.steadiness_cohesiveness(data, embedding, iterations=25, ties="index")
    in_data, drawn = (twin.similarity(twin.ranks(twin.distances(points)), 8) for points in (data, embedding))
    assert found.steadiness == pytest.approx(twin.cluster_score(drawn, in_data, groupings[:25]), abs=1e-9)
    assert found.cohesiveness == pytest.approx(twin.cluster_score(in_data, drawn, groupings[25:]), abs=1e-9)


@pytest.mark.engines("compiled")
def test_cluster_scores_follow_the_seed_alone():
    data, embedding, _ = blobs()
    first = corank.steadiness_cohesiveness(data, embedding, n_jobs=1)
    analysis = corank.analyze(sparse.csr_array(data), embedding, extra="steadiness", n_jobs=3)
    assert_array_equal(analysis.local("cohesiveness"), first.local_cohesiveness)
    assert corank.steadiness_cohesiveness(data, embedding, seed=1).steadiness != first.steadiness


@pytest.mark.parametrize(
    ("case", "measure", "shows_fault"),
    [
        ("circle_cut", "topological_h1", lambda value: value > 0.35),
        ("density_flattened", "density_preservation", lambda value: value < 0.5),
        ("group_split", "topological_h0", lambda value: value > 0.25),
        ("group_split", "cohesiveness", lambda value: value < 0.85),
    ],
)
def test_faults_that_trustworthiness_misses(case, measure, shows_fault):
    data, embedding, _ = load_case(DATA / "gallery", case)
    analysis = corank.analyze(data, embedding, extra=measure)
    assert analysis.trustworthiness(10) > 0.99
    assert shows_fault(analysis.score(measure))
    assert not shows_fault(corank.analyze(data, data, extra=measure).score(measure))
