"""Any kind of result, as the pictures that a page is about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np

from corank._core.errors import InputError
from corank._core.types import Array
from corank._measures import readout
from corank._measures.measure import Measure
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.runs import Runs


def reference_rows(analysis: Analysis) -> int:
    """On the page, they follow the new points."""
    return analysis.options.get("reference_rows", 0)


@dataclass(frozen=True)
class Subject:
    """Analyses of a `Comparison` may have been made apart, so the page shows what they all have."""

    pictures: Comparison
    diagnoses: Mapping[str, Diagnosis] = field(default_factory=dict)  # of those pictures that have one
    runs: Runs | None = None  # whose first runs are the pictures
    lookup: str = "result[{!r}]"  # how Python gets from the result to a picture's analysis, given its name

    def __post_init__(self) -> None:
        if len({(each.n, reference_rows(each)) for each in self.analyses}) > 1 or not self.local_k:
            raise InputError("These analyses share no rows or no local_k. Score them in one corank.compare.")

    @classmethod
    def of(cls, result: Any) -> "Subject":
        if isinstance(result, Diagnosis):
            return cls(Comparison({"embedding": result.analysis}), {"embedding": result}, lookup="result.analysis")
        if isinstance(result, Runs):
            firsts = {setting: runs[0].diagnosis for setting, runs in result._runs.items()}
            return cls(
                result._first,
                {setting: each for setting, each in firsts.items() if each},
                result,
                "result.analysis({!r})",
            )
        if isinstance(result, Analysis):
            return cls(Comparison({"embedding": result}), lookup="result")
        if isinstance(result, Comparison):
            return cls(result)
        raise InputError(f"Expected an Analysis, a Comparison, a Diagnosis or Runs; got a {type(result).__name__}.")

    @property
    def main(self) -> str:
        """The picture that the page speaks of first."""
        return self.runs.best("qnx", self.k)[0] if self.runs else next(iter(self.pictures))

    @property
    def analyses(self) -> list[Analysis]:
        return list(self.pictures.values())

    @property
    def first(self) -> Analysis:
        return self.analyses[0]

    @property
    def local_k(self) -> list[int]:
        return [k for k in self.first.local_k if all(k in analysis.local_k for analysis in self.analyses)]

    @property
    def k(self) -> int:
        """The size that the page opens with."""
        return next((each.k for each in self.diagnoses.values() if each.k in self.local_k), self.local_k[0])

    @property
    def has_classes(self) -> bool:
        return all(analysis._record.codes is not None for analysis in self.analyses)

    @property
    def has_estimates(self) -> bool:
        return any(readout.has_estimates(analysis._record) for analysis in self.analyses)

    @cached_property
    def queries(self) -> Array:
        """The rows that were scored in every picture."""
        return reduce(lambda one, other: one[np.isin(one, other)], (analysis.queries for analysis in self.analyses))

    @cached_property
    def scored(self) -> list[tuple[Measure, int | None]]:
        """Each measure with each of its k. Those at the opening k, or with none, come first."""
        each = [readout.available(analysis._record) for analysis in self.analyses]
        shared = [pair for pair in each[0] if all(pair in others for others in each[1:])]
        return sorted(shared, key=lambda pair: pair[1] not in (self.k, None))
