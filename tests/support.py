"""Inputs and comparisons that several test files share."""

import json
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import corank
import twin
from corank._measures import clusters

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
RANK_MEASURES = ("trustworthiness", "continuity", "qnx", "rnx", "lcmc", "mrre_false", "mrre_missing", "bnx")
EXTRAS = tuple(name for name, measure in corank.MEASURES.items() if "extra" in measure.needs)
PASS_EXTRAS = ("triplet_accuracy", "stress", "scale_normalized_stress", "pearson_r", "coranking", "shepard")

allow_ties = pytest.mark.filterwarnings("ignore::corank.TiesWarning")
on_both_engines = pytest.mark.engines("array", "compiled")


def blobs(n=120, columns=10, seed=0):
    """Data in three classes, a noisy two-column picture of it, and the labels."""
    random = np.random.default_rng(seed)
    labels = np.arange(n) % 3
    data = random.normal(size=(n, columns)) + 2 * random.normal(size=(3, columns))[labels]
    return data, data[:, :2] + 0.3 * random.normal(size=(n, 2)), labels


def load_case(folder, name):
    data, embedding = (np.loadtxt(folder / f"{name}.{part}.csv", delimiter=",", ndmin=2) for part in "XY")
    labels = folder / f"{name}.labels.csv"
    return data, embedding, np.loadtxt(labels, dtype=int) if labels.exists() else None


def expected_values(folder):
    return json.loads((DATA / folder / "expected.json").read_text())["cases"]


def _spoil(kind, points, random):
    n = len(points)
    match kind:
        case "duplicates":
            return points[random.integers(max(2, n // 3), size=n)]
        case "grid":
            return np.rint(points)
        case "tenths":
            return np.rint(2 * points) / 10
        case "binary":
            return (points > 0.5).astype(float)
        case "offset":
            return points + 1e9
        case "unix time":
            return np.column_stack([1.7e9 + 86400.0 * random.permutation(n), points])
        case "huge":
            return points * 1e200
        case "tiny":
            return points * 1e-200
        case "outlier":
            return np.vstack([points[:1] * 1e12, points[1:]])
        case "vast outlier":
            return np.vstack([points[1:], points[:1] * 1e200])
        case "tight clusters":
            return points[random.integers(3, size=n)] + 1e-11 * points
        case "many scales":
            return points * 10.0 ** random.uniform(-30, 30, size=(n, 1))
        case "collapsed":
            return np.ones_like(points)
    return points


KINDS = (
    "clean", "duplicates", "grid", "tenths", "binary", "offset", "unix time", "huge", "tiny", "outlier",
    "vast outlier", "tight clusters", "many scales", "collapsed",
)  # fmt: skip


def awkward(kind, n, columns, seed):
    random = np.random.default_rng(seed)
    return _spoil(kind, random.normal(size=(n, columns)), random)


def assert_matches_twin(analysis, data_distances, embedding_distances):
    n = len(data_distances)
    # The narrowest type makes the twin's sums over whole tables fast.
    r, s = (twin.ranks(each).astype(np.min_scalar_type(-n - 1)) for each in (data_distances, embedding_distances))
    cases = [(name, k) for k in analysis.local_k for name in RANK_MEASURES if k <= corank.max_k(name, n)]
    expected = np.array([twin.local(name, r, s, k) for name, k in cases])
    close = {"rtol": 0, "atol": 1e-12, "err_msg": f"The rows are {cases}.", "equal_nan": False}
    assert_allclose([analysis.local(*case) for case in cases], expected, **close)
    assert_allclose([analysis.score(*case) for case in cases], expected.mean(axis=1), **close)


def assert_identical(first, second):
    """Bit for bit: scores, intervals, per-point values, curves and neighbors."""
    assert first.summary().equals(second.summary())
    assert first.points().equals(second.points())
    for name in RANK_MEASURES:
        assert_array_equal(first.curve(name).values, second.curve(name).values)
    for point in first.queries[:: max(1, len(first.queries) // 5)]:
        one, other = first.neighbors(point), second.neighbors(point)
        for field in ("kept", "false", "missing", "false_data_ranks", "missing_embedding_ranks"):
            assert getattr(one, field).tolist() == getattr(other, field).tolist(), (point, field)


@contextmanager
def recording_clusters():
    """The groups into which steadiness, and then cohesiveness, cut each cluster. Their twin starts from those."""
    groupings, split = [], clusters._split

    def record(side, members, random):
        groups = split(side, members, random)
        groupings.append([members[groups == group] for group in np.unique(groups)])
        return groups

    with patch.object(clusters, "_split", record):
        yield groupings
