"""One call's arguments, checked and turned into a plan."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from corank._core import checks
from corank._core.errors import InputError
from corank._core.inputs import Inputs, Side, check_inputs
from corank._core.options import Options
from corank._core.origin import Origin
from corank._core.plan import Plan, Tally, log_spaced
from corank._core.types import Array
from corank._engines.scheduling.scheduler import Scheduler
from corank._measures import neighbors
from corank._measures.table import MEASURES, check_extra, needs_of, surveys_of, tallies_of
from corank._version import __version__


@dataclass(frozen=True)
class Request:
    options: Options
    inputs: Inputs
    extra: frozenset[str]

    @classmethod
    def check(cls, data: Any, embeddings: dict[str, Any], options: Options, data_argument: str = "data") -> Self:
        """`embeddings` is keyed by what messages should call each."""
        options = options.checked()
        extra = check_extra(checks.as_several(() if options.extra is None else options.extra))
        if options.landmarks is not None and "topological_h1" not in extra:
            raise InputError('landmarks applies only to topological_h1. Pass extra=("topological_h1",) with it.')
        sides = [Side(data_argument, data, options.metric)]
        sides += [
            Side(name, points, options.embedding_metric, "embedding_metric") for name, points in embeddings.items()
        ]
        inputs = check_inputs(sides, options.labels, options.missing)
        for survey in surveys_of(extra):
            survey.check(inputs.sides, len(inputs.kept), options)
        return cls(options, inputs, extra)

    @property
    def n(self) -> int:
        return len(self.inputs.kept)

    @property
    def codes(self) -> Array | None:
        return None if self.inputs.labels is None else self.inputs.labels.codes

    @property
    def scheduler(self) -> Scheduler:
        return Scheduler.of(self.options)

    def draw_queries(self) -> Array:
        wanted = self.options.n_queries
        if wanted is None:
            return np.arange(self.n)
        count = checks.check_whole(wanted, "n_queries", 1, self.n, ", the number of points")
        return np.sort(np.random.default_rng(self.options.seed).choice(self.n, count, replace=False))

    def plan(self, tallies: Iterable[Tally] | None = None) -> Plan:
        """Of these tallies, or else of a whole analysis."""
        n, max_k, n_queries = self.n, self.options.max_k, self.options.n_queries
        if max_k is not None:
            max_k = checks.check_whole(max_k, "max_k", 1, n - 1, f" for {n} points")
        local_k = checks.check_local_k(self.options.local_k, n, max_k)
        depth = max_k or n - 1
        bands = [] if n_queries in (None, n) else [*log_spaced(depth), min(n // 2, depth)]
        plan = Plan(n, depth, local_k, tuple(sorted({*local_k, *bands})), self.extra)
        met = {need for need, holds in (("every_k", plan.has_every_k), ("labels", self.codes is not None)) if holds}
        for name in sorted(self.extra):
            if "every_k" in (unmet := set(needs_of(name)) - met):
                raise InputError(f"{name} needs every k, so it cannot be collected with max_k={max_k}. Leave one out.")
            if "labels" in unmet:
                raise InputError(f"{name} needs classes. Pass labels= as well.")
        if tallies is None:
            names = [
                *(name for name, measure in MEASURES.items() if met.issuperset(measure.needs)),
                *sorted(self.extra),
            ]
            tallies = (*neighbors.OF_EVERY_ANALYSIS, *tallies_of(names))
        return replace(plan, tallies=tuple(tallies))

    def origin(self, plan: Plan) -> Origin:
        inputs = self.inputs
        described = replace(self.options, local_k=list(plan.local_k), extra=sorted(plan.extra)).recorded()
        classes = inputs.labels.classes if inputs.labels else ()
        index = None if inputs.index is None else inputs.index.copy()
        return Origin(inputs.n_rows, inputs.kept, index, classes, described, __version__)
