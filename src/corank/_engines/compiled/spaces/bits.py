"""Hamming distances of packed bits, a vector of points at a time."""

from typing import Any

import numpy as np

from corank._core.types import Array
from corank._engines.compiled.jit import kernel
from corank._engines.compiled.vectors import Code, Memory, Value, Variable, vector_routine
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.bits import BitSpace

_BYTES_IN_CACHE = 1 << 15
_MOST_BITS_FOR_FLOAT32 = 1 << 24


@vector_routine
def _count_differences(
    code: Code, own: Memory, words: Memory, shape: tuple[Value, Value], n: Value, out: Memory
) -> None:
    count, stride = shape
    for first, lanes in code.sweep(n, words.lanes):
        total = Variable(code.constant(0, np.uint32, lanes))
        for word in code.loop(count, brief=True):
            total.value += (words.load(word * stride + first, lanes) ^ own.load(word * stride)).count_ones()
        out.store(first, total.value)


@kernel
def _fill_rows(words: Array, queries: Array, out: Array) -> None:
    step = 64 * max(1, _BYTES_IN_CACHE // (64 * words.itemsize * len(words)))
    for start in range(0, out.shape[1], step):
        for row in range(len(queries)):
            size = min(step, out.shape[1] - start)
            _count_differences(words[0, queries[row] :], words[0, start:], words.shape, size, out[row, start:])


class CompiledBitSpace(BitSpace):
    efficient_height = 16

    def __init__(self, points: Array, dtype: Any) -> None:
        super().__init__(points, np.uint32)
        self.dtype = dtype if 8 * points.shape[1] <= _MOST_BITS_FOR_FLOAT32 else np.float64

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        _fill_rows(self._words, queries, out)
