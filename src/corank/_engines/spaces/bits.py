"""Hamming distances of packed bits, by counting the ones in their differences."""

from typing import Any

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space


class BitSpace(Space):
    def __init__(self, points: Array, word: Any = np.uint64) -> None:
        self.n, size = len(points), np.dtype(word).itemsize
        padded = np.zeros((self.n, -(-points.shape[1] // size) * size), np.uint8)
        padded[:, : points.shape[1]] = points
        self._words = np.ascontiguousarray(padded.view(word).T)  # a row for each word
        self.pair_cost = 0.01 * points.shape[1]

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        out[:] = 0
        for word in self._words:
            out += np.bitwise_count(word[queries, None] ^ word[: self.n])

    def exact(self, queries: Array, points: Array) -> Floats:
        return np.bitwise_count(self._words[:, queries] ^ self._words[:, points]).sum(axis=0, dtype=np.float64)
