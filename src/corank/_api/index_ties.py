"""Under ties="index", score a few queries again with random ties, and warn if row order decided a score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corank._core.errors import TiesWarning, warn
from corank._core.record import Record
from corank._core.types import Array
from corank._engines.job import Job
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.ties import random_ties
from corank._measures import neighbors, readout
from corank._measures.table import MEASURES, max_k, tallies_of

TIE_SENSITIVE = ("trustworthiness", "continuity", "qnx")

_NOTICEABLE_SHIFT = 0.02
_QUERIES_TO_RESCORE = 256


def may_matter(job: Job, of_embedding: dict[str, Array]) -> bool:
    return job.ties[0].salt is None and of_embedding[neighbors.swayed.name].mean() > _NOTICEABLE_SHIFT / 2


def warn_if_they_matter(
    record: Record, job: Job, names: Sequence[str], argument: str, scheduler: Scheduler, seed: int
) -> None:
    count = len(record.queries)
    chosen = np.sort(np.random.default_rng(seed).choice(count, min(count, _QUERIES_TO_RESCORE), replace=False))
    rescored = _with_random_ties(job, record.queries[chosen], scheduler, seed)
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


def _with_random_ties(job: Job, queries: Array, scheduler: Scheduler, seed: int) -> Record:
    # With the area, the same kernels serve as in the pass itself.
    names = {tally.name for tally in tallies_of([*TIE_SENSITIVE, "auc_log_rnx"])}
    tallies = tuple(tally for tally in job.plan.tallies if tally.name in names)
    plan = replace(job.plan, checkpoints=job.plan.local_k, tallies=tallies)
    again = replace(job, plan=plan, ties=random_ties(seed, 1))
    return again.record(queries, embedding=again.run(queries, replace(scheduler, progress=False))[1])
