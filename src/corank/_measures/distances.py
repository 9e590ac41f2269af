"""Measures of distances themselves, rather than of their ranks."""

import math
from typing import Any

import numpy as np

from corank._core.block import Block, Unit
from corank._core.plan import Merge, Needs, tally
from corank._core.record import Record
from corank._core.types import Floats
from corank._measures.measure import NEGLIGIBLE_SPREAD, UP_FROM_ZERO, Formula, Measure, constant

# For one query, with d its distances in the data and e in the embedding: their means and sums of squares;
# the a that minimizes the sum of (d - a e)^2, and that sum; and their centered sums of squares and products.
MEAN_D, MEAN_E, SQUARES_D, SQUARES_E, SCALE, RESIDUAL, SPREAD_D, SPREAD_E, COVARIATION = range(9)
N_MOMENTS = 9


@tally(Needs(lengths=True), moments=Merge.ROWS)
def moments(block: Block) -> Any:
    """Residuals are summed apart, because the sums of squares alone would lose half the digits of a small stress."""
    xp, d, e, n = block.xp, block.data_lengths, block.lengths, block.plan.n
    mean_d, mean_e = xp.sum(d, axis=1) / (n - 1), xp.sum(e, axis=1) / (n - 1)
    squares_d, squares_e = xp.sum(d * d, axis=1), xp.sum(e * e, axis=1)
    scale = xp.sum(d * e, axis=1) / xp.where(squares_e > 0, squares_e, 1.0)
    is_other = block.queries[:, None] != xp.arange(n, device=d.device)
    miss = d - scale[:, None] * e
    off_d, off_e = xp.where(is_other, d - mean_d[:, None], 0.0), xp.where(is_other, e - mean_e[:, None], 0.0)
    sums = [xp.sum(a * b, axis=1) for a, b in ((miss, miss), (off_d, off_d), (off_e, off_e), (off_d, off_e))]
    return xp.stack([mean_d, mean_e, squares_d, squares_e, scale, *sums], axis=1)


def _moments(record: Record, chosen: Any) -> Floats:
    return record.arrays["embedding.moments"][chosen].T


def _stress_at(sums: Floats, scale: float) -> float:
    """Stress with the embedding multiplied by `scale`, from each query's own best scale and residual."""
    squares = float(sums[SQUARES_D].sum())
    if not squares:
        return math.nan
    large = max(scale, 1.0)  # taken out of the square, which it could overflow
    off_best = ((sums[SCALE] - scale) / large) ** 2 * sums[SQUARES_E]
    return large * math.sqrt((sums[RESIDUAL].sum() / large / large + off_best.sum()) / squares)


def _stress(record: Record, _: None, chosen: Any) -> float:
    scale = Unit(*record.arrays["embedding.unit"]).in_terms_of(Unit(*record.arrays["data.unit"]))
    return _stress_at(_moments(record, chosen), scale) if scale < math.inf else math.inf


def _scale_normalized_stress(record: Record, _: None, chosen: Any) -> float:
    sums = _moments(record, chosen)
    squares = sums[SQUARES_E]
    return _stress_at(sums, float((sums[SCALE] * squares).sum() / (squares.sum() or 1)))


def _pearson_r(record: Record, _: None, chosen: Any) -> float:
    sums, others = _moments(record, chosen), record.n - 1
    off_d, off_e = (sums[mean] - sums[mean].mean() for mean in (MEAN_D, MEAN_E))
    spread_d = (sums[SPREAD_D] + others * off_d**2).sum()
    spread_e = (sums[SPREAD_E] + others * off_e**2).sum()
    for spread, squares in ((spread_d, SQUARES_D), (spread_e, SQUARES_E)):
        if spread <= NEGLIGIBLE_SPREAD**2 * sums[squares].sum():
            return math.nan
    return float((sums[COVARIATION] + others * off_d * off_e).sum() / math.sqrt(spread_d * spread_e))


@tally(Needs(lengths=True), sammon=Merge.ROWS)
def sammon(block: Block) -> Any:
    """For each query, the sum of (d - e)^2 / d, and that of d."""
    xp, d = block.xp, block.data_lengths
    with np.errstate(all="ignore"):  # the spaces' scales may be too far apart for a float
        miss = d - xp.where(block.lengths > 0, block.scale * block.lengths, 0.0)
        return xp.stack([xp.sum(xp.where(d > 0, miss * (miss / d), 0.0), axis=1), xp.sum(d, axis=1)], axis=1)


def _sammon_stress(record: Record, _: None, chosen: Any) -> float:
    with np.errstate(over="ignore"):
        misses, total = record.arrays["embedding.sammon"][chosen].sum(axis=0).tolist()
    return misses / total if total else math.nan


ROWS = [
    Measure("stress", "How far off are the drawn distances?",
            UP_FROM_ZERO, "lower", "none", ("extra",), Formula((moments,), overall=_stress)),
    Measure("scale_normalized_stress", "How far off are the drawn distances, at the best zoom?",
            (0, 1), "lower", "none", ("extra",), Formula((moments,), overall=_scale_normalized_stress)),
    Measure("pearson_r", "Do drawn distances rise and fall with the real ones?",
            (-1, 1), "higher", "0", ("extra",), Formula((moments,), overall=_pearson_r, chance=constant(0.0))),
    Measure("sammon_stress", "How far off are the drawn distances, short ones above all?",
            UP_FROM_ZERO, "lower", "none", ("extra",), Formula((sammon,), overall=_sammon_stress)),
]  # fmt: skip
