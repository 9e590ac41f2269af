"""How well one space's order retrieves each query's own class."""

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import helper, kernel
from corank._engines.compiled.vectors import Code, Memory, Value, Variable, gather, vector_routine
from corank._measures.classes import PR, ROC

_NEGATIVE, _POSITIVE, _UNLABELED = 0, 1, 2


@kernel
def classify(points: Array, codes: Array, queries: Array, kinds: Array) -> None:
    """What each t-th neighbor is to its query. The query itself, at 0, is no candidate."""
    found = np.empty(kinds.shape[1], codes.dtype)
    for row in range(len(points)):
        gather(codes, points[row], len(found), found)
        own = codes[queries[row]]
        for t in range(len(found)):
            kinds[row, t] = _UNLABELED if found[t] < 0 else np.uint8(found[t] == own)
        kinds[row, 0] = _UNLABELED


@kernel
def count_hits(kinds: Array, checkpoints: Array, by_rank: Array, at_checkpoints: Array) -> None:
    for row in range(len(kinds)):
        own = kinds[row]
        for t in range(len(by_rank)):
            by_rank[t] += own[t] & _POSITIVE
        hits, done = 0, 0
        for slot in range(len(checkpoints)):
            for kind in own[done : checkpoints[slot] + 1]:
                hits += kind & _POSITIVE
            at_checkpoints[row, slot], done = hits, checkpoints[slot] + 1


@vector_routine
def _locate_positives(code: Code, kinds: Memory, n: Value, places: Memory) -> Value:
    """Note each positive's rank, and above it the unlabeled points before it. Count both kinds in the same way."""
    positives, unlabeled = Variable(n.like(0)), Variable(n.like(0))
    for first, lanes in code.sweep(n, 64):
        own = kinds.load(first, lanes or 1)
        left, skipped = Variable(own.equals(_POSITIVE).bits()), own.equals(_UNLABELED).bits()
        found, start = left.value.count_ones(), first + (unlabeled.value << 32)
        for i in code.loop(found, brief=True):
            before = (left.value - 1) & (left.value ^ -1)  # a bit for each rank before the next positive
            places.store(positives.value + i, start + before.count_ones() + ((skipped & before).count_ones() << 32))
            left.value &= left.value - 1
        positives.value += found
        unlabeled.value += skipped.count_ones()
    return positives.value + (unlabeled.value << 32)


@helper
def _precision_area(true: int, false: int, positives: int, negatives: int, area: float) -> float:
    """Add twice the Davis-Goadrich area of one tie group, which follows `true` positives and `false` negatives."""
    retrieved, step = float(true + false), 1 + negatives / positives
    before = true / retrieved if retrieved else 1 / step
    for x in range(1, positives + 1):
        after = (true + x) / (retrieved + x * step)
        area += before + after
        before = after
    return area


@kernel
def retrieval_areas(kinds: Array, tied: Array, places: Array, out: Floats) -> None:
    n = kinds.shape[1]
    for row in range(len(kinds)):
        own, ties = kinds[row], tied[row]
        counts = _locate_positives(own, n, places)
        all_positives = counts & 0xFFFF_FFFF
        all_negatives = n - all_positives - (counts >> 32)
        true, twice_misordered, twice_area = 0, 0, 0.0
        while true < all_positives:
            place = places[np.uint64(true)]
            t = place & 0xFFFF_FFFF
            false = t - (place >> 32) - true
            positives, negatives = 1, 0
            earlier = later = t
            while ties[np.uint64(earlier)]:
                earlier -= 1
                negatives += own[earlier] == _NEGATIVE
            false -= negatives
            while later + 1 < n and ties[np.uint64(later + 1)]:
                later += 1
                positives += own[later] == _POSITIVE
                negatives += own[later] == _NEGATIVE
            twice_misordered += positives * (2 * false + negatives)
            twice_area = _precision_area(true, false, positives, negatives, twice_area)
            true += positives
        # A query with no positives gives 0 / 0, the NaN that marks it as undefined.
        out[row, ROC] = 1 - twice_misordered / (2.0 * all_positives * all_negatives)
        out[row, PR] = twice_area / (2.0 * all_positives)
