"""Whether dense regions are drawn dense."""

import math
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, tally
from corank._core.record import Record
from corank._core.types import Floats
from corank._measures.measure import NEGLIGIBLE_SPREAD, Formula, Measure, all_others, at_local_k, constant


@tally(Needs(order=Depth.LOCAL_K, neighbor_lengths=True), in_each_space=True, radii=Merge.ROWS, nearest=Merge.ROWS)
def radii_and_nearest(block: Block) -> tuple[Any, Any]:
    """Each query's mean distance to its k nearest, at each local_k, and its distance to the very nearest."""
    xp, lengths = block.xp, block.neighbor_lengths
    k = shim.like(xp, lengths, np.array(block.plan.local_k))
    return xp.take(xp.cumulative_sum(lengths, axis=1), k - 1, axis=1) / xp.astype(k, xp.float64), lengths[:, 0]


def radii(record: Record, space: str, k: int) -> Floats:
    """Each query's mean distance to its k nearest, short of the space's power of two."""
    return at_local_k(record, f"{space}.radii", k)


def density_correlation(record: Record, k: int, chosen: Any, method: str = "pearson") -> float:
    both = np.stack([radii(record, space, k)[chosen] for space in ("data", "embedding")])
    both = both[:, ((both > 0) & (both < np.inf)).all(axis=0)]
    if both.shape[1] < 2 or (np.ptp(both, axis=1) <= NEGLIGIBLE_SPREAD * both.max(axis=1)).any():
        return math.nan
    if method == "spearman":
        from scipy.stats import rankdata

        both = rankdata(both, axis=1)
    else:
        fractions, exponents = np.frexp(both)  # a ratio of two radii could underflow
        both = np.log(fractions) + math.log(2) * (exponents - exponents.max(axis=1, keepdims=True))
    data, embedding = both - both.mean(axis=1, keepdims=True)
    return float((data * embedding).sum() / math.sqrt((data * data).sum() * (embedding * embedding).sum()))


ROWS = [
    Measure("density_preservation", "Are dense regions drawn dense, and sparse ones sparse?",
            (-1, 1), "higher", "0", (),
            Formula((radii_and_nearest,), largest_k=all_others, overall=density_correlation, chance=constant(0.0))),
]  # fmt: skip
