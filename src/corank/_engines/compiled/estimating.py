"""Kernels for the loops of `approximate/loops.py`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corank._core.types import Array
from corank._engines.compiled.jit import helper, kernel
from corank._engines.compiled.ranking.picks import SCANNED_AT_ONCE, those_up_to
from corank._engines.compiled.vectors import Code, Memory, Value, Variable, running_sums, vector_routine


@helper
def _insert(value: float, point: int, values: Array, points: Array) -> None:
    place = np.uint64(len(values) - 1)
    if value > values[place] or (value == values[place] and point > points[place]):
        return
    one = np.uint64(1)
    while place and (value < values[place - one] or (value == values[place - one] and point < points[place - one])):
        values[place], points[place] = values[place - one], points[place - one]
        place -= one
    values[place], points[place] = value, point


@kernel
def keep_nearest(tile: Array, rows: Array, points: Array, best_values: Array, best_points: Array) -> None:
    whole = tile.shape[1] & -SCANNED_AT_ONCE
    for number in range(len(rows)):
        own, values, found = tile[number], best_values[rows[number]], best_points[rows[number]]
        for start in range(0, whole, SCANNED_AT_ONCE):
            near = those_up_to(own, start, values[-1])
            while near:
                place = np.uint64(start + trailing_zeros(near))
                _insert(own[place], points[place], values, found)
                near &= near - 1
        for column in range(np.uint64(whole), np.uint64(len(own))):
            _insert(own[column], points[column], values, found)


@vector_routine
def _weight_up_to(code: Code, values: Memory, weights: Memory, span: tuple[Value, Value], limit: Value) -> Value:
    lanes = 4 * weights.lanes  # several sums at once, since each waits on its own last addition
    by_lane, rest = Variable(code.constant(0, np.int32, lanes)), Variable(code.constant(0, np.int32))
    for first, own_lanes in code.sweep(span[1] - span[0], lanes):
        total, at = by_lane if own_lanes else rest, span[0] + first
        total.value = (values.load(at, own_lanes) <= limit).where(
            total.value + weights.load(at, own_lanes), total.value
        )
    return running_sums(by_lane.value, lanes).lane(lanes - 1) + rest.value


@kernel
def weigh_nearer(tile: Array, weights: Array, limits: Array, splits: Array, out: Array) -> None:
    for row in range(len(tile)):
        own = tile[row]
        for slot in range(splits.shape[1]):
            split = splits[row, slot]
            if split < 0:
                continue
            # Only the vector that holds the split is taken one by one.
            before = split & -SCANNED_AT_ONCE
            after = min(before + SCANNED_AT_ONCE, len(own))
            earlier, later = limits[0, row, slot], limits[1, row, slot]
            total = _weight_up_to(own, weights, (0, before), earlier) + _weight_up_to(
                own, weights, (after, len(own)), later
            )
            for column in range(np.uint64(before), np.uint64(after)):
                total += weights[column] * (own[column] <= (earlier if column < np.uint64(split) else later))
            out[row, slot] += total


@kernel
def places_in_lists(lists: Array, wanted: Array, out: Array) -> None:
    for row in range(len(lists)):
        own = lists[row]
        for slot in range(wanted.shape[1]):
            point, place = wanted[row, slot], np.int32(0)
            for t in range(len(own)):
                place = np.int32(place + np.int32(t + 1) * (own[t] == point))
            out[row, slot] = place


KERNELS: dict[str, Callable[..., Any]] = {each.__name__: each for each in (keep_nearest, weigh_nearer, places_in_lists)}
