"""Any kind of result, as the pictures that a page is about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np

from corank._core.errors import InputError
from corank._core.types import Array
from corank._measures.measure import Measure
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.drawing import Drawing
from corank._results.runs import Runs


def reference_rows(analysis: Analysis) -> int:
    """On the page, they follow the new points."""
    return analysis.options.get("reference_rows", 0)


@dataclass(frozen=True)
class Subject:
    """Analyses of a `Comparison` may have been made apart, so the page shows what they all have."""

    pictures: Comparison
    diagnoses: Mapping[str, Diagnosis] = field(default_factory=dict)  # of those pictures that have one
    runs: Runs | None = None  # whose best runs are the pictures
    drawing: Drawing | None = None
    lookups: Mapping[str, str] = field(default_factory=dict)  # how Python gets from `result` to a picture's analysis

    def __post_init__(self) -> None:
        if len({(each.n, reference_rows(each)) for each in self.analyses}) > 1 or not self.local_k:
            raise InputError("These analyses share no rows or no local_k. Score them in one corank.compare.")

    @classmethod
    def of(cls, result: Any) -> "Subject":
        if isinstance(result, Analysis):
            return cls(Comparison({"embedding": result}), lookups={"embedding": "result"})
        if isinstance(result, Comparison):
            return cls(result)
        if isinstance(result, Diagnosis):
            pictures = Comparison({"embedding": result.analysis})
            return cls(pictures, {"embedding": result}, lookups={"embedding": "result.analysis"})
        if isinstance(result, Drawing):
            diagnoses = result._pictures
            pictures = Comparison({name: diagnosis.analysis for name, diagnosis in diagnoses.items()})
            lookups = {
                name: f"result.{'diagnosis' if diagnosis is result.diagnosis else 'before'}.analysis"
                for name, diagnosis in diagnoses.items()
            }
            return cls(pictures, diagnoses, drawing=result, lookups=lookups)
        if isinstance(result, Runs):
            best = result._best_runs
            pictures = Comparison({setting: run.analysis for setting, run in best.items()})
            diagnoses = {setting: run.diagnosis for setting, run in best.items() if run.diagnosis}
            lookups = {
                name: f"result.analysis({name!r}, {result._runs[name].index(run)})" for name, run in best.items()
            }
            return cls(pictures, diagnoses, runs=result, lookups=lookups)
        raise InputError(
            f"Expected an Analysis, a Comparison, a Diagnosis, a Drawing or Runs; got a {type(result).__name__}."
        )

    def lookup(self, name: str) -> str:
        return self.lookups.get(name, f"result[{name!r}]")

    @property
    def is_mended(self) -> bool:
        """Then the pictures are one before and after, and take turns in one place."""
        return self.drawing is not None and len(self.pictures) > 1

    @property
    def main(self) -> str:
        """The picture that the page speaks of first."""
        return self.runs.choice if self.runs else list(self.pictures)[-1 if self.is_mended else 0]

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
        return all(analysis._readout.codes is not None for analysis in self.analyses)

    @property
    def has_estimates(self) -> bool:
        return any(analysis._readout.has_estimates for analysis in self.analyses)

    @cached_property
    def queries(self) -> Array:
        """The rows that were scored in every picture."""
        return reduce(lambda one, other: one[np.isin(one, other)], (analysis.queries for analysis in self.analyses))

    @cached_property
    def scored(self) -> list[tuple[Measure, int | None]]:
        """Each measure with each of its k. Those at the opening k, or with none, come first."""
        each = [analysis._readout.available() for analysis in self.analyses]
        shared = [pair for pair in each[0] if all(pair in others for others in each[1:])]
        return sorted(shared, key=lambda pair: pair[1] not in (self.k, None))
