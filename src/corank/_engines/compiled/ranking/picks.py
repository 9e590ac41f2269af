"""What picking from whole rows, from a tree and from cells share."""

import math

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import helper
from corank._engines.compiled.vectors import Code, Memory, Value, vector_routine

# The points picked from all rows, end to end; their values; and where each row starts.
# Whatever fills it tells whether they fit.
Picked = tuple[Array, Floats, Array]

SCANNED_AT_ONCE = 64
_BISECTIONS = 40


@vector_routine
def those_up_to(code: Code, values: Memory, start: Value, limit: Value) -> Value:
    """A bit for each of the next values."""
    return (values.load(start, SCANNED_AT_ONCE) <= limit).bits()


@helper
def first_bits(count: int) -> int:
    """Those that stand for values before the end of a row."""
    return -1 if count >= SCANNED_AT_ONCE else (1 << count) - 1


@helper
def cutoff_for(values: Array, count: int) -> float:
    """A value with at least `count` values at or below it, and seldom many more."""
    floor = 0.0  # only inner products lie below it
    for i in range(len(values)):
        floor = min(floor, values[i] if values[i] > -math.inf else 0.0)
    low, high = floor, math.inf
    trial = float(max(values[0], values[len(values) // 2]))
    for _ in range(_BISECTIONS):
        bound, below = values.dtype.type(trial), np.int32(0)
        for i in range(len(values)):
            below = np.int32(below + (values[i] <= bound))
        if below >= count:
            high = float(bound)
            if below <= count + count // 8:
                break
        else:
            low = trial
        trial = (low + high) / 2 if high < math.inf else floor + 4 * (trial - floor)
    return high
