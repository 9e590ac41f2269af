"""The earlier result of `against`, which must be of the same data, measured in the same way."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from corank._api.gating.limits import Limits
from corank._api.gating.same_data import Agreement
from corank._api.gating.scores import Scores
from corank._api.stages.check import Request
from corank._api.stages.plan import plan
from corank._api.stages.read_out import read_out
from corank._api.stages.run import run
from corank._core.errors import InputError, first_few
from corank._core.inputs import Side
from corank._core.options import Options
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison, as_mapping
from corank._results.diagnosis import Diagnosis
from corank._results.loading import load

# The options that must be the same, and what messages call them.
_TERMS = {"metric": "metric", "embedding_metric": "embedding metric", "scale": "scale", "ties": "order of ties"}


def analyses_of(result: Any, argument: str) -> Mapping[str, Analysis]:
    if not isinstance(result, Analysis | Comparison | Diagnosis):
        raise InputError(
            f"{argument} should hold the scores of one or more embeddings, as from analyze, compare or corank score; "
            f"got a {type(result).__name__}."
        )
    return as_mapping(result.analysis if isinstance(result, Diagnosis) else result)


@dataclass(frozen=True)
class Earlier:
    """What one embedding is compared with."""

    analysis: Analysis
    name: str  # in messages

    @classmethod
    def for_each(cls, against: Any, embeddings: Iterable[str]) -> dict[str, Self]:
        """The only embedding that was saved, or else the one of the same name. `against` is a result or its file."""
        is_file = isinstance(against, str | os.PathLike)
        name = os.fspath(against) if is_file else "The earlier result"
        saved, embeddings = analyses_of(load(against) if is_file else against, name), list(embeddings)
        if len(judged := without_baseline(saved)) == 1:
            return dict.fromkeys(embeddings, cls(judged.popitem()[1], name))
        if lacking := [each for each in embeddings if each not in saved]:
            raise InputError(f"{name} has no embedding named {first_few(lacking)}. It has {first_few(saved, 12)}.")
        return {each: cls(saved[each], name) for each in embeddings}

    def check_terms(self, n_rows: int, options: Mapping[str, Any], limits: Limits) -> None:
        """Refuse what can be told before the pass."""
        sizes = (self.analysis.n, self.analysis.options.get("reference_rows")), (n_rows, options.get("reference_rows"))
        if sizes[0] != sizes[1]:
            then, now = (f"{rows:,} rows" + (f" against {others:,}" if others else "") for rows, others in sizes)
            raise InputError(
                f"{self.name} is of other data: it has {then}, and this has {now}. Save a new result to compare with."
            )
        for option, what in _TERMS.items():
            then, now = (recorded.get(option) or "none" for recorded in (self.analysis.options, options))
            if then != now and not (option == "ties" and self.has_ties_by_index(now)):
                raise InputError(
                    f"{self.name} was scored with another {what}: {then}, and this with {now}. Use the same, or save "
                    "a new result to compare with."
                )
        try:
            for limit in limits.drops:
                Scores(self.analysis, limit).of(self.analysis._readout.kept_rows if limits.per_label else None)
        except InputError as error:
            raise InputError(f"{self.name} lacks what max_drop needs. {error}") from error

    def has_ties_by_index(self, ties: str) -> bool:
        """Whether it ordered ties by row, as saved formats 1 to 4 did by default, while `ties` is today's default."""
        return self.analysis.options["ties"] == "index" != ties == Options.ties

    def beside(self, analysis: Analysis) -> Analysis:
        """Its analysis, once that is known to be of the same data, and not swayed by another order of ties."""
        agreement = self._agreement(analysis)
        agreement.check(self.name)
        was_warned = any(warning.startswith("Equal distances") for warning in self.analysis.warnings)
        if self.has_ties_by_index(analysis.options["ties"]) and (was_warned or not agreement.has_same_neighbors):
            remedy = (
                "Score the earlier embedding again, and save that to compare with."
                if self.analysis.embedding is None
                else "Score its embedding again, and pass that: against=corank.analyze(data, earlier.embedding)."
            )
            raise InputError(
                f"{self.name} gave ties to the lower row number, which decided part of its scores. {remedy}"
            )
        return self.analysis

    def scored_again(self, request: Request, side: Side, analysis: Analysis) -> Analysis | None:
        """Its embedding under the request's order of ties, or None if it did not keep the coordinates of those rows.

        `analysis` is that of the request's `side`. Against shuffled rows, the earlier embedding would score chance
        and anything would beat it. So where the neighbors differ, a pass in the earlier order must give the same.
        """

        def score(side: Side, options: Options) -> Analysis:
            inputs = replace(request.inputs, sides=[request.inputs.sides[0], side])
            with warnings.catch_warnings(action="ignore"):  # the first pass gave all that concern the user
                return read_out(run(plan(replace(request, inputs=inputs, options=options))))[0]

        if not self._agreement(analysis).has_same_neighbors:
            self._agreement(score(side, replace(request.options, ties="index"))).check(self.name, is_strict=True)
        sets = [
            (self.analysis.reference_embedding, request.inputs.reference),
            (self.analysis.embedding, request.inputs),
        ]
        if any(inputs and points is None for points, inputs in sets):
            return None
        points = np.concatenate([points[inputs.kept] for points, inputs in sets if inputs and points is not None])
        return None if np.isnan(points).any() else score(replace(side, points=points), request.options)

    def _agreement(self, analysis: Analysis) -> Agreement:
        return Agreement.of(self.analysis, analysis, self.name)


def without_baseline(analyses: Mapping[str, Analysis]) -> dict[str, Analysis]:
    return {name: each for name, each in analyses.items() if len(analyses) == 1 or "baseline" not in each.options}
