"""New points against the reference set's own spacing."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

import corank
from corank._cli.output import as_json
from corank._measures.novelty import _redrawn
from support import DATA, allow_ties, awkward, blobs, on_both_engines

pytestmark = allow_ties


def scored(data, picture, size, **options):
    return corank.analyze(data[size:], picture[size:], reference=(data[:size], picture[:size]), **options)


def reported(name):
    with np.load(DATA / "new_points" / f"{name}.npz") as stored:
        return stored["X"], stored["Y"]


def plain_novelty(data, size, k, metric):
    lengths = cdist(data, data[:size], metric)
    own = [np.mean(sorted(row[row > 1e-14 * (metric == "cosine")])[:k]) for row in lengths[:size]]
    return np.array([np.mean(sorted(row)[:k]) for row in lengths[size:]]) / np.median(own)


@on_both_engines
@pytest.mark.parametrize(
    ("kind", "form", "metric", "options"),
    [
        ("clean", np.asarray, "euclidean", {}),
        ("tight clusters", np.asarray, "euclidean", {"max_k": 5}),
        ("duplicates", np.asarray, "cosine", {}),
        ("grid", sparse.csr_array, "euclidean", {}),
        ("offset", np.asarray, "cityblock", {}),
    ],
)
def test_novelty_matches_its_definition(kind, form, metric, options):
    data = awkward(kind, 160, 12, 0)
    analysis = scored(form(data), awkward("clean", 160, 2, 1), 150, metric=metric, local_k=5, **options)
    assert_allclose(analysis.points()["novelty"], plain_novelty(data, 150, 5, metric), rtol=1e-9, atol=1e-12)


def test_far_points_are_counted_printed_and_saved(tmp_path):
    scored(*reported("transform_novel"), 600).save(tmp_path / "new.corank")
    analysis = corank.load(tmp_path / "new.corank")
    assert_array_equal(analysis.novelty().far, np.arange(45))
    assert "45 of 90 new points are far from every reference point" in repr(analysis)
    document = json.loads(as_json(corank.Comparison({"umap": analysis}), [], [], {}))
    assert document["embeddings"]["umap"]["novelty"]["n_far"] == 45


def test_a_rim_that_the_data_lacks_is_said_of_the_picture_that_has_it():
    data, picture = reported("transform_rim")
    pictures = {"umap": picture, "columns": data[:, :2]}
    comparison = corank.compare(
        data[600:],
        {name: own[600:] for name, own in pictures.items()},
        reference=(data[:600], {name: own[:600] for name, own in pictures.items()}),
    )
    assert [own.novelty().has_false_rim for own in comparison.values()] == [True, False]
    assert "of the new points are drawn on a rim" in repr(comparison["umap"])
    assert "far from every" not in repr(comparison)


@pytest.mark.parametrize(
    ("columns", "form", "metric"),
    [
        (2, np.asarray, "euclidean"),
        (10, np.asarray, "euclidean"),
        (200, np.asarray, "euclidean"),
        (100, sparse.csr_array, "cosine"),
        (50, np.asarray, "cityblock"),
    ],
)
@pytest.mark.parametrize("is_ring", [True, False])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_rim_that_the_data_has_is_no_fault(columns, form, metric, is_ring, copies):
    data = np.random.default_rng(0).normal(size=(400, columns))
    if is_ring:
        data[300:, :2] *= 2.3 / np.linalg.norm(data[300:, :2], axis=1, keepdims=True)
    else:
        data[300:, 0] += 2.3
    data = data[[*range(300)] * copies + [*range(300, 400)]]
    found = scored(form(data), data[:, :2], 300 * copies, metric=metric).novelty()
    assert found.on_rim_in_picture > (0.8 if is_ring else 0.5)
    assert not found.has_false_rim


@pytest.mark.parametrize(("columns", "copies"), [(400, 1), (400, 2), (1200, 1)])
def test_a_rim_is_not_judged_from_fewer_reference_points_than_columns(columns, copies, tmp_path):
    data = np.random.default_rng(0).normal(size=(400, columns))
    data[300:, :2] *= 2.3 / np.linalg.norm(data[300:, :2], axis=1, keepdims=True)
    data = data[[*range(300)] * copies + [*range(300, 400)]]
    scored(data, data[:, :2], 300 * copies).save(tmp_path / "new.corank")
    analysis = corank.load(tmp_path / "new.corank")
    assert "to tell whether these differ" in " ".join(repr(analysis).split())
    told = json.loads(as_json(corank.Comparison({"map": analysis}), [], [], {}))["embeddings"]["map"]["novelty"]
    assert told["on_rim_in_data"] is None
    assert told["has_false_rim"] is False


def test_points_are_redrawn_as_scipy_interpolates_them_each_landmark_without_itself():
    random = np.random.default_rng(0)
    data, places = random.normal(size=(40, 5)), random.normal(size=(30, 2))
    lengths = cdist(data, data[:30])

    def interpolated(rows, at):
        return RBFInterpolator(data[rows], places[rows], kernel="linear", smoothing=0.01 * lengths.mean())(data[at])

    new, own = _redrawn(places, lengths)
    assert_allclose(new, interpolated(range(30), range(30, 40)))
    assert_allclose(own, [interpolated(np.delete(range(30), row), [row])[0] for row in range(30)])


@pytest.mark.parametrize("copies", [1, 10])
def test_ordinary_new_points_raise_nothing_even_where_the_reference_repeats_its_rows(copies):
    data, picture, _ = blobs(200)
    rows = [*range(100)] * copies + [*range(100, 200)]
    analysis = scored(data[rows], picture[rows], 100 * copies, max_k=20)
    assert np.median(analysis.novelty().per_point) == pytest.approx(1, abs=0.1)
    assert "far from every" not in repr(analysis)
    assert " rim" not in repr(analysis)


def test_rows_that_were_not_scored_have_no_novelty():
    data, picture, _ = blobs(160)
    data[121], data[130:] = np.nan, data[130:] + 50
    analysis = scored(data, picture, 120, missing="drop", n_queries=30)
    assert_array_equal(np.flatnonzero(~np.isnan(analysis.novelty().per_point)), analysis.queries)
    assert_array_equal(analysis.novelty().far, analysis.queries[analysis.queries >= 10])


def test_without_distances_among_the_reference_points_there_is_no_novelty():
    data, picture, _ = blobs(60)
    lengths = cdist(data[50:], data[:50])
    for analysis in (
        corank.analyze(data, picture),
        scored(data, picture, 50, metric="dot"),
        corank.analyze(lengths, picture[50:], reference=(None, picture[:50]), metric="precomputed"),
    ):
        assert "novelty" not in analysis.points()
        with pytest.raises(corank.InputError, match="has no novelty"):
            analysis.novelty()
