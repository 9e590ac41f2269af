"""Sums over the columns of each pair of rows, a tile of pairs at a time, with the sums held in registers.

The points are stored in panels: `panels[p, c]` holds column c of the points of panel p, side by side in a cache
line. Panels come in groups, as wide as the widest tile.
"""

from itertools import product

import numpy as np
from numpy.typing import DTypeLike

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import kernel
from corank._engines.compiled.vectors import (
    HAS_AVX512,
    Code,
    Memory,
    Value,
    Variable,
    transposed,
    vector_of,
    vector_routine,
)
from corank._engines.scheduling.workspace import CACHE_LINE

# What is summed. The first two round as the plain loop does; the last may fuse each product with its addition.
# For that one, the panels end with norms and 1, and our own rows with one number that they all share and any other.
SQUARED_DIFFERENCES, ONE_MINUS_PRODUCTS, FUSED_PRODUCTS = range(3)

_PANELS_IN_A_GROUP = 4  # the same on every processor, since panels travel to a cluster's workers
TILE_ROWS = 6
_TILE_VECTORS = 4 if HAS_AVX512 else 2
_BYTES_IN_CACHE = 1 << 17
_GROUPS_AHEAD, _COLUMNS_AHEAD = 2, 4 if HAS_AVX512 else 8


def _panel_width(dtype: DTypeLike) -> int:
    return CACHE_LINE // np.dtype(dtype).itemsize


def _group_width(dtype: DTypeLike) -> int:
    return _PANELS_IN_A_GROUP * _panel_width(dtype)


def shape(points: int, columns: int, dtype: DTypeLike) -> tuple[int, int, int]:
    return -(-points // _group_width(dtype)) * _PANELS_IN_A_GROUP, columns, _panel_width(dtype)


@vector_routine
def _pack_panel(
    code: Code, rows: Memory, count: Value, columns: Value, center: Memory, unit: Value, panel: Memory
) -> None:
    lanes, width = center.lanes, _panel_width(panel.dtype)
    for first in code.loop(count.like(width), lanes, brief=True):
        own = [rows.after((first + lane).minimum(count - 1) * columns) for lane in range(lanes)]
        for column, span in code.sweep(columns, lanes):
            moved = []
            for row in own:
                row.prefetch(column + columns * _group_width(panel.dtype))
                moved.append((row.load(column, span).astype(np.float64) - center.load(column, span)) * unit)
            for step, vector in enumerate(transposed(moved) if span else [vector_of(moved)]):
                panel.store((column + step) * width + first, vector)


@kernel
def pack(rows: Array, center: Floats, unit: float, squared_norms: Floats, panels: Array) -> None:
    """Write (row - center) * unit and, if norms are given, two more columns: the norm, and 1.

    The last group is filled up with copies of the last row.
    """
    width = panels.shape[2]
    for number in range(-(-len(rows) // (width * _PANELS_IN_A_GROUP)) * _PANELS_IN_A_GROUP):
        panel, first = panels[number], min(number * width, len(rows) - 1)
        _pack_panel(rows[first], len(rows) - first, len(center), center, unit, panel)
        for place in range(width if len(squared_norms) else 0):
            panel[-2, place], panel[-1, place] = squared_norms[min(first + place, len(rows) - 1)], 1


def _terms_for(panel: Memory) -> tuple[int, ...]:
    return (FUSED_PRODUCTS, SQUARED_DIFFERENCES, ONE_MINUS_PRODUCTS) if panel.dtype == np.float64 else (FUSED_PRODUCTS,)


def _tile_width(height: int, panels: Memory) -> int:
    """In whole panels. A single row leaves registers for more sums."""
    wanted = (_TILE_VECTORS if height > 1 else 8) * panels.lanes
    return min(_group_width(panels.dtype), max(_panel_width(panels.dtype), wanted))


def _sum_tile(
    term: int, ours: list[Memory], columns: Value, piece: Value, panels: Memory, targets: list[Memory], points: int = 0
) -> None:
    """A few rows against the points of a few panels: so many, or as many as the registers hold."""
    code, lanes, width = panels.code, panels.lanes, _panel_width(panels.dtype)
    offsets = range(0, points or _tile_width(len(ours), panels), lanes)
    sources = [panels.after(columns * (offset & -width) + offset % width) for offset in offsets]
    places = [target.after(offset) for target in targets for offset in offsets]
    is_streamed = len(ours) > 1 and not points
    for place in places[:: width // lanes] if is_streamed else ():
        place.prefetch(_GROUPS_AHEAD * _group_width(panels.dtype))
    for first in code.loop(columns, piece):
        sums = [Variable(code.constant(0, panels.dtype, lanes)) for _ in places]
        low, high = first, (first + piece).minimum(columns)
        if term == FUSED_PRODUCTS:
            # The two last columns open the first piece, with one addition for a pair in place of two products.
            low, high = (low - 2).maximum(0), high - 2
            with code.only_if(first.equals(0)):
                norms = [source.load((columns - 2) * width, lanes) * ours[0].load(columns - 2) for source in sources]
                for total, (row, norm) in zip(sums, product(ours, norms), strict=True):
                    total.value = norm + row.load(columns - 1)
        for step in code.loop(high - low):
            theirs = [source.load((low + step) * width, lanes) for source in sources]
            for source in sources[:: width // lanes] if is_streamed else ():
                source.prefetch((low + step + _COLUMNS_AHEAD) * width, into_first_level=True)
            pairs = ((a, b) for a in (row.load(low + step).repeat(lanes) for row in ours) for b in theirs)
            for total, (a, b) in zip(sums, pairs, strict=True):
                if term == FUSED_PRODUCTS:
                    total.value = total.value.add_product(a, b)
                else:
                    total.value += a * b if term == ONE_MINUS_PRODUCTS else (a - b) * (a - b)
        if term == FUSED_PRODUCTS:
            with code.only_if(first > 0):
                for total, place in zip(sums, places, strict=True):
                    total.value += place.load(0, lanes)
        for total, place in zip(sums, places, strict=True):
            place.store(0, total.value.like(1) - total.value if term == ONE_MINUS_PRODUCTS else total.value)


@vector_routine
def _sum_groups(
    code: Code,
    term: Value,
    own: Memory,
    shape: tuple[Value, Value],
    piece: Value,
    panels: Memory,
    points: Value,
    out: Memory,
    stride: Value,
) -> None:
    """A full tile's rows at once, or fewer rows one by one, against the points of whole groups."""
    rows, columns = shape
    for known_term in _terms_for(panels):
        for height, applies in ((TILE_ROWS, rows.equals(TILE_ROWS)), (1, rows < TILE_ROWS)):
            with code.only_if(term.equals(known_term) & applies):
                for first_row in code.loop(rows, height):
                    ours = [own.after((first_row + row) * columns) for row in range(height)]
                    for first in code.loop(points, _tile_width(height, panels)):
                        targets = [out.after((first_row + row) * stride + first) for row in range(height)]
                        _sum_tile(known_term, ours, columns, piece, panels.after(first * columns), targets)


@kernel
def sum_pairs(term: int, piece: int, own: Array, panels: Array, origin: int, start: int, stop: int, out: Array) -> None:
    """Fill `out[:, start:stop]`, where the panels begin with point `origin`.

    Fused products are summed `piece` columns at a time. The plain loop's terms need float64, and a single piece.
    """
    _, columns, width = panels.shape
    group = width * _PANELS_IN_A_GROUP
    edge = np.empty((TILE_ROWS, group), out.dtype)
    points_in_cache = group * max(1, _BYTES_IN_CACHE // (columns * group * out.itemsize))
    first = start - (start - origin) % group
    while first < stop:
        is_whole = start <= first and first + group <= stop
        points = min(points_in_cache, (stop - first) & -group) if is_whole else group
        theirs = panels[(first - origin) // width]
        for row in range(0, len(own), TILE_ROWS):
            ours = own[row : row + TILE_ROWS]
            target, stride = (out[row, first:], out.shape[1]) if is_whole else (edge[0], group)
            _sum_groups(term, ours, ours.shape, piece, theirs, points, target, stride)
            for i in range(0 if is_whole else len(ours)):
                for point in range(max(first, start), min(first + group, stop)):
                    out[row + i, point] = edge[i, point - first]
        first += points


@vector_routine
def sum_row(code: Code, term: Value, own: Memory, columns: Value, panels: Memory, n: Value, out: Memory) -> None:
    """One row against all points. `out` has room for whole groups."""
    for known_term in _terms_for(panels):
        with code.only_if(term.equals(known_term)):
            for first in code.loop(n, _tile_width(1, panels)):
                _sum_tile(known_term, [own], columns, columns, panels.after(first * columns), [out.after(first)])


@vector_routine
def multiply_chosen(
    code: Code,
    own: Memory,
    rows: Memory,
    columns: Value,
    piece: Value,
    panels: Memory,
    points: Value,
    out: Memory,
    stride: Value,
) -> None:
    """A tile's worth of chosen rows against a few panels that are in cache. It may run one panel past them."""
    step = min(2 * _panel_width(panels.dtype), _tile_width(TILE_ROWS, panels))
    ours = [own.after(rows.load(row) * columns) for row in range(TILE_ROWS)]
    for first in code.loop(points, step):
        targets = [out.after(stride * row + first) for row in range(TILE_ROWS)]
        _sum_tile(FUSED_PRODUCTS, ours, columns, piece, panels.after(first * columns), targets, step)
