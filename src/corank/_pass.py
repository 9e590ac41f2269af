"""Run a checked request: the pass, the measures of the whole set, and the warnings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from corank import _cautions as cautions
from corank._errors import noting_warnings
from corank._measures.record import Record
from corank._request import Request
from corank._results.analysis import Analysis
from corank._scheduling.blas import single_threaded_blas
from corank._spaces.base import Space
from corank._tallies.job import NEEDS_LENGTHS, Job
from corank._tallies.lengths import length_unit
from corank._tallies.one_way import OneWayJob
from corank._types import Array

_TOPOLOGY = frozenset({"topological_h0", "topological_h1"})


def prepare(request: Request) -> tuple[Job, Array]:
    """The job and its queries."""
    queries = request.draw_queries()
    plan = request.plan(with_bands=len(queries) < request.n)
    check_whole_set_measures(request)
    needs_float64 = plan.extra & (NEEDS_LENGTHS | _TOPOLOGY)
    spaces = request.spaces(plan.depth if plan.selects and not needs_float64 else None)
    with single_threaded_blas():
        units = tuple(map(length_unit, spaces)) if plan.extra & NEEDS_LENGTHS else ()
    job = Job(plan, spaces, request.codes, request.tie_seed, units)
    cautions.warn_if_long(spaces, request, plan, len(queries))
    return job, queries


def run(
    request: Request,
    input_warnings: Sequence[str] = (),
    watched: Sequence[str] = cautions.TIE_SENSITIVE,
    source: int | None = None,
) -> list[Analysis]:
    """One analysis for each embedding. Ties that sway the `watched` measures give a warning.

    With a `source`, only the measures that look out from that space may be read: see `OneWayJob`.
    """
    job, queries = prepare(request)
    with noting_warnings() as sample_warnings:
        cautions.warn_if_classes_are_missed(request.inputs.labels, queries)
    if source is not None and job.plan.selects:
        job = OneWayJob(job.plan, job.spaces, tie_seed=job.tie_seed, source=source)
    tallies = job.run(queries, request.scheduler)
    origin = request.origin(job.plan)
    whole_set = whole_set_results(request, job.spaces)
    analyses = []
    for number, side in enumerate(request.inputs.sides[1:], 1):
        arrays = tallies[0].arrays("data.") | tallies[number].arrays("embedding.") | whole_set[number - 1]
        for role, own in (("data", 0), ("embedding", number)):
            arrays[f"{role}.unit"] = np.array([job.units[own] if job.units else 1.0, job.spaces[own].exponent])
        record = Record(job.plan, queries, job.codes, arrays)
        pair = replace(job, spaces=(job.spaces[0], job.spaces[number]))
        with noting_warnings() as tie_warnings:
            both = tallies[0], tallies[number]
            seed = int(request.options.seed)
            if watched and (again := cautions.rescore_with_random_ties(pair, record, both, seed, request.scheduler)):
                cautions.warn_if_ties_matter(record, *again, watched, side.argument)
        coordinates = np.array(side.points, np.float64) if isinstance(side.points, np.ndarray) else None
        analyses.append(
            Analysis(
                record,
                replace(origin, embedding=coordinates, warnings=(*input_warnings, *sample_warnings, *tie_warnings)),
            )
        )
    return analyses


def check_whole_set_measures(request: Request) -> None:
    if request.extra & _TOPOLOGY:
        from corank._structure import topology

        if "topological_h1" in request.extra:
            topology.check_h1(request.n, request.options.landmarks)
        for side in request.inputs.sides:
            topology.check_distances(side.points, side.argument)
    if "steadiness" in request.extra:
        from corank._structure.steadiness import check_coordinates

        check_coordinates(request.inputs.sides)


def whole_set_results(request: Request, spaces: Sequence[Space], **cluster_options: int) -> list[dict[str, Array]]:
    """For each embedding, the arrays of the requested measures that are computed apart from the pass."""
    sources: list[Iterable[dict[str, Array]]] = []
    if request.extra & _TOPOLOGY:
        from corank._structure import topology

        if "topological_h0" in request.extra:
            sources.append(topology.h0_results(spaces, request.scheduler))
        if "topological_h1" in request.extra:
            sources.append(topology.h1_results(spaces, request.options.landmarks))
    if "steadiness" in request.extra:
        from corank._structure.steadiness import ClusterOptions, cluster_results

        options = ClusterOptions(int(request.options.seed), request.tie_seed, **cluster_options)
        sources.append(cluster_results(request.inputs.sides, spaces, options, request.scheduler))
    results: list[dict[str, Array]] = [{} for _ in spaces[1:]]
    with single_threaded_blas():
        for source in sources:
            for result, arrays in zip(results, source, strict=True):
                result |= arrays
    return results
