"""Read any measure off a record, or say which option it would have needed."""

import math
from numbers import Real
from typing import Any

import numpy as np

from corank._core.checks import as_several
from corank._core.errors import InputError, first_few
from corank._core.record import Record
from corank._core.types import Floats
from corank._measures import audit
from corank._measures.intervals import UNKNOWN, jackknife_margins, mean_margins
from corank._measures.limits import ruled_out
from corank._measures.measure import Measure
from corank._measures.table import MEASURES, check_k, find_measure, max_k

EVERY_QUERY = slice(None)


def unmet_need(record: Record, measure: Measure) -> str | None:
    if reason := ruled_out(measure.name, record.plan):
        return reason
    if "labels" in measure.needs and record.codes is None:
        return f"{measure.name} needs classes. Pass labels= to analyze."
    if "every_k" in measure.needs and not record.plan.has_every_k:
        return f"{measure.name} needs every k, but the pass stopped at max_k={record.plan.depth}. Leave max_k out."
    if "extra" in measure.needs and measure.name not in record.plan.extra:
        return f'{measure.name} was not collected. Run the analysis again, and pass extra=("{measure.name}",).'
    if not all(key in record.arrays for key in measure._formula.keys):
        return f"{measure.name} is newer than this saved result. Run the analysis again."
    return None


def collected(record: Record, name: str) -> Measure:
    measure = find_measure(name)
    if message := unmet_need(record, measure):
        raise InputError(message)
    return measure


def available(record: Record, wanted: Any = None) -> list[tuple[Measure, int | None]]:
    """Every measure that the record has, at each local_k or wanted k where it has that."""
    sizes = record.plan.local_k
    if wanted is not None:
        sizes = tuple(sorted({resolve_k(record, MEASURES["qnx"], k) or 0 for k in as_several(wanted)}))
    measures = [measure for measure in MEASURES.values() if unmet_need(record, measure) is None]
    at_k = [
        (measure, k)
        for k in sizes
        for measure in measures
        if measure.takes_k and k <= max_k(measure.name, record.n) and (measure.has_curve or k in record.plan.local_k)
    ]
    return [*at_k, *((measure, None) for measure in measures if not measure.takes_k)]


def resolve_k(record: Record, measure: Measure, k: Any, kept: tuple[int, ...] | None = None) -> int | None:
    """The k to read at: the smallest local_k if none is given. With `kept`, it must be one of those."""
    if not measure.takes_k:
        if k is not None:
            raise InputError(f"{measure.name} takes no k; got {k!r}.")
        return None
    local_k = record.plan.local_k
    k = check_k(measure.name, local_k[0] if k is None else k, record.n)
    if k > record.plan.depth:
        raise InputError(f"k={k} is past max_k={record.plan.depth}. Run the analysis with a larger max_k.")
    if k not in (kept or (k,)) or (not measure.has_curve and k not in local_k):
        raise InputError(
            f"Per-point values for {measure.name} were kept at local_k={first_few(local_k, 12)}, not at k={k}. "
            f"Pass local_k={k} to analyze."
        )
    return k


def mean_of(values: Floats) -> float:
    """The mean of the values that are not NaN, or NaN if there is none."""
    values = values[~np.isnan(values)]
    return float(values.mean()) if len(values) else math.nan


def score(record: Record, measure: Measure, k: int | None) -> float:
    formula = measure._formula
    if formula.curve:
        return float(formula.curve(record, k))
    if formula.overall:
        return formula.overall(record, k, EVERY_QUERY)
    return mean_of(local(record, measure, k))


def chance(record: Record, measure: Measure, k: int | None) -> float:
    return float(measure._formula.chance(record, k))


def local(record: Record, measure: Measure, k: int | None) -> Floats:
    """One value a query, or one a point for a measure that uses every point."""
    if measure._formula.local is None:
        having = [name for name, other in MEASURES.items() if other.per_point]
        raise InputError(f"{measure.name} has no per-point values. These have: {', '.join(having)}.")
    return measure._formula.local(record, k)


def has_estimates(record: Record) -> bool:
    return record.is_sampled or record.plan.is_approximate


def is_estimate(record: Record, measure: Measure) -> bool:
    return has_estimates(record) and measure._formula.survey is None


def margins(
    record: Record, measure: Measure, k: int | None, level: float, minus: Record | None = None
) -> tuple[float, float]:
    """How far the interval reaches below and above a score, or its paired difference from another record's."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"confidence_level must lie between 0 and 1, such as 0.95; got {level!r}.")
    formula = measure._formula
    if not is_estimate(record, measure):
        has_estimated_rival = minus and minus.plan.is_approximate and is_estimate(minus, measure)
        return margins(minus, measure, k, level)[::-1] if minus and has_estimated_rival else (0.0, 0.0)
    if not formula.has_interval:
        return UNKNOWN
    if record.plan.is_approximate:
        resolve_k(record, measure, k, record.plan.checkpoints)
        return audit.margins(record, measure, k, level, minus)
    if formula.local:
        resolve_k(record, measure, k, record.plan.checkpoints)
        values = local(record, measure, k) - (local(minus, measure, k) if minus else 0)
        return mean_margins(values, formula.population(record), level)

    def from_queries(chosen: Any) -> float:
        assert formula.overall is not None
        return formula.overall(record, k, chosen) - (formula.overall(minus, k, chosen) if minus else 0)

    return jackknife_margins(from_queries, len(record.queries), record.plan.n_points, level)


def interval(record: Record, measure: Measure, k: int | None, level: float) -> tuple[float, float]:
    """The ends of the interval, kept inside the measure's range."""
    value, (below, above) = score(record, measure, k), margins(record, measure, k, level)
    if below == above == 0:
        return value, value
    low, high = np.clip([value - below, value + above], *measure.range)
    return float(low), float(high)
