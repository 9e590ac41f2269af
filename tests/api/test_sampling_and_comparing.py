"""Sampled queries, and several embeddings at once."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist

import corank
from corank._measures.rank_sums import INTRUSION, N_SUMS, mean_totals
from support import EXTRAS, PASS_EXTRAS, assert_identical, blobs

DATA, EMBEDDING, LABELS = blobs(400)
EMBEDDINGS = {"two": EMBEDDING, "one": DATA[:, 2], "nine": DATA[:, :9]}


def test_intervals_cover_the_exact_value():
    options = {"labels": LABELS, "extra": "stress"}
    exact = corank.compare(DATA, {"two": EMBEDDING, "other": DATA[:, 1:3]}, **options)
    names = ("trustworthiness", "qnx", "auc_log_rnx", "roc_auc", "stress", "density_preservation")
    truths = [*map(exact["two"].score, names), exact.difference("two", "other", "qnx").value, exact["two"].rnx(100)]
    hits = []
    for seed in range(500):
        sample = corank.compare(
            DATA, {"two": EMBEDDING, "other": DATA[:, 1:3]}, n_queries=120, seed=seed, n_jobs=1, **options
        )
        intervals = [sample["two"].confidence_interval(name) for name in names]
        intervals += [sample.difference("two", "other", "qnx"), sample["two"].confidence_interval("rnx", 100)]
        hits.append([each.low <= truth <= each.high for each, truth in zip(intervals, truths, strict=True)])
    coverage = np.mean(hits, axis=0)
    assert ((coverage >= 0.92) & (coverage <= 0.98)).all(), coverage


def test_sampling_every_point_is_exact():
    options = {"labels": LABELS, "extra": PASS_EXTRAS}
    everything = corank.analyze(DATA, EMBEDDING, n_queries=400, **options)
    assert_identical(everything, corank.analyze(DATA, EMBEDDING, **options))
    assert everything.confidence_interval("qnx", 33) == corank.Interval(everything.qnx(33), everything.qnx(33))
    assert not everything.sampled


@pytest.mark.parametrize("options", [{"extra": "triplet_accuracy"}, {"max_k": 10}, {"ties": "random"}])
def test_a_query_scores_as_in_the_exact_pass(options):
    exact, sample = (corank.analyze(DATA, EMBEDDING, labels=LABELS, n_queries=m, **options) for m in (None, 50))
    assert len(set(sample.queries)) == 50
    assert sample.points().dropna().equals(exact.points().iloc[sample.queries])
    assert sample.qnx() == pytest.approx(np.nanmean(sample.local("qnx")))
    assert sample.by_label()["queries"].sum() == 50


@pytest.mark.parametrize("measure", ["trustworthiness", "continuity", "bnx", "mrre_false", "mrre_missing"])
def test_a_point_scores_the_same_whatever_other_k_are_kept(measure):
    ks = (1, 7, 8, 9, 15, 16, 17, 64, 150)
    together = corank.analyze(DATA, EMBEDDING, local_k=ks)
    for k in ks:
        assert_array_equal(together.local(measure, k), corank.analyze(DATA, EMBEDDING, local_k=k).local(measure, k))
        assert together.local(measure, k).mean() == pytest.approx(together.score(measure, k), abs=1e-12)


def test_sampled_results_say_so():
    sample = corank.analyze(DATA, EMBEDDING, labels=LABELS, n_queries=50)
    assert "50 sampled points" in str(sample)
    assert "sampled" in sample._repr_html_()
    assert all("sampled" in str(table) for table in (sample.summary(), sample.points(), sample.by_label()))
    assert sample.roc_auc().sampled
    curve = sample.curve("trustworthiness")
    assert_array_equal(curve.band.k, [1, 2, 5, 10, 20, 50, 100, 200])
    assert ((curve.band.low < curve.values[curve.band.k]) & (curve.values[curve.band.k] < curve.band.high)).all()
    narrow, wide = (sample.confidence_interval("qnx", confidence_level=level) for level in (0.5, 0.99))
    assert wide.low < narrow.low < narrow.high < wide.high
    for arguments, options, message in (
        (("qnx", 33), {}, "local_k"),
        (("qnx",), {"confidence_level": 95}, "between 0 and 1"),
        (("q_local",), {}, "no interval"),
    ):
        with pytest.raises(corank.InputError, match=message):
            sample.confidence_interval(*arguments, **options)


def test_a_long_exact_run_says_so_at_the_start():
    points = np.random.default_rng(0).normal(size=(500_000, 2))
    # The tests turn this warning into an error, so the pass never starts.
    with pytest.raises(corank.InputWarning, match=r"minutes.*n_queries"):
        corank.analyze(points, points, n_jobs=1)
    assert corank.analyze(points, points, n_queries=2).trustworthiness() == 1


def test_penalties_past_int64_do_not_wrap():
    n = 4_000_000
    sums = np.zeros((N_SUMS, n // 2 + 1), np.int64)
    sums[INTRUSION] = n * (n - 2 * np.arange(n // 2 + 1))  # every query's order is reversed
    k = n // 2 - 1
    assert mean_totals(sums, n)[INTRUSION, k - 1] == pytest.approx(k * (2 * n - 3 * k - 1) / 2, rel=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"extra": (*PASS_EXTRAS, "topological_h0")},
        {"max_k": 5},
        {"n_queries": 70, "ties": "random", "extra": "stress"},
    ],
)
def test_each_compared_result_is_its_own_analysis(options):
    comparison = corank.compare(DATA, EMBEDDINGS, labels=LABELS, **options)
    assert list(comparison) == list(comparison.summary().index) == list(EMBEDDINGS)
    for name, embedding in EMBEDDINGS.items():
        assert_identical(comparison[name], corank.analyze(DATA, embedding, labels=LABELS, **options))


def test_whole_set_measures_are_compared_too_and_never_sampled():
    comparison = corank.compare(
        DATA[:60], {"a": EMBEDDING[:60], "b": DATA[:60, 2:4]}, labels=LABELS[:60], extra=EXTRAS, n_queries=20
    )
    alone = corank.steadiness_cohesiveness(DATA[:60], DATA[:60, 2:4])
    assert_array_equal(comparison["b"].local("steadiness"), alone.local_steadiness)
    difference = comparison.difference("a", "b", "topological_h1")
    assert difference.low == difference.value == difference.high


def test_the_data_is_ranked_once():
    calls = []

    def metric(a, b):
        calls.append(1)
        return np.abs(a - b).sum()

    counts = []
    for embeddings in ({"a": EMBEDDING[:30]}, {name: points[:30] for name, points in EMBEDDINGS.items()}):
        calls.clear()
        corank.compare(DATA[:30], embeddings, metric=metric)
        counts.append(len(calls))
    assert counts[0] == counts[1]


def test_the_summary_names_the_winner_at_each_scale():
    line = np.sort(np.random.default_rng(0).random(400))
    pieces = line + np.array([3, 1, 6, 0, 5, 2, 7, 4])[(line * 8).astype(int)]
    blurred = line + np.random.default_rng(1).normal(scale=0.03, size=400)
    comparison = corank.compare(line, {"pieces": pieces, "blurred": blurred}, local_k=5)
    assert comparison.summary()["wins"].to_dict() == {"pieces": "small k", "blurred": "large k"}
    assert "At small k (5), pieces wins" in str(comparison)
    assert "At large k (100), blurred wins" in str(comparison)
    assert "a and b are level" in str(
        corank.compare(pdist(DATA), {"a": EMBEDDING, "b": -EMBEDDING}, metric="precomputed")
    )


@pytest.mark.parametrize(
    ("embeddings", "message"),
    [({}, "map names"), ([EMBEDDING], "map names"), ({"umap": EMBEDDING[:9]}, "'umap' has 9")],
)
def test_bad_comparisons_are_refused(embeddings, message):
    with pytest.raises(corank.InputError, match=message):
        corank.compare(DATA, embeddings)
