"""The third stage: run the pass and the measures of the whole set, and keep a record for each embedding."""

from dataclasses import dataclass, replace

import numpy as np

from corank._api import estimates, index_ties, new_points
from corank._api.stages.check import Request
from corank._api.stages.plan import Work, make_job
from corank._core.errors import noting_warnings
from corank._core.record import Record
from corank._core.types import Array
from corank._engines.choose import counting_time
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.surveying import JobSpaces


@dataclass(frozen=True)
class Collected:
    """What a run gave, for each embedding in the order of the request."""

    request: Request
    records: list[Record]
    warnings: list[list[str]]


def run(work: Work) -> Collected:
    """A request without an embedding gives one record, in which its only space has that role."""
    request, job = work.request, work.job
    if len(job.spaces) == 1:
        with counting_time(job):
            [outputs] = job.run(work.queries, request.scheduler)
        return Collected(request, [new_points.apart(job.record(work.queries, embedding=outputs), request.inputs)], [[]])
    found: dict[int, tuple[Record, list[str]]] = {}
    for numbers in job.passes():
        sharing = replace(work, request=request.of_sides([0, *numbers]), job=job.of_spaces([0, *numbers]))
        found |= zip(numbers, _one_pass(sharing), strict=True)
    records = [found[number][0] for number in sorted(found)]
    if request.inputs.reference:
        records = new_points.completed(records, request.inputs, job.spaces[0], request.options.seed)
    return Collected(request, records, [found[number][1] for number in sorted(found)])


def _one_pass(work: Work) -> list[tuple[Record, list[str]]]:
    """Give the record and the warnings of each embedding, where all share one ranking of the data."""
    request, job, queries, scheduler = work.request, work.job, work.queries, work.request.scheduler
    sides, seed = request.inputs.sides, request.options.seed
    with counting_time(job):
        outputs = job.run(queries, scheduler) if len(queries) else [{} for _ in sides]
        surveyed = _surveyed(work)
        estimated = estimates.of_every_point(job, sides, request.graph, scheduler, seed)
    found = []
    for number, side in enumerate(sides[1:], 1):
        pair = job.of_spaces([0, number])
        record = pair.record(queries, data=outputs[0], embedding=outputs[number])
        units = {f"{role}.unit": np.array(unit) for role, unit in zip(("data", "embedding"), pair.units, strict=True)}
        record = replace(
            record,
            plan=replace(record.plan, has_lengths="dot" not in (request.options.metric, side.metric)),
            arrays=record.arrays | surveyed[number - 1] | units,
        )
        with noting_warnings() as warnings:
            if work.watched and index_ties.may_matter(pair, outputs[number]):
                index_ties.warn_if_they_matter(record, pair, work.watched, side.argument, scheduler, seed)
            if estimated:
                record = estimates.audited(estimated[number - 1], record, pair, scheduler)
        found.append((record, warnings))
    return found


def _surveyed(work: Work) -> list[dict[str, Array]]:
    """Give each embedding's arrays from the measures of the whole set."""
    request, job = work.request, work.job
    if request.place and work.surveys:  # They run on the CPU.
        request = replace(request, place=None)
        job = make_job(request, job.plan, 0, work.surveys)
    spaces = JobSpaces(job, request.scheduler)
    results: list[dict[str, Array]] = [{} for _ in job.spaces[1:]]
    with single_threaded_blas():
        for survey in work.surveys:
            computed = survey.compute(spaces, request.inputs.sides, request.options)
            for result, arrays in zip(results, computed, strict=True):
                result |= arrays
    return results
