"""Sweeps of the real umap-learn and openTSNE, and the example that needs them."""

import runpy
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import corank
from support import blobs

DATA = blobs(300)[0]


def test_umap(tmp_path):
    umap = pytest.importorskip("umap")
    runs = corank.sweep(umap.UMAP(n_epochs=50), DATA, {"n_neighbors": [2, 15]}, null=True, cache=tmp_path, n_jobs=1)
    assert_allclose(runs.embedding("n_neighbors=15", 2), umap.UMAP(n_epochs=50, random_state=2).fit_transform(DATA))
    assert runs.best("qnx") == ("n_neighbors=15",)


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
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "answer_a_reviewer.py"), run_name="__main__")
    assert "For neighbors, choose" in capsys.readouterr().out
    assert Path("settings.pdf").exists()
