"""The share of all pairs of neighbors that both spaces order alike."""

from typing import Any

from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, tally
from corank._measures.measure import Formula, Measure, constant


@tally(Needs(in_embedding=Depth.ALL), triplets=Merge.ROWS)
def triplets(block: Block) -> Any:
    """Count the pairs in order, by splitting the ranks into a lower and an upper half again and again."""
    xp, ranks = block.xp, block.in_embedding
    count, n = ranks.shape
    size = 1 << (n - 1).bit_length()
    padding = xp.broadcast_to(xp.arange(n, size, device=ranks.device), (count, size - n))
    groups = xp.reshape(xp.concat([ranks, padding], axis=1), (count, 1, size))
    # The query and the padding are in order with everything.
    pairs = (n - 1) * (n - 2) // 2
    in_order = xp.full(count, pairs - size * (size - 1) // 2, device=ranks.device)
    while size := size // 2:
        is_upper = (groups & size) != 0
        lower_so_far = xp.cumulative_sum(xp.astype(~is_upper, xp.int32), axis=2, dtype=xp.int32)
        in_order += xp.sum(lower_so_far * xp.astype(is_upper, xp.int32), axis=(1, 2), dtype=xp.int64)
        halves = xp.argsort(xp.astype(is_upper, xp.uint8), axis=2, stable=True)
        groups = xp.reshape(xp.take_along_axis(groups, halves, axis=2), (count, -1, size))
    return xp.astype(in_order, xp.float64) / pairs


ROWS = [
    Measure("triplet_accuracy", "Of two points, is the nearer one also drawn nearer?",
            (0, 1), "higher", "0.5", ("extra",),
            Formula((triplets,), local=lambda record, _: record.arrays["embedding.triplets"], chance=constant(0.5))),
]  # fmt: skip
