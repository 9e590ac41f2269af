"""Write explicit vector code, for the few loops that Numba's compiler does not vectorize well.

A `vector_routine` runs once, at compile time, and emits LLVM instructions into the kernel that calls it.
So its Python loops are unrolled and its lists live in registers. Arrays are flat, and nothing checks bounds.
The instructions are portable, except for two that AVX-512 has and that are spelled out for other processors.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partialmethod, wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype
from numpy.typing import DTypeLike

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
HAS_AVX512 = {"+avx512f", "+avx512vl"} <= set(_FEATURES)
VECTOR_BYTES = 64 if HAS_AVX512 else 32 if "+avx2" in _FEATURES else 16
IS_AMD = "+sse4a" in _FEATURES
_IS_BIG_ENDIAN = sys.byteorder == "big"


def _llvm_type(dtype: np.dtype, lanes: int | None) -> Any:
    if dtype.kind == "f":
        element = ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    else:
        element = ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)
    return element if lanes is None else ir.VectorType(element, lanes)


@dataclass(frozen=True)
class Value:
    """A number or a vector of the compiled code. In arithmetic, the right side takes the type of the left."""

    code: "Code"
    llvm: Any
    dtype: np.dtype

    @property
    def lanes(self) -> int | None:
        return self.llvm.type.count if isinstance(self.llvm.type, ir.VectorType) else None

    def like(self, other: "Value | float") -> "Value":
        """`other` in this type, repeated in each lane."""
        if not isinstance(other, Value):
            return self.code.constant(other, self.dtype, self.lanes)
        other = other.astype(self.dtype)
        return other.repeat(self.lanes) if self.lanes and not other.lanes else other

    def astype(self, dtype: DTypeLike) -> "Value":
        """Floats become integers by truncation, and must fit the signed type."""
        dtype, builder = np.dtype(dtype), self.code.builder
        wider = dtype.itemsize > self.dtype.itemsize or self.dtype.kind == "b"
        if self.dtype.kind == "f":
            cast = builder.fptosi if dtype.kind != "f" else builder.fpext if wider else builder.fptrunc
        elif dtype.kind == "f":
            cast = builder.sitofp
        else:
            cast = builder.trunc if not wider else builder.sext if self.dtype.kind == "i" else builder.zext
        return Value(self.code, cast(self.llvm, _llvm_type(dtype, self.lanes)), dtype)

    def bits(self) -> "Value":
        """The bits of floats, as unsigned integers; or of a vector of truth values, as one integer."""
        if self.dtype.kind == "b":
            packed = self.code.builder.bitcast(self.llvm, ir.IntType(self.lanes))
            return Value(self.code, self.code.builder.zext(packed, ir.IntType(64)), np.dtype(np.int64))
        dtype = np.dtype(f"u{self.dtype.itemsize}")
        return Value(self.code, self.code.builder.bitcast(self.llvm, _llvm_type(dtype, self.lanes)), dtype)

    def count_ones(self) -> "Value":
        name = f"llvm.ctpop.{f'v{self.lanes}' if self.lanes else ''}i{8 * self.dtype.itemsize}"
        return self._with(self.code.call(name, self.llvm.type, self.llvm))

    def low_halves(self) -> "Value":
        """Of a vector of 64-bit integers. It takes fewer instructions than `astype`."""
        assert self.lanes
        halves = self.code.builder.bitcast(self.llvm, _llvm_type(np.dtype(np.uint32), 2 * self.lanes))
        both = Value(self.code, halves, np.dtype(np.uint32))
        return both.shuffle(both, range(_IS_BIG_ENDIAN, 2 * self.lanes, 2))

    def repeat(self, lanes: int) -> "Value":
        single = vector_of([self])
        return single.shuffle(single, [0] * lanes)

    def shuffle(self, other: "Value", places: Sequence[int]) -> "Value":
        """Lanes picked from this vector followed by the other."""
        picks = ir.VectorType(ir.IntType(32), len(places))(list(places))
        return self._with(self.code.builder.shuffle_vector(self.llvm, other.llvm, picks))

    def lane(self, place: int) -> "Value":
        return self._with(self.code.builder.extract_element(self.llvm, ir.IntType(32)(place)))

    def where(self, if_true: "Value", if_false: "Value | float") -> "Value":
        return if_true._with(self.code.builder.select(self.llvm, if_true.llvm, if_true.like(if_false).llvm))

    def minimum(self, other: "Value | float") -> "Value":
        return (self < other).where(self, other)

    def maximum(self, other: "Value | float") -> "Value":
        return (self > other).where(self, other)

    def in_order(self, other: "Value") -> tuple["Value", "Value"]:
        """The lower and the higher of two integers. Intel's AVX-512 has one port for min and max, but two for xor."""
        lower = self.minimum(other)
        return lower, self ^ other ^ lower if HAS_AVX512 else self.maximum(other)

    def add_product(self, a: "Value", b: "Value") -> "Value":
        """self + a * b, rounded once or twice as suits the processor."""
        name = f"llvm.fmuladd.v{self.lanes}f{8 * self.dtype.itemsize}"
        return self._with(self.code.call(name, self.llvm.type, a.llvm, b.llvm, self.llvm))

    def _with(self, llvm: Any) -> "Value":
        return Value(self.code, llvm, self.dtype)

    def _apply(self, instruction: str, other: "Value | float") -> "Value":
        emit = getattr(self.code.builder, "f" + instruction if self.dtype.kind == "f" else instruction)
        return self._with(emit(self.llvm, self.like(other).llvm))

    def _compare(self, operator: str, other: "Value | float") -> "Value":
        builder = self.code.builder
        emit = {"f": builder.fcmp_ordered, "i": builder.icmp_signed, "u": builder.icmp_unsigned}[self.dtype.kind]
        return Value(self.code, emit(operator, self.llvm, self.like(other).llvm), np.dtype(bool))

    __add__ = partialmethod(_apply, "add")
    __sub__ = partialmethod(_apply, "sub")
    __mul__ = partialmethod(_apply, "mul")
    __truediv__ = partialmethod(_apply, "div")  # of floats
    __and__ = partialmethod(_apply, "and_")
    __xor__ = partialmethod(_apply, "xor")
    __or__ = partialmethod(_apply, "or_")
    __lshift__ = partialmethod(_apply, "shl")
    __rshift__ = partialmethod(_apply, "lshr")
    __lt__ = partialmethod(_compare, "<")
    __le__ = partialmethod(_compare, "<=")
    __gt__ = partialmethod(_compare, ">")
    equals = partialmethod(_compare, "==")


@dataclass(frozen=True)
class Memory:
    """A contiguous array of the compiled code, indexed as if it were flat."""

    code: "Code"
    start: Any
    dtype: np.dtype

    @property
    def lanes(self) -> int:
        return VECTOR_BYTES // self.dtype.itemsize

    def after(self, count: Value | int) -> "Memory":
        return Memory(self.code, self._address(count, None), self.dtype)

    def load(self, index: Value | int, lanes: int | None = None) -> Value:
        """A vector from this index on, or one number if no lanes are given."""
        return Value(self.code, self.code.builder.load(self._address(index, lanes), align=1), self.dtype)

    def store(self, index: Value | int, value: Value) -> None:
        self.code.builder.store(value.astype(self.dtype).llvm, self._address(index, value.lanes), align=1)

    def view(self, dtype: DTypeLike) -> "Memory":
        dtype = np.dtype(dtype)
        return Memory(self.code, self.code.builder.bitcast(self.start, _llvm_type(dtype, None).as_pointer()), dtype)

    def load_each(self, index: Value, count: int) -> Iterator[Value]:
        """32-bit numbers from this index on. They are loaded in pairs, as they are asked for."""
        for offset in range(0, count - 1, 2):
            pair = self.after(index + offset).view(np.uint64).load(0)
            yield from ((pair >> shift).astype(self.dtype) for shift in ((32, 0) if _IS_BIG_ENDIAN else (0, 32)))
        if count % 2:
            yield self.load(index + (count - 1))

    def as_table(self, size: int) -> Callable[["Memory"], Value]:
        """Look up the top bytes of a stored vector in 32-bit numbers that stay. The size is 32, 64, 128 or 256."""
        if not HAS_AVX512:
            top_bytes = range(0 if _IS_BIG_ENDIAN else 3, VECTOR_BYTES, 4)
            return lambda stored: vector_of([self.load(stored.view(np.uint8).load(top)) for top in top_bytes])
        held = [self.load(first, 16).llvm for first in range(0, size, 16)]

        def look_up(stored: Memory) -> Value:
            indices, parts, bit = stored.load(0, 16) >> 24, [], 32
            for low, high in zip(held[::2], held[1::2], strict=True):
                part = self.code.call("llvm.x86.avx512.vpermi2var.d.512", low.type, low, indices.llvm, high)
                parts.append(Value(self.code, part, self.dtype))
            while len(parts) > 1:
                is_high = (indices & bit) > 0
                parts, bit = [is_high.where(parts[i + 1], parts[i]) for i in range(0, len(parts), 2)], 2 * bit
            return parts[0]

        return look_up

    def append(self, index: Value, values: Value, chosen: Value) -> Value:
        """Write the chosen lanes from `index` on, and give the index after them. Spoils a vector's worth past it."""
        lanes = values.lanes
        if not lanes:
            self.store(index, values)
            return index + chosen
        if not HAS_AVX512:
            for lane in range(lanes):
                index = self.append(index, values.lane(lane), chosen.lane(lane))
            return index
        name = f"llvm.x86.avx512.mask.compress.v{lanes}{values.dtype.kind.replace('u', 'i')}{8 * values.dtype.itemsize}"
        packed = self.code.call(name, values.llvm.type, values.llvm, values.llvm, chosen.llvm)
        self.store(index, Value(self.code, packed, values.dtype))
        return index + chosen.bits().count_ones()

    def scatter(self, index: Value, value: Value) -> None:
        """Store out of order. Intel's processors fetch lines for writes one by one, but prefetch many at once."""
        if not IS_AMD:
            self.prefetch(index, into_first_level=True)
        self.store(index, value)

    def prefetch(self, index: Value | int, *, into_first_level: bool = False) -> None:
        """Start to bring a line into cache. Any index is safe."""
        address = self.code.builder.bitcast(self._address(index, None), ir.IntType(8).as_pointer())
        for_reading, keep_close, as_data = map(ir.IntType(32), (0, 2 + into_first_level, 1))
        self.code.call("llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, as_data)

    def _address(self, index: Value | int, lanes: int | None) -> Any:
        place = self.code.builder.gep(self.start, [self.code.constant(0, np.int64).like(index).llvm])
        return self.code.builder.bitcast(place, _llvm_type(self.dtype, lanes).as_pointer())


class Variable:
    """A value that changes from one turn of a compiled loop to the next."""

    def __init__(self, first: Value) -> None:
        self._first, self._builder = first, first.code.builder
        self._slot = cgutils.alloca_once_value(self._builder, first.llvm)

    @property
    def value(self) -> Value:
        return Value(self._first.code, self._builder.load(self._slot), self._first.dtype)

    @value.setter
    def value(self, new: Value) -> None:
        self._builder.store(new.llvm, self._slot)


@dataclass(frozen=True)
class Code:
    """The function being compiled."""

    builder: Any

    def constant(self, number: float | list[int], dtype: DTypeLike, lanes: int | None = None) -> Value:
        return Value(self, _llvm_type(np.dtype(dtype), lanes)(number), np.dtype(dtype))

    def loop(self, stop: Value, step: Value | int = 1, *, brief: bool = False) -> Iterator[Value]:
        """A loop from zero in the compiled code. Its Python body runs once.

        A brief loop is neither unrolled nor vectorized, which would only make it slow to compile.
        """
        stop, module = stop.astype(np.int64), self.builder.module
        with cgutils.for_range_slice(self.builder, stop.like(0).llvm, stop.llvm, stop.like(step).llvm) as (index, _):
            yield Value(self, index, stop.dtype)
            last_block = self.builder.block
        if brief:
            hint = module.add_metadata(["llvm.loop.disable_nonforced"])
            identity = ir.MDValue(module, [], str(len(module.metadata)))
            identity.operands = identity, hint  # LLVM wants a loop's metadata to begin with itself
            last_block.terminator.set_metadata("llvm.loop", identity)

    def sweep(self, stop: Value, lanes: int) -> Iterator[tuple[Value, int | None]]:
        """Indices with their lanes: a loop over whole vectors, then one over the numbers that are left."""
        whole = stop & -lanes
        yield from ((index, lanes) for index in self.loop(whole, lanes))
        yield from ((whole + index, None) for index in self.loop(stop - whole, brief=True))

    def count_from(self, first: Value, dtype: DTypeLike, lanes: int | None) -> Value:
        return self.constant(list(range(lanes)) if lanes else 0, dtype, lanes) + first

    def only_if(self, condition: Value) -> AbstractContextManager[None]:
        return self.builder.if_then(condition.llvm)

    def either(self, usual: Value) -> AbstractContextManager[tuple[Any, Any]]:
        """A block for the usual case, and one for the other."""
        return self.builder.if_else(usual.llvm, likely=True)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, signature, name), arguments)


def vector_of(numbers: Sequence[Value]) -> Value:
    code, dtype = numbers[0].code, numbers[0].dtype
    vector = code.constant(0, dtype, len(numbers)).llvm
    for lane, number in enumerate(numbers):
        vector = code.builder.insert_element(vector, number.llvm, ir.IntType(32)(lane))
    return Value(code, vector, dtype)


def side_by_side(vectors: Sequence[Value]) -> Value:
    """One vector from equal ones, whose number is a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    first, second = side_by_side(vectors[: len(vectors) // 2]), side_by_side(vectors[len(vectors) // 2 :])
    return first.shuffle(second, range(2 * (first.lanes or 0)))


def running_sums(vector: Value, lanes: int) -> Value:
    """Each lane plus all lanes before it."""
    for power in range(lanes.bit_length() - 1):
        vector += vector.like(0).shuffle(vector, range(lanes - 2**power, 2 * lanes - 2**power))
    return vector


def across_lanes(vector: Value, combine: Callable[[Value, Value], Value]) -> Value:
    """One number from all lanes, by halves."""
    while half := (vector.lanes or 0) // 2:
        vector = combine(vector.shuffle(vector, range(half)), vector.shuffle(vector, range(half, 2 * half)))
    return vector.lane(0)


def transposed(square: Sequence[Value]) -> list[Value]:
    """Swap the lanes and the places of as many vectors as each has lanes."""
    size = len(square)
    # AVX2 shuffles fast only within each half of a vector, so the halves trade places once, at the end.
    part = size // 2 if VECTOR_BYTES == 32 else size
    pairs = [lane // part * part + lane % part // 2 + size * (lane % 2) for lane in range(size)]
    picks = pairs, [lane + part // 2 for lane in pairs]

    def within_parts(rows: Sequence[Value]) -> list[Value]:
        for _ in range(part.bit_length() - 1):
            rows = [rows[i].shuffle(rows[i + part // 2], pick) for i in range(part // 2) for pick in picks]
        return list(rows)

    if part == size:
        return within_parts(square)
    both = list(zip(within_parts(square[:part]), within_parts(square[part:]), strict=True))
    halves = [[start + side + lane for side in (0, size) for lane in range(part)] for start in (0, part)]
    return [upper.shuffle(lower, half) for half in halves for upper, lower in both]


def vector_routine(emit: Callable[..., Value | None]) -> Callable[..., Any]:
    """Kernels call the result without the first argument, a `Code`, and get back an integer: the value, or 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        code = Code(builder)

        def wrap(kind: Any, argument: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                members = tuple(map(wrap, kind, cgutils.unpack_tuple(builder, argument)))
                return kind.instance_class(*members) if isinstance(kind, types.BaseNamedTuple) else members
            if not isinstance(kind, types.Array):
                return Value(code, argument, as_dtype(kind))
            if kind.layout != "C":
                raise TypeError(f"{emit.__name__} needs contiguous arrays.")
            return Memory(code, context.make_array(kind)(context, builder, argument).data, as_dtype(kind.dtype))

        return code.constant(0, np.int64).like(emit(code, *map(wrap, signature.args, arguments)) or 0).llvm

    @wraps(emit)
    def typed(_: Any, *kinds: Any) -> Any:
        return types.int64(*map(types.unliteral, kinds)), generate

    return intrinsic(typed)


@vector_routine
def write_range(code: Code, values: Memory, size: Value, out: Memory) -> None:
    """The lowest and the highest that are not NaN. The size is a multiple of 16."""
    low, high = (Variable(code.constant(end, values.dtype, 16)) for end in (np.inf, -np.inf))
    for first in code.loop(size, 16, brief=True):
        own = values.load(first, 16)
        low.value, high.value = own.minimum(low.value), own.maximum(high.value)
    out.store(0, across_lanes(low.value, Value.minimum))
    out.store(1, across_lanes(high.value, Value.maximum))


@vector_routine
def gather(code: Code, source: Memory, places: Memory, size: Value, out: Memory) -> None:
    for i in code.loop(size):
        out.store(i, source.load(places.load(i)))
