"""The plain loop from one point to all others, taken in any order. For a few columns, and one row at a time."""

from collections.abc import Iterator

import numpy as np

from corank._engines.compiled.vectors import Code, Memory, Value, Variable, side_by_side, vector_of, vector_routine
from corank._engines.scheduling.workspace import CACHE_LINE

_POINTS_AT_ONCE, _PLACES_AHEAD = 16, 64


def _columns(rows: list[Memory], width: Value) -> Iterator[tuple[Value, Value]]:
    """Each column's number, and a vector of its values. Columns are loaded in pairs, which are cheap to shuffle."""
    code, size = width.code, len(rows)
    if size == 1:
        yield from ((column, vector_of([rows[0].load(column)])) for column in code.loop(width, brief=True))
        return
    for column, pair in code.sweep(width, 2):
        loaded = [row.load(column, pair) for row in rows]
        if not pair:
            yield column, vector_of(loaded)
            continue
        even, odd = side_by_side(loaded[::2]), side_by_side(loaded[1::2])
        for step in range(pair):
            yield column + step, even.shuffle(odd, [(lane & -2) + step + size * (lane % 2) for lane in range(size)])


def _write_row(points: Memory, width: Value, angular: bool, query: Value, order: Memory, n: Value, out: Memory) -> None:
    code, own = points.code, points.after(query * width)
    for first, lanes in code.sweep(n, _POINTS_AT_ONCE):
        for memory in (order, out):
            for offset in range(0, lanes or 0, CACHE_LINE // memory.dtype.itemsize):
                memory.prefetch(first + offset + _PLACES_AHEAD, into_first_level=True)
        order.prefetch(first + 4 * _PLACES_AHEAD)
        rows = [points.after(width * order.load(first + lane)) for lane in range(lanes or 1)]
        sums = Variable(code.constant(0, np.float64, len(rows)))
        for column, theirs in _columns(rows, width):
            ours = own.load(column)
            sums.value += theirs * ours if angular else (theirs - ours) * (theirs - ours)
        out.store(first, sums.value.like(1) - sums.value if angular else sums.value)


@vector_routine
def values_in_order(
    code: Code, points: Memory, width: Value, angular: Value, query: Value, order: Memory, n: Value, out: Memory
) -> None:
    """The usual widths of a picture get code of their own, without a loop over the columns."""
    with code.either(angular.equals(0)) as (euclidean, cosine):
        with euclidean:
            for usual in (2, 3):
                with code.only_if(width.equals(usual)):
                    _write_row(points, width.like(usual), False, query, order, n, out)
            with code.only_if((width < 2) | (width > 3)):
                _write_row(points, width, False, query, order, n, out)
        with cosine:
            _write_row(points, width, True, query, order, n, out)
