"""Warnings before a pass: that it will be long, or that its sample misses a class."""

from collections.abc import Sequence

import numpy as np

from corank._core.errors import first_few, warn
from corank._core.labels import UNLABELED, Labels
from corank._core.types import Array
from corank._engines.exact_job import ExactJob
from corank._engines.scheduling.scheduler import Scheduler
from corank._measures.measure import Survey

_SECONDS_WORTH_A_WARNING = 180


def warn_if_long(
    job: ExactJob, n_queries: int, surveys: Sequence[Survey], scheduler: Scheduler, *, can_approximate: bool = False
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
