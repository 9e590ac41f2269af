"""Pick from a tree what `in_rows.py` picks from whole rows. Values are exact, so only ties are too close to call."""

import math

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import borrowed, helper, kernel
from corank._engines.compiled.ranking.picks import Picked, cutoff_for
from corank._engines.compiled.spaces.tree import Tree
from corank._engines.compiled.vectors import Code, Memory, Value, Variable, vector_routine

_DEEPEST = 64


@helper
def _bounds(tree: Tree, node: int, query: Floats) -> tuple[float, float]:
    nearest = farthest = 0.0
    for column in range(len(query)):
        below, above = tree.boxes[node, 0, column] - query[column], query[column] - tree.boxes[node, 1, column]
        near, far = max(below, above, 0.0), min(below, above)
        nearest, farthest = nearest + near * near, farthest + far * far
    return nearest, farthest


@vector_routine
def _write_leaf(
    code: Code, leaves: Memory, shape: tuple[Value, Value, Value], leaf: Value, query: Memory, out: Memory
) -> None:
    _, width, size = shape
    for first in code.loop(size, 8, brief=True):
        total = Variable(code.constant(0, np.float64, 8))
        for column in code.loop(width, brief=True):
            difference = leaves.load((leaf * width + column) * size + first, 8) - query.load(column)
            total.value += difference * difference
        out.store(first, total.value)


@vector_routine
def _count_nearer(code: Code, values: Memory, size: Value, limit: Value) -> Value:
    """Those under the limit; and, from the 32nd bit on, those at it."""
    count = Variable(size.like(0))
    for first in code.loop(size, 8, brief=True):
        own = values.load(first, 8)
        count.value += (own < limit).bits().count_ones() + (own.equals(limit).bits().count_ones() << 32)
    return count.value


@kernel
def pick_nearest(tree: Tree, points: Floats, queries: Array, count: int, room: Floats, picked: Picked) -> bool:
    tree, points, room, (chosen, values, starts) = borrowed((tree, points, room, picked))
    n_leaves, size = tree.points.shape
    stack = np.empty(_DEEPEST, np.int64)
    for i in range(len(queries)):
        if starts[i] + len(points) > len(chosen):
            return False
        # The nodes around the query give a radius that holds enough.
        query, node, span = points[queries[i]], n_leaves + tree.leaf_of[queries[i]], 1
        while tree.sizes[node] < 2 * count and node > 1:
            node, span = node >> 1, 2 * span
        for leaf in range(span):
            _write_leaf(tree.leaves, tree.leaves.shape, node * span - n_leaves + leaf, query, room[leaf * size :])
        known = 0
        for place in range(span * size):
            room[known] = room[place]
            known += room[place] < math.inf
        cutoff, stop, held = cutoff_for(room[:known], count), starts[i], 1
        stack[0] = 1
        while held:
            held -= 1
            node = stack[held]
            if not tree.sizes[node] or _bounds(tree, node, query)[0] > cutoff:
                continue
            if node < n_leaves:
                stack[held], stack[held + 1] = 2 * node, 2 * node + 1
                held += 2
                continue
            _write_leaf(tree.leaves, tree.leaves.shape, node - n_leaves, query, room)
            for place in range(size):
                if room[place] <= cutoff:
                    chosen[stop], values[stop] = tree.points[node - n_leaves, place], room[place]
                    stop += 1
        cutoff, end = cutoff_for(values[starts[i] : stop], count), starts[i]
        for place in range(starts[i], stop):
            point, value = chosen[place], values[place]
            chosen[end], values[end] = point, -math.inf if point == queries[i] else value
            end += value <= cutoff
        starts[i + 1] = end
    return True


@kernel
def pick_rivals(
    tree: Tree, points: Floats, queries: Array, limits: Floats, room: Floats, picked: Picked, passed_over: Array
) -> bool:
    """Pick the points at each row's sorted limits, and count for each limit how many others are nearer.

    A row without ties needs no picks.
    """
    tree, points, limits, room, (chosen, values, starts) = borrowed((tree, points, limits, room, picked))
    (n_leaves, size), k = tree.points.shape, limits.shape[1]
    stack, steps = np.empty((_DEEPEST, 3), np.int64), np.empty(k + 1, np.int64)
    for i in range(len(queries)):
        if starts[i] + len(points) > len(chosen):
            return False
        query, own, stop, held = points[queries[i]], limits[i], starts[i], 1
        for slot in range(k + 1):
            steps[slot] = 0  # how the count changes from one limit to the next
        stack[0, 0], stack[0, 1], stack[0, 2] = 1, 0, k
        while held:
            held -= 1
            node, first, last = stack[held, 0], stack[held, 1], stack[held, 2]
            if not tree.sizes[node]:
                continue
            # Only the limits that cut through its box need a closer look.
            nearest, farthest = _bounds(tree, node, query)
            steps[last] -= tree.sizes[node]
            while first < last and own[last - 1] > farthest:
                last -= 1
            steps[last] += tree.sizes[node]
            while first < last and own[first] < nearest:
                first += 1
            if first == last:
                continue
            if node < n_leaves:
                for child in range(2):
                    stack[held, 0], stack[held, 1], stack[held, 2] = 2 * node + child, first, last
                    held += 1
                continue
            _write_leaf(tree.leaves, tree.leaves.shape, node - n_leaves, query, room)
            for slot in range(first, last):
                counts = _count_nearer(room, size, own[slot])
                steps[slot] += counts & 0xFFFF_FFFF
                steps[slot + 1] -= counts & 0xFFFF_FFFF
                if counts >> 32 and (slot + 1 == k or own[slot] < own[slot + 1]):
                    steps[slot + 1] -= counts >> 32
                    for place in range(size):
                        if room[place] == own[slot]:
                            point = chosen[stop] = tree.points[node - n_leaves, place]
                            values[stop] = -math.inf if point == queries[i] else own[slot]
                            stop += 1
        has_ties = stop - starts[i] > k
        for slot in range(1, k):
            has_ties |= own[slot] == own[slot - 1]
        starts[i + 1], total = stop if has_ties else starts[i], 0
        for slot in range(k):
            total += steps[slot] + (slot > 0 and not has_ties)
            passed_over[i, slot] = total
    return True
