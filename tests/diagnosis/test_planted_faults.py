"""Planted faults are found where they are, and honest pictures get none. benchmarks/calibration.py has the rates."""

import json
import pickle
from functools import cache
from pathlib import Path

import anndata
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

import corank
import twin
from command import refusal, run
from support import DATA as FOLDER
from support import KINDS as AWKWARD
from support import awkward, on_both_engines

CENTERS = np.array([[0, 0], [14, 0], [0, 16], [40, 10], [52, 40.0]])
SIZES = [260, 120, 200, 160, 160]
GROUPS = np.repeat(np.arange(5), SIZES)
LABELS = np.array(["ash", "elm", "fir", "oak", "yew"])[GROUPS]
DATA = np.random.default_rng(0).normal(size=(900, 20))
DATA[:, :2] += CENTERS[GROUPS]
HONEST = DATA[:, :2].copy()
IS_ASH, IS_ELM = GROUPS == 0, GROUPS == 1


def spoiled(fault):
    """The picture, and the rows that are at fault."""
    picture, rows = HONEST.copy(), IS_ASH
    match fault:
        case "split":
            picture[IS_ASH & (np.arange(900) % 3 == 0)] -= [14, 0]
        case "split by a tear":
            picture[IS_ASH & (HONEST[:, 0] < 0)] -= [6, 0]
        case "merged":
            picture[IS_ELM], rows = picture[IS_ELM] - CENTERS[1], IS_ASH | IS_ELM
        case "misplaced":
            picture[:12], rows = picture[:12] + CENTERS[3], np.arange(900) < 12
        case "size":
            picture[IS_ASH] /= 5
        case "distance":
            picture[IS_ELM], rows = picture[IS_ELM] + [52, 40], IS_ELM
    return picture, np.flatnonzero(rows)


@cache
def diagnosed(fault):
    return corank.diagnose(DATA, spoiled(fault)[0], LABELS)


FAULTS = {
    "split": ("clusters", "ash is drawn as 2 islands"),
    "split by a tear": ("clusters", "ash is drawn as 2 islands"),
    "merged": ("clusters", "ash and elm overlap"),
    "misplaced": ("clusters", "12 points are drawn among oak but belong with ash"),
    "size": ("sizes", "times too small"),
    "distance": ("distances", "elm is drawn nearer to yew than to ash"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("labels", [LABELS, None], ids=["labeled", "unlabeled"])
def test_one_fault_is_one_finding(fault, labels):
    picture, rows = spoiled(fault)
    diagnosis, (claim, words) = corank.diagnose(DATA, picture, labels), FAULTS[fault]
    [finding] = diagnosis.findings
    assert finding.kind == fault.split()[0]
    assert len(np.setxor1d(finding.rows, rows)) <= 0.02 * len(rows)
    assert 0 < finding.severity <= 1
    assert diagnosis.claims[claim].verdict in ("no", "partly")
    assert labels is None or words in finding.text
    assert (diagnosis.points()["finding"].iloc[finding.rows] == finding.kind).all()


@on_both_engines
@pytest.mark.parametrize("labels", [LABELS, None, np.arange(900) % 4], ids=["labeled", "unlabeled", "meaningless"])
def test_an_honest_picture_has_no_finding_however_it_is_turned_scaled_or_ordered(labels):
    order = np.random.default_rng(0).permutation(900)
    for scale in (1e-200, 1, 1e200):
        picture = scale * (HONEST @ [[0.6, 0.8], [0.8, -0.6]] + 1000)
        diagnosis = corank.diagnose(DATA[order] / scale, picture[order], None if labels is None else labels[order])
        assert diagnosis.findings == ()
        assert bool(diagnosis.notes) == (labels is not None and labels is not LABELS)
        assert [diagnosis.claims[name].verdict for name in ("clusters", "distances", "sizes")] == ["yes"] * 3
        assert diagnosis.groups().query("kind == 'island'")["size"].tolist() == sorted(SIZES, reverse=True)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_stray_point_joins_the_nearer_island_in_any_order(direction):
    random = np.random.default_rng(0)
    along = np.concatenate([[0], -1 - np.arange(120) / 10, 1.05 + np.arange(80) / 10])
    picture = np.column_stack([direction * along, 0.001 * random.normal(size=201)])
    for _ in range(4):
        shuffled = random.permutation(picture)
        assert corank.diagnose(shuffled, shuffled).groups()["size"].tolist() == [121, 80]


def test_a_cut_curve_is_split_and_a_real_gap_in_one_is_not():
    along = np.sort(np.random.default_rng(0).random(1500))
    noise = 0.002 * np.random.default_rng(1).normal(size=(1500, 10))

    def curve(t, columns):
        return np.column_stack([t, np.sin(3 * t), np.zeros((1500, 8))])[:, :columns] + noise[:, :columns]

    with_gap = along + 0.1 * (along > 0.4)
    [finding] = corank.diagnose(curve(along, 10), curve(with_gap, 2)).findings
    assert finding.kind == "split"
    assert finding.evidence["share_across"] < 0.02 < 0.2 < finding.evidence["share_across_at_the_cut"]
    assert not corank.diagnose(curve(with_gap, 10), curve(with_gap, 2)).findings


def test_a_loose_group_beside_a_tight_one_is_no_fault():
    """In many columns, the nearest neighbors of the loose group's points are all in the tight one."""
    data = np.random.default_rng(0).normal(size=(600, 200)) * np.repeat([1, 2], 300)[:, None]
    data[300:, 0] += 18
    assert not corank.diagnose(data, data[:, :2]).findings


def test_the_figures_are_those_of_the_definitions():
    real, drawn = (twin.ranks(twin.distances(points)) for points in (DATA, spoiled("merged")[0]))
    is_pair = np.outer(IS_ASH, IS_ELM) | np.outer(IS_ELM, IS_ASH)
    [finding], pair = diagnosed("merged").findings, diagnosed("merged").pairs().iloc[0]
    assert finding.evidence["share_in_picture"] == pytest.approx((is_pair & (drawn <= 20)).sum() / (380 * 20))
    assert (pair["first"], pair["second"], pair["finding"]) == ("ash", "elm", "merged")
    assert [pair["links_in_data"], pair["links_in_picture"]] == [
        (is_pair & (each <= 20)).sum() for each in (real, drawn)
    ]
    assert pair["mixing_in_picture"] == pytest.approx(min(1, pair["links_in_picture"] / (2 * 20 * 260 * 120 / 379)))
    assert diagnosed("merged").claims["neighbors"].evidence["median_rank_in_data"] == np.median(
        real[(drawn > 0) & (drawn <= 20)]
    )
    is_moved = np.arange(900) % 3 == 0
    across = (real <= 20)[IS_ASH] & IS_ASH & (is_moved[IS_ASH, None] != is_moved)
    assert diagnosed("split").findings[0].evidence["share_across"] == pytest.approx(across.sum() / (260 * 20))
    assert diagnosed("size").findings[0].evidence["factor"] == pytest.approx(0.2, rel=0.2)


@pytest.mark.parametrize(
    ("data", "metric"),
    [
        (cdist(DATA, DATA), "precomputed"),
        (sparse.csr_array(DATA), "sqeuclidean"),
        (DATA, "cityblock"),
        (np.column_stack([DATA, np.full(900, 500)]), "cosine"),
    ],
)
def test_any_metric(data, metric):
    assert not corank.diagnose(data, HONEST, metric=metric).findings
    for fault in ("split", "size", "distance"):
        assert [each.kind for each in corank.diagnose(data, spoiled(fault)[0], metric=metric).findings] == [fault]


def test_three_columns_dropped_rows_and_k():
    picture = np.column_stack([spoiled("misplaced")[0], DATA[:, 2]])
    picture[[0, 500]] = np.nan
    names = [f"cell {row}" for row in range(900)]
    diagnosis = corank.diagnose(pd.DataFrame(DATA, names), picture, k=7, missing="drop")
    assert_array_equal(diagnosis.findings[0].rows, np.arange(1, 12))
    points = diagnosis.points()
    assert points.loc["cell 500"].isna().all()
    assert points.loc["cell 3", "finding_number"] == 0
    assert diagnosis.claims["neighbors"].evidence["qnx"] == diagnosis.analysis.qnx(7)


def test_classes_that_only_the_picture_separates_get_a_note():
    data, labels = DATA[IS_ASH, 2:], np.arange(260) % 2
    diagnosis = corank.diagnose(data, HONEST[IS_ASH] + 12 * labels[:, None], labels)
    assert [finding.kind for finding in diagnosis.findings] == ["scrambled", "split"]
    assert "does not separate classes 0 and 1" in str(diagnosis)


def test_one_gaussian_under_tsne_is_split():
    data = np.random.default_rng(0).normal(size=(500, 10))
    diagnosis = corank.diagnose(data, TSNE(perplexity=3, random_state=0).fit_transform(data))
    assert (diagnosis.findings[0].kind, diagnosis.claims["clusters"].verdict) == ("split", "no")


def test_pca_merges_digits_and_the_whole_fits_one_screen():
    pixels, digits = load_digits(return_X_y=True)
    diagnosis = corank.diagnose(pixels, PCA(2).fit_transform(pixels), digits)
    assert {"5", "6"} <= {mark.name for mark in diagnosis.findings[0].marks}
    assert diagnosis.claims["classes"].verdict == "no"
    assert "merged" in {finding.kind for finding in corank.diagnose(pixels, PCA(2).fit_transform(pixels)).findings}
    lines = str(diagnosis).splitlines()
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100
    assert "trustworthiness" not in str(diagnosis)


def test_odd_pictures_get_an_answer():
    one = corank.diagnose(DATA[IS_ASH], HONEST[IS_ASH])
    assert [claim.verdict for claim in one.claims.values()][1:] == ["unknown"] * 3
    assert one.pairs().empty
    assert one.gaps().empty
    assert not corank.diagnose(DATA[::30], HONEST[::30]).findings
    spots = corank.diagnose(DATA, CENTERS[GROUPS])
    assert (len(spots.groups()), spots.claims["sizes"].verdict) == (5, "unknown")
    noise = corank.diagnose(DATA, np.random.default_rng(0).random((900, 2)))
    assert [noise.claims[name].verdict for name in ("neighbors", "clusters")] == ["no", "no"]
    points = np.random.default_rng(0).random((4000, 2))
    many = corank.diagnose(points, points, np.arange(4000) % 1000)
    assert (many.findings, len(many.groups())) == ((), 1001)


@pytest.mark.parametrize(
    ("rows", "picture", "options", "message"),
    [
        (29, HONEST, {}, "at least 30 points"),
        (900, np.ones((900, 2)), {}, "on one spot"),
        (900, DATA, {}, "two or three columns"),
        (900, HONEST, {"n_queries": 100}, "Leave n_queries out"),
        (900, HONEST, {"max_k": 10}, "from 20 to 899"),
        (900, HONEST, {"k": 451}, "from 1 to 450"),
    ],
)
def test_what_cannot_be_diagnosed(rows, picture, options, message):
    with pytest.raises(corank.InputError, match=message):
        corank.diagnose(DATA[:rows], picture[:rows], **options)


def test_saved_pickled_and_unchangeable(tmp_path):
    diagnosis = diagnosed("split")
    diagnosis.save(tmp_path / "saved")
    for again in (corank.load(tmp_path / "saved"), pickle.loads(pickle.dumps(diagnosis))):
        assert str(again) == str(diagnosis)
        assert again.claims == diagnosis.claims
        for table in ("gaps", "groups", "pairs", "points"):
            pd.testing.assert_frame_equal(getattr(again, table)(), getattr(diagnosis, table)())
    with pytest.raises(TypeError):
        diagnosis.claims["clusters"].evidence["islands"] = 1
    with pytest.raises(ValueError, match="read-only"):
        diagnosis.findings[0].rows[0] = 1


def test_format_version_3_opens():
    loaded = corank.load(FOLDER / "saved" / "version-3.corank")
    assert [(finding.kind, len(finding.rows)) for finding in loaded.findings] == [("split", 130)]
    assert loaded.points()["group"].nunique() == 3
    assert str(loaded) == (FOLDER / "saved" / "version-3.txt").read_text(encoding="utf-8").rstrip("\n")
    assert (loaded.rules_version, len(loaded.gaps()), len(loaded.findings[0].marks)) == (1, 0, 2)
    assert "version 1 of corank's rules" in loaded.methods()
    assert corank.plot.findings(loaded).collections
    plt.close("all")


@pytest.mark.parametrize("fault", [*FAULTS, "none"])
def test_plots_name_the_fault(fault):
    diagnosis = diagnosed(fault)
    ax = corank.plot.findings(diagnosis)
    texts = [text.get_text().replace("\n", " ") for text in ax.get_legend().get_texts()]
    named = [f"1. {each.kind.capitalize()}: {each.text}" for each in diagnosis.findings]
    assert texts == [*named, *["false gap"] * fault.startswith("split"), "real gap"]
    drawn = {each.get_label(): each for each in ax.collections}
    if fault.startswith("split"):
        [ends] = drawn["false gap"].get_segments()
        assert np.ptp(ends[:, 0]) > 5
    colors = np.unique(ax.collections[1].get_facecolors(), axis=0)
    assert len(colors) == 2 if fault == "merged" else len(colors) <= 1
    dots = [each.get_offsets() for each in corank.plot.pairs(diagnosis).collections]
    assert sum(map(len, dots)) == len(diagnosis.pairs())
    plt.close("all")


@pytest.mark.usefixtures("scratch_folder")
def test_the_command():
    labels = np.where(IS_ASH, "<b>$\\x$\x1b[31m", LABELS)
    pd.DataFrame(DATA).add_prefix("pc").assign(kind=labels).to_csv("data.csv", index=False)
    np.save("map.npy", spoiled("split")[0])
    both = "diagnose", "data.csv", "map.npy", "--labels", "kind"
    files = "--points", "p.csv", "--save", "d.corank", "--plot", "d.png", "--report", "d.html"
    result = run(*both, *files, "--fail-on", "merged,size")
    assert (result.exit_code, result.stdout.strip()) == (0, str(corank.load("d.corank")))
    assert "\\x1b[31m is drawn as 2 islands" in result.stdout
    assert pd.read_csv("p.csv")["finding"].notna().tolist() == IS_ASH.tolist()
    assert plt.imread("d.png").shape[1] > 1000
    assert "&lt;b&gt;$" in Path("d.html").read_text(encoding="utf-8").partition('id="summary"')[0]
    assert run("report", "d.corank", "-o", "again.html").exit_code == 0
    failed = run(*both, "--json", "--fail-on", "merged,Split")
    document = json.loads(failed.stdout)
    assert (failed.exit_code, document["claims"]["clusters"]["verdict"]) == (1, "no")
    assert document["findings"][0]["rows"] == list(range(260))
    assert document["gaps"][0].keys() >= {"names", "verdict", "evidence"}
    assert "split, merged" in refusal(*both, "--fail-on", "torn")
    assert ".png" in refusal(*both, "--plot", "d.txt")
    assert "corank diagnose" in run("score", *both[1:]).stderr


@pytest.mark.usefixtures("scratch_folder")
def test_anndata():
    obs = pd.DataFrame({"kind": LABELS}, [f"cell{row}" for row in range(900)])
    adata = anndata.AnnData(obs=obs, obsm={"X_pca": DATA, "X_umap": spoiled("misplaced")[0]})
    diagnosis = corank.diagnose_anndata(adata, "umap", labels="kind")
    adata.write_h5ad("cells.h5ad")
    again = anndata.read_h5ad("cells.h5ad")
    assert again.obs["corank_finding"].tolist() == ["misplaced"] * 12 + ["none"] * 888
    assert again.obs["corank_group"].iloc[0] == "oak"
    assert again.uns["corank"]["findings"]["0"]["text"] == diagnosis.findings[0].text
    assert again.uns["corank"]["claims"]["clusters"]["verdict"] == "partly"
    assert run("diagnose", "cells.h5ad", "--basis", "umap", "--labels", "kind").stdout.strip() == str(diagnosis)


@pytest.mark.usefixtures("scratch_folder")
def test_the_command_answers_about_two_groups_and_fails_on_a_no():
    pd.DataFrame(DATA).add_prefix("pc").assign(kind=LABELS).to_csv("data.csv", index=False)
    np.save("map.npy", HONEST)
    both = "diagnose", "data.csv", "map.npy", "--labels", "kind"
    assert "separate: ash and elm are separate in the data" in run(*both, "--between", "ash, elm").stdout
    document = json.loads(run(*both, "--between", "ash,elm", "--explain", "ash,fir", "--json").stdout)
    assert (document["between"][0]["verdict"], document["explain"][0]["features"][0]["name"]) == ("separate", "pc1")
    assert "two names" in refusal(*both, "--between", "ash")
    wrong = run(*both, "--between", "ash,pine", "--save", "kept.corank")
    assert (wrong.exit_code, "No group is named 'pine'" in wrong.stderr, Path("kept.corank").exists()) == (
        2,
        True,
        True,
    )

    np.save("noise.npy", DATA[:, 2:])
    np.save("random.npy", np.random.default_rng(0).random((900, 2)))
    assert run("diagnose", "noise.npy", "random.npy", "--fail-on", "any").exit_code == 1
    np.save("holes.npy", np.where(np.arange(900)[:, None] % 3, np.nan, HONEST))
    holes = "diagnose", "data.csv", "holes.npy", "--missing", "drop", "--fail-on", "any"
    assert [run(*holes, *more).exit_code for more in ((), ("--max-dropped", 0.7))] == [1, 0]


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_data_and_pictures_get_an_answer_that_can_be_saved(kind, tmp_path):
    clean, labels = awkward("clean", 90, 4, 1), np.arange(90) % 3
    odd = awkward(kind, 90, 4, 2)
    for data, picture in ((odd, clean[:, :3]), (clean, odd[:, :2]), (odd, odd[:, -2:])):
        if (picture == picture[0]).all():
            continue
        diagnosis = corank.diagnose(data, picture, labels)
        if any(claim.verdict == "no" for claim in diagnosis.claims.values()):
            assert diagnosis.findings
        assert (data is odd and picture.base is odd) or diagnosis.claims["clusters"].verdict != "yes"
        assert diagnosis.between(0, 1).verdict != "separate"
        diagnosis.save(tmp_path / "saved")
        assert str(corank.load(tmp_path / "saved")) == str(diagnosis)


def test_format_version_5_opens():
    loaded = corank.load(FOLDER / "saved" / "version-5.corank")
    assert (loaded.rules_version, loaded.gaps()["gap"].tolist()) == (2, ["false", "real"])
    assert [(each.kind, [len(mark.rows) for mark in each.marks]) for each in loaded.findings] == [("split", [30, 30])]
    assert loaded.explain(*loaded.gaps().loc[1, ["first", "second"]]).metadata.index.tolist() == ["plate"]
