"""Agreement with the output of other packages."""

import os
from functools import cache

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.spatial.distance import pdist

import corank
from corank import sneer
from support import DATA, ROOT, allow_ties, expected_values, load_case, on_both_engines

pytestmark = [on_both_engines, allow_ties]

CASES, GALLERY = expected_values("cases"), expected_values("gallery")
TIE_FREE = [name for name, case in CASES.items() if not case["info"]["ties_x"] + case["info"]["ties_y"]]
ROOTS_KEEP_RANKS = [name for name in CASES if name != "iris_pca"]
SICKLE, ZADU, SNEER = "sickle_0.2.0", "zadu_0.5.4", "sneer_0.0.0.9028_prroc_1.4"
# sickle's own test files are under the LGPL, so they are not in this repository.
SICKLE_FILES = ROOT.parent / "shared" / "reference" / "public"


def analysis_of(name):
    return _analysis_of(name, os.environ["CORANK_ENGINE"])


@cache
def _analysis_of(name, engine):
    data, embedding, labels = load_case(DATA / "cases", name)
    extra = ("triplet_accuracy", "stress", "scale_normalized_stress", "topological_h0")
    return corank.analyze(data, embedding, labels=labels, extra=extra, ties="index", engine=engine)


def assert_scores(name, expected, measures):
    for measure in measures:
        by_k = expected[measure] if isinstance(expected[measure], dict) else {None: expected[measure]}
        for k, value in by_k.items():
            tolerance = 1e-9 if "stress" in measure else 1e-12
            assert analysis_of(name).score(measure, k and int(k)) == approx(value, abs=tolerance), (
                measure,
                k,
            )


@pytest.mark.parametrize("name", CASES)
def test_sickle(name):
    expected, analysis = CASES[name][SICKLE], analysis_of(name)
    assert_scores(
        name,
        expected,
        [
            measure
            for measure in expected
            if measure in corank.MEASURES and measure not in ("pearson_r", "topological_h1")
        ],
    )
    for measure in ("trustworthiness", "continuity", "mrre_false", "mrre_missing"):
        assert analysis.local(measure)[:5] == approx(expected[f"local_{measure}_k20_first5"], abs=1e-12)
    for method, value in expected["density_preservation_k20"].items():
        assert analysis.density_preservation(method=method).value == approx(value, abs=1e-9)


@pytest.mark.parametrize("name", ROOTS_KEEP_RANKS)
def test_zadu_quadra_and_coranking(name):
    case = CASES[name]
    assert_scores(name, case[ZADU], case[ZADU])
    assert_scores(name, case["quadra_0.2.0"], ("trustworthiness", "continuity"))
    assert_scores(name, case["coranking_0.2.5"]["use_r"], ("qnx", "rnx", "lcmc", "auc_log_rnx"))
    assert analysis_of(name).auc_log_rnx() == approx(case["quadra_0.2.0"]["rnx_auc"], abs=1e-12)


@pytest.mark.parametrize("name", TIE_FREE)
def test_packages_that_break_ties_otherwise(name):
    case = CASES[name]
    assert_scores(name, case["sklearn_1.9.1"], ["trustworthiness"])
    assert_scores(name, case["coranking_0.2.5"]["default"], ("qnx", "rnx", "lcmc", "auc_log_rnx"))
    din, dout = map(pdist, load_case(DATA / "cases", name)[:2])
    for package, count_self in (("quadra_0.2.0", False), (SNEER, True)):
        assert sneer.rnx_auc_embed(din, dout, count_self=count_self) == approx(case[package]["rnx_auc"], abs=1e-12)
        for k, value in case[package]["nbr_pres_mean"].items():
            assert sneer.nbr_pres(din, dout, int(k), count_self=count_self).mean() == approx(value, abs=1e-12)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("measure", ["roc_auc", "pr_auc"])
@pytest.mark.parametrize(("space", "suffix"), [("data", "x"), ("embedding", "y")])
def test_prroc(name, measure, space, suffix):
    expected = CASES[name][SNEER][f"{measure}_{suffix}"]
    by_label = {int(label): value for label, value in expected["label_av"].items()}
    tolerance = 1e-4 if name == "iris_pca" else 1e-12
    score = getattr(analysis_of(name), measure)(space)
    assert score.mean == approx(expected["av_auc"], abs=tolerance)
    assert score.per_label == approx(by_label, abs=tolerance)
    data, embedding, labels = load_case(DATA / "cases", name)
    points = data if space == "data" else embedding
    assert getattr(corank, measure)(points, labels).per_label == score.per_label
    as_sneer = getattr(sneer, f"{measure}_embed")(pdist(points), labels)
    assert as_sneer.av_auc == approx(expected["av_auc"], abs=tolerance)
    assert as_sneer.label_av == approx(by_label, abs=tolerance)


@pytest.mark.parametrize("name", GALLERY)
def test_gallery_against_sickle(name):
    data, embedding, _ = load_case(DATA / "gallery", name)
    expected = GALLERY[name][SICKLE]
    analysis = corank.analyze(data, embedding, extra=("topological_h0", "topological_h1"), ties="index")
    assert analysis.trustworthiness(10) == approx(expected["trustworthiness"]["10"], abs=1e-12)
    assert analysis.score("topological_h0") == approx(expected["topological_h0"], abs=1e-12)
    assert analysis.score("topological_h1") == approx(expected["topological_h1"], abs=1e-6)
    for method, value in expected["density_preservation_k20"].items():
        assert corank.density_preservation(data, embedding, k=20, method=method) == approx(value, abs=1e-9)


@pytest.mark.engines("compiled")  # An engine only finds the neighbors, and test_released.py has both give one score.
@pytest.mark.parametrize("name", GALLERY)
def test_gallery_against_zadu(name):
    data, embedding, _ = load_case(DATA / "gallery", name)
    results = [corank.steadiness_cohesiveness(data, embedding, seed=seed) for seed in range(1, 5)]
    for measure in ("steadiness", "cohesiveness"):
        mean = np.mean([getattr(result, measure) for result in results])
        assert mean == approx(GALLERY[name][ZADU][f"{measure}_kmeans"]["mean"], abs=0.03)


@pytest.mark.skipif(not SICKLE_FILES.exists(), reason="sickle's test files are not here")
def test_figures_in_the_sickle_manual():
    blobs = corank.analyze(*load_case(SICKLE_FILES, "blobs_pca")[:2])
    printed = {
        "trustworthiness": 0.9659, "continuity": 0.9709, "qnx": 0.5657, "lcmc": 0.4652, "rnx": 0.5172,
        "mrre_false": 0.9232, "mrre_missing": 0.9400, "auc_log_rnx": 0.4658,
    }  # fmt: skip
    assert {name: blobs.score(name) for name in printed} == approx(printed, abs=5.1e-5)
    roll = corank.analyze(*load_case(SICKLE_FILES, "swissroll")[:2])
    assert roll.curve("trustworthiness").values[[5, 20, 50]] == approx([0.9615, 0.8545, 0.7382], abs=5.1e-5)
