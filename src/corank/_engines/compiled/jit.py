"""The one place that sets how loops are compiled.

Loops index with unsigned integers or count up from zero, which spares the check for negative indices.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from corank._engines.compiled.cache import Cache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cached(function: Function, **options: object) -> Function:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    compiled._cache = Cache(function)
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


class Subroutine:
    """A large loop that kernels call as `call(address, arguments)`. Numba would compile a copy into each caller.

    An address holds for one process, so a cached kernel must be given it as an argument.
    The loop returns an integer, and takes arguments of the types of the examples.
    """

    def __init__(self, function: Callable[..., int], *examples: object) -> None:
        self._compiled: Any = _cached(function)
        self._kinds = kinds = tuple(map(numba.typeof, examples))

        def generate(context: Any, builder: Any, _: Any, given: Sequence[Any]) -> Any:
            convention, arguments = context.call_conv, cgutils.unpack_tuple(builder, given[1])
            callee = builder.inttoptr(given[0], convention.get_function_type(types.int64, kinds).as_pointer())
            status, result = convention.call_function(builder, callee, types.int64, kinds, arguments)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return result

        def call(_: Any, address: Any, arguments: Any) -> Any:
            return types.int64(types.int64, types.Tuple(kinds)), generate

        self.call = intrinsic(call)

    @cached_property
    def address(self) -> int:
        self._compiled.compile(types.int64(*self._kinds))
        compiled = self._compiled.overloads[self._kinds]
        return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _borrowed(_: Any, kind: Any) -> Any:
    """A kernel's argument, with arrays whose references are not counted. Counting is atomic, and so is slow."""

    def generate(context: Any, builder: Any, _: Any, given: Sequence[Any]) -> Any:
        def borrow(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, list(map(borrow, kind, cgutils.unpack_tuple(builder, value))))
            if not isinstance(kind, types.Array):
                return value
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()

        return borrow(kind, given[0])

    return kind(kind), generate


borrowed = intrinsic(_borrowed)
