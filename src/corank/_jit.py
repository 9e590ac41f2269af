"""The one place that sets how loops are compiled.

Numba's cache notices changes only in a kernel's own file, so a kernel stays with its callees.
Loops index with unsigned integers or count up from zero, which spares the check for negative indices.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cached(function: Function, **options: object) -> Function:
    try:
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(**_OPTIONS, **options)(function)


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls."""
    return _cached(function)


def summing_kernel(function: Function) -> Function:
    """Compile a loop whose float sums may be reordered. Never for a sum that decides a rank."""
    return _cached(function, fastmath={"reassoc"})


def helper(function: Function) -> Function:
    """Compile a loop that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
