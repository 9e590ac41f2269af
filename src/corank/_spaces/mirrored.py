"""Use each product for both of its points, as far as a fixed amount of memory allows."""

import math
import threading
from collections import defaultdict
from copy import copy
from itertools import groupby

import numpy as np

from corank._scheduling.workspace import Workspace
from corank._spaces.base import WIDE, CoordinateSpace, Space
from corank._types import Array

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


class _Mirror:
    """Each block leaves its tiles, transposed, for the blocks that follow within a band."""

    def __init__(self, space: CoordinateSpace, height: int) -> None:
        self._space, self._height = space, height
        self._blocks = math.ceil(space.n / height)
        self._band = math.isqrt(2 * _BYTES_FOR_TILES // (height * height * np.dtype(space.dtype).itemsize))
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
            out[:, block * height : (block + 1) * height] = tile
        for is_known, run in groupby(range(self._blocks), tiles.__contains__):
            if not is_known:
                blocks = list(run)
                self._space.fill_points(queries, self._points(blocks[0], blocks[-1]), out, workspace)
        tiles.clear()
        for later in range(own + 1, min(own + 1 + self._band, self._blocks)):
            tile = out[:, later * height : (later + 1) * height].T.copy()
            with self._lock:
                if later not in self._started:
                    self._left_for[later][own] = tile
