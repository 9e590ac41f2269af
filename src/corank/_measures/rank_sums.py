"""The tallies of pairs of ranks, from which every neighborhood measure follows."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, Tally, tally
from corank._core.types import Array, Floats

# The rows of the sums by rank, and the last axis of the totals at chosen k.
KEPT, BALANCE, INTRUSION, EXTRUSION, ERROR_FALSE, ERROR_MISSING = range(6)
N_SUMS = 6

WEIGHT_UNIT = 2.0**56  # weights are held in fixed point, so that their sum is the same in any order
LANES = 8


def other_way(xp: Any, ranks: Any) -> Any:
    """From one direction's ranks, the other's as far as they show: pairs that are not kept get a rank just past."""
    width = ranks.shape[1]
    t = xp.arange(width, dtype=ranks.dtype, device=ranks.device)
    return shim.scatter(xp, xp.clip(ranks, max=width), t[None, :], width + 1, blank=width)[:, :width]


def _places_in(block: Block) -> Any:
    """The embedding's rank of each data neighbor that is in its list too. The others get a rank just past."""
    xp, order = block.xp, block.order
    t = xp.arange(order.shape[1], device=order.device)
    return shim.gather(xp, shim.scatter(xp, order, t[None, :], block.plan.n, order.shape[1]), block.of_data.order)


def _terms(block: Block) -> list[Any]:
    """What the two ranks in each column add to each sum."""
    xp, needs = block.xp, block.needs
    if needs.order:
        in_embedding = _places_in(block)
    else:
        in_embedding = block.in_embedding if needs.in_embedding else other_way(xp, block.in_data)
    in_data = block.in_data if needs.in_data else other_way(xp, in_embedding)
    t = xp.arange(in_data.shape[1], device=in_data.device)
    x, y = xp.astype(in_embedding - t, xp.int32), xp.astype(in_data - t, xp.int32)
    # A pair with equal ranks is seen from both directions, and counted from the first.
    equal, earlier_x, earlier_y = (xp.astype(holds, xp.int32) for holds in (x == 0, x < 0, y < 0))
    return [equal + earlier_x + earlier_y, earlier_x - earlier_y, xp.maximum(y, 0), xp.maximum(x, 0), abs(y), abs(x)]


@tally(Needs(in_embedding=Depth.MAX_K, in_data=Depth.MAX_K), by_rank=Merge.SUM)
def by_rank(block: Block) -> Any:
    return block.xp.stack([block.xp.sum(term, axis=0, dtype=block.xp.int64) for term in _terms(block)])


def mean_totals(sums: Array, n_queries: int) -> Floats:
    """What `totals` gives for one query, as a mean over all queries, at every k from 1."""
    sums = sums[:, 1:]
    k = np.arange(1, sums.shape[1] + 1)
    # Pairs within k - 1 in one space but not in the other, whose penalty falls by 1 as k grows.
    strays = n_queries * (k - 1) - (np.cumsum(sums[KEPT]) - sums[KEPT])
    steps = sums.astype(np.float64)  # the penalties themselves grow as n cubed, past int64
    steps[[INTRUSION, EXTRUSION]] = sums[[INTRUSION, EXTRUSION]] - strays
    steps[[ERROR_FALSE, ERROR_MISSING]] /= k
    return np.cumsum(steps, axis=1) / n_queries


@tally(Needs(in_embedding=Depth.CHECKPOINTS, in_data=Depth.CHECKPOINTS), totals=Merge.ROWS)
def totals(block: Block) -> Any:
    """Each query's own totals at each checkpoint."""
    xp, terms = block.xp, [term[:, 1:] for term in _terms(block)]
    t = xp.arange(1, terms[0].shape[1] + 1, device=terms[0].device)
    errors = [xp.astype(term, xp.float64) * (1 / xp.astype(t, xp.float64)) for term in terms[ERROR_FALSE:]]
    found = []
    for k in block.plan.checkpoints:
        kept, balance, intrusion, extrusion = (xp.sum(term[:, :k], axis=1, dtype=xp.int64) for term in terms[:4])
        strays = k * (k - 1) // 2 - xp.sum(terms[KEPT][:, :k] * (k - t[:k]), axis=1)
        counts = [xp.astype(count, xp.float64) for count in (kept, balance, intrusion - strays, extrusion - strays)]
        found.append(xp.stack([*counts, *(_sum_in_lanes(xp, error[:, :k]) for error in errors)], axis=1))
    return xp.stack(found, axis=1)


def _sum_in_lanes(xp: Any, rows: Any) -> Any:
    """In the order of the compiled engine's vectors, so that both round alike."""
    count, whole = rows.shape[0], rows.shape[1] // LANES * LANES
    lanes = xp.reshape(rows[:, :whole], (count, whole // LANES, LANES))
    sums = xp.cumulative_sum(lanes, axis=1, include_initial=True)[:, -1, :]
    while sums.shape[1] > 1:
        sums = sums[:, ::2] + sums[:, 1::2]
    return xp.cumulative_sum(sums if whole == rows.shape[1] else xp.concat([sums, rows[:, whole:]], axis=1), axis=1)[
        :, -1
    ]


@lru_cache(1)
def area_weights(n: int) -> Array:
    """What a pair that is kept from rank t on adds to the area under R_NX, for t from 0."""
    k = np.arange(1.0, n - 1)
    per_k = (n - 1) / (k * k * (n - 1 - k)) / (1 / k).sum()
    return np.rint(np.concatenate([[0], np.cumsum(per_k[::-1])[::-1], [0]]) * WEIGHT_UNIT).astype(np.int64)


@tally(Needs(in_embedding=Depth.ALL, in_data=Depth.ALL), rnx_area=Merge.ROWS)
def rnx_area(block: Block) -> Any:
    """A perfect copy gains one pair at each rank, so the area falls short of 1 by the pairs that come late."""
    xp = block.xp
    t = xp.arange(block.plan.n, device=block.queries.device)
    late = xp.astype(t < block.in_embedding, xp.int8) - xp.astype(t > block.in_data, xp.int8)
    shortfall = xp.sum(late * shim.like(xp, t, area_weights(block.plan.n)), axis=1)
    return 1 - xp.astype(shortfall, xp.float64) / WEIGHT_UNIT


def _one_way(**need: Depth) -> tuple[Tally, ...]:
    return tuple(replace(each, needs=Needs(**need)) for each in (by_rank, totals))  # type: ignore[arg-type]


# Half the work. The kept pairs and that direction's penalties come out right, and the other direction's do not.
FROM_DATA, FROM_EMBEDDING = _one_way(in_embedding=Depth.MAX_K), _one_way(in_data=Depth.MAX_K)
# Less still: the kept pairs follow from the two lists of neighbors.
FROM_LISTS = _one_way(order=Depth.MAX_K)
