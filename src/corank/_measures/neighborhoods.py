"""Measures of how ranks change between the two spaces."""

from collections.abc import Callable
from typing import Any

import numpy as np

from corank._core.record import Record
from corank._core.types import Floats
from corank._measures import rank_sums
from corank._measures.measure import UP_TO_ONE, Formula, Measure, all_others, constant
from corank._measures.rank_sums import BALANCE, ERROR_FALSE, ERROR_MISSING, EXTRUSION, INTRUSION, KEPT

# The score from one of the totals, the number of points and k.
FromTotal = Callable[[Any, int, Any], Any]


def _mean_totals(record: Record) -> Floats:
    return rank_sums.mean_totals(record.arrays["embedding.by_rank"], len(record.queries))


def _from_total(total: int, score: FromTotal, largest_k: Callable[[int], int], chance: Any) -> Formula:
    """One expression serves the curve, from mean totals, and each point, from its own."""
    one_way = rank_sums.FROM_EMBEDDING if total in (INTRUSION, ERROR_FALSE) else rank_sums.FROM_DATA
    return Formula(
        (rank_sums.by_rank, rank_sums.totals),
        alone=rank_sums.FROM_LISTS if total == KEPT else one_way,
        largest_k=largest_k,
        curve=lambda record, k: score(record.derived(_mean_totals)[total, k - 1], record.n, k),
        local=lambda record, k: score(record.at_checkpoint("embedding.totals", k)[:, total], record.n, k),
        chance=chance,
    )


def _from_penalty(penalty: Any, n: int, k: Any) -> Any:
    return 1 - 2 * penalty / (k * (2.0 * n - 3 * k - 1))


def _penalty_chance(record: Record, k: Any) -> Any:
    n = record.n
    return _from_penalty(k * (n - 1.0 - k) * (n - k) / (2 * (n - 1)), n, k)


def _ranks_up_to(k: Any) -> Floats:
    return np.arange(1.0, np.max(k) + 1)


def _from_error(error: Any, n: int, k: Any) -> Any:
    rank = _ranks_up_to(k)
    return 1 - error / np.cumsum(np.abs(n - 2 * rank + 1) / rank)[k - 1]


def _error_chance(record: Record, k: Any) -> Any:
    n, rank = record.n, _ranks_up_to(k)
    mean_gap = (rank * (rank - 1) + (n - 1 - rank) * (n - rank)) / (2 * (n - 1))
    return _from_error(np.cumsum(mean_gap / rank)[k - 1], n, k)


def rnx_from_qnx(qnx: Any, n: int, k: Any) -> Any:
    return ((n - 1) * qnx - k) / (n - 1 - k)


def log_area(rnx: Floats) -> float:
    """The mean of R_NX(1), R_NX(2), ..., weighted by 1 / k."""
    weights = 1 / np.arange(1, len(rnx) + 1)
    return float((rnx * weights).sum() / weights.sum())


def _rnx_area(record: Record, k: None, chosen: Any) -> float:
    assert _RNX.curve is not None
    return log_area(_RNX.curve(record, np.arange(1, record.n - 1)))


def _side_of_lcmc_peak(after: bool) -> Formula:
    def span(record: Record) -> Any:
        k = np.arange(1, record.n)
        kept = np.cumsum(record.arrays["embedding.by_rank"][KEPT, 1:]).astype(np.float64)
        # Whole numbers until the division, so that equal peaks are equal and the first wins.
        peak = int(np.argmax(((kept * (record.n - 1) - float(len(record.queries)) * k * k) / k)[:-1])) + 1
        return k[peak:] if after else k[:peak]

    def mean_qnx(record: Record, _: None, chosen: Any) -> float:
        k = span(record)
        return float(np.mean(record.derived(_mean_totals)[KEPT, k - 1] / k))

    return Formula(
        (rank_sums.by_rank,),
        overall=mean_qnx,
        chance=lambda record, _: span(record).mean() / (record.n - 1),
        has_interval=False,
    )


def _half(n: int) -> int:
    return n // 2


_QNX = _from_total(KEPT, lambda kept, n, k: kept / k, all_others, lambda record, k: k / (record.n - 1))
_LCMC = _from_total(KEPT, lambda kept, n, k: kept / k - k / (n - 1), all_others, constant(0.0))
_RNX = _from_total(KEPT, lambda kept, n, k: rnx_from_qnx(kept / k, n, k), lambda n: n - 2, constant(0.0))
_AUC_LOG_RNX = Formula(
    (rank_sums.by_rank, rank_sums.rnx_area),
    overall=_rnx_area,
    local=lambda record, _: record.arrays["embedding.rnx_area"],
    chance=constant(0.0),
)

ROWS = [
    Measure("trustworthiness", "Are points drawn together really neighbors?",
            (0, 1), "higher", "near 0.5", (), _from_total(INTRUSION, _from_penalty, _half, _penalty_chance)),
    Measure("continuity", "Are real neighbors still drawn together?",
            (0, 1), "higher", "near 0.5", (), _from_total(EXTRUSION, _from_penalty, _half, _penalty_chance)),
    Measure("qnx", "What share of the k nearest neighbors is kept?", (0, 1), "higher", "k / (n - 1)", (), _QNX),
    Measure("rnx", "How far is that share from chance toward perfect?", UP_TO_ONE, "higher", "0", (), _RNX),
    Measure("lcmc", "How far is that share above chance?", (-1, 1), "higher", "0", (), _LCMC),
    Measure("mrre_false", "Do drawn neighbors have the ranks they had in the data?",
            UP_TO_ONE, "higher", "near 0.5", (), _from_total(ERROR_FALSE, _from_error, all_others, _error_chance)),
    Measure("mrre_missing", "Do real neighbors keep their ranks in the picture?",
            UP_TO_ONE, "higher", "near 0.5", (), _from_total(ERROR_MISSING, _from_error, all_others, _error_chance)),
    Measure("auc_log_rnx", "Are neighborhoods of every size kept, small ones above all?",
            UP_TO_ONE, "higher", "0", (), _AUC_LOG_RNX),
    Measure("bnx", "Are kept neighbors pulled in (above 0) or pushed out (below 0)?",
            (-1, 1), None, "0", (), _from_total(BALANCE, lambda balance, n, k: balance / k, all_others, constant(0.0))),
    Measure("q_local", "What share is kept, on average, up to the k where lcmc peaks?",
            (0, 1), "higher", "the mean of k / (n - 1)", ("every_k",), _side_of_lcmc_peak(after=False)),
    Measure("q_global", "What share is kept, on average, after that k?",
            (0, 1), "higher", "the mean of k / (n - 1)", ("every_k",), _side_of_lcmc_peak(after=True)),
]  # fmt: skip
