"""Reorder groups of tied points, which arrive by row number. Each has a flag, for a tie with the one before it."""

from itertools import pairwise
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.types import Array
from corank._engines.hashing import GOLDEN_GAMMA, mix, mix_signed
from corank._engines.ties import Ties


def in_order_of(ties: Ties, xp: Any, points: Any, tied: Any, queries: Any, columns: Any) -> Any:
    """Each point comes with its query's row in the space, and that query's own column."""
    if ties.salt is None or not xp.any(tied):
        return points
    is_member = tied | xp.roll(tied, -1)
    members, flags = points[is_member], tied[is_member]
    if ties.tokens is None:
        members, flags, own = (shim.to_host(each) for each in (members, flags, columns[is_member]))
        points[is_member] = shim.like(xp, points, _shuffled(members, flags, own, ties.salt))
    else:
        tokens = shim.like(xp, points, ties.tokens)
        seeds = mix_signed(tokens[queries[is_member]] + int(ties.salt))
        points[is_member] = members[_by_key(xp, tokens[members], flags, seeds)]
    return points


def _by_key(xp: Any, tokens: Any, tied: Any, seeds: Any) -> Any:
    groups = xp.cumulative_sum(xp.astype(~tied, xp.int64)) - 1
    so_far = xp.cumulative_sum(tokens)
    sums = so_far[xp.roll(~tied, -1)] - (so_far - tokens)[~tied]
    order = xp.argsort(mix_signed(mix_signed(seeds + sums[groups]) + tokens))
    return order[xp.argsort(groups[order], stable=True)]


def _shuffled(points: Array, tied: Array, queries: Array, salt: np.uint64) -> Array:
    """In each group of tied points, the j-th trades places with a random one up to it. The first seeds the draws."""
    points, places = points.copy(), np.flatnonzero(tied)
    firsts = np.maximum.accumulate(np.where(tied, 0, np.arange(tied.size)))[places]
    steps = places - firsts
    seeds = mix(salt + queries[places].astype(np.uint64) * GOLDEN_GAMMA)
    states = mix(seeds + points[firsts].astype(np.uint64) * GOLDEN_GAMMA) + steps.astype(np.uint64) * GOLDEN_GAMMA
    others = firsts + ((mix(states) >> 11) * 2.0**-53 * (steps + 1)).astype(np.int64)
    # All groups take each step at once.
    by_step = np.argsort(steps, kind="stable")
    places, others = places[by_step], others[by_step]
    for start, stop in pairwise(np.cumsum(np.bincount(steps)).tolist()):
        own, other = places[start:stop], others[start:stop]
        points[own], points[other] = points[other], points[own]
    return points
