"""Reorder groups of tied points, which arrive by row number, just as the array engine does."""

from typing import Any, NamedTuple

import numpy as np

from corank._core.types import Array, read_only
from corank._engines import hashing
from corank._engines.compiled.jit import Subroutine, helper, kernel
from corank._engines.compiled.ranking.runs import next_flag
from corank._engines.hashing import GOLDEN_GAMMA
from corank._engines.scheduling.workspace import Workspace
from corank._engines.ties import Ties

_SHORT_GROUP = 12
_SIGN_BIT = np.uint64(1 << 63)  # the array engine compares keys as signed numbers

_mix: Any = helper(hashing.mix)


class Rule(NamedTuple):
    """A `Ties` for kernels, with room to sort the largest group. What it lacks is empty."""

    salts: Array
    tokens: Array
    keys: Array
    points: Array
    address: int = 0


def rule_of(ties: Ties, n: int, workspace: Workspace) -> Rule:
    salts = np.array([] if ties.salt is None else [ties.salt], np.uint64)
    tokens = np.empty(0, np.uint64) if ties.tokens is None else ties.tokens.view(np.uint64)
    keys, points = workspace.buffer("keys", (2, n + 1), np.uint64), workspace.buffer("by key", (2, n + 1), np.uint32)
    return Rule(salts, read_only(tokens), keys, points, _ORDER_ROW.address)


@helper
def _shuffle(group: Array, seed: np.uint64) -> None:
    state = _mix(seed + np.uint64(group[0]) * GOLDEN_GAMMA)
    for t in range(1, len(group)):
        state += GOLDEN_GAMMA
        other = int((_mix(state) >> np.uint64(11)) * 2.0**-53 * (t + 1))
        group[t], group[other] = group[other], group[t]


@helper
def _sort_by_key(group: Array, seed: np.uint64, rule: Rule) -> None:
    """Keys are uniform, so a bucket for each point leaves a few steps of insertion."""
    size, one, half = np.uint64(len(group)), np.uint64(1), np.uint64(32)
    keys, dealt, points, starts = rule.keys[0], rule.keys[1], rule.points[0], rule.points[1]
    for i in range(size):
        keys[i] = rule.tokens[group[i]]
        seed += keys[i]
    seed = _mix(seed)
    for i in range(size):
        keys[i] = _mix(seed + keys[i]) ^ _SIGN_BIT
    if size > _SHORT_GROUP:
        for i in range(size + one):
            starts[i] = 0
        for i in range(size):
            points[i] = group[i]
            starts[((keys[i] >> half) * size >> half) + one] += 1
        for i in range(size):
            starts[i + one] += starts[i]
        for i in range(size):
            bucket = (keys[i] >> half) * size >> half
            dealt[starts[bucket]], group[starts[bucket]] = keys[i], points[i]
            starts[bucket] += 1
        keys = dealt
    for i in range(one, size):
        key, point, place = keys[i], group[i], np.uint64(i)
        while place and keys[place - one] > key:
            keys[place], group[place] = keys[place - one], group[place - one]
            place -= one
        keys[place], group[place] = key, point


def _order_row(points: Array, tied: Array, query: int, column: int, rule: Rule) -> int:
    stop = 0
    while len(rule.salts):
        start = next_flag(tied, stop + 1, np.True_) - 1
        if start + 1 >= len(tied):
            break
        stop = next_flag(tied, start + 1, np.False_)
        if len(rule.tokens):
            _sort_by_key(points[start:stop], _mix(rule.salts[0] + rule.tokens[query]), rule)
        else:
            _shuffle(points[start:stop], _mix(rule.salts[0] + np.uint64(column) * GOLDEN_GAMMA))
    return 0


_NO_RULE = Rule(
    np.empty(0, np.uint64), read_only(np.empty(0, np.uint64)), np.empty((2, 0), np.uint64), np.empty((2, 0), np.uint32)
)
_ORDER_ROW = Subroutine(_order_row, np.empty(0, np.uint32), np.empty(0, np.uint8), 0, 0, _NO_RULE)
order_row = _ORDER_ROW.call


@kernel
def order_rows(points: Array, tied: Array, starts: Array, ties: Array, queries: Array, n: int, rule: Rule) -> None:
    for row in range(len(queries)):
        if ties[row]:
            span = slice(starts[row], starts[row + 1])
            order_row(rule.address, (points[span], tied[span], queries[row], min(queries[row], n - 1), rule))
