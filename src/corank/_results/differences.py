"""How sure the difference of two scores is, whichever of them are exact, sampled or approximate."""

import math

import numpy as np

from corank._core.record import Record
from corank._measures import readout
from corank._measures.intervals import UNKNOWN
from corank._measures.measure import Measure


def has_interval_at(record: Record, measure: Measure, k: int | None) -> bool:
    """An estimate has the totals that an interval needs at a few k only."""
    return not readout.is_estimate(record, measure) or k in (None, *record.plan.checkpoints)


def difference_margins(
    one: Record, other: Record, measure: Measure, k: int | None, level: float
) -> tuple[float, float]:
    """How far the interval reaches below and above the first score minus the other."""
    if not (has_interval_at(one, measure, k) and has_interval_at(other, measure, k)):
        return UNKNOWN
    if _are_paired(one, other):
        return readout.margins(one, measure, k, level, minus=other)
    (below, above), (other_below, other_above) = (readout.margins(each, measure, k, level) for each in (one, other))
    return math.hypot(below, other_above), math.hypot(above, other_below)


def _are_paired(one: Record, other: Record) -> bool:
    is_same_kind = (one.n, one.plan.is_approximate) == (other.n, other.plan.is_approximate)
    return is_same_kind and np.array_equal(one.queries, other.queries)
