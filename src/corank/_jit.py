"""The one place that sets how loops are compiled.

Loops index with unsigned integers or count up from zero, which spares the check for negative indices.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic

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

    def load_overload(self, signature: object, context: object) -> object:
        """Numba would first import all that it can compile, which takes longer than a small job."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None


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
