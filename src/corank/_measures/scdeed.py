"""The per-point statistic of scDEED (Xia, Lee and Li, 2024), which a sweep sets against a null baseline."""

from typing import Any

import numpy as np

from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, tally
from corank._measures.measure import NEGLIGIBLE_SPREAD, Formula, Measure


@tally(Needs(order=Depth.ALL, in_embedding=Depth.ALL, lengths=True), scdeed=Merge.ROWS)
def scdeed(block: Block) -> Any:
    """Correlate the drawn distances to the data's nearest half, in its order, with those to the picture's own."""
    xp, half = block.xp, slice(1, 1 + block.plan.n // 2)
    ordered = xp.take_along_axis(block.lengths, block.order, axis=1)
    both = xp.take_along_axis(ordered, block.in_embedding[:, half], axis=1), ordered[:, half]
    real, drawn = (each - xp.mean(each, axis=1, keepdims=True) for each in both)
    spreads = [xp.sqrt(xp.sum(each * each, axis=1)) for each in (real, drawn)]
    varies = (spreads[0] > NEGLIGIBLE_SPREAD * xp.sum(both[0], axis=1)) & (
        spreads[1] > NEGLIGIBLE_SPREAD * xp.sum(both[1], axis=1)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        return xp.where(varies, xp.sum(real * drawn, axis=1) / spreads[0] / spreads[1], xp.nan)


ROWS = [
    Measure("scdeed_r", "Is the nearer half of all points drawn in its real order of distance?",
            (-1, 1), "higher", "0", ("extra",),
            Formula((scdeed,), local=lambda record, _: record.arrays["embedding.scdeed"])),
]  # fmt: skip
