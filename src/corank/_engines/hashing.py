"""SplitMix64's output function, from which every order of ties is drawn. No two inputs give the same output."""

from typing import Any

import numpy as np

from corank._core.types import Array

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
FIRST_FACTOR, SECOND_FACTOR = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def mix(state: Array) -> Array:
    state = (state ^ (state >> np.uint64(30))) * FIRST_FACTOR
    state = (state ^ (state >> np.uint64(27))) * SECOND_FACTOR
    return state ^ (state >> np.uint64(31))


def mix_signed(state: Any) -> Any:
    """The same bits from int64, since PyTorch cannot compute with uint64."""

    def folded(state: Any, shift: int) -> Any:
        return state ^ ((state >> shift) & ((1 << (64 - shift)) - 1))

    state = folded(state, 30) * (int(FIRST_FACTOR) - 2**64)
    return folded(folded(state, 27) * (int(SECOND_FACTOR) - 2**64), 31)
