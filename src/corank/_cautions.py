"""Warnings that a pass gives: before it, about its length, and after it, about ties."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corank._errors import TiesWarning, warn
from corank._measures import readout
from corank._measures.record import Record
from corank._measures.table import MEASURES, max_k
from corank._scheduling.scheduler import Scheduler
from corank._tallies.job import Job, share_swayed_by_ties
from corank._tallies.store import Tallies

TIE_SENSITIVE = ("trustworthiness", "continuity", "qnx")

_SECONDS_WORTH_A_WARNING = 180
_NANOSECONDS_TO_SORT, _NANOSECONDS_TO_SELECT = 6.0, 1.5  # for one pair in one space
_NOTICEABLE_SHIFT = 0.02
_QUERIES_TO_RESCORE = 256


def warn_if_long(job: Job, scheduler: Scheduler) -> None:
    ranking = _NANOSECONDS_TO_SELECT if job.plan.selects else _NANOSECONDS_TO_SORT
    per_pair = sum(space.pair_cost + ranking for space in job.spaces)
    seconds = per_pair * 1e-9 * job.plan.n**2 / scheduler.parallelism()
    if seconds > _SECONDS_WORTH_A_WARNING:
        duration = f"{seconds / 60:,.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"
        warn(
            f"An exact pass over {job.plan.n:,} points will take roughly {duration}. For unbiased estimates "
            "with confidence intervals in a small part of that time, pass n_queries=1000."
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
