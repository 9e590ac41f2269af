"""Break ties at random, with the same draws as the array engine."""

import numpy as np

from corank._core.types import Array
from corank._engines.compiled.jit import helper, kernel

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@helper
def _mix(state: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def shuffle_ties(points: Array, tied: Array, starts: Array, queries: Array, salt: np.uint64) -> None:
    """Shuffle each group of tied points. Groups arrive sorted by row number, and the first seeds the rest."""
    for row in range(len(queries)):
        seed = _mix(salt + np.uint64(queries[row]) * _GOLDEN_GAMMA)
        first, state = starts[row], seed
        for t in range(starts[row] + 1, starts[row + 1]):
            if not tied[t]:
                first = t
                continue
            if t == first + 1:
                state = _mix(seed + np.uint64(points[first]) * _GOLDEN_GAMMA)
            state += _GOLDEN_GAMMA
            draw = (_mix(state) >> np.uint64(11)) * 2.0**-53
            other = first + int(draw * (t - first + 1))
            points[t], points[other] = points[other], points[t]
