"""The share of the data's k nearest that a search of the embedding finds among more than k candidates."""

from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Block
from corank._core.checks import check_whole
from corank._core.errors import InputError, first_few
from corank._core.plan import MOST_NEIGHBORS_KEPT, Depth, Merge, Needs, Plan, Tally, tally
from corank._core.record import Record
from corank._core.types import Floats


def _large_k(plan: Plan) -> list[int]:
    """For a smaller k, a record has each neighbor's own rank."""
    return [k for k in plan.local_k if k > MOST_NEIGHBORS_KEPT]


@tally(Needs(in_embedding=Depth.LOCAL_K), found_by_rank=Merge.SUM)
def found_by_rank(block: Block) -> Any:
    xp, ranks = block.xp, block.in_embedding
    return xp.stack([shim.bincount(xp, ranks[:, 1 : k + 1], block.plan.n) for k in _large_k(block.plan)])


def tallies_for(plan: Plan) -> tuple[Tally, ...]:
    return (found_by_rank,) if _large_k(plan) else ()


def check_recall(plan: Plan, k: Any, candidates: Any) -> tuple[int, int]:
    """None stands for the smallest local_k, and for as many candidates as k."""
    k = check_whole(plan.local_k[0] if k is None else k, "k", 1)
    if k > plan.neighbors_kept and k not in plan.local_k:
        raise InputError(f"recall was kept up to local_k={first_few(plan.local_k, 12)}. Pass local_k={k} to analyze.")
    return k, check_whole(k if candidates is None else candidates, "candidates", 1, plan.n - 1)


def recall_curve(record: Record, k: int) -> Floats:
    """By the number of candidates, from 0."""
    if k <= record.plan.neighbors_kept:
        found = np.bincount(record.arrays["embedding.ranks_in_embedding"][:, :k].ravel(), minlength=record.n)
    elif "embedding.found_by_rank" in record.arrays:
        found = record.arrays["embedding.found_by_rank"][_large_k(record.plan).index(k)]
    else:
        raise InputError(f"recall at k={k} is newer than this saved result. Run the analysis again.")
    return np.cumsum(found) / (k * len(record.queries))


def local_recall(record: Record, k: int, candidates: int) -> Floats:
    check_whole(k, "k", 1, record.plan.neighbors_kept, " for each point's own recall")
    return (record.arrays["embedding.ranks_in_embedding"][:, :k] <= candidates).mean(axis=1)
