"""Set an approximate record's estimates beside the exact values of the few points that were audited."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from corank._core.record import Record
from corank._core.types import Array
from corank._measures.intervals import UNKNOWN, jackknife_margins, mean_margins
from corank._measures.measure import Measure

AUDITED_POINTS = 500

_PREFIX = "audit."


def with_estimates(exact: Record, estimates: Record) -> Record:
    """`exact` has the audited points as its queries. It keeps what the estimates have another of."""
    audited = {_PREFIX + name: exact.arrays[name] for name in estimates.arrays if name in exact.arrays}
    return replace(estimates, arrays=exact.arrays | estimates.arrays | audited | {f"{_PREFIX}queries": exact.queries})


def exact_record(record: Record) -> Record:
    own = {name.removeprefix(_PREFIX): array for name, array in record.arrays.items() if name.startswith(_PREFIX)}
    return Record(replace(record.plan, is_approximate=False), own["queries"], record.codes, record.arrays | own)


def local_values(record: Record, measure: Measure, k: int | None) -> tuple[Array, Array]:
    """The estimates and the exact values of the audited points."""
    exact, local = exact_record(record), measure._formula.local
    assert local is not None
    return local(record, k)[exact.queries], local(exact, k)


def scores(record: Record, measure: Measure, k: int | None, chosen: Any = slice(None)) -> tuple[float, float]:
    """The estimate and the exact value, over the audited points or some of them."""
    exact, overall = exact_record(record), measure._formula.overall
    if overall:
        return overall(record, k, exact.queries[chosen]), overall(exact, k, chosen)
    estimates, values = (each[chosen] for each in local_values(record, measure, k))
    known = ~np.isnan(values)
    return (float(estimates[known].mean()), float(values[known].mean())) if known.any() else UNKNOWN


def agreement(record: Record, measure: Measure, k: int | None) -> tuple[float, float]:
    """Of the per-point values: the root of their mean squared error, and their correlation with the exact ones."""
    if not measure.per_point:
        return UNKNOWN
    both = np.array(local_values(record, measure, k))
    both = both[:, ~np.isnan(both).any(axis=0)]
    if not both.size:
        return UNKNOWN
    correlation = float(np.corrcoef(both)[0, 1]) if np.ptp(both, axis=1).all() else math.nan
    return math.sqrt(np.mean((both[0] - both[1]) ** 2)), correlation


def margins(record: Record, measure: Measure, k: int | None, level: float, minus: Record | None) -> tuple[float, float]:
    """From the estimate to either end of an interval for the exact score. The audit's errors are a sample of all."""
    records = [(1, record), *([(-1, minus)] if minus and minus.plan.is_approximate else [])]
    audited = len(record.arrays[f"{_PREFIX}queries"])

    def shortfall(chosen: Any) -> float:
        return sum(sign * float(np.diff(scores(each, measure, k, chosen))[0]) for sign, each in records)

    if measure.per_point:
        errors = sum(sign * np.diff(local_values(each, measure, k), axis=0)[0] for sign, each in records)
        below, above = mean_margins(np.asarray(errors), measure._formula.population(record), level)
    else:
        below, above = jackknife_margins(shortfall, audited, record.n, level)
    # An audit without any error still allows for a few points with one wrong neighbor.
    least, shift = -math.log(1 - level) / audited / (k or 1) * (1 - audited / record.n), shortfall(slice(None))
    return float(np.maximum(below - shift, least)), float(np.maximum(above + shift, least))
