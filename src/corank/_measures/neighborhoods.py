"""Measures of how ranks change between the two spaces."""

from collections.abc import Callable
from typing import Any

import numpy as np

from corank._measures.formula import Formula, constant
from corank._measures.record import Record
from corank._tallies.ranks import BALANCE, ERROR_FALSE, ERROR_MISSING, EXTRUSION, INTRUSION, KEPT
from corank._types import Floats

# The score from one of the totals, the number of points and k.
FromTotal = Callable[[Any, int, Any], Any]


def _from_total(total: int, score: FromTotal, largest_k: Callable[[int], int], chance: Any) -> Formula:
    """One expression serves the curve, from mean totals, and each point, from its own."""
    return Formula(
        largest_k=largest_k,
        curve=lambda record, k: score(record.mean_totals[total, k - 1], record.n, k),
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
    assert RNX.curve is not None
    return log_area(RNX.curve(record, np.arange(1, record.n - 1)))


def _side_of_lcmc_peak(after: bool) -> Formula:
    def span(record: Record) -> Any:
        k = np.arange(1, record.n)
        kept = np.cumsum(record.arrays["embedding.by_rank"][KEPT, 1:]).astype(np.float64)
        # Whole numbers until the division, so that equal peaks are equal and the first wins.
        peak = int(np.argmax(((kept * (record.n - 1) - float(len(record.queries)) * k * k) / k)[:-1])) + 1
        return k[peak:] if after else k[:peak]

    def mean_qnx(record: Record, _: None, chosen: Any) -> float:
        k = span(record)
        return float(np.mean(record.mean_totals[KEPT, k - 1] / k))

    return Formula(overall=mean_qnx, chance=lambda record, _: span(record).mean() / (record.n - 1), has_interval=False)


def _half(n: int) -> int:
    return n // 2


def all_others(n: int) -> int:
    return n - 1


TRUSTWORTHINESS = _from_total(INTRUSION, _from_penalty, _half, _penalty_chance)
CONTINUITY = _from_total(EXTRUSION, _from_penalty, _half, _penalty_chance)
QNX = _from_total(KEPT, lambda kept, n, k: kept / k, all_others, lambda record, k: k / (record.n - 1))
LCMC = _from_total(KEPT, lambda kept, n, k: kept / k - k / (n - 1), all_others, constant(0.0))
RNX = _from_total(KEPT, lambda kept, n, k: rnx_from_qnx(kept / k, n, k), lambda n: n - 2, constant(0.0))
MRRE_FALSE = _from_total(ERROR_FALSE, _from_error, all_others, _error_chance)
MRRE_MISSING = _from_total(ERROR_MISSING, _from_error, all_others, _error_chance)
BNX = _from_total(BALANCE, lambda balance, n, k: balance / k, all_others, constant(0.0))
AUC_LOG_RNX = Formula(
    overall=_rnx_area, local=lambda record, _: record.arrays["embedding.rnx_area"], chance=constant(0.0)
)
Q_LOCAL = _side_of_lcmc_peak(after=False)
Q_GLOBAL = _side_of_lcmc_peak(after=True)
TRIPLET_ACCURACY = Formula(local=lambda record, _: record.arrays["embedding.triplets"], chance=constant(0.5))
