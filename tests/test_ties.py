import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.decomposition import PCA

import corank
from support import assert_identical, on_both_engines

pytestmark = on_both_engines

TAGS = np.zeros((600, 2000))
np.put_along_axis(TAGS, np.random.default_rng(0).random(TAGS.shape).argsort(axis=1)[:, :3], 1, axis=1)
COLLAPSED = np.zeros((600, 2))


@pytest.mark.parametrize("options", [{}, {"max_k": 20}, {"n_queries": 100}])
def test_index_order_flatters_a_collapsed_embedding_and_says_so(options):
    with pytest.warns(corank.TiesWarning, match=r'is 0\.\d+ with ties given .* about 0\.\d+ with ties="random"'):
        analysis = corank.analyze(TAGS, COLLAPSED, **options)
    assert analysis.trustworthiness() > 0.99
    assert "Equal distances" in str(analysis)


@pytest.mark.parametrize("name", ["trustworthiness", "continuity", "qnx", "mrre_missing"])
def test_one_number_functions_warn_too(name):
    with pytest.warns(corank.TiesWarning):
        getattr(corank, name)(TAGS, COLLAPSED, k=20)


def test_random_ties_score_chance_and_repeat():
    analysis = corank.analyze(TAGS, COLLAPSED, ties="random", n_jobs=1)
    table = analysis.summary().set_index("measure").loc[["trustworthiness", "continuity", "qnx", "auc_log_rnx"]]
    np.testing.assert_allclose(table["value"], table["chance"], atol=0.02)
    assert_identical(analysis, corank.analyze(TAGS, COLLAPSED, ties="random", n_jobs=3))
    assert analysis.trustworthiness() != corank.trustworthiness(TAGS, COLLAPSED, k=20, ties="random", seed=1)


def test_random_order_is_uniform_and_independent_for_each_query():
    analysis = corank.analyze(np.arange(600.0) ** 1.1, COLLAPSED, ties="random", local_k=100)
    drawn = np.concatenate([[*(found := analysis.neighbors(i)).kept, *found.false] for i in range(600)])
    counts = np.bincount(drawn, minlength=600)
    assert counts.std() == pytest.approx(np.sqrt(100 * 5 / 6), rel=0.15)


@pytest.mark.parametrize("load", [load_iris, load_digits])
def test_ordinary_tied_data_does_not_warn(load):
    data = load().data
    assert corank.analyze(data, PCA(2).fit_transform(data)).warnings == ()
