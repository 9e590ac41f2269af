"""AnnData objects that scanpy made: each picture is judged against what scanpy drew it from."""

import inspect

import anndata
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import corank
from command import refusal, scores, warnings_of
from corank._io.anndata.reference import recorded_batch

sc = pytest.importorskip("scanpy")
pytestmark = [
    pytest.mark.usefixtures("scratch_folder"),
    pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::corank.TiesWarning"),
]
needs_accessors = pytest.mark.skipif(not hasattr(sc.pp, "bbknn"), reason="needs scanpy 1.13")


@pytest.fixture(scope="module")
def pbmc():
    return sc.datasets.pbmc68k_reduced()


@pytest.fixture
def cells(pbmc):
    adata = anndata.AnnData(pbmc.X[:300].copy(), pbmc.obs[["bulk_labels", "phase"]][:300])
    adata.layers["squared"] = adata.X**2
    sc.pp.pca(adata)
    adata.obsm["X_other"] = adata.X[:, :12].copy()
    return adata


def assert_judged_against(adata, basis, data, metric="euclidean"):
    picture = adata.obsm[f"X_{basis}" if f"X_{basis}" in adata.obsm else basis]
    expected = corank.auc_log_rnx(data, picture, metric=metric)
    adata.write_h5ad("cells.h5ad")
    assert corank.analyze_anndata(adata, basis).auc_log_rnx() == expected
    assert scores("cells.h5ad", "--basis", basis)["auc_log_rnx"] == pytest.approx(expected)
    assert not warnings_of("cells.h5ad", "--basis", basis)


@pytest.mark.parametrize(
    ("options", "data"),
    [
        ({}, lambda adata: adata.obsm["X_pca"]),
        ({"n_pcs": 10, "metric": "cosine"}, lambda adata: adata.obsm["X_pca"][:, :10]),
        ({"n_pcs": 0}, lambda adata: adata.X),
        ({"use_rep": "X", "n_pcs": 5}, lambda adata: adata.X),
        ({"use_rep": "X_other", "n_pcs": 5, "metric": "manhattan"}, lambda adata: adata.obsm["X_other"][:, :5]),
    ],
)
def test_umap(cells, options, data):
    sc.pp.neighbors(cells, **options)
    sc.tl.umap(cells, maxiter=30)
    assert_judged_against(cells, "umap", data(cells), options.get("metric", "euclidean"))


@pytest.mark.parametrize("key", [None, "second"])
def test_tsne_has_its_own_record(cells, key):
    sc.pp.neighbors(cells, n_pcs=3)
    sc.tl.tsne(cells, use_rep="X_other", metric="cosine", key_added=key)
    assert_judged_against(cells, key or "tsne", cells.obsm["X_other"], "cosine")


def test_tsne_of_fewer_components_than_scanpy_records(cells):
    sc.pp.neighbors(cells, n_pcs=7)
    sc.tl.tsne(cells)
    assert_judged_against(cells, "tsne", cells.obsm["X_pca"])
    sc.tl.tsne(cells, n_pcs=7)
    with pytest.raises(corank.InputError, match="n_pcs=7;"):
        corank.analyze_anndata(cells, "tsne")
    expected = corank.qnx(cells.obsm["X_pca"][:, :7], cells.obsm["X_tsne"], k=20)
    assert corank.analyze_anndata(cells, "tsne", n_pcs=7).qnx() == expected


def test_few_variables_are_used_directly(cells):
    narrow = anndata.AnnData(cells.X[:, :40].copy())
    sc.pp.pca(narrow, n_comps=5)
    sc.pp.neighbors(narrow, n_pcs=3)
    sc.tl.umap(narrow, maxiter=30)
    sc.tl.tsne(narrow)
    for basis in ("umap", "tsne"):
        assert_judged_against(narrow, basis, narrow.X)


def test_the_graph_shows_what_changed_after_it_was_made(cells):
    sc.pp.neighbors(cells)
    sc.tl.umap(cells, maxiter=30)
    assert_judged_against(cells[:, :20].copy(), "umap", cells.obsm["X_pca"])
    assert_judged_against(cells[::2].copy(), "umap", cells.obsm["X_pca"][::2])
    sc.pp.pca(cells, layer="squared")
    with pytest.raises(corank.InputError, match="may have changed since"):
        corank.analyze_anndata(cells)


def test_a_second_graph(cells):
    sc.pp.neighbors(cells)
    sc.pp.neighbors(cells, use_rep="X_other", key_added="other")
    sc.tl.umap(cells, neighbors_key="other", maxiter=30)
    with pytest.raises(corank.InputError, match='pass use_rep="X_other";'):
        corank.analyze_anndata(cells)
    expected = corank.qnx(cells.obsm["X_other"], cells.obsm["X_umap"], k=20)
    assert corank.analyze_anndata(cells, neighbors_key="other").qnx() == expected
    with pytest.raises(corank.InputError, match="would be overwritten"):
        corank.analyze_anndata(cells, key_added="umap")


@pytest.mark.parametrize("basis", ["pca", "diffmap"])
def test_the_two_components_that_are_plotted(cells, basis):
    cells.var["highly_variable"] = np.arange(cells.n_vars) % 2 == 0
    sc.pp.pca(cells)
    sc.pp.neighbors(cells, n_pcs=30)
    sc.tl.diffmap(cells)
    plotted = getattr(sc.pl, basis)(cells, show=False).collections[0].get_offsets()
    data = cells.X[:, ::2] if basis == "pca" else cells.obsm["X_pca"][:, :30]
    with pytest.raises(corank.InputError, match=r"dimensions=\(0, 1\)"):
        corank.analyze_anndata(cells, basis)
    expected = corank.qnx(data, plotted, k=5)
    assert corank.analyze_anndata(cells, basis, dimensions=(0, 1)).qnx(5) == expected
    cells.write_h5ad("cells.h5ad")
    assert "--embedding-columns 1-2" in refusal("score", "cells.h5ad", "--basis", basis)
    assert scores("cells.h5ad", "--basis", basis, "--embedding-columns", "1-2")["qnx"] == pytest.approx(expected)


def test_bbknn(cells):
    pytest.importorskip("bbknn").bbknn(cells, batch_key="phase", metric="angular", n_pcs=20)
    cells.obsm["X_umap"] = cells.obsm["X_pca"][:, :2]
    assert_judged_against(cells, "umap", cells.obsm["X_pca"][:, :20], "cosine")
    assert (
        recorded_batch(cells, "X_umap", None)
        == recorded_batch(anndata.read_h5ad("cells.h5ad"), "X_umap", None)
        == "phase"
    )
    assert recorded_batch(cells, "X_pca", None) is None


def test_scanpy_draws_cells_without_a_finding_in_gray(pbmc):
    adata = pbmc.copy()
    adata.obsm["X_umap"][:40] += 30
    corank.diagnose_anndata(adata, labels="bulk_labels", n_pcs=30)
    colors = sc.pl.umap(adata, color="corank_finding", show=False).collections[0].get_facecolors()
    is_gray = np.ptp(colors[:, :3], axis=1) == 0
    assert 0 < is_gray.sum() == (adata.obs["corank_finding"] == "none").sum() < adata.n_obs


def test_the_genes_behind_the_b_cells_are_scanpys(pbmc):
    adata = pbmc.copy()
    sc.tl.rank_genes_groups(adata, "bulk_labels", groups=["CD19+ B"], method="wilcoxon")
    features = corank.diagnose_anndata(adata, labels="bulk_labels").explain("CD19+ B").features
    higher = features.index[features["direction"] == "higher"]
    assert len(set(higher[:10]) & set(adata.uns["rank_genes_groups"]["names"]["CD19+ B"][:10])) >= 8


@needs_accessors
def test_a_layer(cells):
    sc.pp.neighbors(cells, use=anndata.acc.A.layers["squared"])
    sc.tl.umap(cells, maxiter=30)
    assert_judged_against(cells, "umap", cells.layers["squared"])


@needs_accessors
def test_keys_without_a_prefix(pbmc):
    pytest.importorskip("hv_anndata", reason="scanpy's preview needs its scanpy2 extra")
    adata = anndata.AnnData(pbmc.X[:300].copy())
    with sc.settings.override(preset=sc.Preset.ScanpyV2Preview):
        sc.pp.pca(adata)
        sc.pp.neighbors(adata, n_pcs=10)
        sc.tl.umap(adata, maxiter=30)
    assert_judged_against(adata, "umap", adata.obsm["pca"][:, :10])


def test_a_graph_from_given_distances(cells):
    if "distances" not in inspect.signature(sc.pp.neighbors).parameters:
        pytest.skip("needs scanpy 1.12")
    cells.obsm["X_umap"] = cells.obsm["X_pca"][:, :2]
    sc.pp.neighbors(cells, distances=cdist(cells.obsm["X_pca"], cells.obsm["X_pca"]))
    assert_judged_against(cells, "umap", cells.obsm["X_pca"])
    sc.pp.neighbors(cells, distances=cdist(cells.obsm["X_other"], cells.obsm["X_other"]))
    cells.obsm["X_umap"] = cells.obsm["X_other"][:, :2]
    assert_judged_against(cells, "umap", cells.obsm["X_other"])


def test_the_sample_that_comes_with_scanpy(pbmc):
    """Its record lacks n_pcs, which the distances of its graph give away."""
    assert_judged_against(pbmc.copy(), "umap", pbmc.obsm["X_pca"][:, :30])


@pytest.mark.parametrize(
    ("first", "second"),
    [({"use_rep": "X_other"}, {}), ({}, {"use_rep": "X_other"}), ({"n_pcs": 5}, {}), ({}, {"n_pcs": 5})],
)
def test_neighbors_that_were_run_again_after_the_umap(cells, first, second):
    sc.pp.neighbors(cells, **first)
    sc.tl.umap(cells)
    right = corank.analyze_anndata(cells).options["representation"]
    sc.pp.neighbors(cells, **second)
    with pytest.raises(corank.InputError, match=f"but .* against .*{right}"):
        corank.analyze_anndata(cells)


def test_a_record_that_was_lost_in_concat(cells):
    sc.pp.neighbors(cells, use_rep="X_other")
    sc.tl.umap(cells)
    with pytest.raises(corank.InputError, match='pass use_rep="X_other";'):
        corank.analyze_anndata(anndata.concat([cells[:150], cells[150:]]))


def test_a_pca_of_variables_that_a_mask_picked(cells):
    mask = np.arange(cells.n_vars) % 3 == 0
    sc.pp.pca(cells, n_comps=2, mask_var=mask)
    assert_judged_against(cells, "pca", cells.X[:, mask])
