"""One call's arguments, checked and turned into a plan."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from corank._api.cautions import why_not_approximate
from corank._api.placing import on_host, usable_place
from corank._core import checks
from corank._core.annotations import Annotations
from corank._core.containers import names_of_columns
from corank._core.devices import Place, find_place, working_where
from corank._core.errors import InputError, first_few
from corank._core.inputs import Inputs, Side, check_inputs
from corank._core.metrics import DefaultMetric
from corank._core.neighbor_graph import NeighborGraph, as_neighbor_graph
from corank._core.options import Options
from corank._core.origin import Origin
from corank._core.plan import Plan, Tally, log_spaced
from corank._core.reference import check_new_points, reference_sides
from corank._core.scaling import METRICS_WITHOUT_SCALE
from corank._core.source import Source
from corank._core.types import Array
from corank._engines.scheduling.scheduler import Scheduler
from corank._io.readings.questions import check_readings, check_scale
from corank._measures import neighbors, recall
from corank._measures.audit import AUDITED_POINTS
from corank._measures.limits import ruled_out
from corank._measures.table import (
    MEASURES,
    check_extra,
    check_input,
    further_extras,
    needs_of,
    surveys_of,
    tallies_of,
    why_not,
)
from corank._version import __version__

_LARGEST_APPROXIMATE_K = 1000  # each point's lists are that long


@dataclass(frozen=True)
class Request:
    options: Options
    inputs: Inputs
    extra: frozenset[str]  # asked for by name, so refused if they cannot be had
    further: frozenset[str] = frozenset()  # collected as far as the input allows
    place: Place | None = None
    graph: NeighborGraph | None = None

    @classmethod
    def check(
        cls,
        data: Any,
        embeddings: dict[str, Any],
        options: Options,
        data_argument: str = "data",
        names: Sequence[str] | None = None,
        sources: Sequence[Source] = (),
    ) -> Self:
        """`embeddings` is keyed by what messages should call each, and `names` are the user's own for them.

        `sources` are of the data and then of each embedding, if a reader has already chosen their columns.
        """
        given = options
        options, names = options.checked(), list(embeddings) if names is None else names
        named = checks.as_several(() if options.extra is None else options.extra)
        extra, further = check_extra(named), further_extras(named)
        if options.landmarks is not None and "topological_h1" not in extra | further:
            raise InputError('landmarks applies only to topological_h1. Pass extra=("topological_h1",) with it.')
        check_metric_names(options, names)
        if options.scale == "standard" and options.metric in METRICS_WITHOUT_SCALE:
            raise InputError(f'scale="standard" would ruin what the {options.metric} metric compares. Leave it out.')
        sides = [Side(data_argument, data, options.metric, "metric", isinstance(given.metric, DefaultMetric))]
        sides += [
            Side(argument, points, options.metric_of(name), "embedding_metric", _is_default(given, name))
            for name, (argument, points) in zip(names, embeddings.items(), strict=True)
        ]
        if sources:
            sides = [replace(side, source=source) for side, source in zip(sides, sources, strict=True)]
        olds = [] if options.reference is None else reference_sides(sides, names, options)
        if not sources and any(names_of_columns(side.points) for side in (*sides, *olds)):
            from corank._io.files.frames import read_both_sets

            sides, olds = read_both_sets(sides, olds, options, starts_with_data=data_argument != "embedding")
        place = find_place(options.device, [data, *embeddings.values()])
        with working_where([data, *embeddings.values()]):
            if olds:
                inputs = check_new_points(sides, olds, options)
            else:
                inputs = check_inputs(sides, options.labels, options.missing, options.scale)
            check_readings(inputs, options.scale)
        # The other readings hold on to the whole of an AnnData, and are of no use past that check.
        first, *rest = inputs.sides
        inputs = replace(inputs, sides=[replace(first, source=replace(first.source, others=None, index=None)), *rest])
        place = usable_place(place or find_place(options.device, [inputs.sides[0].points]), inputs, options)
        # A result keeps its embedding, and measures of the whole set work on the host.
        inputs = on_host(inputs, but_the_data=bool(place) and not surveys_of(extra | further))
        graph = None if options.neighbors is None else as_neighbor_graph(options.neighbors, inputs.n_rows, inputs.kept)
        return cls(options, inputs, extra, further, place, graph)._checked()

    def with_embeddings(self, sides: Sequence[Side]) -> Self:
        """Further ones, that were made from its own points."""
        inputs = replace(self.inputs, sides=[*self.inputs.sides, *sides])
        place = usable_place(self.place, inputs, self.options)
        return replace(self, inputs=inputs if place else on_host(inputs), place=place)._checked()

    def describing(self, metadata: Any = None, texts: Any = None, batch: Any = None) -> Annotations:
        """These, paired with the input's rows as labels are."""
        return Annotations.of(self.inputs, metadata, texts, batch)

    def check_readings(self) -> None:
        """Stop with a question if the pictures that were added fit another reading of the data."""
        check_readings(self.inputs, self.options.scale)

    def check_scale(self) -> None:
        """Stop with a question if a picture of the data would show little but its widest columns."""
        check_scale(self.inputs, self.options.scale)

    def _checked(self) -> Self:
        """That the input allows all that was asked for by name."""
        if self.options.approximate and (reason := why_not_approximate(self.inputs, self.options)):
            raise InputError(reason)
        for name in sorted(self.extra):
            if reason := ruled_out(name, self._limits):
                raise InputError(reason)
            check_input(name, self.inputs, self.options)
        return self

    @property
    def n(self) -> int:
        """How many points each query is ranked among, itself included."""
        reference = self.inputs.reference
        return len(reference.kept) + 1 if reference else len(self.inputs.kept)

    @property
    def codes(self) -> Array | None:
        """For each row of a side."""
        sets = [each.labels.codes for each in (self.inputs.reference, self.inputs) if each and each.labels]
        return np.concatenate(sets) if sets else None

    @property
    def scheduler(self) -> Scheduler:
        scheduler = Scheduler.of(self.options)
        return replace(scheduler, threads=1) if self.place else scheduler

    @property
    def _limits(self) -> Plan:
        """As much of a plan as rules measures out."""
        return Plan(
            self.n, self.n - 1, (), (),
            n_new=len(self.inputs.kept) if self.inputs.reference else None,
            is_approximate=bool(self.options.approximate),
            has_lengths=all(side.metric != "dot" for side in self.inputs.sides),
        )  # fmt: skip

    def draw_queries(self) -> Array:
        """Those that are scored exactly."""
        points = len(self.inputs.kept)
        wanted = min(points, AUDITED_POINTS) if self.options.approximate else self.options.n_queries
        if wanted is None:
            return np.arange(points)
        count = checks.check_whole(wanted, "n_queries", 1, points, ", the number of points")
        return np.sort(np.random.default_rng(self.options.seed).choice(points, count, replace=False))

    def plan(self, tallies: Iterable[Tally] | None = None) -> Plan:
        """Of these tallies, or else of a whole analysis."""
        n, max_k, n_queries = self.n, self.options.max_k, self.options.n_queries
        if max_k is not None:
            max_k = checks.check_whole(max_k, "max_k", 1, n - 1, f" for {n} points")
        local_k = checks.check_local_k(self.options.local_k, n, max_k)
        depth = max_k or (local_k[-1] if self.options.approximate else n - 1)
        if self.options.approximate:
            checks.check_whole(depth, "the largest k", 1, _LARGEST_APPROXIMATE_K, " under approximate=True")
        bands = [] if n_queries in (None, len(self.inputs.kept)) else [*log_spaced(depth), min(n // 2, depth)]
        plan = replace(self._limits, depth=depth, local_k=local_k, checkpoints=tuple(sorted({*local_k, *bands})))
        met = {need for need, holds in (("every_k", plan.has_every_k), ("labels", self.codes is not None)) if holds}
        for name in sorted(self.extra):
            if "every_k" in (unmet := set(needs_of(name)) - met):
                raise InputError(f"{name} needs every k, so it cannot be collected with max_k={max_k}. Leave one out.")
            if "labels" in unmet:
                raise InputError(f"{name} needs classes. Pass labels= as well.")
        possible = (name for name in self.further if met.issuperset({*needs_of(name)} - {"extra"}))
        allowed = (name for name in possible if not (ruled_out(name, plan) or why_not(name, self.inputs, self.options)))
        plan = replace(plan, extra=self.extra.union(allowed))
        if tallies is None:
            # One embedding's inner products leave the others their distances.
            usual = replace(plan, has_lengths=True)
            names = [name for name, row in MEASURES.items() if met.issuperset(row.needs) and not ruled_out(name, usual)]
            tallies = (
                *neighbors.OF_EVERY_ANALYSIS,
                *recall.tallies_for(plan),
                *tallies_of([*names, *sorted(plan.extra)]),
            )
        return replace(plan, tallies=tuple(tallies))

    def origin(self, plan: Plan, embedding: Side | None = None) -> Origin:
        inputs, options = self.inputs, replace(self.options, local_k=list(plan.local_k), extra=sorted(plan.extra))
        described = replace(
            options, embedding_metric=embedding.metric if embedding else options.metric_of("embedding")
        ).recorded()
        if inputs.reference:
            described["reference_rows"] = inputs.reference.n_rows
        if plan.is_approximate:
            described["approximate"] = True
        classes = inputs.labels.classes if inputs.labels else ()
        index = None if inputs.index is None else inputs.index.copy()
        return Origin(inputs.n_rows, inputs.kept, index, classes, described, __version__)


def _is_default(options: Options, embedding: str) -> bool:
    metrics = options.embedding_metric
    return isinstance(
        metrics.get(embedding, DefaultMetric()) if isinstance(metrics, Mapping) else metrics, DefaultMetric
    )


def check_metric_names(options: Options, names: Sequence[str]) -> None:
    metrics = options.embedding_metric
    if isinstance(metrics, Mapping) and (unknown := [name for name in metrics if name not in names]):
        known = f"The embeddings are: {first_few(dict.fromkeys(names), 12)}." if names else "Give one metric for all."
        raise InputError(f"embedding_metric names {first_few(unknown)}, which is no embedding. {known}")
