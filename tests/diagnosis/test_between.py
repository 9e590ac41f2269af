"""The test of a gap between any two groups."""

import json
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine
from sklearn.manifold import TSNE
from sklearn.preprocessing import scale

import corank

IS_FIRST = np.arange(800) < 400


def two_gaussians(apart, columns=10):
    data = np.random.default_rng(0).normal(size=(800, columns))
    data[IS_FIRST, 0] += apart
    return data


def slow_separation(one, other):
    """From coordinates: the median over the three closest pairs, with each point left out of its own mean."""
    across, found = cdist(one, other), []
    for _ in range(3):
        i, j = np.unravel_index(across.argmin(), across.shape)
        across[i], across[:, j] = np.inf, np.inf
        middle = (one[i] + other[j]) / 2
        sides = [own[np.argsort(((own - middle) ** 2).sum(axis=1))[:40]] for own in (one, other)]
        positions = []
        for own, rest in (sides, sides[::-1]):
            means = [np.delete(own, place, axis=0).mean(axis=0) for place in range(40)]
            ways = [rest.mean(axis=0) - mean for mean in means]
            along = [
                (x - mean - way / 2) @ way / np.linalg.norm(way) for x, mean, way in zip(own, means, ways, strict=True)
            ]
            positions.append(np.array(along))
        found.append(-(positions[0].mean() + positions[1].mean()) / np.mean([own.std() for own in positions]))
    return np.median(found)


def test_the_separation_is_that_of_its_definition():
    data = two_gaussians(7)[::2]
    gap = corank.between(data, IS_FIRST[::2], ~IS_FIRST[::2])
    assert gap.evidence["separation"].value == pytest.approx(slow_separation(data[:200], data[200:]))


def test_an_even_line_has_the_figures_of_any_cut_and_a_sparser_stretch_thins_them():
    along = np.arange(800.0)
    line = np.column_stack([along + 1e-3 * np.sin(along), 0 * along])
    even = corank.between(line, IS_FIRST, ~IS_FIRST).evidence
    assert even["separation"].value == pytest.approx(np.sqrt(12), rel=0.03)
    assert even["thinning"].value == pytest.approx(1, rel=0.01)
    # A hole of five steps leaves 15 of the 55 mutual links, or a few more as the points beside it reach farther.
    holed = corank.between(line + [5, 0] * ~IS_FIRST[:, None], IS_FIRST, ~IS_FIRST).evidence
    assert 15 / 55 * 0.7 < holed["thinning"].value < 0.6
    assert all(each.low <= each.value <= each.high for each in (*even.values(), *holed.values()))


@pytest.mark.parametrize("columns", [2, 10, 100])
@pytest.mark.parametrize(("apart", "verdict"), [(1, "continuous"), (5, "touching"), (12, "separate")])
def test_two_gaussians(apart, verdict, columns):
    gap = corank.between(two_gaussians(apart, columns), IS_FIRST, ~IS_FIRST)
    assert gap.verdict == verdict
    assert gap.text.count(". ") == 0


@pytest.mark.parametrize(("columns", "count"), [(2, 8), (5, 4), (50, 3)])
def test_what_kmeans_cuts_from_one_gaussian_is_continuous_even_where_two_parts_do_not_meet(columns, count):
    data = two_gaussians(0, columns)
    diagnosis = corank.diagnose(data, data[:, :2], KMeans(count, random_state=0).fit_predict(data))
    assert {diagnosis.between(0, other).verdict for other in range(1, count)} == {"continuous"}
    # Of classes that a finding calls merged, no note says that they are one.
    is_merged = columns == 5
    assert [each.kind for each in diagnosis.findings] == ["merged"] * is_merged
    assert ["one continuous group" in note for note in diagnosis.notes] == [True] * (not is_merged)


def test_a_small_table_whose_groups_touch_is_not_called_one_group():
    data, cultivars = load_wine(return_X_y=True)
    picture = TSNE(perplexity=5, random_state=0).fit_transform(scale(data))
    diagnosis = corank.diagnose(data, picture, cultivars, scale="standard")
    splits = [cultivars[finding.rows] for finding in diagnosis.findings if finding.kind == "split"]
    assert all(np.bincount(torn).max() > 0.7 * len(torn) for torn in splits)
    assert "unknown" in set(diagnosis.gaps()["verdict"])


def test_an_island_with_many_points_of_other_classes_does_not_take_the_bare_name_of_one():
    data = two_gaussians(12)
    labels = np.where(IS_FIRST & (np.arange(800) >= 50), "first", np.where(IS_FIRST, "rare", "second"))
    groups = corank.diagnose(data, data[:, :2], labels).gaps()
    assert {*groups.iloc[0, :2]} - {"second"} in ({"first (island 1)"}, {"first (island 2)"})


def test_the_closest_classes_of_the_digits_are_not_continuous():
    pixels, digits = load_digits(return_X_y=True)
    diagnosis = corank.diagnose(pixels, pixels[:, [21, 42]], digits)
    found = [diagnosis.between(*pair).verdict for pair in ((1, 8), (3, 9), (8, 9), (0, 1))]
    assert ("continuous" not in found, found[0], found[-1]) == (True, "touching", "separate")


@pytest.mark.parametrize(
    ("convert", "metric"),
    [
        (sparse.csr_array, "euclidean"),
        (lambda x: cdist(x, x), "precomputed"),
        (np.asarray, "cityblock"),
        (lambda x: x + 20, "cosine"),
    ],
)
def test_any_metric(convert, metric):
    for apart, verdict in ((0, "continuous"), (20, "separate")):
        data = two_gaussians(apart)[::2]
        is_left = data[:, 0] < np.median(data[:, 0])
        assert corank.between(convert(data), is_left, ~is_left, metric=metric).verdict == verdict


def test_every_way_to_name_a_group_and_any_order_give_one_answer():
    names = [f"cell {row}" for row in range(800)]
    data, labels = pd.DataFrame(two_gaussians(5.5), names), np.where(IS_FIRST, np.arange(800) % 2, 7)
    mask, order = pd.Series(IS_FIRST, names), np.random.default_rng(0).permutation(800)
    gap = corank.between(data, [0, 1], 7, labels)
    assert (gap.names, gap.sizes) == (("0 + 1", "7"), (400, 400))
    for a, b in ((mask[::-1], "7"), (np.arange(400), range(400, 800)), (~IS_FIRST, list(range(400)))):
        assert corank.between(data, a, b, labels).evidence == gap.evidence
    assert corank.between(data.iloc[order], mask, ~mask).evidence == gap.evidence


def test_too_few_points_are_unknown():
    for count in (3, 8):
        gap = corank.between(two_gaussians(0), np.arange(count), np.arange(10, 800))
        assert (gap.verdict, "too few" in gap.text) == ("unknown", True)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (IS_FIRST, np.zeros(800, bool), "empty"),
        (IS_FIRST, [], "empty"),
        (IS_FIRST, np.arange(390, 800), "share 10 rows"),
        (IS_FIRST[:10], ~IS_FIRST, "800 rows but the mask of the first group has 10"),
        (IS_FIRST * 1, ~IS_FIRST, "convert it to booleans"),
        ([-1, 5], ~IS_FIRST, "from 0 to 799"),
        ([0.5, 5], ~IS_FIRST, "whole row positions"),
        ("ash", ~IS_FIRST, "No group is named 'ash'. Pass labels="),
    ],
)
def test_what_is_no_pair_of_groups(a, b, message):
    with pytest.raises(corank.InputError, match=message):
        corank.between(two_gaussians(0), a, b)


def test_a_loaded_diagnosis_answers_for_its_gaps_and_takes_the_data_for_others(tmp_path):
    data = two_gaussians(12)
    diagnosis, halves = corank.diagnose(data, data[:, :2]), (IS_FIRST & (data[:, 1] < 0), IS_FIRST & (data[:, 1] > 0))
    diagnosis.save(tmp_path / "saved")
    for loaded in (corank.load(tmp_path / "saved"), pickle.loads(pickle.dumps(diagnosis))):
        assert loaded.between("island 2", "island 1").names == ("island 2", "island 1")
        assert loaded.between(IS_FIRST, ~IS_FIRST).verdict == "separate"
        assert loaded.between(*halves, data=data).verdict == diagnosis.between(*halves).verdict == "continuous"
        with pytest.raises(corank.InputError, match="pass data="):
            loaded.between(*halves)
        with pytest.raises(corank.InputError, match="not the data that was diagnosed"):
            loaded.between(*halves, data=data[::-1])
    assert corank.between(data, "island 1", "island 2", embedding=data[:, :2]).verdict == "separate"


def test_a_gap_is_saved_printed_and_drawn(tmp_path):
    gap = corank.between(two_gaussians(12), "$a", "b", np.where(IS_FIRST, "$a", "b"))
    gap.save(tmp_path / "gap")
    loaded = corank.load(tmp_path / "gap")
    assert (str(loaded), loaded.evidence) == (str(gap), gap.evidence)
    assert json.loads(json.dumps(gap.to_dict(), allow_nan=False))["verdict"] == "separate"
    assert loaded.positions[0].max() < 0 < loaded.positions[1].min()
    ax = corank.plot.between(loaded)
    assert sum(bar.get_height() for bar in ax.patches) == 80
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$a", "b"]
    plt.close("all")


def test_a_few_wrong_labels_link_nothing():
    is_first = IS_FIRST ^ (np.arange(800) % 20 == 0)
    assert corank.between(two_gaussians(12), is_first, ~is_first).verdict == "separate"


def test_far_pieces_of_groups_that_may_be_one_are_not_called_separate():
    along, undecided = np.sort(np.random.default_rng(0).uniform(0, 800, 800)), 0
    quarter = np.arange(800) // 200
    for hole in range(8, 20, 2):
        data = np.column_stack([along + hole * (quarter >= 2), np.sin(along)])
        near = corank.between(data, quarter == 1, quarter == 2).verdict
        undecided += near == "unknown"
        assert near != "unknown" or corank.between(data, quarter == 0, quarter == 3).verdict != "separate"
    assert undecided


def test_no_two_cultivars_of_wine_are_called_continuous():
    data, cultivars = load_wine(return_X_y=True)
    for pair in ((0, 1), (1, 2), (0, 2)):
        assert corank.between(data, *pair, cultivars, scale="standard").verdict != "continuous"
