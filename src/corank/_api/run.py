"""Run a checked request: the pass, the measures of the whole set, and the warnings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from corank._api import cautions
from corank._api.angles import check_angles
from corank._api.novelty import with_novelty
from corank._api.request import Request
from corank._core.errors import noting_warnings
from corank._core.inputs import Side
from corank._core.plan import Merge, Plan, Tally
from corank._core.record import Record
from corank._core.types import Array, Floats
from corank._engines.choose import choose_job, counting_time
from corank._engines.job import Job
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.surveying import JobSpaces
from corank._measures import audit, neighbors
from corank._measures.measure import Survey
from corank._measures.table import surveys_of
from corank._results.analysis import Analysis

_CANDIDATES_OF_AN_ESTIMATE = 20_000  # roughly, for choosing the engine


def prepare(request: Request, plan: Plan, n_queries: int, surveys: Sequence[Survey] = ()) -> Job:
    sides, options, scheduler = request.inputs.sides, request.options, request.scheduler
    check_angles(sides, plan)
    if place := request.place:
        from corank._engines.array.device_job import DeviceJob

        placed = [replace(side, points=place.take_in(side.points)) for side in sides]
        job: Job = DeviceJob.of(plan, placed, request.codes, options, False)
        cautions.warn_if_long(job, n_queries, (), scheduler)
        return job
    n_compared = min(request.n, _CANDIDATES_OF_AN_ESTIMATE) if plan.is_approximate else n_queries
    pairs = request.n * (n_compared + request.n * any(survey.sweeps for survey in surveys))
    job = choose_job(
        options.engine,
        plan,
        pairs,
        len(sides),
        scheduler.parallelism(),
        lambda engine: engine.of(plan, sides, request.codes, options, bool(surveys)),
    )
    can_approximate = not (plan.is_approximate or cautions.why_not_approximate(request.inputs, options))
    cautions.warn_if_long(job, n_queries, surveys, scheduler, can_approximate=can_approximate)
    return job


def record_of(job: Job, queries: Array, outputs: dict[str, dict[str, Array]], more: dict[str, Array]) -> Record:
    """`outputs` is by role: "data" or "embedding"."""
    scratch = {name for tally in job.plan.tallies for name, merge in tally.outputs.items() if merge is Merge.SCRATCH}
    arrays = {f"{role}.{name}": own[name] for role, own in outputs.items() for name in own if name not in scratch}
    codes, first = job.codes, job.plan.first_point
    if codes is not None and first:
        codes, arrays["reference.codes"] = codes[first:], codes[:first]
    return Record(replace(job.plan, tallies=()), queries, codes, arrays | more)


def run(request: Request, input_warnings: Sequence[str] = (), **options: Any) -> list[Analysis]:
    return run_with_spaces(request, input_warnings, **options)[0]


def run_with_spaces(
    request: Request,
    input_warnings: Sequence[str] = (),
    tallies: Iterable[Tally] | None = None,
    watched: Sequence[str] = cautions.TIE_SENSITIVE,
) -> tuple[list[Analysis], JobSpaces]:
    """One analysis for each embedding, whole or of just these tallies. Ties that sway `watched` give a warning."""
    queries, plan = request.draw_queries(), request.plan(tallies)
    with noting_warnings() as sample_warnings:
        if not plan.is_approximate:
            cautions.warn_if_classes_are_missed(request.inputs.labels, queries)
    earlier = (*input_warnings, *sample_warnings)
    job = prepare(request, plan, len(queries), surveys_of(plan.extra))
    analyses: dict[int, Analysis] = {}
    for numbers in job.passes():
        inputs = replace(request.inputs, sides=[request.inputs.sides[number] for number in (0, *numbers)])
        own = _analyses(replace(request, inputs=inputs), job.of_spaces([0, *numbers]), queries, watched, earlier)
        analyses |= zip(numbers, own, strict=True)
    in_order = [analyses[number] for number in sorted(analyses)]
    return with_novelty(in_order, request.inputs.sides[0], job, request.options.seed), JobSpaces(job, request.scheduler)


def _analyses(
    request: Request, job: Job, queries: Array, watched: Sequence[str], earlier_warnings: Sequence[str]
) -> list[Analysis]:
    """Of the embeddings that share one pass."""
    plan = job.plan
    with counting_time(job):
        outputs = job.run(queries, request.scheduler)
        surveyed = run_surveys(request, job, surveys_of(plan.extra))
        estimates = _estimates(request, job)
    analyses = []
    for number, side in enumerate(request.inputs.sides[1:], 1):
        pair = job.of_spaces([0, number])
        units = {f"{role}.unit": np.array(unit) for role, unit in zip(("data", "embedding"), pair.units, strict=True)}
        coordinates, of_reference = _coordinates(request, side)
        more = surveyed[number - 1] | units | of_reference
        record = record_of(job, queries, {"data": outputs[0], "embedding": outputs[number]}, more)
        record = replace(
            record, plan=replace(record.plan, has_lengths="dot" not in (request.options.metric, side.metric))
        )
        with noting_warnings() as later_warnings:
            if watched and cautions.ties_may_matter(pair, outputs[number][neighbors.swayed.name]):
                again, chosen = cautions.with_random_ties(pair, len(queries), request.options.seed)
                _, rescored = again.run(queries[chosen], replace(request.scheduler, progress=False))
                other = record_of(again, queries[chosen], {"embedding": rescored}, {})
                cautions.warn_if_ties_matter(record, chosen, other, watched, side.argument)
            if estimates:
                record = _with_estimates(record, pair, estimates[number - 1], request.scheduler)
        warnings = (*earlier_warnings, *later_warnings)
        analyses.append(Analysis(record, replace(request.origin(plan, side), embedding=coordinates, warnings=warnings)))
    return analyses


def _with_estimates(audited: Record, job: Job, estimates: dict[str, dict[str, Array]], scheduler: Scheduler) -> Record:
    """Estimates that fail their audit give way to exact values, for which the audit then shows no error."""
    everyone = np.arange(job.plan.n)
    record = audit.with_estimates(audited, record_of(job, everyone, estimates, {}))
    if not cautions.is_audit_poor(record):
        return record
    cautions.warn_if_long(job, job.plan.n, (), scheduler)
    data, embedding = job.run(everyone, scheduler)
    return audit.with_estimates(audited, record_of(job, everyone, {"data": data, "embedding": embedding}, {}))


def _estimates(request: Request, job: Job) -> list[dict[str, dict[str, Array]]]:
    if not job.plan.is_approximate:
        return []
    from corank._engines.approximate.graphs import Steps
    from corank._engines.approximate.job import estimate

    announce = partial(cautions.warn_if_long, job, surveys=(), scheduler=request.scheduler)
    steps = Steps(job, request.scheduler, request.options.seed, announce)
    return list(estimate(steps, request.inputs.sides, request.graph))


def _coordinates(request: Request, side: Side) -> tuple[Floats | None, dict[str, Array]]:
    """What a result keeps of an embedding, and of its reference set: where that is drawn, if it is a picture."""
    reference = request.inputs.reference
    first, arrays = (len(reference.kept), {"reference.kept": reference.kept}) if reference else (0, {})
    if not isinstance(side.points, np.ndarray) or side.metric == "bits":
        return None, arrays
    if reference and side.points.shape[1] <= 3:
        arrays["reference.coordinates"] = np.array(side.points[:first], np.float64)
    return np.array(side.points[first:], np.float64), arrays


def run_surveys(request: Request, job: Job, surveys: Sequence[Survey]) -> list[dict[str, Array]]:
    """Their arrays for each embedding."""
    if request.place and surveys:  # they run on the CPU
        request = replace(request, place=None)
        job = prepare(request, job.plan, 0, surveys)
    spaces = JobSpaces(job, request.scheduler)
    results: list[dict[str, Array]] = [{} for _ in job.spaces[1:]]
    with single_threaded_blas():
        for survey in surveys:
            for result, arrays in zip(
                results, survey.compute(spaces, request.inputs.sides, request.options), strict=True
            ):
                result |= arrays
    return results
