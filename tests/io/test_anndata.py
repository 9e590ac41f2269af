"""AnnData objects made by hand. tests/libraries has those that scanpy makes."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA

import corank
from command import refusal, run, scores
from support import blobs

DATA, EMBEDDING, LABELS = blobs(90, 60)
COMPONENTS = PCA(6).fit_transform(DATA)


def cells(**recorded):
    obs = pd.DataFrame({"kind": pd.Categorical(LABELS.astype(str))}, [f"cell{i}" for i in range(90)])
    obsm = {"X_umap": EMBEDDING, "X_pca": COMPONENTS, "X_scvi": DATA[:, 4:]}
    return anndata.AnnData(
        sparse.csr_matrix(DATA), obs, obsm=obsm, uns={"neighbors": {"params": recorded}} if recorded else {}
    )


@pytest.mark.parametrize(
    ("recorded", "options", "data", "metric", "said"),
    [
        ({}, {}, COMPONENTS, "euclidean", "X_pca"),
        ({"n_pcs": 3, "metric": "cosine"}, {}, COMPONENTS[:, :3], "cosine", "the first 3 columns of X_pca"),
        ({"n_pcs": np.array([0])}, {}, DATA, "euclidean", "X"),
        ({"use_rep": "X_scvi", "metric": "manhattan"}, {}, DATA[:, 4:], "cityblock", "X_scvi"),
        ({"n_pcs": 3, "metric": "cosine"}, {"use_rep": "X"}, DATA, "euclidean", "X"),
        (
            {"metric": "cosine"},
            {"n_pcs": 4, "metric": "euclidean"},
            COMPONENTS[:, :4],
            "euclidean",
            "the first 4 columns of X_pca",
        ),
    ],
)
def test_the_representation_is_chosen_and_stated(recorded, options, data, metric, said, caplog):
    adata = cells(**recorded)
    analysis = corank.analyze_anndata(adata, **options)
    assert analysis.auc_log_rnx() == corank.auc_log_rnx(data, EMBEDDING, metric=metric)
    assert f"compared X_umap with {said}, by {metric}" in caplog.text
    assert f"X_umap against {said}." in str(analysis)
    assert adata.uns["corank"]["params"]["representation"] == said


@pytest.mark.parametrize("options", [{}, {"n_queries": 30, "extra": "stress"}])
def test_scores_survive_write_h5ad(options, tmp_path):
    adata = cells()
    corank.analyze_anndata(adata, local_k=7)
    analysis = corank.analyze_anndata(adata, labels="kind", **options)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    again = anndata.read_h5ad(tmp_path / "cells.h5ad")
    pd.testing.assert_frame_equal(
        again.obs.drop(columns="kind"), analysis.points().add_prefix("corank_"), check_names=False
    )
    np.testing.assert_array_equal(again.uns["corank"]["summary"]["value"], analysis.summary()["value"])
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    assert corank.analyze_anndata(backed, use_rep="X").qnx() == corank.qnx(DATA, EMBEDDING, k=20)


def test_without_components_the_data_is_x():
    adata = cells()
    del adata.obsm["X_pca"]
    assert corank.analyze_anndata(adata).options["representation"] == "X"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"basis": "tsne"}, "'X_umap'"),
        ({"labels": "type"}, "'kind'"),
        ({"use_rep": "pca"}, "'X_pca'"),
        ({"n_pcs": 7}, "1 to 6"),
        ({"local_k": 90}, "local_k"),
    ],
)
def test_a_refusal_leaves_the_anndata_alone(options, message):
    adata = cells()
    with pytest.raises(corank.InputError, match=message):
        corank.analyze_anndata(adata, **options)
    assert list(adata.obs) == ["kind"]
    assert not adata.uns


@pytest.mark.parametrize(
    ("change", "data", "metric"),
    [
        (lambda adata: adata.uns["neighbors"]["params"].update(layer="counts"), DATA**2, "euclidean"),
        (lambda adata: adata.obsm.update(pca=adata.obsm.pop("X_pca")), COMPONENTS[:, :3], "euclidean"),
        (lambda adata: adata.uns["neighbors"]["params"].update(metric=None), COMPONENTS[:, :3], "euclidean"),
        (lambda adata: adata.uns["neighbors"]["params"].update(metric="angular", n_pcs=50), COMPONENTS, "cosine"),
        (lambda adata: adata._inplace_subset_var(np.arange(50)), DATA[:, :50], "euclidean"),
        (lambda adata: adata.uns.update(harmony=adata.uns.pop("neighbors")), COMPONENTS[:, :3], "euclidean"),
        (lambda adata: adata.uns.update(umap={"params": {"perplexity": 5, "use_rep": "X"}}), DATA, "euclidean"),
    ],
)
@pytest.mark.usefixtures("scratch_folder")
def test_the_record_is_followed_in_python_and_by_the_command(change, data, metric):
    adata = cells(n_neighbors=15, n_pcs=3)
    adata.layers["counts"] = DATA**2
    change(adata)
    adata.write_h5ad("cells.h5ad")
    expected = corank.auc_log_rnx(data, EMBEDDING, metric=metric)
    assert corank.analyze_anndata(adata).auc_log_rnx() == expected
    assert scores("cells.h5ad", "--basis", "umap")["auc_log_rnx"] == pytest.approx(expected)


@pytest.mark.usefixtures("scratch_folder")
def test_arrays_named_one_by_one_are_scored_as_they_are():
    cells(n_pcs=3, metric="cosine").write_h5ad("cells.h5ad")
    named = "cells.h5ad:X_pca", "cells.h5ad:X_umap"
    assert scores(*named)["qnx"] == pytest.approx(corank.qnx(COMPONENTS, EMBEDDING, k=5))
    expected = corank.analyze(COMPONENTS[:, :3], EMBEDDING, labels=LABELS, metric="cosine", local_k=5)
    for recorded in (["cells.h5ad", "--basis", "umap"], ["cells.h5ad", "cells.h5ad:X_umap"]):
        found = scores(*recorded, "--labels", "kind")
        assert (found["qnx"], found["roc_auc_data"]) == pytest.approx((expected.qnx(), expected.roc_auc("data").mean))
        assert "X_umap against the first 3 columns of X_pca" in run("score", *recorded).stdout
    assert scores(*named, "--columns", "1-3", "--metric", "cosine")["qnx"] == found["qnx"]
    by_flags = scores(*recorded, "--use-rep", "X_scvi", "--n-pcs", 7, "--metric", "cityblock")
    assert by_flags["qnx"] == pytest.approx(corank.qnx(DATA[:, 4:11], EMBEDDING, k=5, metric="cityblock"))
    assert "--basis umap" in refusal("score", "cells.h5ad")
    assert "go with --basis" in refusal("score", *named, "--n-pcs", 3)


@pytest.mark.usefixtures("scratch_folder")
def test_pictures_of_different_data_are_not_compared():
    adata = cells(n_pcs=3)
    adata.obsm["X_tsne"], adata.uns["tsne"] = DATA[:, :2], {"params": {"perplexity": 30, "use_rep": "X"}}
    adata.write_h5ad("cells.h5ad")
    both = "cells.h5ad", "--basis", "tsne", "--basis", "umap"
    assert "--use-rep" in refusal("score", *both)
    assert scores(*both, "--use-rep", "X")["qnx"] == pytest.approx(corank.qnx(DATA, DATA[:, :2], k=5))


def test_a_second_graph_that_fits_better_is_a_question():
    adata = cells(n_neighbors=15, n_pcs=3)
    adata.uns["scvi"] = {"params": {"n_neighbors": 15, "use_rep": "X_scvi", "n_pcs": 4}}
    assert corank.analyze_anndata(adata).options["representation"] == "the first 3 columns of X_pca"
    adata.obsm["X_scvi"] = DATA[:, [0, 1, 1, 0, 4]]
    with pytest.raises(corank.InputError, match='use_rep="X_scvi" and n_pcs=4'):
        corank.analyze_anndata(adata)
    assert corank.analyze_anndata(adata, neighbors_key="scvi").qnx() == corank.qnx(DATA[:, :2], EMBEDDING, k=20)
    assert corank.analyze_anndata(adata, neighbors_key="neighbors").qnx() == corank.qnx(
        COMPONENTS[:, :3], EMBEDDING, k=20
    )


def test_other_peoples_entries_are_not_overwritten():
    adata = cells()
    adata.uns["umap"] = {"params": {"a": 0.58}}
    with pytest.raises(corank.InputError, match='key_added="corank_umap"'):
        corank.analyze_anndata(adata, key_added="umap", progress=lambda *_: pytest.fail("the work began"))
    assert corank.analyze_anndata(adata, key_added="corank_umap").qnx() == corank.qnx(COMPONENTS, EMBEDDING, k=20)
    assert adata.uns["umap"] == {"params": {"a": 0.58}}


def test_what_cannot_be_scored_is_refused_first(tmp_path):
    cells().write_h5ad(tmp_path / "cells.h5ad")
    view = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")[:50]
    with pytest.raises(corank.InputError, match=r"adata.to_memory\(\)"):
        corank.analyze_anndata(view, progress=lambda *_: pytest.fail("the work began"))
    assert corank.analyze_anndata(view.to_memory()).qnx() == corank.qnx(COMPONENTS[:50], EMBEDDING[:50], k=20)
    with pytest.raises(corank.InputError, match="basis must be one name"):
        corank.analyze_anndata(cells(), ["umap", "pca"])
    for options in ({}, {"metric": "precomputed"}):
        with pytest.raises(corank.InputError, match="analyze_anndata"):
            corank.analyze(cells(), EMBEDDING, **options)
