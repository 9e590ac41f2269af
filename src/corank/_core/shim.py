"""What the array API standard lacks. PyTorch and CuPy have their own, and for others NumPy does it, on the host."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from corank._core.containers import is_from
from corank._core.types import Array


def namespace(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        return np
    from array_api_compat import array_namespace

    return array_namespace(array)


def is_tensor(array: Any) -> bool:
    return is_from(array, "torch", "Tensor")


def is_cupy(array: Any) -> bool:
    return is_from(array, "cupy", "ndarray")


def working_on(device: Any) -> AbstractContextManager[Any]:
    """CuPy computes on the thread's current device, and refuses the arrays of another. Other libraries need nothing."""
    return device if is_from(device, "cupy.cuda", "Device") else nullcontext()


def to_host(array: Any) -> Array:
    if isinstance(array, np.ndarray | np.generic):
        return np.asarray(array)
    if is_tensor(array):
        return array.numpy(force=True)
    return array.get() if is_cupy(array) else np.from_dlpack(array, device="cpu")


def like(xp: Any, other: Any, array: Any) -> Any:
    """An array, where another lives."""
    return on(xp, other.device, array)


def on(xp: Any, device: Any, array: Any) -> Any:
    # PyTorch takes no array that is read-only or runs backwards.
    is_awkward = xp is not np and isinstance(array, np.ndarray)
    return xp.asarray(np.require(array, requirements=["C", "W"]) if is_awkward else array, device=device)


def take(xp: Any, values: Any, places: Any) -> Any:
    """`values[places]`, for places of any shape."""
    return values[places]


def gather(xp: Any, rows: Any, places: Any) -> Any:
    """`take_along_axis`, without a pass to look for negative places."""
    return rows.gather(1, places) if is_tensor(rows) else xp.take_along_axis(rows, places, axis=1)


def sort_rows(xp: Any, rows: Any) -> tuple[Any, Any]:
    """The sorted values, and where each came from. Equal values are in any order."""
    if is_tensor(rows):
        return tuple(rows.sort(dim=1))
    order = xp.argsort(rows, axis=1, stable=is_cupy(rows))  # which has no other
    return gather(xp, rows, order), order


def sum_in_order(xp: Any, terms: Any) -> Any:
    """Of each row, from its first column to its last. On a GPU, even a running sum goes in another order."""
    if xp is np and terms.strides[1] < terms.strides[0]:
        return terms.cumsum(axis=1)[:, -1].copy()
    total = terms[:, 0]
    for column in range(1, terms.shape[1]):
        total = total + terms[:, column]
    return total


def scatter(xp: Any, places: Any, values: Any, width: int, blank: int | None = 0) -> Any:
    """Rows in which `values[row, t]` stands at `places[row, t]`. Without a blank, they must fill every place."""
    if not (xp is np or is_tensor(places) or is_cupy(places)):
        return like(xp, places, scatter(np, to_host(places), to_host(values), width, blank))
    rows = xp.empty((places.shape[0], width), dtype=values.dtype, device=places.device)
    if blank is not None:
        rows[...] = blank
    if is_tensor(places):
        return rows.scatter_(1, places, values.expand_as(places))
    rows[xp.arange(places.shape[0], device=places.device)[:, None], places] = values
    return rows


def put_in_each_row(xp: Any, rows: Any, places: Any, value: float) -> None:
    if xp is np or is_tensor(rows) or is_cupy(rows):
        rows[xp.arange(rows.shape[0], device=rows.device), places] = value
    else:
        rows[places[:, None] == xp.arange(rows.shape[1], device=rows.device)] = value


def bincount(xp: Any, bins: Any, size: int, weights: Any = None) -> Any:
    bins, weights = (None if each is None else xp.reshape(each, (-1,)) for each in (bins, weights))
    if is_tensor(bins) and weights is not None:
        # On a GPU, PyTorch refuses a weighted bincount under use_deterministic_algorithms, and allows this.
        sums = xp.zeros(size, dtype=xp.float64, device=bins.device)
        return sums.index_add_(0, bins, xp.astype(weights, xp.float64, copy=False))
    if is_tensor(bins) or (is_cupy(bins) and bins.size):
        return xp.bincount(bins, weights, size)
    return like(xp, bins, np.bincount(to_host(bins), None if weights is None else to_host(weights), size))
