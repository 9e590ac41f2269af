"""Warnings that a pass gives: before it, about its length, and after it, about ties by row number."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corank._core.containers import is_sparse
from corank._core.errors import TiesWarning, first_few, warn
from corank._core.inputs import Inputs
from corank._core.labels import UNLABELED, Labels
from corank._core.metrics import GEOMETRIC_METRICS
from corank._core.options import Options
from corank._core.record import Record
from corank._core.types import Array
from corank._engines.job import Job
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.ties import random_ties
from corank._measures import audit, readout
from corank._measures.measure import Survey
from corank._measures.table import MEASURES, max_k, tallies_of

TIE_SENSITIVE = ("trustworthiness", "continuity", "qnx")

_ESTIMATED_METRICS = (*GEOMETRIC_METRICS, "haversine")
_SECONDS_WORTH_A_WARNING = 180
_NOTICEABLE_SHIFT = 0.02
_QUERIES_TO_RESCORE = 256
_POOR_MEAN_ERROR, _POOR_CORRELATION = 0.005, 0.97


def why_not_approximate(inputs: Inputs, options: Options) -> str | None:
    sample = "For estimates of the overall scores, pass n_queries=1000 instead."
    if inputs.reference:
        return "New points are ranked against a reference set exactly, in linear time. Leave approximate=True out."
    if options.n_queries is not None:
        return "approximate=True estimates every point's scores, and n_queries scores a few exactly. Choose one."
    for side in inputs.sides:
        if side.metric not in _ESTIMATED_METRICS or (side.metric == "correlation" and is_sparse(side.points)):
            return (
                "approximate=True needs coordinates under the euclidean, cosine or haversine metric, or dense ones "
                f"under correlation, and {side.argument} has others. {sample}"
            )
    return None


def warn_if_long(
    job: Job, n_queries: int, surveys: Sequence[Survey], scheduler: Scheduler, *, can_approximate: bool = False
) -> None:
    n, threads = job.plan.n, scheduler.parallelism()

    def seconds(queries: float, nanoseconds: float) -> float:
        return sum(space.pair_cost + nanoseconds for space in job.spaces) * 1e-9 * queries * n / threads

    if (of_pass := seconds(n_queries, job.ranking_cost)) > _SECONDS_WORTH_A_WARNING:
        what = (
            "An exact pass over"
            if n_queries == n and not job.plan.n_new
            else f"A pass with {n_queries:,} queries among"
        )
        unless = ", or far less if the data has structure that lets it skip pairs" * job.may_skip(n_queries)
        warn(
            f"{what} {n:,} points will take roughly {_duration(of_pass)}{unless}. For unbiased estimates with "
            f"confidence intervals in a small part of that time, pass n_queries={min(1000, max(1, n_queries // 10))}."
            + " For an estimate at every point, up to a small k, pass approximate=True."
            * can_approximate
        )
    slow = {each.name: seconds(each.sweeps * n, each.nanoseconds) for each in surveys if each.sweeps}
    if sum(slow.values()) > _SECONDS_WORTH_A_WARNING:
        warn(
            f"Computing {' and '.join(slow)} will take roughly {_duration(sum(slow.values()))}: it uses all {n:,} "
            "points, even with n_queries. Leave it out, or run it on a random subset of the rows."
        )


def is_audit_poor(record: Record) -> bool:
    for measure, k in readout.available(record):
        if measure.name not in TIE_SENSITIVE:
            continue
        (estimate, exact), (spread, correlation) = audit.scores(record, measure, k), audit.agreement(record, measure, k)
        is_scattered = spread > _POOR_MEAN_ERROR and not correlation >= _POOR_CORRELATION
        if abs(estimate - exact) > _POOR_MEAN_ERROR or is_scattered:
            return True
    return False


def _duration(seconds: float) -> str:
    return f"{seconds / 60:,.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"


def warn_if_classes_are_missed(labels: Labels | None, queries: Array) -> None:
    if labels is None or len(queries) == len(labels.codes):
        return
    missed = np.setdiff1d(labels.codes[labels.codes != UNLABELED], labels.codes[queries])
    if len(missed):
        warn(
            f"No sampled point is in the class {first_few(labels.classes[code] for code in missed)}, "
            "so the scores leave that out. To include it, raise n_queries or leave it out."
        )


def ties_may_matter(job: Job, swayed: Array) -> bool:
    return job.ties[0].salt is None and swayed.mean() > _NOTICEABLE_SHIFT / 2


def with_random_ties(job: Job, n_queries: int, seed: int) -> tuple[Job, Array]:
    """The job that scores a few queries again, and their places among all."""
    chosen = np.sort(np.random.default_rng(seed).choice(n_queries, min(n_queries, _QUERIES_TO_RESCORE), replace=False))
    # With the area, the same kernels serve as in the pass itself.
    names = {tally.name for tally in tallies_of([*TIE_SENSITIVE, "auc_log_rnx"])}
    tallies = tuple(tally for tally in job.plan.tallies if tally.name in names)
    plan = replace(job.plan, checkpoints=job.plan.local_k, tallies=tallies)
    return replace(job, plan=plan, ties=random_ties(seed, 1)), chosen


def warn_if_ties_matter(
    record: Record, chosen: np.ndarray, rescored: Record, names: Sequence[str], argument: str
) -> None:
    shifts = {
        (name, k): float(
            np.mean(readout.local(rescored, MEASURES[name], k) - readout.local(record, MEASURES[name], k)[chosen])
        )
        for name in names
        for k in record.plan.local_k
        if k <= max_k(name, record.n)
    }
    name, k = max(shifts, key=lambda key: abs(shifts[key]))
    if abs(shifts[name, k]) > _NOTICEABLE_SHIFT:
        value = readout.score(record, MEASURES[name], k)
        warn(
            f"Equal distances decide part of the scores of {argument}: {name} at k={k} is {value:.3f} with ties "
            f'given to the lower row number, but about {value + shifts[name, k]:.3f} with ties="random". '
            'Pass ties="fair", the default, for scores that row order cannot flatter.',
            TiesWarning,
        )
