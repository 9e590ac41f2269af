"""Warnings that a pass gives: before it, about its length, and after it, about ties."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corank._errors import TiesWarning, first_few, warn
from corank._input.labels import UNLABELED, Labels
from corank._measures import readout
from corank._measures.record import Record
from corank._measures.table import MEASURES, max_k
from corank._request import Request
from corank._scheduling.scheduler import Scheduler
from corank._spaces.base import Space
from corank._tallies.job import Job, Plan, share_swayed_by_ties
from corank._tallies.store import Tallies
from corank._types import Array

TIE_SENSITIVE = ("trustworthiness", "continuity", "qnx")

_SECONDS_WORTH_A_WARNING = 180
_NANOSECONDS_TO_SORT, _NANOSECONDS_TO_SELECT = 6.0, 1.5  # for one pair in one space
# For each measure of the whole set: about how often it visits every pair, and the nanoseconds that it adds to each.
_WHOLE_SET = {"topological_h0": (3, 2.0), "steadiness": (1, 15.0)}
_NOTICEABLE_SHIFT = 0.02
_QUERIES_TO_RESCORE = 256


def warn_if_long(spaces: Sequence[Space], request: Request, plan: Plan | None, n_queries: int) -> None:
    """`plan` is None if only measures of the whole set are wanted."""
    n = request.n

    def seconds(queries: float, ranking: float) -> float:
        per_pair = sum(space.pair_cost + ranking for space in spaces)
        return per_pair * 1e-9 * queries * n / request.scheduler.parallelism()

    of_pass = seconds(n_queries, _NANOSECONDS_TO_SELECT if plan.selects else _NANOSECONDS_TO_SORT) if plan else 0
    of_whole_set = {
        name: seconds(sweeps * n, ranking) for name, (sweeps, ranking) in _WHOLE_SET.items() if name in request.extra
    }
    if of_pass > _SECONDS_WORTH_A_WARNING:
        fewer = min(1000, max(1, n_queries // 10))
        what = "An exact pass over" if n_queries == n else f"A pass with {n_queries:,} queries among"
        warn(
            f"{what} {n:,} points will take roughly {_duration(of_pass)}. For unbiased estimates "
            f"with confidence intervals in a small part of that time, pass n_queries={fewer}."
        )
    if (total := sum(of_whole_set.values())) > _SECONDS_WORTH_A_WARNING:
        warn(
            f"Computing {' and '.join(of_whole_set)} will take roughly {_duration(total)}: it uses all {n:,} points, "
            "even with n_queries. Leave it out, or run it on a random subset of the rows."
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


def rescore_with_random_ties(
    job: Job, record: Record, tallies: Sequence[Tallies], seed: int, scheduler: Scheduler
) -> tuple[np.ndarray, Record] | None:
    """A few queries of one embedding, scored with ties="random". None if ties cannot matter."""
    data, embedding = tallies
    if job.tie_seed is not None or share_swayed_by_ties(data, embedding, record.n) <= _NOTICEABLE_SHIFT / 2:
        return None
    count = len(record.queries)
    chosen = np.sort(np.random.default_rng(seed).choice(count, min(count, _QUERIES_TO_RESCORE), replace=False))
    plan = replace(job.plan, checkpoints=job.plan.local_k, extra=frozenset())
    again = replace(job, plan=plan, codes=None, tie_seed=seed, units=())
    queries = record.queries[chosen]
    _, rescored = again.run(queries, replace(scheduler, progress=False))
    return chosen, Record(plan, queries, None, rescored.arrays("embedding."))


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
            'Pass ties="random" for scores that row order cannot flatter.',
            TiesWarning,
        )
