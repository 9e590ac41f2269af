"""The haversine metric, as scikit-learn and umap-learn mean it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import haversine_distances

import corank
import twin
from support import DATA, assert_matches_twin, on_both_engines

RANDOM = np.random.default_rng(0)
PLACES = RANDOM.uniform([-1.5, -3], [1.5, 3], (150, 2))
FLAT = PLACES + RANDOM.normal(scale=0.1, size=PLACES.shape)


@on_both_engines
def test_ranks_and_lengths_are_those_of_arcs():
    arcs, drawn = haversine_distances(PLACES), np.sqrt(((FLAT[:, None] - FLAT) ** 2).sum(axis=2))
    analysis = corank.analyze(PLACES, FLAT, metric="haversine", extra="stress")
    assert_matches_twin(analysis, arcs, drawn)
    assert analysis.score("stress") == pytest.approx(twin.distance_measures(arcs, drawn)["stress"], abs=1e-9)
    assert_allclose(analysis.density_preservation().data_radius, np.sort(arcs)[:, 1:21].mean(axis=1))
    assert_matches_twin(corank.analyze(FLAT, PLACES, embedding_metric="haversine", max_k=1), drawn, arcs)


@pytest.mark.parametrize("approximate", [False, True])
def test_a_sphere_that_umap_drew(approximate):
    with np.load(DATA / "sphere.npz") as drawn:
        data, angles = drawn["X"], drawn["Y"]
    for own in (angles, angles % (2 * np.pi)):  # the second could be degrees, for all that its range shows
        found = corank.trustworthiness(data, own, k=20, embedding_metric="haversine", approximate=approximate)
        assert found == pytest.approx(0.951, abs=0.001)


@pytest.mark.parametrize("degrees", [np.degrees(PLACES), np.degrees(PLACES[:, ::-1]), PLACES / 20 + [40.7, -74]])
def test_degrees_are_refused(degrees):
    with pytest.raises(corank.InputError, match=r"columns of data reach .* numpy\.radians"):
        corank.analyze(degrees, FLAT, metric="haversine")
    with pytest.raises(corank.InputError, match=r"columns of embedding reach .* numpy\.radians"):
        corank.analyze(FLAT, degrees, embedding_metric="haversine")


def test_it_takes_two_columns():
    with pytest.raises(corank.InputError, match=r"two columns, .* but embedding has 3"):
        corank.analyze(FLAT, PLACES[:, [0, 1, 1]], embedding_metric="haversine")
