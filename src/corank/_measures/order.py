"""The per-point statistic that a sweep sets against a null baseline, after scDEED (Xia, Lee and Li, 2024)."""

from typing import Any

import numpy as np

from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, tally
from corank._measures.measure import NEGLIGIBLE_SPREAD, Formula, Measure


def nearer_count(n: int) -> int:
    """scDEED takes half, which from one of two clusters sees only that cluster, and finds no structure."""
    return 3 * n // 4


@tally(Needs(order=Depth.ALL, in_embedding=Depth.ALL, lengths=True), order_r=Merge.ROWS)
def order_r(block: Block) -> Any:
    """Correlate the drawn distances to the data's nearer points, in its order, with those to the picture's own."""
    xp, nearer = block.xp, slice(1, 1 + nearer_count(block.plan.n))
    ordered = xp.take_along_axis(block.lengths, block.order, axis=1)
    both = xp.take_along_axis(ordered, block.in_embedding[:, nearer], axis=1), ordered[:, nearer]
    real, drawn = (each - xp.mean(each, axis=1, keepdims=True) for each in both)
    spreads = [xp.sqrt(xp.sum(each * each, axis=1)) for each in (real, drawn)]
    varies = (spreads[0] > NEGLIGIBLE_SPREAD * xp.sum(both[0], axis=1)) & (
        spreads[1] > NEGLIGIBLE_SPREAD * xp.sum(both[1], axis=1)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        return xp.where(varies, xp.sum(real * drawn, axis=1) / spreads[0] / spreads[1], xp.nan)


ROWS = [
    Measure("order_r", "Are the nearer three quarters of all points drawn in their real order of distance?",
            (-1, 1), "higher", "0", ("extra",),
            Formula((order_r,), local=lambda record, _: record.arrays["embedding.order_r"])),
]  # fmt: skip
