"""The second stage: decide what to collect, for which queries, and on which engine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from corank._api import cautions, estimates
from corank._api.angles import check_angles
from corank._api.index_ties import TIE_SENSITIVE
from corank._api.stages.check import Request
from corank._core import checks
from corank._core.errors import InputError, noting_warnings
from corank._core.plan import Plan, Tally, log_spaced
from corank._core.types import Array
from corank._engines.choose import choose_job
from corank._engines.exact_job import ExactJob
from corank._measures import neighbors, recall
from corank._measures.audit import AUDITED_POINTS
from corank._measures.limits import ruled_out
from corank._measures.measure import Survey
from corank._measures.table import MEASURES, needs_of, surveys_of, tallies_of, why_not


@dataclass(frozen=True)
class Work:
    """A request that is ready to run."""

    request: Request
    job: ExactJob
    queries: Array  # that are ranked exactly
    surveys: Sequence[Survey]
    watched: Sequence[str]  # the measures for which ties by row number give a warning


def plan(request: Request, tallies: Iterable[Tally] | None = None, watched: Sequence[str] = TIE_SENSITIVE) -> Work:
    """Plan a whole analysis, or a pass that collects only these tallies."""
    queries, wanted = draw_queries(request), plan_of(request, tallies)
    with noting_warnings() as warnings:
        if not wanted.is_approximate:
            cautions.warn_if_classes_are_missed(request.inputs.labels, queries)
    surveys = surveys_of(wanted.extra)
    return Work(request.noting(warnings), make_job(request, wanted, len(queries), surveys), queries, surveys, watched)


def plan_survey(request: Request, survey: Survey) -> Work:
    """Plan one measure of the whole set, with no pass over queries."""
    # The tally is only rehearsed, so that the choice of engine sees what finding neighbors will cost.
    wanted = plan_of(request.with_options(max_k=1), [neighbors.all_neighbors])
    return Work(request, make_job(request, wanted, 0, [survey]), np.arange(0), [survey], ())


def draw_queries(request: Request) -> Array:
    options, points = request.options, len(request.inputs.kept)
    wanted = min(points, AUDITED_POINTS) if options.approximate else options.n_queries
    if wanted is None:
        return np.arange(points)
    count = checks.check_whole(wanted, "n_queries", 1, points, ", the number of points")
    return np.sort(np.random.default_rng(options.seed).choice(points, count, replace=False))


def plan_of(request: Request, tallies: Iterable[Tally] | None = None) -> Plan:
    """Settle the sizes of neighborhood and the extras. Without `tallies`, take those of a whole analysis."""
    options, n, max_k = request.options, request.n, request.options.max_k
    if max_k is not None:
        max_k = checks.check_whole(max_k, "max_k", 1, n - 1, f" for {n} points")
    local_k = checks.check_local_k(options.local_k, n, max_k)
    depth = estimates.check_depth(max_k or local_k[-1]) if options.approximate else max_k or n - 1
    bands = [] if options.n_queries in (None, len(request.inputs.kept)) else [*log_spaced(depth), min(n // 2, depth)]
    sized = replace(request.limits, depth=depth, local_k=local_k, checkpoints=tuple(sorted({*local_k, *bands})))
    met = {need for need, holds in (("every_k", sized.has_every_k), ("labels", request.codes is not None)) if holds}
    sized = replace(sized, extra=_extras(request, sized, met))
    return replace(sized, tallies=_every_tally(sized, met) if tallies is None else tuple(tallies))


def _extras(request: Request, sized: Plan, met: set[str]) -> frozenset[str]:
    """Refuse a named extra whose needs are not met, and add the further ones that the input allows."""
    for name in sorted(request.extra):
        if "every_k" in (unmet := set(needs_of(name)) - met):
            raise InputError(
                f"{name} needs every k, so it cannot be collected with max_k={sized.depth}. Leave one out."
            )
        if "labels" in unmet:
            raise InputError(f"{name} needs classes. Pass labels= as well.")
    possible = (name for name in request.further if met.issuperset({*needs_of(name)} - {"extra"}))
    return request.extra.union(
        name for name in possible if not (ruled_out(name, sized) or why_not(name, request.inputs, request.options))
    )


def _every_tally(sized: Plan, met: set[str]) -> tuple[Tally, ...]:
    # One embedding's inner products leave the others their distances.
    usual = replace(sized, has_lengths=True)
    names = [name for name, row in MEASURES.items() if met.issuperset(row.needs) and not ruled_out(name, usual)]
    return *neighbors.OF_EVERY_ANALYSIS, *recall.tallies_for(sized), *tallies_of([*names, *sorted(sized.extra)])


def make_job(request: Request, wanted: Plan, n_queries: int, surveys: Sequence[Survey] = ()) -> ExactJob:
    """Choose the engine and make its spaces. Warn if the work will be long."""
    sides, options, scheduler = request.inputs.sides, request.options, request.scheduler
    check_angles(sides, wanted)
    if place := request.place:
        from corank._engines.array.device_job import DeviceJob

        placed = [replace(side, points=place.take_in(side.points)) for side in sides]
        job: ExactJob = DeviceJob.of(wanted, placed, request.codes, options, False)
        cautions.warn_if_long(job, n_queries, (), scheduler)
        return job
    n_compared = min(request.n, estimates.USUAL_CANDIDATES) if wanted.is_approximate else n_queries
    pairs = request.n * (n_compared + request.n * any(survey.sweeps for survey in surveys))
    job = choose_job(
        options.engine,
        wanted,
        pairs,
        len(sides),
        scheduler.parallelism(),
        lambda engine: engine.of(wanted, sides, request.codes, options, bool(surveys)),
    )
    can_approximate = not (wanted.is_approximate or estimates.why_not_approximate(request.inputs, options))
    cautions.warn_if_long(job, n_queries, surveys, scheduler, can_approximate=can_approximate)
    return job
