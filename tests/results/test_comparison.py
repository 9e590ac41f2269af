"""A Comparison of analyses that were made apart."""

from functools import cache
from itertools import permutations

import numpy as np
import pytest

import corank
from support import blobs

DATA, NOISY, LABELS = blobs(90)
GOOD, POOR = DATA[:, :9], NOISY[:, :1]

WAYS = {
    "exact": {"labels": LABELS},
    "short": {"local_k": 5, "max_k": 5},
    "approximate": {"approximate": True},
    "approximate at 7": {"approximate": True, "local_k": 7},
    "sampled": {"n_queries": 30},
    "sampled at 13": {"n_queries": 40, "seed": 2, "local_k": 13},
}


@cache
def scored(way, is_good):
    return corank.analyze(DATA, GOOD if is_good else POOR, **WAYS[way])


@pytest.mark.parametrize(("one", "other"), list(permutations(WAYS, 2)))
def test_every_mix_prints_and_names_the_better_one(one, other):
    mixed = corank.Comparison({"poor": scored(one, False), "good": scored(other, True)})
    k = min(each.local_k[0] for each in mixed.values())
    table, text = mixed.summary(), str(mixed)
    assert table[f"qnx_k{k}"].to_dict() == {name: each.qnx(k) for name, each in mixed.items()}
    assert f"{mixed['poor'].qnx(k):.4f}" in text
    assert table.loc["good", "wins"].startswith("small k")
    if "good wins" in text:
        assert table.loc["poor", "wins"] == ""
    else:
        assert "good leads, but not every estimate has an interval there" in text
    assert (table.columns.name is None) == ({one, other} == {"exact", "short"})
    assert "we computed trustworthiness" in mixed.methods()


def test_the_difference_from_an_exact_score_is_as_uncertain_as_the_estimate():
    exact, sample = scored("exact", True), scored("sampled", False)
    difference = corank.Comparison({"a": exact, "b": sample}).difference("a", "b", "qnx")
    interval = sample.confidence_interval("qnx")
    assert (difference.low, difference.high) == pytest.approx((exact.qnx() - interval.high, exact.qnx() - interval.low))


def test_scores_of_different_points_have_no_winner():
    holed = np.where(np.arange(90)[:, None] < 5, np.nan, POOR)
    for other in (corank.analyze(DATA[:20], POOR[:20]), corank.analyze(DATA, holed, missing="drop")):
        mixed = corank.Comparison({"all": scored("exact", True), "some": other})
        assert "do not say which embedding is better" in str(mixed)
        assert mixed.summary()["wins"].tolist() == ["", ""]


@pytest.mark.parametrize("given", [{}, {"a": DATA}, [1]])
def test_only_analyses_are_compared(given):
    with pytest.raises(corank.InputError, match="maps names to results"):
        corank.Comparison(given)
