"""The one place that sets how loops are compiled.

Loops index with unsigned integers or count up from zero, which spares the check for negative indices.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _source_digest() -> str:
    """Of all that a kernel may call in another file."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    for pattern in ("_jit.py", "_vectors.py", "_ranking/*.py", "_spaces/*.py", "_tallies/*.py"):
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


class _Cache(FunctionCache):
    """Numba's own cache notices changes only in a kernel's file, and would keep old copies of its callees."""

    def _index_key(self, *arguments: object) -> object:
        return super()._index_key(*arguments), _source_digest()


def _cached(function: Function, **options: object) -> Function:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = _Cache(function)
    return compiled


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls."""
    return _cached(function)


def summing_kernel(function: Function) -> Function:
    """Compile a loop whose float sums may be reordered. Never for a sum that decides a rank."""
    return _cached(function, fastmath={"reassoc"})


def helper(function: Function) -> Function:
    """Compile a small loop that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def subroutine(function: Function) -> Function:
    """Compile a loop that only kernels call, and that is too large to copy into each."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)
