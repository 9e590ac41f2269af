"""Estimates for every point are close to the exact values, say that they are estimates, and give way if poor."""

import json
from functools import cache
from unittest.mock import patch

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

import corank
from command import run
from corank._api import cautions
from corank._engines.approximate import graphs, ranks, search
from support import KINDS, allow_ties, assert_identical, awkward, blobs, on_both_engines

pytestmark = allow_ties

SMALL, SMALL_MAP, SMALL_LABELS = blobs(900)


@cache
def sheets(n=7000):
    """Bent four-dimensional sheets in 24 columns, a linear picture of them, and the labels."""
    random = np.random.default_rng(0)
    labels = random.integers(6, size=n)
    data = np.tanh(np.einsum("ij,ijk->ik", random.normal(size=(n, 4)), random.normal(size=(6, 4, 24))[labels]) / 2)
    data += random.normal(size=(6, 24))[labels] / 2 + 0.02 * random.normal(size=data.shape)
    return data, PCA(2).fit_transform(data), labels


@cache
def estimated(**options):
    data, embedding, labels = sheets()
    return corank.analyze(data, embedding, labels=labels, local_k=(5, 20), approximate=True, **options)


@cache
def exact(**options):
    data, embedding, labels = sheets()
    return corank.analyze(data, embedding, labels=labels, local_k=(5, 20), max_k=20, **options)


def assert_close(estimate, truth):
    for column, values in truth.points().items():
        own = estimate.points()[column]
        assert own.mean() == pytest.approx(values.mean(), abs=0.002), column
        assert values.std() < 0.005 or np.corrcoef(own, values)[0, 1] > 0.99, column


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_each_point_is_close_to_its_exact_value(metric):
    estimate, truth = estimated(metric=metric), exact(metric=metric)
    assert_close(estimate, truth)
    assert not estimate.points().equals(truth.points())
    assert_array_equal(estimate.local("neighborhood_hit"), truth.local("neighborhood_hit"))
    for name in ("trustworthiness", "continuity"):
        worst = np.argsort(truth.local(name, 20))[:70]
        assert np.isin(worst, np.argsort(estimate.local(name, 20))[:70]).mean() >= 0.9
        assert_allclose(estimate.local(name, 20)[worst[:30]], truth.local(name, 20)[worst[:30]], atol=1e-12)
    table = (
        estimate.summary()
        .set_index(["measure", "k"])
        .join(truth.summary().set_index(["measure", "k"]), rsuffix="_exact")
    )
    assert table["value_exact"].between(table["low"], table["high"]).mean() >= 0.9
    assert (table["high"] - table["low"]).between(1e-6, 0.02).all()


def test_the_audit_sets_estimates_beside_exact_values():
    estimate, truth = estimated(metric="euclidean"), exact(metric="euclidean")
    audited, table = estimate._record.arrays["audit.queries"], estimate.audit(20)
    assert table.attrs == {"k": 20, "n_audited": 500}
    for name in ("trustworthiness", "qnx", "neighborhood_hit"):
        own, values = estimate.local(name, 20)[audited], truth.local(name, 20)[audited]
        expected = own.mean(), values.mean(), (own - values).mean(), np.sqrt(((own - values) ** 2).mean())
        assert_allclose(table.loc[name], [*expected, np.corrcoef(own, values)[0, 1]], atol=1e-12)
    radii = truth.density_preservation(20)
    correlation = np.corrcoef(np.log([radii.data_radius[audited], radii.embedding_radius[audited]]))[0, 1]
    assert table.loc["density_preservation", "exact"] == pytest.approx(correlation)
    with pytest.raises(corank.InputError, match="Only estimates have an audit"):
        truth.audit()


def test_results_follow_the_seed_and_not_the_threads_the_engine_or_other_embeddings():
    data, embedding, _ = (each[:3500] for each in sheets())
    first = corank.analyze(data, embedding, approximate=True, n_jobs=1)
    among_others = corank.compare(data, {"other": data[:, :8], "map": embedding}, approximate=True, n_jobs=3)
    assert_identical(first, among_others["map"])
    assert_identical(first, corank.analyze(data, embedding, approximate=True, engine="array"))
    assert first.continuity() != corank.analyze(data, embedding, approximate=True, seed=1).continuity()
    assert_close(among_others["other"], corank.analyze(data, data[:, :8], max_k=20))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("searches", [True, False])
def test_sparse_data(metric, searches, monkeypatch):
    monkeypatch.setattr(graphs, "_MOST_OF_SPARSE", float(searches))
    data, embedding, _ = (each[:1500] for each in sheets())
    wide = sparse.csr_array(np.maximum(data @ np.random.default_rng(0).normal(size=(24, 90)) - 2, 0))
    estimate = corank.analyze(wide, embedding, metric=metric, approximate=True)
    assert_close(estimate, corank.analyze(wide, embedding, metric=metric, max_k=20))


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_input_is_estimated_well(kind, recwarn):
    data, embedding = awkward(kind, 700, 8, 0), awkward(kind, 700, 8, 0)[:, :2]
    estimate, truth = corank.analyze(data, embedding, approximate=True), corank.analyze(data, embedding, max_k=20)
    for name in ("trustworthiness", "continuity", "qnx"):
        assert estimate.score(name) == pytest.approx(truth.score(name), abs=0.006)
    assert not [each for each in recwarn if each.category is RuntimeWarning]


@on_both_engines
@pytest.mark.parametrize("n", [3, 40])
def test_a_few_points_get_their_exact_values(n):
    estimate = corank.analyze(SMALL[:n], SMALL_MAP[:n], approximate=True)
    assert_array_equal(estimate.points(), corank.analyze(SMALL[:n], SMALL_MAP[:n]).points()[estimate.points().columns])


@pytest.mark.parametrize(
    ("module", "settings"), [(search, {"_RECALL": 0.3}), (ranks, {"_EVEN_SAMPLE": 8, "_NEAR_SAMPLE": 2})]
)
def test_poor_estimates_give_way_to_exact_values(module, settings, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setattr(module, name, value)
    spaces = [each[:3000] for each in sheets()[:2]]
    assert_array_equal(corank.analyze(*spaces, approximate=True).points(), corank.analyze(*spaces, max_k=20).points())


def nearest(points, k):
    return NearestNeighbors(n_neighbors=k).fit(points)


GRAPHS = {
    "with the point itself": (lambda: nearest(SMALL, 21).kneighbors(SMALL)[1], 900),
    "in any order, with repeats": (lambda: np.tile(nearest(SMALL, 25).kneighbors()[1][:, ::-1], 2), 900),
    "with its distances": (lambda: nearest(SMALL, 20).kneighbors(), 900),
    "sparse": (lambda: nearest(SMALL, 20).kneighbors_graph(mode="distance"), 900),
    "with blanks": (lambda: np.where(np.arange(900)[:, None] % 3, nearest(SMALL, 20).kneighbors()[1], -1), 600),
    "too short": (lambda: nearest(SMALL, 14).kneighbors_graph(), 0),
    "of other columns": (lambda: nearest(SMALL[:, :9], 20).kneighbors()[1], 0),
}


@pytest.mark.parametrize(("make", "served"), GRAPHS.values(), ids=list(GRAPHS))
def test_the_users_own_graph(make, served):
    with patch.object(graphs, "Search", wraps=search.Search) as searches:
        estimate = corank.analyze(SMALL, SMALL_MAP, approximate=True, neighbors=make())
    assert searches.call_count == 1 + (served < 900)
    assert (f"graph served {served} of 900" if served else "graph was not used") in str(estimate)
    assert_close(estimate, corank.analyze(SMALL, SMALL_MAP, max_k=20))


def test_a_graph_keeps_its_row_numbers_when_rows_are_dropped():
    holed = np.where(np.arange(900)[:, None] % 100, SMALL_MAP, np.nan)
    estimate = corank.analyze(
        SMALL, holed, approximate=True, neighbors=nearest(SMALL, 30).kneighbors()[1], missing="drop"
    )
    assert "graph served 891 of 891" in str(estimate)
    assert_array_equal(estimate.local("qnx"), corank.analyze(SMALL, holed, missing="drop").local("qnx"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"neighbors": nearest(SMALL[::-1], 20).kneighbors()[1]}, "does not fit the data"),
        ({"neighbors": nearest(SMALL, 20).kneighbors()[1] + 1}, "counts from 1"),
        ({"neighbors": nearest(SMALL, 20).kneighbors()[0]}, "not distances"),
        ({"neighbors": sparse.eye_array(5)}, "sparse graph of the data"),
        ({"neighbors": [[1]], "approximate": False}, "Pass approximate=True"),
        ({"extra": "stress"}, "stress needs all pairs"),
        ({"extra": "topological_h0"}, "needs all pairs"),
        ({"extra": "shepard"}, "needs all pairs"),
        ({"metric": "cityblock"}, "euclidean, cosine or haversine"),
        ({"n_queries": 10}, "Choose one"),
        ({"reference": (SMALL, SMALL_MAP)}, "in linear time"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(SMALL, SMALL_MAP, **{"approximate": True} | options)


def test_every_output_says_that_it_is_an_estimate(tmp_path):
    estimate = corank.analyze(SMALL, SMALL_MAP, labels=SMALL_LABELS, approximate=True, extra="all")
    estimate.save(tmp_path / "saved")
    for each in (estimate, corank.load(tmp_path / "saved")):
        assert each.approximate
        assert not each.sampled
        assert str(each).startswith("Approximate scores for 900 points")
        assert all(table.columns.name == "approximate" for table in (each.summary(), each.points(), each.by_label()))
        assert all(part.approximate for part in (each.curve("qnx"), each.neighbors(0), each.density_preservation()))
        assert each.audit().equals(estimate.audit())
        assert {"knn_accuracy", "class_continuity"} < set(each.audit().index)
    with pytest.raises(corank.InputError, match="auc_log_rnx needs all pairs"):
        estimate.auc_log_rnx()
    assert corank.qnx(SMALL, SMALL_MAP, k=20, approximate=True) == estimate.qnx()


def test_a_diagnosis_and_a_sweep():
    found = corank.diagnose(SMALL, SMALL_MAP, SMALL_LABELS, approximate=True)
    truth = corank.diagnose(SMALL, SMALL_MAP, SMALL_LABELS)
    assert "from approximate neighbors" in " ".join(str(found).split())
    assert [claim.verdict for claim in found.claims.values()] == [claim.verdict for claim in truth.claims.values()]
    runs = corank.sweep(PCA(), SMALL, {"n_components": [1, 2]}, seeds=2, approximate=True, n_jobs=1)
    assert runs.best("qnx") == ("n_components=2",)
    assert "Approximate scores" in str(runs)


@pytest.mark.parametrize("backed", [None, "r"])
@pytest.mark.usefixtures("scratch_folder")
def test_anndata_and_the_command_use_the_recorded_graph(backed):
    cells = anndata.AnnData(SMALL, obsm={"X_umap": SMALL_MAP}, obsp={"distances": GRAPHS["sparse"][0]()})
    cells.uns["neighbors"] = {"params": {"use_rep": "X", "metric": "euclidean"}}
    cells.write_h5ad("cells.h5ad")
    cells = anndata.read_h5ad("cells.h5ad", backed)
    estimate = corank.analyze_anndata(cells, approximate=True)
    assert "graph served 900" in str(estimate)
    assert cells.uns["corank"]["approximate"]
    assert "graph was not used" in str(corank.analyze_anndata(cells, approximate=True, metric="correlation"))
    if not backed:
        cells.write_h5ad("scored.h5ad")
        given = "score", "cells.h5ad", "--basis=umap", "--approximate"
        assert "graph served 900" in run(*given, "--points=points.csv", "--curves=curves.csv").stdout
        assert all(pd.read_csv(name)["approximate"].all() for name in ("points.csv", "curves.csv"))
        found = json.loads(run(*given, "--json").stdout)
        assert found["approximate"]
        assert found["embeddings"]["X_umap"]["audit"][0]["exact"] == estimate.audit()["exact"].iloc[0]


def test_a_sweep_checks_its_own_embeddings():
    with pytest.raises(corank.InputError, match="euclidean, cosine or haversine"):
        corank.sweep(PCA(2), SMALL, seeds=1, approximate=True, embedding_metric="cityblock")


def test_the_warning_of_a_long_run_offers_estimates(monkeypatch):
    monkeypatch.setattr(cautions, "_SECONDS_WORTH_A_WARNING", 0)
    for metric, is_offered in (("cosine", True), ("cityblock", False)):
        with pytest.warns(corank.InputWarning, match="will take roughly") as caught:
            corank.analyze(SMALL[:50], SMALL_MAP[:50], metric=metric)
        assert ("approximate=True" in str(caught[0].message)) == is_offered
