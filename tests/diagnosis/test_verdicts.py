"""Verdicts on what real methods draw, and on pictures that once got a wrong "yes"."""

import gzip
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_swiss_roll
from sklearn.decomposition import PCA

import corank
from corank._api.diagnose import KINDS_OF_FINDING
from support import DATA, ROOT

sys.path.append(str(ROOT / "benchmarks"))
import calibration
import planted

FASHION = Path("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz")


@cache
def stored(name):
    return dict(np.load(DATA / "pictures" / f"{name}.npz"))


@cache
def diagnosed(name, picture="Y"):
    return corank.diagnose(stored(name)["X"], stored(name)[picture])


def kinds(diagnosis):
    return [finding.kind for finding in diagnosis.findings]


def verdicts(diagnosis):
    return {name: claim.verdict for name, claim in diagnosis.claims.items()}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def blobs(centers, size=100, columns=10):
    groups = np.repeat(np.arange(len(centers)), size)
    return normal(len(groups), columns) + np.pad(centers, ((0, 0), (0, columns - np.shape(centers)[1])))[groups], groups


@pytest.mark.parametrize("kind", KINDS_OF_FINDING)
def test_each_kind_finds_its_planted_case_and_says_all_that_a_reader_needs(kind):
    case = planted.planted(kind, 7, largest=900)
    diagnosis = corank.diagnose(case.data, case.picture)
    finding = next(each for each in diagnosis.findings if each.kind == kind)
    assert planted.is_located(case, finding)
    assert 0 < finding.severity <= 1
    assert all((finding.title, finding.remedy, finding.text.endswith("."), finding.evidence))
    assert np.isin(finding.rows, np.concatenate([mark.rows for mark in finding.marks])).all()
    assert len({mark.name for mark in finding.marks}) == len(finding.marks)
    assert bool(finding.links_mean) == bool(len(finding.links))


@pytest.mark.parametrize("shape", ["circle", "sphere", "square", "star"])
@pytest.mark.parametrize("method", ["umap", "umap_5", "tsne_5"])
def test_the_gaps_that_real_methods_tear_into_one_shape_are_all_false(shape, method):
    diagnosis, case = diagnosed(shape, f"Y_{method}"), stored(shape)
    counts = calibration.counts_of(diagnosis, case[f"Y_{method}"], case["truth"])
    assert counts["named"] == counts["false gaps"]
    assert set(diagnosis.gaps()["gap"]) == {"false"}
    assert (kinds(diagnosis), verdicts(diagnosis)["clusters"]) == (["split"], "no")


@pytest.mark.parametrize("method", ["umap", "umap_5", "tsne", "pca"])
def test_real_pictures_of_separate_groups_earn_a_yes(method):
    diagnosis = diagnosed("blobs", f"Y_{method}")
    assert verdicts(diagnosis)["clusters"] == "yes"
    assert diagnosis.groups()["verdict"].tolist() == ["separate"] * 6


def test_limbs_that_tsne_tears_from_a_body_get_no_yes():
    assert verdicts(diagnosed("star", "Y_tsne"))["clusters"] == "no"


def test_noise_that_is_dealt_into_small_islands_gets_a_no():
    places = 10 * np.column_stack(np.divmod(np.arange(1000) % 40, 8))
    diagnosis = corank.diagnose(normal(1000, 10), places + 0.5 * normal(1000, 2, seed=1))
    assert (len(diagnosis.groups()), verdicts(diagnosis)["clusters"]) == (40, "no")
    assert "split" in kinds(diagnosis)


def test_an_island_of_one_repeated_row_is_a_split_that_says_so():
    [finding] = diagnosed("duplicates_island").findings
    assert finding.kind == "split"
    assert "is one repeated row" in finding.text


@pytest.mark.parametrize("noise", [0, 0.01], ids=["copies", "replicates"])
@pytest.mark.parametrize("copies", [3, 10])
def test_repeated_rows_make_no_fault_and_hide_none(copies, noise):
    data = normal(300, 10).repeat(copies, axis=0) + noise * normal(300 * copies, 10, seed=1)
    picture = PCA(2).fit_transform(data)
    assert kinds(corank.diagnose(data, picture)) == []
    is_moved = (picture[::copies, :1] > 0).repeat(copies, axis=0)
    assert kinds(corank.diagnose(data, picture + [8, 0] * is_moved)) == ["split"]


def test_a_dumbbell_is_a_bridge():
    data, groups = blobs([[0, 0], [30, 0]], 200)
    picture = data[:, :2].copy()
    picture[:20, 0], picture[200:220, 0] = np.linspace(2, 15, 20), np.linspace(15, 28, 20)
    picture[np.r_[:20, 200:220], 1] /= 5
    diagnosis = corank.diagnose(data, picture)
    assert (kinds(diagnosis), verdicts(diagnosis)["clusters"]) == (["bridge"], "no")
    assert sorted(len(set(groups[mark.rows])) for mark in diagnosis.findings[0].marks) == [1, 1]


def test_a_sphere_and_a_roll_that_are_pressed_flat_are_folds_and_a_thick_cloud_is_not():
    roll = make_swiss_roll(900, random_state=0)[0]
    assert kinds(diagnosed("sphere", "Y_pca")) == kinds(corank.diagnose(roll, roll[:, :2])) == ["fold"]
    for cloud in (normal(900, 3), np.random.default_rng(0).random((900, 4))):
        assert kinds(corank.diagnose(cloud, cloud[:, :2])) == []


@pytest.mark.skipif(not FASHION.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_pca_folds_fashion_mnist():
    images = np.frombuffer(gzip.decompress(FASHION.read_bytes()), np.uint8, offset=16).reshape(-1, 784)[:3000]
    data = PCA(50, random_state=0).fit_transform(images.astype(np.float32))
    assert "fold" in kinds(corank.diagnose(data, data[:, :2]))


def test_outliers_are_hidden_inside_clusters_and_in_a_knot_of_their_own():
    case, [finding] = stored("outliers_pulled_in"), diagnosed("outliers_pulled_in").findings
    lengths = np.linalg.norm(case["X"] - np.median(case["X"], axis=0), axis=1)
    assert (finding.kind, set(finding.rows)) == ("hidden", set(np.argsort(lengths)[-15:]))
    picture = case["Y"].copy()
    picture[finding.rows] = picture.max(axis=0) + 5 + 0.2 * normal(15, 2)
    knot = corank.diagnose(case["X"], picture)
    assert [(each.kind, set(each.rows)) for each in knot.findings] == [("hidden", set(finding.rows))]
    assert verdicts(knot)["clusters"] != "yes"


@pytest.mark.parametrize("count", [1, 3, 9])
def test_flung_points_are_misplaced_however_few(count):
    data, groups = blobs([[0, 0], [14, 0], [0, 14]], 300)
    picture, angles = data[:, :2].copy(), np.arange(count)
    picture[:count] = 300 * np.column_stack([np.cos(angles), np.sin(angles)])
    [finding] = corank.diagnose(data, picture, groups).findings
    assert (finding.kind, finding.rows.tolist()) == ("misplaced", list(range(count)))
    assert "far from all others" in finding.text
    assert [len(each.rows) for each in diagnosed("flung_three").findings] == [3]


def test_a_random_picture_is_scrambled():
    diagnosis = corank.diagnose(normal(600, 30), normal(600, 2, seed=1))
    assert (kinds(diagnosis), verdicts(diagnosis)["neighbors"]) == (["scrambled"], "no")


def test_lobes_and_holes_get_no_promise():
    assert verdicts(diagnosed("tsne_clumps"))["clusters"] != "yes"
    assert verdicts(diagnosed("square", "Y_tsne"))["clusters"] == "unknown"


def test_each_gap_has_a_verdict_of_its_own():
    data, groups = blobs([[0, 0], [5.2, 0], [40, 0]], 400)
    picture = (
        data[:, :2] + np.array([[0, 0], [12, 0], [0, 0]])[groups] + [0, 9] * ((groups == 2) & (data[:, 1] > 0))[:, None]
    )
    diagnosis = corank.diagnose(data, picture, groups)
    gaps = diagnosis.gaps()
    assert {(*sorted([row.first[0], row.second[0]]), row.gap) for row in gaps.itertuples()} == {
        ("2", "2", "false"),
        ("0", "1", "exaggerated"),
        ("1", "2", "real"),
    }
    assert "real but exaggerated" in diagnosis.claims["clusters"].text
    assert diagnosis.groups().query("kind == 'island'")["verdict"].tolist() == ["touching"] * 2 + ["continuous"] * 2


def test_neither_row_order_nor_the_seed_changes_a_word_and_a_subsample_reverses_nothing():
    pixels = load_digits().data[:900] + 1e-3 * normal(900, 64)
    picture = PCA(2).fit_transform(pixels)
    first = corank.diagnose(pixels, picture)
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(900)
        assert str(corank.diagnose(pixels[order], picture[order], seed=seed)) == str(first)
        some = verdicts(corank.diagnose(pixels[order[:810]], picture[order[:810]]))
        assert all({verdict, some[name]} != {"yes", "no"} for name, verdict in verdicts(first).items())


def test_labels_add_a_question_and_change_no_answer():
    case, plain = stored("blobs"), diagnosed("blobs", "Y_umap")
    for labels in (case["truth"], np.arange(900) % 3, case["X"][:, 0] > 0):
        labeled = corank.diagnose(case["X"], case["Y_umap"], labels)
        assert verdicts(labeled) == verdicts(plain) | {"classes": "yes"}
        assert [each.rows.tolist() for each in labeled.findings] == [each.rows.tolist() for each in plain.findings]
        names = labeled.groups().query("kind == 'island'").index
        assert (len(names), names.is_unique) == (6, True)


def test_equidistant_groups_get_only_measured_figures():
    data, groups = blobs(20 * np.eye(8), 60)
    diagnosis = corank.diagnose(data, normal(480, 2) + [12, 0] * groups[:, None])
    [finding] = diagnosis.findings
    assert (finding.kind, verdicts(diagnosis)["distances"]) == ("distance", "no")
    assert "times nearer" not in finding.text
    assert finding.evidence["share_that_holds"] < 0.5


def test_too_few_cases_are_unknown():
    data, _ = blobs([[0, 0], [14, 0], [50, 0]])
    assert list(verdicts(corank.diagnose(data, data[:, :2])).values())[1:] == ["yes", "unknown", "unknown"]


def test_islands_are_what_the_eye_sees():
    angles = np.repeat(np.arange(24), 100) + np.tile(np.linspace(0, 0.85, 100), 24)
    ring = np.column_stack([np.cos(angles * np.pi / 12), np.sin(angles * np.pi / 12)])
    assert len(corank.diagnose(ring, ring).groups()) == 1
    data, _ = blobs([[0, 0], [30, 0]], 600)
    assert corank.diagnose(data[:608], data[:608, :2]).groups()["size"].tolist() == [600, 8]


def test_a_picture_on_a_sphere_is_judged_there():
    case = np.load(DATA / "sphere.npz")
    diagnosis = corank.diagnose(case["X"], case["Y"], embedding_metric="haversine")
    assert verdicts(diagnosis)["neighbors"] == "yes"
    assert not {"scrambled", "merged", "fold"} & set(kinds(diagnosis))


def test_one_column_that_decides_the_distances_is_named():
    assert diagnosed("index_column").notes[0].startswith("Column 0 decides nearly all distances")
    assert diagnosed("blobs", "Y_umap").notes == ()


def test_many_small_tight_groups_are_groups_and_no_replicates():
    groups = np.arange(450) % 30
    picture = 12 * np.column_stack(np.divmod(groups, 6)) + 0.4 * normal(450, 2)
    diagnosis = corank.diagnose(10 * normal(30, 20)[groups] + 0.5 * normal(450, 20), picture)
    assert (len(diagnosis.groups()), verdicts(diagnosis)["clusters"]) == (30, "yes")


def test_layers_whose_border_is_undecided_are_a_fold():
    diagnosis = calibration.diagnosed(planted.planted("fold", 960_064), 0)
    assert (kinds(diagnosis), verdicts(diagnosis)["clusters"]) == (["fold"], "no")


def test_an_island_in_which_separate_groups_meet_gets_no_yes_even_if_their_path_is_too_thin_for_a_bridge():
    claim = calibration.diagnosed(planted.planted("bridge", 950_066), 0).claims["clusters"]
    assert claim.verdict == "partly"
    assert claim.text.endswith("But groups that are separate in the data meet in island 2.")


@pytest.mark.parametrize("n", [35, 70, 150])
def test_a_picture_that_is_the_data_has_no_fault(n):
    for seed in range(4):
        along = np.random.default_rng(seed).random(n)
        assert kinds(corank.diagnose(*[np.column_stack([along, np.sin(3 * along)])] * 2)) == []


def test_groups_on_each_other_are_merged_and_not_scrambled():
    data, groups = blobs([[0, 0], [30, 0], [0, 30], [30, 30]], 150, columns=2)
    assert kinds(corank.diagnose(data, data - 30 * np.column_stack([groups % 2, groups // 2]))) == ["merged"]
