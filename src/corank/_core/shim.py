"""What the array API standard lacks. NumPy does it, on the host."""

from typing import Any

import numpy as np

from corank._core.types import Array


def to_host(array: Any) -> Array:
    return np.asarray(array) if isinstance(array, np.ndarray | np.generic) else np.from_dlpack(array, device="cpu")


def like(xp: Any, other: Any, array: Any) -> Any:
    """A host array, where another lives."""
    return xp.asarray(array, device=other.device)


def take(xp: Any, values: Any, places: Any) -> Any:
    """`values[places]`, for places of any shape."""
    return xp.reshape(xp.take(values, xp.reshape(places, (-1,))), places.shape)


def scatter(xp: Any, places: Any, values: Any, width: int, blank: int = 0) -> Any:
    """Rows in which `values[row, t]` stands at `places[row, t]`."""
    rows = np.full((places.shape[0], width), blank, to_host(values).dtype)
    np.put_along_axis(rows, to_host(places), to_host(values), axis=1)
    return like(xp, places, rows)


def bincount(xp: Any, bins: Any, size: int, weights: Any = None) -> Any:
    flat = None if weights is None else to_host(weights).ravel()
    return like(xp, bins, np.bincount(to_host(bins).ravel(), flat, size))
