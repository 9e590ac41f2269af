"""What a block function is given besides its queries."""

import math
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from corank._core.types import Array

Made = TypeVar("Made")

CACHE_LINE = 64


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An array that starts on a cache line, so that its vectors do not straddle two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


class Workspace:
    """One thread's reusable buffers, and its way of hearing that the run was abandoned."""

    def __init__(self, cancelled: threading.Event | None = None) -> None:
        self._cancelled = cancelled
        self._buffers: dict[Hashable, Any] = {}

    def buffer(self, name: Hashable, shape: tuple[int, ...], dtype: type) -> Array:
        """An uninitialized array, valid until the same name is asked for again."""
        size = math.prod(shape)
        held = self._buffers.get((name, dtype))
        if held is None or held.size < size:
            held = self._buffers[name, dtype] = aligned_empty((size,), dtype)
        return held[:size].reshape(shape)

    def once(self, make: Callable[[int], Made], size: int) -> Made:
        """What `make(size)` gave when this thread first asked for it."""
        if (make, size) not in self._buffers:
            self._buffers[make, size] = make(size)
        return self._buffers[make, size]

    def stop_if_cancelled(self) -> None:
        if self._cancelled is not None and self._cancelled.is_set():
            raise CancelledError


BlockFunction: TypeAlias = Callable[[Array, Workspace], Any]
# Takes a block's number and its result, in whatever order blocks finish.
Receiver: TypeAlias = Callable[[int, Any], None]
