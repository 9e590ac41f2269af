"""The topographic product: how much farther each space's neighbors are in the other space than that one's own."""

import math
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, tally
from corank._measures.measure import Formula, Measure, all_others, at_local_k


@tally(Needs(order=Depth.LOCAL_K, neighbor_lengths=True), topographic=Merge.ROWS)
def topographic(block: Block) -> Any:
    """At each local_k. NaN from the first neighbor that is at no distance, or an infinite one, in either space."""
    xp, drawn, real = block.xp, block.order[:, 1:], block.of_data.order[:, 1:]
    with np.errstate(all="ignore"):
        in_data, in_embedding = (own.lengths_to(drawn) / own.lengths_to(real) for own in (block.of_data, block))
        products = in_data * in_embedding
        is_defined = (products > 0) & (products < math.inf)
        logs = xp.log(xp.where(is_defined, products, xp.full_like(products, math.nan)))
    t = xp.arange(1, logs.shape[1] + 1, dtype=xp.float64, device=logs.device)
    means = xp.cumulative_sum(xp.cumulative_sum(logs, axis=1) / (2 * t), axis=1) / t
    return xp.take(means, shim.like(xp, drawn, np.array(block.plan.local_k) - 1), axis=1)


ROWS = [
    Measure("topographic_product", "Do false neighbors stray farther (above 0), or missing ones (below 0)?",
            (-math.inf, math.inf), None, "none", ("extra",),
            Formula((topographic,), largest_k=all_others,
                    local=lambda record, k: at_local_k(record, "embedding.topographic", k))),
]  # fmt: skip
