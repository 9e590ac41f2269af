"""Sweeps of the real umap-learn, openTSNE, PHATE and PaCMAP, and the example that needs them."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import corank
from support import ROOT, blobs

DATA = blobs(300)[0]


def test_umap(tmp_path):
    umap = pytest.importorskip("umap")
    runs = corank.sweep(umap.UMAP(n_epochs=50), DATA, {"n_neighbors": [2, 15]}, null=True, cache=tmp_path, n_jobs=1)
    assert_allclose(runs.embedding("n_neighbors=15", 2), umap.UMAP(n_epochs=50, random_state=2).fit_transform(DATA))
    assert runs.best("qnx") == ("n_neighbors=15",)


@pytest.mark.pool
@pytest.mark.parametrize("module", ["openTSNE", "openTSNE.sklearn"])
def test_opentsne(module, tmp_path):
    make = pytest.importorskip(module).TSNE
    options = {"initialization": "random", "n_iter": 100}
    runs = corank.sweep(make(**options), DATA, {"perplexity": [5, 30]}, seeds=2, cache=tmp_path, n_jobs=2)
    alone = pytest.importorskip("openTSNE").TSNE(perplexity=5, random_state=1, **options).fit(DATA)
    assert_allclose(runs.embedding("perplexity=5", 1), alone, atol=1e-4)
    assert runs.stability("perplexity=5").mean() < 1


@pytest.mark.usefixtures("scratch_folder")
def test_the_answer_to_a_reviewer(capsys):
    pytest.importorskip("scanpy")
    runpy.run_path(str(ROOT / "examples" / "answer_a_reviewer.py"), run_name="__main__")
    assert "For neighbors, choose" in capsys.readouterr().out
    assert Path("settings.pdf").exists()


def test_umap_with_labels_and_with_a_disconnected_vertex():
    umap, labels = pytest.importorskip("umap"), blobs(300)[2]
    method = umap.UMAP(n_epochs=20, target_weight=0.9)
    with pytest.raises(corank.InputError, match="target_weight acts only on labels"):
        corank.sweep(method, DATA, labels=labels)
    runs = corank.sweep(method, DATA, seeds=1, labels=labels, supervised=True, n_jobs=1)
    assert_allclose(runs.embedding("default"), method.set_params(random_state=0).fit_transform(DATA, labels))
    data = np.vstack([DATA[0] + 100, DATA])
    runs = corank.sweep(umap.UMAP(n_epochs=20, disconnection_distance=50), data, seeds=1, missing="drop", n_jobs=1)
    assert runs.analysis("default").queries.tolist() == list(range(1, 301))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_phate(tmp_path):
    phate = pytest.importorskip("phate")
    options = {"knn_dist": "cosine", "verbose": 0, "t": 5, "anisotropy": 1}
    runs = corank.sweep(phate.PHATE(**options), DATA, {"knn": [10]}, seeds=[3], cache=tmp_path, n_jobs=1)
    assert_allclose(runs.embedding("knn=10"), phate.PHATE(knn=10, random_state=3, **options).fit_transform(DATA))
    assert runs.analysis("knn=10").options["metric"] == "cosine"
    with pytest.raises(corank.InputError, match="Invalid parameter 'n_neighbors'"):
        corank.sweep(phate.PHATE(), DATA, {"n_neighbors": [10]})


def test_pacmap_on_the_threads_of_one_worker():
    pacmap, distributed = pytest.importorskip("pacmap"), pytest.importorskip("distributed")
    local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(processes=False, threads_per_worker=3, set_as_default=False, **local) as client:
        runs = corank.sweep(pacmap.PaCMAP(distance="angular"), DATA, {"num_iters": [20]}, client=client)
    for seed in range(3):
        alone = pacmap.PaCMAP(distance="angular", num_iters=20, random_state=seed).fit_transform(DATA)
        assert_allclose(runs.embedding("num_iters=20", seed), alone)
    assert runs.analysis("num_iters=20").options["metric"] == "cosine"
