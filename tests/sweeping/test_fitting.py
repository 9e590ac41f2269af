"""How a sweep fits a method, what it judges the runs by, and what its cache may reuse."""

import errno
import functools
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import TSNE, Isomap
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection

import corank
from support import blobs

pytestmark = pytest.mark.usefixtures("scratch_folder")

DATA, _, LABELS = blobs(27)  # too few to diagnose, which keeps these tests quick
sweep = functools.partial(corank.sweep, seeds=1, n_jobs=1)


def first_two(data, seed=0):
    return data[:, :2]


class Keywords(BaseEstimator):
    """It keeps extra keywords in a dict, and its `set_params` takes any name, as PHATE's does."""

    def __init__(self, first=0, **more):
        self.first, self.more = first, more

    def set_params(self, **parameters):
        return self

    def fit(self, data, y=None):
        return self

    def fit_transform(self, data, y=None):
        return data[:, [self.first, self.more.get("second", 1)]]


class Derived(GaussianRandomProjection):
    def __init__(self, note="", **others):
        super().__init__(**others)
        self.note = note


class GlobalSeed(BaseEstimator):
    """Its constructor sets the seed for all, as PaCMAP's does."""

    seed_in_use = None

    def __init__(self, random_state=None):
        self.random_state = GlobalSeed.seed_in_use = random_state

    def fit_transform(self, data, y=None):
        time.sleep(0.02)
        return np.random.default_rng(GlobalSeed.seed_in_use).normal(size=(len(data), 2))


def test_extra_keywords_are_kept_and_unknown_names_refused():
    assert_array_equal(sweep(Keywords(second=5), DATA, {"first": [3]}).embedding("first=3"), DATA[:, [3, 5]])
    given = make_pipeline("passthrough", Keywords(second=5))
    runs = sweep(given, DATA, {"keywords__second": [7]})
    assert_array_equal(runs.embedding("keywords__second=7"), DATA[:, [0, 7]])
    assert given[-1].more == {"second": 5}
    expected = GaussianRandomProjection(3, random_state=4).fit_transform(DATA)
    assert_array_equal(sweep(Derived(n_components=3), DATA, seeds=[4]).embedding("default"), expected)
    for method, name in ((Keywords(), "perplexity"), (given, "keywords__perplexity"), (first_two, "perplexity")):
        with pytest.raises(corank.InputError, match="perplexity"):
            sweep(method, DATA, {name: [5]})


@pytest.mark.parametrize("where", [pytest.param("processes", marks=pytest.mark.pool), "dask"])
def test_each_seed_reaches_its_fit_wherever_that_runs(where):
    def pipeline(**options):
        return make_pipeline(StandardScaler(), GaussianRandomProjection(**options))

    def swept(**options):
        methods = {"a": (pipeline(), {"gaussianrandomprojection__n_components": [5]}), "b": GlobalSeed()}
        return corank.sweep(methods, pd.DataFrame(DATA), seeds=[7, 9, 11], scale="none", **options)

    if where == "dask":
        local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with Client(processes=False, n_workers=1, threads_per_worker=6, set_as_default=False, **local) as client:
            runs = swept(client=client)
    else:
        runs = swept(n_jobs=2)
    for run, seed in enumerate((7, 9, 11)):
        assert_allclose(
            runs.embedding(runs.settings[0], run), pipeline(n_components=5, random_state=seed).fit_transform(DATA)
        )
        assert_array_equal(runs.embedding("b", run), GlobalSeed(seed).fit_transform(DATA))


@pytest.mark.parametrize(
    ("method", "grid", "metric"),
    [
        (make_pipeline(PCA(5), Isomap(metric="cosine")), None, "cosine"),
        (make_pipeline(make_pipeline(Isomap())), {"pipeline__isomap__metric": ["cosine"]}, "cosine"),
        (Isomap(p=1), None, "cityblock"),
        (Keywords(metric="minkowski", p=2), {"p": [np.inf]}, "chebyshev"),
        (Isomap(), {"metric": ["l2", "euclidean"]}, "euclidean"),
        (KernelPCA(2, kernel="cosine"), None, "cosine"),
        (Keywords(knn_dist="correlation"), None, "correlation"),
        (Keywords(distance="angular"), None, "cosine"),
        (Keywords(metric="minkowski", metric_params={"p": 1}), None, "cityblock"),
        (lambda data, seed, metric="cosine": data[:, :2], None, "cosine"),
    ],
)
@pytest.mark.filterwarnings("ignore:The number of connected components", "ignore:Changing the sparsity")
def test_runs_are_judged_by_the_methods_own_metric(method, grid, metric):
    runs = sweep(method, DATA, grid, local_k=5)
    analysis = runs.analysis(runs.settings[0])
    assert analysis.qnx() == corank.qnx(DATA, analysis.embedding, k=5, metric=metric)
    assert analysis.options["metric"] == metric


@pytest.mark.parametrize(
    ("method", "grid", "option"),
    [
        (TSNE(), {"metric": ["cosine", "euclidean"]}, "metric"),
        ({"a": PCA(2), "b": TSNE(metric="cosine")}, None, "metric"),
        (Isomap(p=3), None, "metric"),
        (TSNE(metric="seuclidean", metric_params={"V": np.ones(10)}), None, "metric"),
        (KernelPCA(kernel="precomputed"), None, "metric"),
        (Keywords(metric="hellinger"), None, "metric"),
        (Keywords(output_metric="poincare"), None, "embedding_metric"),
        ({"a": PCA(2), "b": make_pipeline(StandardScaler(), PCA(2))}, None, "scale"),
    ],
)
def test_distances_that_differ_or_are_unknown_are_a_question(method, grid, option):
    with pytest.raises(corank.InputError, match=f"Pass {option}="):
        sweep(method, DATA, grid)


def test_a_pipeline_is_judged_by_the_data_as_it_prepares_it():
    raw, pipeline = DATA * 10.0 ** np.arange(10), make_pipeline(StandardScaler(), PCA(10))
    runs = sweep(pipeline, raw, null=True)
    assert runs.analysis("default").qnx() == 1
    assert "the data after StandardScaler" in runs.methods()
    assert sweep(pipeline, raw, scale="none").analysis("default").qnx() < 0.8


def test_the_method_is_fitted_to_what_is_scored():
    def copied(data, seed):
        return data[["c1", "c0"]]

    frame = pd.DataFrame(DATA[:, :2] * [1, 1000]).add_prefix("c").assign(patient_id=np.arange(27) * 10**6)
    for scale, expected in (
        ("none", frame[["c1", "c0"]]),
        ("standard", StandardScaler().fit_transform(DATA[:, 1::-1])),
    ):
        runs = sweep(copied, frame, scale=scale)
        assert_allclose(runs.embedding("default"), expected)
        assert runs.analysis("default").qnx() == 1
    raw = pd.DataFrame(blobs(120)[0][:, :3] * [1, 1, 1000]).add_prefix("c")
    with pytest.raises(corank.InputError, match='scale="standard"'):
        sweep(lambda data, seed: StandardScaler().fit_transform(data), raw)


def test_labels_are_fitted_only_on_request_and_the_result_says_so():
    lda = LinearDiscriminantAnalysis()
    runs = sweep(lda, DATA, labels=np.array(list("abc"))[LABELS], supervised=True)
    assert_allclose(runs.embedding("default"), lda.fit_transform(DATA, LABELS))
    runs.save("runs.corank")
    for told in (str(runs), corank.load("runs.corank").methods()):
        assert "The fits were given the labels" in " ".join(told.split())
    partly = sweep(lda, DATA, labels=[None, *LABELS[1:]], supervised=True)
    assert_allclose(partly.embedding("default"), lda.fit(DATA[1:], LABELS[1:]).transform(DATA))
    runs = sweep(lambda data, seed, labels: data[:, :2] + labels[:, None], DATA, labels=10 * LABELS, supervised=True)
    assert_allclose(runs.embedding("default"), DATA[:, :2] + 10 * LABELS[:, None])
    assert "labels" not in sweep(PCA(2), DATA, labels=LABELS).methods()
    for method, grid in ((lda, None), (Keywords(target_weight=0.5), {"target_weight": [0, 1]})):
        with pytest.raises(corank.InputError, match="supervised=True"):
            sweep(method, DATA, grid, labels=LABELS)
    with pytest.raises(corank.InputError, match="Pass labels="):
        sweep(lda, DATA, supervised=True)


def test_a_row_that_a_fit_leaves_out_is_dropped_from_every_run():
    def losing(data, seed, lost):
        return np.where(np.arange(len(data))[:, None] < lost, np.nan, data[:, :2])

    data = np.vstack([np.full(10, np.nan), DATA])
    with pytest.warns(corank.InputWarning, match="gave 20 of the 27 rows no place"):
        runs = sweep(losing, data, {"lost": [0, 1, 20]}, labels=[0, *LABELS], missing="drop", null=True, local_k=5)
    alone = corank.analyze(DATA[1:], DATA[1:, :2], labels=LABELS[1:], local_k=5)
    for setting in ("lost=0", "lost=1"):
        assert_array_equal(
            runs.analysis(setting).local("neighborhood_hit"), [np.nan] * 2 + [*alone.local("neighborhood_hit")]
        )
    with pytest.raises(corank.InputError, match='missing="drop"'):
        sweep(losing, DATA, {"lost": [1]})


def test_an_interrupted_sweep_resumes_and_nothing_stale_is_used():
    fitted, progress = [], []

    def method(data, seed, noise):
        fitted.append((seed, noise))
        return data[:, :2]

    def fits(data=DATA, noises=(1, 2), key="v1", **options):
        fitted.clear()
        sweep(method, data, {"noise": noises}, seeds=2, cache="runs", cache_key=key, **options)
        return len(fitted)

    def interrupt(done, total):
        progress.append((done, total))
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fits(progress=interrupt)
    assert progress == [(done, 4) for done in range(4)]
    assert [fits(), fits(), fits(noises=(1, 3)), fits(data=DATA + 1), fits(key="v2")] == [1, 0, 2, 4, 4]
    for file in Path("runs").iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert fits() == 4


def test_a_librarys_estimator_is_keyed_by_its_parameters_and_labels():
    for whiten in (False, True, False):
        method = make_pipeline(FunctionTransformer(np.tanh), PCA(2, whiten=whiten))
        assert_allclose(sweep(method, DATA, cache="runs").embedding("default"), method.fit_transform(DATA))
    assert len(os.listdir("runs")) == 2
    for labels in (LABELS, np.sort(LABELS)):
        runs = sweep(lda := LinearDiscriminantAnalysis(), DATA, labels=labels, supervised=True, cache="runs")
        assert_allclose(runs.embedding("default"), lda.fit_transform(DATA, labels))


@pytest.mark.parametrize(
    ("method", "grid"),
    [
        (first_two, None),
        (functools.partial(first_two), None),
        (FunctionTransformer(functools.wraps(np.tanh)(lambda data: data)), None),
        (Keywords(), None),
        (FunctionTransformer(Keywords().fit_transform), None),
        (make_pipeline(FunctionTransformer(first_two), PCA(2)), None),
        (FunctionTransformer(), {"func": [lambda data: data]}),
    ],
)
def test_own_code_is_cached_only_under_a_key(method, grid):
    with pytest.raises(corank.InputError, match="cache_key"):
        sweep(method, DATA, grid, cache="runs")
    for _ in range(2):
        assert not sweep(method, DATA, grid, cache="runs", cache_key="v1").failures
    assert len(os.listdir("runs")) == 1


@pytest.mark.parametrize("fault", ["no folder", "full disk"])
def test_a_cache_that_cannot_be_written_loses_no_sweep(fault, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    if fault == "no folder":
        Path("runs").write_text("a file of the user's")
    else:
        monkeypatch.setattr(os, "fsync", fail)
    with pytest.warns(corank.InputWarning, match="Cannot keep fits") as warned:
        runs = sweep(PCA(2), DATA, seeds=2, cache="runs")
    assert (len(warned), runs.seeds("default")) == (1, (0, 1))
