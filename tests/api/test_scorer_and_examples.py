"""scikit-learn and the examples."""

import runpy

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.manifold import TSNE, Isomap, SpectralEmbedding
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import corank
from support import ROOT, allow_ties, blobs

DATA, EMBEDDING, LABELS = blobs(90, 12)


@pytest.mark.pool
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


@pytest.fixture
def texts():
    return [" ".join(f"w{word}" for word in row) for row in np.random.default_rng(0).integers(30, size=(60, 12))]


@allow_ties
def test_tuning_the_vectorizer_needs_one_reference(texts):
    def search(grid, **options):
        pipeline = make_pipeline(TfidfVectorizer(), TruncatedSVD(3, random_state=0))
        rows = np.arange(60)
        scoring = corank.scorer("qnx", k=5, **options)
        return GridSearchCV(pipeline, grid, scoring=scoring, cv=[(rows, rows)], error_score="raise").fit(texts)

    sizes, grams = {"tfidfvectorizer__max_features": [3, 30]}, {"tfidfvectorizer__ngram_range": [(1, 1), (2, 2)]}
    assert search(sizes).best_params_ == {"tfidfvectorizer__max_features": 30}
    with pytest.raises(corank.InputError, match=r"vectorizer=TfidfVectorizer\(\)"):
        search(grams)
    assert search(grams, vectorizer=TfidfVectorizer()).best_params_ == {"tfidfvectorizer__ngram_range": (1, 1)}


def test_precomputed_distances_across_folds_are_refused():
    distances, isomap = cdist(DATA, DATA), Isomap(n_neighbors=40, metric="precomputed")
    tsne, rows = TSNE(metric="precomputed", init="random", max_iter=250), np.arange(90)
    options = {"scoring": corank.scorer("qnx", metric="precomputed"), "error_score": "raise"}
    for folds in (2, 3):
        with pytest.raises(corank.InputError, match=r"cv=\[\(np.arange"):
            cross_validate(tsne, distances, cv=folds, **options)
    [found] = cross_validate(isomap, distances, cv=[(rows, rows)], **options)["test_score"]
    assert found == corank.qnx(DATA, isomap.fit(distances).transform(distances), k=20)


@pytest.mark.parametrize(
    "form",
    [
        lambda gaps: np.ma.masked_array(LABELS, gaps),
        lambda gaps: [np.nan if gap else f"class {label}" for label, gap in zip(LABELS, gaps, strict=True)],
        lambda gaps: pd.Series(LABELS, np.arange(90)[::-1], "Int64").mask(gaps),
    ],
)
def test_the_scorer_leaves_missing_labels_out(form):
    gaps, pca = np.arange(90) % 4 == 0, PCA(1).fit(DATA)
    expected = corank.roc_auc(pca.transform(DATA)[~gaps], LABELS[~gaps]).mean
    assert corank.scorer("roc_auc")(pca, DATA, form(gaps)) == pytest.approx(expected)


@allow_ties
def test_a_pipeline_of_texts_is_judged_against_its_vectors(texts):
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
        ("choose_a_compression", "the smallest that finds 90% is", []),
        ("rnx_for_a_paper", "small k", ["rnx.pdf"]),
    ],
)
def test_examples(script, printed, written, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    output = capsys.readouterr().out
    assert printed in output
    assert "nan" not in output.lower()
    assert [path.name for path in tmp_path.iterdir()] == written
