"""Sweeps, and the comparison of runs."""

import json
import os
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection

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


@allow_ties
def test_the_null_keeps_each_column_and_sparse_data_sparse():
    data, seen = sparse.csr_array(np.maximum(DATA, 0)), []
    corank.sweep(
        lambda data, seed: seen.append(data) or data[:, :3], data, seeds=1, null=True, metric="cosine", n_jobs=1
    )
    assert sparse.issparse(seen[1])
    assert_array_equal(np.sort(seen[1].toarray(), axis=0), np.sort(data.toarray(), axis=0))
    assert (seen[1] != data).nnz > data.nnz / 2


@pytest.mark.parametrize("where", ["processes", "dask"])
def test_seeds_reach_a_pipeline_wherever_it_runs(where):
    def pipeline(**options):
        return make_pipeline(StandardScaler(), GaussianRandomProjection(**options))

    def sweep(**options):
        grid = {"gaussianrandomprojection__n_components": [2, 5]}
        return corank.sweep(pipeline(), pd.DataFrame(DATA), grid, seeds=[7, 9], **options)

    if where == "dask":
        with Client(
            processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0", set_as_default=False
        ) as client:
            runs = sweep(client=client)
    else:
        runs = sweep(n_jobs=2)
    assert_allclose(runs.embedding(runs.settings[1], 1), pipeline(n_components=5, random_state=9).fit_transform(DATA))
    assert runs.summary()["findings"].isna().tolist() == [False, True]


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


def test_an_interrupted_sweep_resumes_and_nothing_stale_is_used():
    fitted, progress = [], []

    def method_with(scale):
        def method(data, seed, noise):
            fitted.append((seed, noise))
            return scale * jittered(data, seed, noise)

        return method

    def fits(method=None, data=DATA, noises=(1, 2), **options):
        fitted.clear()
        corank.sweep(method or method_with(1), data, {"noise": noises}, seeds=2, cache="runs", n_jobs=1, **options)
        return len(fitted)

    def interrupt(done, total):
        progress.append((done, total))
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fits(progress=interrupt)
    assert progress == [(done, 4) for done in range(4)]
    assert [fits(), fits(), fits(noises=(1, 3)), fits(data=DATA + 1), fits(method_with(2))] == [1, 0, 2, 4, 4]
    assert fits(lambda data, seed, noise: fitted.append(seed) or jittered(data, seed, noise)) == 4
    assert fits(lambda data, seed, noise: fitted.append(seed) or -jittered(data, seed, noise)) == 4
    for file in Path("runs").iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert fits() == 4
    for whiten in (False, True):
        runs = corank.sweep(PCA(2, whiten=whiten), DATA, seeds=1, cache="runs")
        assert_allclose(runs.embedding("default"), PCA(2, whiten=whiten).fit_transform(DATA))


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
        (lambda: corank.sweep(pytest.fail, cdist(DATA, DATA), null=True, metric="precomputed"), "precomputed"),
        (lambda: corank.sweep(pytest.fail, DATA, local_k=500), "local_k"),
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
    assert "For neighbors, choose" in Path("r.html").read_text(encoding="utf-8")
    assert len(os.listdir("fits")) == 6
    assert "For neighbors, choose whiten=" in run(*start, "--method", "pca", "--set", "whiten=True,False").stdout
    assert "NAME=VALUES" in refusal(*start, "--set", "perplexity")
