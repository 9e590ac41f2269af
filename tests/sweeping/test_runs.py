"""Sweeps, and the comparison of runs."""

import json
import os
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

import corank
import twin
from command import refusal, run
from corank._results.seed_noise import is_surely_higher
from support import DATA as FOLDER
from support import allow_ties, assert_identical

pytestmark = pytest.mark.usefixtures("scratch_folder")

GROUPS = np.arange(200) % 4
NOISE = np.random.default_rng(0).normal(size=(200, 10))
DATA = NOISE + 12 * np.column_stack([GROUPS % 2, GROUPS // 2, np.zeros((200, 8))])


def jittered(data, seed, noise=0.3):
    return np.asarray(data)[:, :2] + noise * np.random.default_rng(seed).normal(size=(len(data), 2))


def never_fitted(data, seed):
    pytest.fail("Bad options are refused before the long work.")


@cache
def swept():
    return corank.sweep(jittered, DATA, {"noise": [0.3, 0.31, 6]}, labels=GROUPS, null=True, n_jobs=1)


def test_runs_are_what_the_method_makes_and_score_as_they_do_alone():
    runs = swept()
    assert (runs.settings, runs.seeds("noise=6")) == (("noise=0.3", "noise=0.31", "noise=6"), (0, 1, 2))
    assert_array_equal(runs.embedding("noise=6", run=2), jittered(DATA, 2, 6))
    alone = [corank.analyze(DATA, jittered(DATA, seed, 6), labels=GROUPS, extra="order_r") for seed in range(3)]
    assert_identical(runs.analysis("noise=6", 1), alone[1])
    row, scores = runs.summary().loc["noise=6"], [each.qnx() for each in alone]
    assert (row["qnx_k20_mean"], row["qnx_k20_sd"]) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    near = [twin.ranks(twin.distances(jittered(DATA, seed, 6))) <= 20 for seed in range(3)]
    shares = [((near[a] & near[b]).sum(axis=1) - 1) / 20 for a, b in ((0, 1), (0, 2), (1, 2))]
    assert_allclose(runs.stability("noise=6"), np.mean(shares, axis=0))
    assert set(runs.best("qnx")) == {"noise=0.3", "noise=0.31"}
    assert "For neighbors, choose noise=0.3" in str(runs)
    assert "For the layout, choose noise=0.3" in str(runs)


def test_the_methods_name_what_the_advice_rests_on():
    paragraph = swept().methods()
    assert "qnx, at k = 20 for neighbors and at k = 50 for the layout" in paragraph
    assert "Games-Howell" in paragraph
    assert [name for name in corank.MEASURES if f" {name} " in paragraph] == ["qnx", "order_r"]
    assert "continuity" in swept().methods("continuity")


def test_the_data_is_ranked_once():
    def calls_for(runs):
        calls = []
        corank.compare_runs(DATA[:20], runs, metric=lambda a, b: calls.append(1) or abs(a - b).sum(), engine="array")
        return len(calls)

    assert calls_for({"a": [DATA[:20, :2]] * 3, "b": [DATA[:20, 2:4]] * 3}) == calls_for({"a": [DATA[:20, :2]]})


@pytest.mark.parametrize(("seeds", "spreads"), [(3, (1, 1)), (5, (1, 4)), (3, (1, 1, 1, 1))])
def test_equal_settings_are_seldom_told_apart_and_a_worse_one_nearly_always(seeds, spreads):
    def is_any_beaten(scores):
        best, *_, worst = sorted(scores, key=np.mean, reverse=True)
        return is_surely_higher(best, worst, len(scores))

    trials = np.random.default_rng(0).normal(size=(300, len(spreads), seeds)) * np.array(spreads)[:, None]
    assert np.mean(list(map(is_any_beaten, trials))) <= 0.07
    trials[:, 1] -= 10 * max(spreads)
    assert np.mean(list(map(is_any_beaten, trials[:60]))) >= 0.95


def test_best_follows_the_direction_and_knows_what_it_cannot_tell():
    good, bad = ([jittered(DATA, seed, noise) for seed in range(3)] for noise in (0.3, 6))
    assert corank.compare_runs(DATA, {"bad": bad, "good": good}, extra="stress").best("stress") == ("good",)
    assert corank.compare_runs(DATA, {"bad": bad, "good": good}, n_queries=100).best("qnx") == ("good",)
    single = corank.compare_runs(DATA, {"bad": bad[:1], "good": good[:1]})
    assert (single.best("qnx"), "seed noise is unknown" in str(single)) == (("good", "bad"), True)
    assert "seed changes nothing" in str(corank.sweep(PCA(2), DATA, {"whiten": [False, True]}, n_jobs=1))


def test_a_finding_belongs_to_the_method_or_to_the_seed():
    pictures = [jittered(DATA, seed) - np.outer(GROUPS == 1, [12, 0]) for seed in range(4)]
    pictures[2][(GROUPS == 3) & (np.arange(200) < 100)] += 15
    found = corank.compare_runs(DATA, {"a": pictures}, labels=GROUPS).findings("a")
    assert found[["kind", "share", "runs"]].to_numpy().tolist() == [["merged", 1, (0, 1, 2, 3)], ["split", 0.25, (2,)]]


@pytest.mark.parametrize("sizes", [(100, 100), (140, 40, 20)])
def test_a_cluster_of_half_the_points_is_reliable(sizes):
    blobs = NOISE + np.repeat(6 * np.random.default_rng(1).normal(size=(len(sizes), 10)), sizes, axis=0)
    assert np.mean(corank.sweep(PCA(2), blobs, seeds=1, null=True, n_jobs=1).reliability("default") == "reliable") > 0.9


def test_noise_has_few_reliable_points_and_blobs_mostly_such():
    blobs = NOISE + 6 * np.random.default_rng(1).normal(size=(4, 10))[GROUPS]
    tsne = TSNE(max_iter=300, perplexity=20)
    shares = [
        np.mean(corank.sweep(tsne, data, seeds=1, null=True, n_jobs=1).reliability("default") == "reliable")
        for data in (NOISE, blobs)
    ]
    assert shares[0] < 0.15
    assert shares[1] > 0.8


@pytest.mark.parametrize("columns", [2, 3])
def test_no_point_that_is_placed_right_is_dubious(columns):
    for data in (DATA[:, :columns], NOISE[:, :columns]):
        runs = corank.sweep(PCA(columns), data, seeds=1, null=True, n_jobs=1)
        assert set(runs.reliability("default")) == {"reliable"}


def test_the_null_is_the_same_however_the_data_is_turned():
    blobs, seen = NOISE + 6 * (GROUPS % 2)[:, None], []

    def squeezed(data, seed):
        """Like t-SNE, it draws any gap well and little else."""
        seen.append(data)
        return PCA(2).fit_transform(data) + np.random.default_rng(seed).normal(size=(len(data), 2))

    for data in (blobs, PCA().fit_transform(blobs), PCA().fit_transform(blobs) + 100):
        runs = corank.sweep(squeezed, data, seeds=1, null=True, n_jobs=1)
        assert np.mean(runs.reliability("default") == "reliable") > 0.97
    assert_allclose(cdist(seen[1], seen[1]), cdist(seen[3], seen[3]), atol=1e-9)
    assert seen[1].var(axis=0).sum() == pytest.approx(blobs.var(axis=0).sum())
    assert seen[5].min() >= seen[4].min()


@allow_ties
def test_the_null_keeps_each_column_and_sparse_data_sparse():
    data, seen = sparse.csr_array(np.maximum(DATA, 0)), []
    corank.sweep(
        lambda data, seed: seen.append(data) or data[:, :3], data, seeds=1, null=True, metric="cosine", n_jobs=1
    )
    assert sparse.issparse(seen[1])
    assert_array_equal(np.sort(seen[1].toarray(), axis=0), np.sort(data.toarray(), axis=0))
    assert (seen[1] != data).nnz > data.nnz / 2


@pytest.mark.pool
def test_a_fit_that_fails_or_crashes_loses_no_other():
    def fragile(data, seed, fault):
        if seed == 1 and fault == "crash":
            os._exit(1)
        return data[:, :2] * {"nan": np.nan, "crash": 1}[fault] if seed or fault == "typo" else data[:, :2]

    with pytest.warns(corank.InputWarning, match="failed"):
        runs = corank.sweep(fragile, DATA, {"fault": ["nan", "crash", "typo"]}, seeds=2, n_jobs=2)
    assert {setting: runs.seeds(setting) for setting in runs.settings} == {"fault=nan": (0,), "fault=crash": (0,)}
    assert [failure.message.split()[0] for failure in runs.failures] == ["InputError:", "its", "KeyError:", "KeyError:"]
    assert "2 fits of fault=typo failed" in str(runs)


def test_rows_without_values_and_the_estimators_own_metric():
    data = np.vstack([np.full(10, np.nan), DATA[1:60]])
    runs = corank.sweep(
        TSNE(metric="cosine", perplexity=5, max_iter=250), data, seeds=1, null=True, missing="drop", n_jobs=1
    )
    assert runs.analysis("default").options["metric"] == "cosine"
    assert np.isnan(runs.embedding("default")[0]).all()
    assert runs.reliability("default")[0] is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: corank.sweep(never_fitted, cdist(DATA, DATA), null=True, metric="precomputed"), "precomputed"),
        (lambda: corank.sweep(never_fitted, DATA, local_k=500), "local_k"),
        (lambda: corank.sweep(PCA(), DATA, {"perplexity": [5]}), "Invalid parameter 'perplexity'"),
        (lambda: corank.sweep(PCA(), DATA, {"random_state": [5]}), "as seeds"),
        (lambda: corank.sweep(PCA, DATA), r"TSNE\(\)"),
        (lambda: corank.sweep(PCA(), DATA, {"tol": range(400)}), "1,000 fits"),
        (lambda: corank.sweep(PCA(50), DATA, n_jobs=1), "Every fit failed.*n_components=50"),
        (lambda: corank.compare_runs(DATA, {"a": DATA[:, :2]}), "lists of embeddings"),
        (lambda: corank.compare_runs(DATA, {"a": [DATA[:, :2]]}).stability("a"), "more seeds"),
        (lambda: corank.compare_runs(DATA, {"a": [DATA[:, :2]]}).reliability("a"), "null=True"),
        (lambda: swept().embedding("noise=6", run=3), "from 0 to 2"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(corank.InputError, match=message):
        call()


def test_saved_and_drawn():
    runs = swept()
    runs.save("runs.corank")
    loaded = corank.load("runs.corank")
    assert str(loaded) == str(runs)
    pd.testing.assert_frame_equal(loaded.summary(), runs.summary())
    pd.testing.assert_frame_equal(loaded.findings("noise=6"), runs.findings("noise=6"))
    assert_array_equal(loaded.reliability("noise=6"), runs.reliability("noise=6"))
    assert corank.load(FOLDER / "saved" / "version-3-runs.corank").best("qnx") == ("noise=0.3",)
    dots = corank.plot.runs(loaded, "continuity", 5).collections[2].get_offsets()
    assert_array_equal(dots[:, 0], runs.scores("noise=6", "continuity", 5))
    plt.close("all")


def test_the_command():
    pd.DataFrame(DATA[:60]).add_prefix("pc").assign(kind=GROUPS[:60]).to_csv("data.csv", index=False)
    start = "sweep", "data.csv", "--labels", "kind", "--jobs", 1
    files = "--save", "r.corank", "--points", "p.csv", "--plot", "r.png", "--report", "r.html", "--cache", "fits"
    result = run(*start, "--set", "perplexity=2,15", "--set", "max_iter=250", "--seeds", 2, "--null", "--json", *files)
    document, loaded = json.loads(result.stdout), corank.load("r.corank")
    assert list(document["settings"]) == ["perplexity=2, max_iter=250", "perplexity=15, max_iter=250"]
    assert document["best"]["neighbors"]["settings"] == list(loaded.best("qnx"))
    assert pd.read_csv("p.csv")["reliability"][60:].tolist() == loaded.reliability(loaded.settings[1]).tolist()
    assert f"use {loaded.choice}" in Path("r.html").read_text(encoding="utf-8")
    assert len(os.listdir("fits")) == 6
    assert "For neighbors, choose whiten=" in run(*start, "--method", "pca", "--set", "whiten=True,False").stdout
    assert "NAME=VALUES" in refusal(*start, "--set", "perplexity")
    assert "--scale standard" in refusal(*start, "--metric", "seuclidean")
    assert "mahalanobis" in refusal(*start, "--metric", "mahalanobis")
    assert "Pass --metric" in refusal(*start, "--set", "metric=cosine,euclidean")
    assert "cosine in the data" in run(*start, "--set", "metric=cosine", "--set", "max_iter=250", "--seeds", 1).stdout


def test_several_methods_get_one_recommendation_that_weighs_findings():
    def torn(data, seed):
        return jittered(data, seed, 0.05) + 25 * np.outer((GROUPS == 3) & (NOISE[:, 0] > 0), [1, 0])

    methods = {"torn": torn, "whole": (jittered, {"noise": [0.6, 6]}), "blank": lambda data, seed: data[:, 2:4]}
    runs = corank.sweep(methods, DATA, seeds=2, labels=GROUPS, n_jobs=1)
    assert runs.settings == ("torn", "whole: noise=0.6", "whole: noise=6", "blank")
    assert (runs.best("qnx")[0], runs.choice) == ("torn", "whole: noise=0.6")
    assert any(runs.embedding() is runs.embedding(runs.choice, run) for run in range(2))
    [false] = runs.disagreements().query("verdict == 'continuous'").itertuples()
    assert (false.apart_in, false.joined_in) == (("torn",), ("whole: noise=0.6", "blank"))
    assert all(each in " ".join(str(runs).split()) for each in ("use whole: noise=0.6 with seed", "Methods disagree"))
    assert corank.table(runs).frame.index.tolist() == list(runs.settings)
    assert [ax.get_title() for ax in corank.plot.scatter(runs)] == list(runs.settings)
    assert corank.plot.findings(runs)[1].get_title().startswith("whole: noise=0.6 (chosen)")
    assert len(corank.plot.curves(runs).lines) == 5
    plt.close("all")


def test_the_command_writes_the_chosen_picture_of_several_methods():
    np.save("data.npy", DATA[:60])
    methods = "--method", "PCA,tsne", "--set", "perplexity=10", "--set", "max_iter=250"
    swept = json.loads(run("sweep", "data.npy", *methods, "--seeds", 1, "--jobs", 1, "-o", "map.csv", "--json").stdout)
    assert list(swept["settings"]) == ["pca", "tsne: perplexity=10, max_iter=250"]
    found = json.loads(run("diagnose", "data.npy", "map.csv", "--json").stdout)["claims"]["neighbors"]["evidence"]
    assert found["trustworthiness"] == pytest.approx(swept["settings"][swept["choice"]]["trustworthiness_k15_mean"])


def test_analyses_that_were_made_apart_are_drawn_each_at_its_own_size():
    picture = jittered(DATA, 0)
    few = corank.analyze(DATA[:40], picture[:40], local_k=[7, 20])
    mixed = corank.Comparison({"few": few, "all": corank.analyze(DATA, picture)})
    assert [line.get_xdata()[-1] for line in corank.plot.curves(mixed, "qnx").lines] == [39, 199, 199]
    assert len(corank.plot.scatter(mixed, k=20)) == 2
    with pytest.raises(corank.InputError, match="local_k"):
        corank.plot.scatter(mixed)
    assert "**" not in corank.table(mixed, k=20).to_markdown()
    plt.close("all")
