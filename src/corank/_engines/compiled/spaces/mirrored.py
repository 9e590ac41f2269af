"""Use each product for both of its points, as far as a fixed amount of memory allows."""

import math
import threading
from collections import defaultdict
from copy import copy
from itertools import groupby

import numpy as np

from corank._core.types import Array
from corank._engines.compiled.jit import kernel
from corank._engines.compiled.spaces.coordinates import WIDE, CoordinateSpace
from corank._engines.compiled.vectors import Code, Memory, Value, transposed, vector_routine
from corank._engines.scheduling.workspace import Workspace, aligned_empty
from corank._engines.spaces.base import Space

_BYTES_FOR_TILES = 192 << 20


def mirrored(space: Space, height: int) -> Space:
    """For one pass over all points, in blocks of `height`, in one process.

    Which values are mirrored depends on timing. Both copies lie within the error bound, so no rank does.
    """
    if not isinstance(space, CoordinateSpace) or space.width < WIDE:
        return space
    sharing = copy(space)
    sharing.fill = _Mirror(space, height).fill  # type: ignore[method-assign]
    return sharing


@vector_routine
def _transpose_squares(
    code: Code, source: Memory, stride: Value, shape: tuple[Value, Value], target: Memory, height: Value
) -> Value:
    """As far as whole vectors reach. Returns the length of one."""
    lanes = source.lanes
    for row in code.loop(shape[0] & -lanes, lanes):
        for column in code.loop(shape[1] & -lanes, lanes):
            square = []
            for i in range(lanes):
                source.prefetch((row + lanes + i) * stride + column)
                square.append(source.load((row + i) * stride + column, lanes))
            for i, vector in enumerate(transposed(square)):
                target.store((column + i) * height + row, vector)
    return height.like(lanes)


@kernel
def transpose(block: Array, start: int, stop: int, tile: Array) -> None:
    rows, columns = len(block), stop - start
    lanes = _transpose_squares(block[0, start:], block.shape[1], (rows, columns), tile, tile.shape[1])
    for row in range(rows):
        for column in range(columns & -lanes if row < rows & -lanes else 0, columns):
            tile[column, row] = block[row, start + column]


def _widest_band(blocks: int, tiles: int) -> int:
    """Halfway through, a band holds a triangle of tiles, cut off by a square of half the blocks."""
    half = blocks // 2
    if 2 * tiles <= half**2:
        return math.isqrt(2 * tiles)
    return blocks - math.isqrt(2 * max(0, half**2 - tiles))


class _Mirror:
    """Each block leaves its tiles, transposed, for the blocks that follow within a band."""

    def __init__(self, space: CoordinateSpace, height: int) -> None:
        self._space, self._height = space, height
        self._blocks = math.ceil(space.n / height)
        room = _BYTES_FOR_TILES // (height * height * np.dtype(space.dtype).itemsize)
        self._band = _widest_band(self._blocks, room)
        # Tiles are reused, because fresh memory is slow. Pages that stay untouched cost nothing.
        self._spare = list(aligned_empty((min(room, self._blocks**2 // 2), height, height), space.dtype))
        self._lock = threading.Lock()
        self._started: set[int] = set()
        self._left_for: defaultdict[int, dict[int, Array]] = defaultdict(dict)

    def _points(self, first_block: int, last_block: int) -> range:
        return range(first_block * self._height, min((last_block + 1) * self._height, self._space.n))

    def fill(self, queries: Array, out: Array, workspace: Workspace) -> None:
        own, height = int(queries[0]) // self._height, self._height
        if not np.array_equal(queries, self._points(own, own)):
            self._space.fill(queries, out, workspace)
            return
        with self._lock:
            self._started.add(own)
            tiles = self._left_for.pop(own, {})
        for block, tile in tiles.items():
            out[:, block * height : (block + 1) * height] = tile[: len(out)]
        with self._lock:
            self._spare += tiles.values()
        for is_known, run in groupby(range(self._blocks), tiles.__contains__):
            if not is_known:
                blocks = list(run)
                self._space.fill_points(queries, self._points(blocks[0], blocks[-1]), out, workspace)
        for later in range(own + 1, min(own + 1 + self._band, self._blocks)):
            with self._lock:
                if later in self._started or not self._spare:
                    continue
                tile = self._spare.pop()
            points = self._points(later, later)
            transpose(out, points.start, points.stop, tile)
            with self._lock:
                if later in self._started:
                    self._spare.append(tile)
                else:
                    self._left_for[later][own] = tile
