"""The first stage: check the arguments of one call, and bring its inputs into one form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from corank._api.estimates import why_not_approximate
from corank._api.placing import on_host, usable_place
from corank._core import checks
from corank._core.annotations import Annotations
from corank._core.containers import names_of_columns
from corank._core.devices import Place, find_place, working_where
from corank._core.errors import InputError, first_few, noting_warnings
from corank._core.inputs import Inputs, Side, check_inputs
from corank._core.metrics import DefaultMetric
from corank._core.neighbor_graph import NeighborGraph, as_neighbor_graph
from corank._core.options import Options
from corank._core.plan import Plan
from corank._core.reference import check_new_points, reference_sides
from corank._core.scaling import METRICS_WITHOUT_SCALE
from corank._core.source import Source
from corank._core.types import Array
from corank._engines.scheduling.scheduler import Scheduler
from corank._io.readings.questions import check_readings, check_scale
from corank._measures.limits import ruled_out
from corank._measures.table import (
    check_extra,
    check_input,
    further_extras,
    surveys_of,
)


@dataclass(frozen=True)
class Request:
    options: Options
    inputs: Inputs
    extra: frozenset[str]  # asked for by name, so refused if they cannot be had
    further: frozenset[str] = frozenset()  # collected as far as the input allows
    place: Place | None = None
    graph: NeighborGraph | None = None
    warnings: tuple[str, ...] = ()  # that were given so far, which a result repeats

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
        with noting_warnings() as warnings:
            request = cls._of(data, embeddings, options, data_argument, names, sources)
        return request.noting(warnings)

    @classmethod
    def _of(
        cls,
        data: Any,
        embeddings: dict[str, Any],
        options: Options,
        data_argument: str,
        names: Sequence[str] | None,
        sources: Sequence[Source],
    ) -> Self:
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

    def noting(self, warnings: Iterable[str]) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings))

    def with_options(self, **changes: Any) -> Self:
        return replace(self, options=replace(self.options, **changes))

    def of_sides(self, numbers: Iterable[int]) -> Self:
        """Keep some of its spaces, where the data is number 0."""
        return replace(self, inputs=replace(self.inputs, sides=[self.inputs.sides[number] for number in numbers]))

    def with_embeddings(self, sides: Sequence[Side]) -> Self:
        """Add embeddings that were made from its own points."""
        inputs = replace(self.inputs, sides=[*self.inputs.sides, *sides])
        place = usable_place(self.place, inputs, self.options)
        return replace(self, inputs=inputs if place else on_host(inputs), place=place)._checked()

    def describing(self, metadata: Any = None, texts: Any = None, batch: Any = None) -> Annotations:
        """Pair these with the input's rows, as labels are."""
        return Annotations.of(self.inputs, metadata, texts, batch)

    def check_readings(self) -> None:
        """Stop with a question if the pictures that were added fit another reading of the data."""
        check_readings(self.inputs, self.options.scale)

    def check_scale(self) -> None:
        """Stop with a question if a picture of the data would show little but its widest columns."""
        check_scale(self.inputs, self.options.scale)

    def _checked(self) -> Self:
        """Refuse what was asked for by name, if the input does not allow it."""
        if self.options.approximate and (reason := why_not_approximate(self.inputs, self.options)):
            raise InputError(reason)
        for name in sorted(self.extra):
            if reason := ruled_out(name, self.limits):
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
        """The class of each row of a side."""
        sets = [each.labels.codes for each in (self.inputs.reference, self.inputs) if each and each.labels]
        return np.concatenate(sets) if sets else None

    @property
    def scheduler(self) -> Scheduler:
        scheduler = Scheduler.of(self.options)
        return replace(scheduler, threads=1) if self.place else scheduler

    @property
    def limits(self) -> Plan:
        """As much of a plan as rules measures out."""
        return Plan(
            self.n, self.n - 1, (), (),
            n_new=len(self.inputs.kept) if self.inputs.reference else None,
            is_approximate=bool(self.options.approximate),
            has_lengths=all(side.metric != "dot" for side in self.inputs.sides),
        )  # fmt: skip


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
