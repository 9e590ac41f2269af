"""Break ties at random, in a way that depends only on the seed, the space, the query and the tied points."""

from itertools import pairwise

import numpy as np

from corank._core.types import Array

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def _mix(state: Array) -> Array:
    """SplitMix64's output function."""
    state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> 31)


def shuffled(points: Array, tied: Array, queries: Array, salt: np.uint64) -> Array:
    """In each group of tied points, the j-th trades places with a random one up to it. The first seeds the draws.

    Each point has a flag, for a tie with the one before it, and its query.
    """
    points, places = points.copy(), np.flatnonzero(tied)
    firsts = np.maximum.accumulate(np.where(tied, 0, np.arange(tied.size)))[places]
    steps = places - firsts
    seeds = _mix(salt + queries[places].astype(np.uint64) * _GOLDEN_GAMMA)
    states = _mix(seeds + points[firsts].astype(np.uint64) * _GOLDEN_GAMMA) + steps.astype(np.uint64) * _GOLDEN_GAMMA
    others = firsts + ((_mix(states) >> 11) * 2.0**-53 * (steps + 1)).astype(np.int64)
    # All groups take each step at once.
    by_step = np.argsort(steps, kind="stable")
    places, others = places[by_step], others[by_step]
    for start, stop in pairwise(np.cumsum(np.bincount(steps)).tolist()):
        own, other = places[start:stop], others[start:stop]
        points[own], points[other] = points[other], points[own]
    return points
