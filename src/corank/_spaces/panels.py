"""Sums over the columns of each pair of rows, a tile of pairs at a time, with the sums held in registers.

The points are stored in panels: `panels[p, c]` holds column c of the points of panel p, side by side.
"""

import numpy as np
from numpy.typing import DTypeLike

from corank._jit import kernel
from corank._types import Array, Floats
from corank._vectors import (
    CACHE_LINE,
    HAS_AVX512,
    VECTOR_BYTES,
    Code,
    Memory,
    Value,
    Variable,
    transposed,
    vector_of,
    vector_routine,
)

# What is summed. The first two round as the plain loop does; the last may fuse each product with its addition.
SQUARED_DIFFERENCES, ONE_MINUS_PRODUCTS, FUSED_PRODUCTS = range(3)

_PANEL_BYTES = 256  # the same on every processor, since panels travel to a cluster's workers
TILE_ROWS = 6
_TILE_VECTORS = 4 if HAS_AVX512 else 2
_BYTES_IN_CACHE = 1 << 17
_PANELS_AHEAD, _COLUMNS_AHEAD = 2, 4 if HAS_AVX512 else 8


def _panel_width(dtype: DTypeLike) -> int:
    return _PANEL_BYTES // np.dtype(dtype).itemsize


def shape(points: int, columns: int, dtype: DTypeLike) -> tuple[int, int, int]:
    width = _panel_width(dtype)
    return -(-points // width), columns, width


@vector_routine
def _pack_panel(
    code: Code, rows: Memory, count: Value, columns: Value, center: Memory, unit: Value, panel: Memory
) -> None:
    lanes, width = center.lanes, _panel_width(panel.dtype)
    for first in code.loop(count.like(width), lanes):
        own = [rows.after((first + lane).minimum(count - 1) * columns) for lane in range(lanes)]
        for column, span in code.sweep(columns, lanes):
            moved = []
            for row in own:
                row.prefetch(column + columns * width)
                moved.append((row.load(column, span).astype(np.float64) - center.load(column, span)) * unit)
            for step, vector in enumerate(transposed(moved) if span else [vector_of(moved)]):
                panel.store((column + step) * width + first, vector)


@kernel
def pack(rows: Array, center: Floats, unit: float, squared_norms: Floats, panels: Array) -> None:
    """Write (row - center) * unit and, if norms are given, two more columns: the norm, and 1.

    The last panel is filled up with copies of the last row.
    """
    width = panels.shape[2]
    for first in range(0, len(rows), width):
        panel = panels[first // width]
        _pack_panel(rows[first], len(rows) - first, len(center), center, unit, panel)
        for place in range(width if len(squared_norms) else 0):
            panel[-2, place], panel[-1, place] = squared_norms[min(first + place, len(rows) - 1)], 1


def _terms_for(panel: Memory) -> tuple[int, ...]:
    return (FUSED_PRODUCTS, SQUARED_DIFFERENCES, ONE_MINUS_PRODUCTS) if panel.dtype == np.float64 else (FUSED_PRODUCTS,)


def _tile_width(height: int, panel: Memory) -> int:
    """A single row leaves registers for more sums."""
    return min(_panel_width(panel.dtype), (_TILE_VECTORS if height > 1 else 8) * panel.lanes)


def _sum_tile(
    term: int, ours: list[Memory], columns: Value, piece: Value, panel: Memory, targets: list[Memory]
) -> None:
    """A few rows against a few vectors of a panel's points."""
    code, lanes, width = panel.code, panel.lanes, _panel_width(panel.dtype)
    offsets = range(0, _tile_width(len(ours), panel), lanes)
    places = [target.after(offset) for target in targets for offset in offsets]
    for place in places if len(ours) > 1 else ():
        place.prefetch(_PANELS_AHEAD * width)
    for first in code.loop(columns, piece):
        sums = [Variable(code.constant(0, panel.dtype, lanes)) for _ in places]
        for step in code.loop(piece.minimum(columns - first)):
            theirs = [panel.load((first + step) * width + offset, lanes) for offset in offsets]
            for offset in offsets[:: CACHE_LINE // VECTOR_BYTES] if len(ours) > 1 else ():
                panel.prefetch((first + step + _COLUMNS_AHEAD) * width + offset, into_first_level=True)
            pairs = ((a, b) for a in (row.load(first + step).repeat(lanes) for row in ours) for b in theirs)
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
def _sum_panel(
    code: Code,
    term: Value,
    own: Memory,
    rows: Value,
    columns: Value,
    piece: Value,
    panel: Memory,
    out: Memory,
    stride: Value,
) -> None:
    """A full tile's rows at once, or fewer rows one by one."""
    for known_term in _terms_for(panel):
        for height, applies in ((TILE_ROWS, rows.equals(TILE_ROWS)), (1, rows < TILE_ROWS)):
            with code.only_if(term.equals(known_term) & applies):
                for first_row in code.loop(rows, height):
                    ours = [own.after((first_row + row) * columns) for row in range(height)]
                    for part in code.loop(rows.like(_panel_width(panel.dtype)), _tile_width(height, panel)):
                        targets = [out.after((first_row + row) * stride + part) for row in range(height)]
                        _sum_tile(known_term, ours, columns, piece, panel.after(part), targets)


@kernel
def sum_pairs(term: int, piece: int, own: Array, panels: Array, origin: int, start: int, stop: int, out: Array) -> None:
    """Fill `out[:, start:stop]`, where the panels begin with point `origin`.

    Fused products are summed `piece` columns at a time. The plain loop's terms need float64, and a single piece.
    """
    _, columns, width = panels.shape
    edge = np.empty((TILE_ROWS, width), out.dtype)
    points_in_cache = width * max(1, _BYTES_IN_CACHE // (columns * _PANEL_BYTES))
    for low in range(start - (start - origin) % width, stop, points_in_cache):
        for row in range(0, len(own), TILE_ROWS):
            ours = own[row : row + TILE_ROWS]
            for first in range(low, min(low + points_in_cache, stop), width):
                is_whole = start <= first and first + width <= stop
                target, stride = (out[row, first:], out.shape[1]) if is_whole else (edge[0], width)
                _sum_panel(term, ours, len(ours), columns, piece, panels[(first - origin) // width], target, stride)
                for i in range(0 if is_whole else len(ours)):
                    for point in range(max(first, start), min(first + width, stop)):
                        out[row + i, point] = edge[i, point - first]


@vector_routine
def sum_row(code: Code, term: Value, own: Memory, columns: Value, panels: Memory, n: Value, out: Memory) -> None:
    """One row against all points. `out` has room for whole panels."""
    width = _panel_width(panels.dtype)
    for known_term in _terms_for(panels):
        with code.only_if(term.equals(known_term)):
            for first in code.loop(n, width):
                for part in range(0, width, _tile_width(1, panels)):
                    panel = panels.after(first * columns + part)
                    _sum_tile(known_term, [own], columns, columns, panel, [out.after(first + part)])
