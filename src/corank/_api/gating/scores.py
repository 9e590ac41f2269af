"""A limit's score over all rows or some of them, and its change since an earlier result, each with its interval."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from corank._api.gating.limits import Limit
from corank._core.errors import InputError
from corank._core.types import Array, Floats
from corank._measures.intervals import UNKNOWN, mean_margins
from corank._measures.measure import Measure
from corank._measures.readout import mean_of
from corank._results.analysis import Analysis
from corank._results.per_point import class_means
from corank._results.readout import Readout
from corank._results.tables import CONFIDENCE_LEVEL

_FEWEST_AUDITED = 10  # points of a class, for it to have an interval from its own errors


class GatedScore(NamedTuple):
    """An exact value has an interval of no width, and an estimate without one has NaN."""

    value: float
    low: float
    high: float


def _around(value: float, margins: tuple[float, float]) -> GatedScore:
    return GatedScore(value, value - margins[0], value + margins[1])


@dataclass(frozen=True)
class Scores:
    """The scores of one analysis. Wherever it takes `rows`, those are rows of the input, and None is all of them."""

    analysis: Analysis
    limit: Limit

    def of(self, rows: Array | None = None) -> GatedScore:
        value = self.overall if rows is None else float(class_means(self.per_row[rows], np.zeros_like(rows), 1)[0])
        if not self.readout.is_estimate(self.measure):
            return GatedScore(value, value, value)
        below, above = self._margins(rows)
        if below == 0 and self.measure.per_point:
            below = self._unseen_loss(value, rows)
        low, high = np.clip([value - below, value + above], *self.measure.range)
        return GatedScore(value, float(low), float(high))

    def change_since(self, earlier: "Scores", rows: Array | None = None) -> GatedScore:
        """This score minus the earlier one. Samples are paired row by row, which cancels most of their noise."""
        now, then = self.of(rows), earlier.of(rows)
        change = now.value - then.value
        if rows is None and not (self._can_pair and earlier._can_pair):
            return _around(change, self.readout.difference_margins(earlier.readout, self.measure, self.k))
        if (self.analysis.sampled or earlier.analysis.sampled) and self._can_pair and earlier._can_pair:
            changes = (self.per_row - earlier.per_row)[slice(None) if rows is None else rows]
            return _around(mean_of(changes), _margins_of_sample(changes, self._population(rows)))
        below, above = (now.value - now.low, then.high - then.value), (now.high - now.value, then.value - then.low)
        return _around(change, (math.hypot(*below), math.hypot(*above)))

    @property
    def readout(self) -> Readout:
        return self.analysis._readout

    @cached_property
    def measure(self) -> Measure:
        if self.limit.name == "recall":
            return self.readout.recall_measure(self.limit.k, self.limit.candidates)
        return self.readout.measure(self.limit.name)

    @property
    def k(self) -> int | None:
        return self.limit.k if self.measure.takes_k else None

    @cached_property
    def overall(self) -> float:
        if self.limit.name == "recall":
            return self.analysis.recall(self.limit.k, self.limit.candidates)
        return self.analysis.score(self.limit.name, self.k)

    @cached_property
    def per_row(self) -> Floats:
        return self.readout.per_row(self.measure, self.k)

    @property
    def _can_pair(self) -> bool:
        has_rows = self.measure.per_point and self.measure._formula.has_interval
        return bool(has_rows and self.k in (None, *self.readout.plan.checkpoints) and not self.analysis.approximate)

    def _population(self, rows: Array | None) -> int:
        return self.readout.population(self.measure) if rows is None else len(rows)

    def _margins(self, rows: Array | None) -> tuple[float, float]:
        if not self.readout.has_interval_at(self.measure, self.k):
            raise InputError(f"The estimate of {self.limit} has no interval. Pass local_k={self.k} to analyze.")
        if rows is not None and self.analysis.sampled:
            return _margins_of_sample(self.per_row[rows], len(rows))
        below, above = self.readout.margins(self.measure, self.k)
        if rows is None:
            return below, above
        audited_rows, errors = self.readout.audit_errors(self.measure, self.k)
        in_class = errors[np.isin(audited_rows, rows)]
        if len(in_class) < _FEWEST_AUDITED:
            # A class that the audit barely met is taken to have errors like the rest, which average out less in it.
            noise = 2 * float(np.nanstd(errors)) / math.sqrt(max(1, len(rows)))
            return below + noise, above + noise
        shift, (class_below, class_above) = mean_of(in_class), _margins_of_sample(in_class, len(rows))
        return max(below, class_below - shift), max(above, class_above + shift)

    def _unseen_loss(self, value: float, rows: Array | None) -> float:
        """A sample whose points all agree has no spread, and may still have missed some that score only chance."""
        seen = np.count_nonzero(~np.isnan(self.per_row[slice(None) if rows is None else rows]))
        missed = min(1 - (1 - CONFIDENCE_LEVEL) ** (1 / seen), 1 - seen / self._population(rows))
        return float(missed * max(0.0, value - np.nan_to_num(self.readout.chance(self.measure, self.k))))


def _margins_of_sample(values: Floats, population: int) -> tuple[float, float]:
    seen = np.count_nonzero(~np.isnan(values))
    return (
        UNKNOWN
        if not seen
        else (0.0, 0.0)
        if seen == population
        else mean_margins(values, population, CONFIDENCE_LEVEL)
    )
