"""AnnData, scikit-learn and the examples."""

import runpy
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.manifold import TSNE, SpectralEmbedding
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import corank
from support import allow_ties, blobs

DATA, EMBEDDING, LABELS = blobs(90, 12)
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


def test_a_search_over_tsne_ranks_finite_scores():
    tsne = TSNE(max_iter=300, random_state=0)
    search = GridSearchCV(
        tsne, {"perplexity": [1, 10]}, scoring=corank.scorer("trustworthiness", k=5), cv=2, n_jobs=2
    ).fit(DATA)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.best_params_ == {"perplexity": 10}


def test_pipelines_with_and_without_transform():
    scoring = {name: corank.scorer(name) for name in ("qnx", "stress", "roc_auc")}
    train, test = np.arange(50), np.arange(50, 90)
    scaled = StandardScaler().fit(DATA[train]).transform(DATA)
    spectral = SpectralEmbedding(affinity="rbf", random_state=0)
    for last, embedding in (
        (PCA(2), PCA(2).fit(scaled[train]).transform(scaled[test])),
        (spectral, spectral.fit_transform(scaled[test])),
    ):
        found = cross_validate(
            make_pipeline(StandardScaler(), last),
            pd.DataFrame(DATA),
            pd.Series(LABELS),
            scoring=scoring,
            cv=[(train, test)],
            error_score="raise",
        )
        expected = corank.analyze(DATA[test], embedding, labels=LABELS[test], extra="stress")
        assert [found[f"test_{name}"][0] for name in scoring] == pytest.approx(
            [expected.qnx(), -expected.score("stress"), expected.roc_auc().mean]
        )


@allow_ties
def test_a_pipeline_of_texts_is_judged_against_its_vectors():
    texts = [" ".join(f"w{word}" for word in row) for row in np.random.default_rng(0).integers(30, size=(60, 12))]
    pipeline = make_pipeline(TfidfVectorizer(), TruncatedSVD(3, random_state=0)).fit(texts)
    expected = corank.qnx(pipeline[0].transform(texts), pipeline.transform(texts), k=5, metric="cosine")
    assert corank.scorer("qnx", k=5, metric="cosine")(pipeline, texts) == expected


@pytest.mark.parametrize(
    ("name", "options"),
    [("trust", {}), ("bnx", {}), ("qnx", {"k": 0}), ("stress", {"k": 5}), ("qnx", {"metric": "cos"})],
)
def test_a_bad_scorer_fails_before_the_search(name, options):
    with pytest.raises(corank.InputError):
        corank.scorer(name, **options)


@pytest.mark.parametrize(
    ("script", "printed", "written"),
    [
        ("single_cell", "monocyte", ["scored.h5ad"]),
        ("text_settings", "Best: {'perplexity'", []),
        ("rnx_for_a_paper", "small k", ["rnx.pdf"]),
    ],
)
def test_examples(script, printed, written, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{script}.py"))
    output = capsys.readouterr().out
    assert printed in output
    assert "nan" not in output.lower()
    assert [path.name for path in tmp_path.iterdir()] == written
