"""`draw`: its affinities, its choice, its result and its command, with the real openTSNE on small inputs."""

import json
import os
import runpy
import sys
from functools import cache
from pathlib import Path

import anndata
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import brentq
from scipy.spatial.distance import cdist, pdist
from scipy.special import entr
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA

import corank
from command import refusal, run
from corank._api import candidates
from corank._api.stages.check import Request
from corank._core.options import Options
from corank._drawing import affinities
from corank._drawing.recipes import Fitter
from corank._results.choice import Standing, most_honest
from corank._results.shared_gaps import real_gaps_in
from support import ROOT

pytestmark = pytest.mark.usefixtures("scratch_folder")

RANDOM = np.random.default_rng(0)
TURNS = (np.arange(150) + RANDOM.random(150)) / 50 * np.pi
HELIX = np.column_stack([np.cos(TURNS), np.sin(TURNS), 0.3 * TURNS]) + 0.01 * RANDOM.normal(size=(150, 3))
# Unrolled, cut in three, and with the pieces out of order.
TORN = np.column_stack([TURNS % np.pi, np.array([0, 4, 2])[(TURNS // np.pi).astype(int)]])
GROUPS = np.arange(90) % 3
NOISE = RANDOM.normal(size=(90, 6))
BLOBS = NOISE + 20 * np.eye(6)[GROUPS]


def pieces(picture):
    """Of ten points or more, behind a gap of a twentieth of the diagonal."""
    found = fcluster(linkage(picture, "single"), 0.05 * np.linalg.norm(np.ptp(picture, axis=0)), "distance")
    return int(np.sum(np.bincount(found) >= 10))


@cache
def mended():
    return corank.draw(HELIX, start=TORN)


def shared_of(data, **options):
    return candidates.Shared.of(Request.check(data, {}, Options(**options)))


def slow_affinities(distances, perplexity):
    rows = np.zeros_like(distances)
    for point, own in enumerate(distances):
        near = np.argsort(own)[1 : 1 + round(3 * perplexity)]

        def weights(log_precision, squares=own[near] ** 2):
            found = np.exp(-np.exp(log_precision) * (squares - squares.min()))
            return found / found.sum()

        rows[point, near] = weights(brentq(lambda each: entr(weights(each)).sum() - np.log(perplexity), -20, 20))
    return (rows + rows.T) / (2 * len(rows))


@pytest.mark.parametrize(("metric", "power"), [("euclidean", 1), ("cosine", 0.5), ("cityblock", 1)])
def test_the_affinities_are_those_of_tsne_at_each_scale(metric, power):
    data = np.random.default_rng(1).normal(size=(100, 4))
    found, distances = shared_of(1e6 * data, metric=metric).affinities, cdist(data, data, metric).clip(0) ** power
    for matrix, perplexity in ((found.fine, 5), (found.usual, 30), (found.coarse, 25)):
        assert_allclose(matrix.toarray(), slow_affinities(distances, perplexity), atol=1e-7)
    if metric == "euclidean":
        assert np.corrcoef(pdist(found.flat), pdist(PCA(2).fit_transform(data)))[0, 1] == pytest.approx(1)


def test_estimated_neighbors_and_precomputed_distances_give_the_same_affinities():
    expected = shared_of(BLOBS).affinities.usual.toarray()
    for found in (shared_of(BLOBS, approximate=True), shared_of(cdist(BLOBS, BLOBS), metric="precomputed")):
        assert_allclose(found.affinities.usual.toarray(), expected, atol=1e-9)


def test_the_coarse_scale_of_large_data_is_sparse_and_pulls_as_the_whole_one_does(monkeypatch):
    data = np.random.default_rng(1).random((800, 2))
    whole = shared_of(data).affinities.coarse
    monkeypatch.setattr(affinities, "sample_size", lambda n: 200)
    sampled = shared_of(data).affinities.coarse
    assert sampled.nnz < 0.4 * whole.nnz
    assert_allclose(sampled.toarray(), sampled.toarray().T)
    exact, estimated = (each @ data - np.asarray(each.sum(axis=1)) * data for each in (whole, sampled))
    assert np.linalg.norm(estimated - exact) < 0.3 * np.linalg.norm(exact)


def test_a_torn_picture_is_mended_and_lies_over_the_old_one():
    drawing = mended()
    assert (pieces(TORN), pieces(drawing.embedding), drawing.changed) == (3, 1, True)
    assert [each.claims["clusters"].verdict == "no" for each in (drawing.before, drawing.diagnosis)] == [True, False]
    old, new = (corank.analyze(HELIX, each) for each in (TORN, drawing.embedding))
    for name, analysis in (("start", old), (drawing.chosen, new)):
        expected = analysis.qnx(20), analysis.qnx(37), analysis.auc_log_rnx()
        assert drawing.tried.loc[name, ["neighbors", "layout", "area"]].tolist() == pytest.approx(expected)
    assert min(new.qnx(k) - old.qnx(k) for k in (20, 37)) >= -0.02
    assert drawing.tried.index[drawing.tried["chosen"]].tolist() == [drawing.chosen]
    own, other = (each - TORN.mean(axis=0) for each in (drawing.embedding, TORN))
    assert_allclose([*own.mean(axis=0), np.linalg.norm(own)], [0, 0, np.linalg.norm(other)], atol=1e-9)
    # No further turn or mirror fits better just where this product is symmetric and positive.
    assert_allclose(own.T @ other, other.T @ own)
    assert np.linalg.eigvalsh(own.T @ other).min() >= 0


def test_what_a_drawing_says_and_that_it_is_saved_whole():
    drawing = mended()
    assert "0 false gaps where yours has 2" in drawing.outcome
    assert drawing.caption().endswith(drawing.diagnosis.caption()[1:])
    for fact in ("seed 0", "openTSNE", "30 and n/4", "chosen among", "no independent test"):
        assert fact in drawing.methods()
    drawing.save("drawing.corank")
    loaded = corank.load("drawing.corank")
    assert (str(loaded), loaded.methods(), str(loaded.before)) == (str(drawing), drawing.methods(), str(drawing.before))
    pd.testing.assert_frame_equal(loaded.tried, drawing.tried)
    with pytest.raises(ValueError, match="read-only"):
        loaded.embedding[0] = 0
    assert [ax.get_title().splitlines()[0] for ax in corank.plot.findings(loaded)] == ["before", "after"]
    assert corank.table(loaded, "qnx").frame.index.tolist() == ["before", "after"]
    plt.close("all")


def test_a_picture_that_cannot_be_bettered_comes_back_unchanged():
    flat = BLOBS[:, :2]
    drawing = corank.draw(flat, start=flat)
    assert_array_equal(drawing.embedding, flat)
    assert (drawing.changed, drawing.diagnosis is drawing.before) == (False, True)
    assert str(drawing).startswith("Your picture comes back unchanged")
    drawing.save("drawing.corank")
    assert str(corank.load("drawing.corank")) == str(drawing)
    assert drawing.tried.loc["classical scaling", ["area", "why"]].tolist() == [1, "no clear gain"]


def test_large_data_is_chosen_for_by_a_sample_of_queries(monkeypatch):
    monkeypatch.setattr(candidates, "_MOST_QUERIES", 40)
    drawing = corank.draw(BLOBS, np.arange(90) // 2)
    sampled = corank.analyze(BLOBS, drawing.embedding, n_queries=40)
    expected = drawing.diagnosis.analysis.qnx(20), sampled.qnx(22), sampled.auc_log_rnx()
    assert drawing.tried.loc[drawing.chosen, ["neighbors", "layout", "area"]].tolist() == pytest.approx(expected)
    assert "estimated from 40 points" in drawing.methods()


def test_no_picture_wins_by_showing_nothing(monkeypatch):
    def one_blob(self, shared, seed, recipe):
        return NOISE[:, :2]

    monkeypatch.setattr(Fitter, "__call__", one_blob)
    torn = 20 * np.eye(3)[GROUPS, :2] + NOISE[:, :2] - 20 * np.outer((GROUPS == 2) & (NOISE[:, 0] < 0), [1, 0])
    drawing = corank.draw(BLOBS, start=torn)
    assert drawing.tried["why"].iloc[1] == "loses neighbors, the layout and a real gap"
    assert not drawing.chosen.startswith("t-SNE")


def test_a_real_gap_is_kept_narrowed_or_lost():
    line = np.linspace(0, 1, 1000)[:, None] * [1, 0]
    data = line + (np.arange(1000) >= 500)[:, None] * [0, 1]
    old = corank.diagnose(data, data)
    widths = (0.3, 0.012, 0)
    found = [corank.diagnose(data, line + (np.arange(1000) >= 500)[:, None] * [each, 0]) for each in widths]
    assert [real_gaps_in(new, old) for new in found] == [(0, 0), (1, 0), (0, 1)]


def test_the_rule_puts_false_gaps_first_and_the_area_last():
    assert most_honest({"a": Standing(1, 0, 0.9), "b": Standing(0, 0.9, 0.5)}) == "b"
    assert most_honest({"a": Standing(2, 1, 0.5), "b": Standing(3, 0.5, 0.7), "c": Standing(4, 0, 0.9)}) == "b"
    assert most_honest({"a": Standing(0, 0, 0.9, narrowed_gaps=1), "b": Standing(0, 0.9, 0.5)}) == "b"
    assert most_honest({"a": Standing(0, 0.5, 0.9), "b": Standing(0, 0.3, 0.5)}) == "b"
    assert most_honest({"a": Standing(0, 0.35, 0.9), "b": Standing(0, 0.3, 0.5)}) == "a"


def test_wrong_sizes_call_up_a_fit_that_keeps_density():
    is_wide = np.arange(120)[:, None] % 2 == 1
    drawing = corank.draw(np.random.default_rng(2).normal(size=(120, 6)) * np.where(is_wide, 3, 0.5) + 20 * is_wide)
    assert (drawing.tried["findings"].iloc[0], drawing.diagnosis.findings) == ("size", ())
    narrow, wide = (drawing.embedding[first::2].std(axis=0).mean() for first in range(2))
    assert 3 < wide / narrow < 12


@pytest.mark.pool
def test_the_seed_alone_decides_and_a_cache_repeats_it(monkeypatch):
    data = np.vstack([np.full(6, np.nan), BLOBS, *[BLOBS[0]] * 100])
    first = corank.draw(data, missing="drop", cache="fits", n_jobs=1)
    assert np.isnan(first.embedding[0]).all()
    assert_array_equal(first.embedding[-100:], [first.embedding[1]] * 100)
    assert_array_equal(corank.draw(data, missing="drop", n_jobs=2).embedding, first.embedding)
    monkeypatch.setattr(Fitter, "__call__", None)
    assert_array_equal(corank.draw(data, missing="drop", cache="fits").embedding, first.embedding)
    with pytest.warns(corank.InputWarning, match="failed"), pytest.raises(corank.InputError, match="No picture could"):
        corank.draw(data, missing="drop", cache="fits", seed=1)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (BLOBS[:29], {}, "at least 30 points"),
        (np.ones((50, 3)), {}, "rows that differ"),
        (BLOBS, {"start": BLOBS[:, :3]}, "two columns"),
        (BLOBS, {"start": np.ones((90, 2))}, "one spot"),
        (BLOBS, {"metric": "dot"}, "cosine"),
        (BLOBS, {"n_queries": 50}, "n_queries"),
        (BLOBS, {"embedding_metric": "cosine"}, "embedding_metric"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(corank.InputError, match=message):
        corank.draw(data, **options)


def test_the_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "mend_a_picture.py"))
    assert "It has 0 false gaps" in capsys.readouterr().out
    assert os.listdir() == ["before_and_after.png"]
    plt.close("all")


def test_an_anndata_gets_a_picture_that_is_judged_by_its_own_data():
    cells = anndata.AnnData(NOISE, obsm={"X_pca": NOISE, "X_harmony": BLOBS, "X_tsne": NOISE[:, :2]})
    drawing = corank.draw_anndata(cells, use_rep="X_harmony")
    assert_array_equal(cells.obsm["X_corank"], drawing.embedding)
    cells.write_h5ad("cells.h5ad")
    again = corank.diagnose_anndata(anndata.read_h5ad("cells.h5ad"), "corank")
    assert again.analysis.qnx() == drawing.diagnosis.analysis.qnx()
    for options, message in (({"key_added": "X_tsne"}, "overwritten"), ({"start": "umap"}, "X_umap")):
        with pytest.raises(corank.InputError, match=message):
            corank.draw_anndata(cells, **options)


def test_the_command_asks_about_scale_and_then_draws_three_cultivars():
    wine = load_wine(as_frame=True).frame.rename(columns={"target": "cultivar"})
    wine.set_axis([f"wine {row}" for row in wine.index]).to_csv("wine.csv", index_label="id")
    start = "draw", "wine.csv", "--labels", "cultivar", "-o", "map.csv"
    assert all(each in refusal(*start) for each in ("99.8%", "proline", "--scale standard"))
    result = run(*start, "--scale", "standard", "--plot", "map.png", "--report", "map.html", "--json")
    picture, document = pd.read_csv("map.csv", index_col="id"), json.loads(result.stdout)
    nearest = cdist(picture, picture).argsort(axis=1)[:, 1]
    assert np.mean(wine["cultivar"].to_numpy()[nearest] == wine["cultivar"]) > 0.93
    assert document["tried"][document["chosen"]]["chosen"]
    picture[::-1].to_csv("map.csv")
    again = run("diagnose", "wine.csv", "map.csv", "--labels", "cultivar", "--scale", "standard", "--json")
    assert json.loads(again.stdout)["claims"] == document["claims"]
    assert "corank draw wine.csv" in refusal("diagnose", "wine.csv")


def test_a_command_that_cannot_finish_changes_no_file(monkeypatch):
    def interrupted(*arguments, **options):
        raise KeyboardInterrupt

    np.save("data.npy", BLOBS)
    Path("map.csv").write_text("the old picture")
    assert "will not be overwritten" in refusal("draw", "data.npy", "--start", "map.csv", "-o", "map.csv")
    start = "draw", "data.npy", "-o", "map.csv"
    monkeypatch.setattr(Fitter, "__call__", interrupted)
    assert run(*start).exit_code == 130
    monkeypatch.setattr(Fitter, "__call__", lambda *arguments, **options: 1 / 0)
    assert (failed := run(*start)).exit_code == 2
    assert "Error: No picture could be made, since the fit failed: ZeroDivisionError" in failed.stderr
    monkeypatch.setitem(sys.modules, "openTSNE", None)
    assert '".[draw]"' in refusal(*start)
    assert (sorted(os.listdir()), Path("map.csv").read_text()) == (["data.npy", "map.csv"], "the old picture")
