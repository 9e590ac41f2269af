"""The promises of --fail-under."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from corank._core.errors import InputError
from corank._measures.measure import Measure
from corank._measures.table import find_measure
from corank._results.analysis import Analysis


@dataclass(frozen=True)
class Threshold:
    measure: Measure
    limit: float

    @classmethod
    def parse(cls, argument: str) -> Self:
        name, _, value = argument.partition("=")
        try:
            limit = float(value)
        except ValueError:
            limit = math.nan
        if not math.isfinite(limit):
            raise InputError(f"--fail-under takes NAME=VALUE, as in trustworthiness=0.9; got {argument!r}.")
        measure = find_measure(name.strip().lower())
        if measure.direction is None:
            raise InputError(f"--fail-under cannot use {measure.name}: neither higher nor lower is better.")
        return cls(measure, limit)

    def misses(self, analyses: Mapping[str, Analysis]) -> Iterator[str]:
        """A line for each embedding and k that is worse than the limit, or has no score."""
        higher_is_better = self.measure.direction == "higher"
        for name, analysis in analyses.items():
            for k in analysis.local_k if self.measure.takes_k else (None,):
                value = analysis.score(self.measure.name, k)
                if not (value >= self.limit if higher_is_better else value <= self.limit):
                    at = "" if k is None else f" at k={k}"
                    yield f"{name}: {self.measure.name}{at} is {value:.6g}, worse than {self.limit:g}."
