"""Measures of the order of all pairs by distance. The pass counts pairs in bins, and never sorts them."""

import math
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Block
from corank._core.plan import Merge, Needs, Tally, tally
from corank._core.record import Record
from corank._core.types import Array, Floats
from corank._measures.length_bins import MOST_POINTS_UNBINNED, QUANTILES
from corank._measures.measure import Formula, Measure, constant

# Bins of equal counts are wide where pairs are few. Cells, which are even in the root of the distance, split those.
N_CELLS = 1 << 15
CELLS_PER_ROOT = 23_167.3  # so that they reach 2 units, and that no simple ratio falls on an edge

_NEEDS = Needs(lengths=True, edges=True)
_ROUNDING = 1e-13  # of the sum of squares


def cells_of(xp: Any, lengths: Any) -> Any:
    return xp.astype(xp.clip(xp.sqrt(lengths) * CELLS_PER_ROOT, max=N_CELLS - 1.0), xp.int64)


def _bins(block: Block) -> Any:
    xp, lengths = block.xp, block.lengths
    return xp.astype(xp.reshape(xp.searchsorted(block.edges, xp.reshape(lengths, (-1,))), lengths.shape), xp.int64)


@tally(_NEEDS, pair_counts=Merge.SUM, pair_bins=Merge.ROWS)
def pair_counts(block: Block) -> tuple[Any, Any]:
    """The pairs in each bin of the data and each of the embedding. Of few points, each pair's two bins instead."""
    xp, rows, columns = block.xp, _bins(block.of_data), _bins(block)
    if block.plan.n <= MOST_POINTS_UNBINNED:
        return rows[:0, :0], xp.astype(xp.stack([rows, columns], axis=1), xp.int32)
    height, width = (own.edges.shape[0] + 1 for own in (block.of_data, block))
    counts = xp.reshape(shim.bincount(xp, rows * width + columns, height * width), (height, width))
    return counts, xp.zeros((rows.shape[0], 2, 0), dtype=xp.int32, device=rows.device)


def _middle_ranks(bins: Array, counts: Floats) -> Floats:
    """Centered, so that tied pairs share the mean of their ranks."""
    sizes = np.bincount(bins, counts)
    return (np.cumsum(sizes) - (sizes + sizes.sum()) / 2)[bins]


def _spearman_r(record: Record, _: None, chosen: Any) -> float:
    table = record.arrays["embedding.pair_counts"]
    if table.size:
        bins, counts = np.array(np.nonzero(table)), table[table > 0].astype(np.float64)
    else:
        bins = record.arrays["embedding.pair_bins"].transpose(1, 0, 2).reshape(2, -1)
        counts = np.ones(bins.shape[1])
    # Each query was also paired with itself, in the first bin of both.
    bins, counts = np.column_stack([bins, [0, 0]]), np.append(counts, -len(record.queries))
    if any(np.count_nonzero(np.bincount(own, counts)) < 2 for own in bins):
        return math.nan
    d, e = (_middle_ranks(own, counts) for own in bins)
    return float(np.clip((counts * d * e).sum() / math.sqrt((counts * d * d).sum() * (counts * e * e).sum()), -1, 1))


def steps_per_unit(n: int) -> float:
    """Drawn distances are added as whole numbers of steps, whose sum is the same in any order."""
    return 2.0 ** min(30, max(20, 60 - 2 * n.bit_length()))


@tally(_NEEDS, fit_sums=Merge.SUM, fit_squares=Merge.ROWS)
def fit_sums(block: Block) -> tuple[Any, Any]:
    """For each narrow range of distance in the data, its pairs and their drawn distances; and the squares of those."""
    xp, data = block.xp, block.of_data
    ranges, size = _bins(data) + cells_of(xp, data.lengths), data.edges.shape[0] + N_CELLS
    steps = xp.round(block.lengths * steps_per_unit(block.plan.n))
    with np.errstate(invalid="ignore"):  # the read-out sees from the squares if the sums were too large
        sums = [xp.astype(shim.bincount(xp, ranges, size, weights), xp.int64) for weights in (None, steps)]
    return xp.stack(sums, axis=1), xp.sum(steps * steps, axis=1)


def _non_metric_stress(record: Record, _: None, chosen: Any) -> float:
    from scipy.optimize import isotonic_regression

    counts, sums = record.arrays["embedding.fit_sums"].T.astype(np.float64)
    counts[0] -= len(record.queries)  # each was also paired with itself
    squares = float(record.arrays["embedding.fit_squares"].sum())
    if not 0 < squares * counts.sum() < 2.0**126:
        return math.nan
    counts, sums = counts[counts > 0], sums[counts > 0]
    fit = isotonic_regression(sums / counts, weights=counts).x
    unexplained = 1 - (counts * fit * fit).sum() / squares
    return math.sqrt(unexplained) if unexplained > _ROUNDING else 0.0


def _formula(counted: Tally, overall: Any, bins: str, **more: Any) -> Formula:
    def method(record: Record) -> str:
        return f"from {bins}" if record.n > MOST_POINTS_UNBINNED else ""

    return Formula((counted,), overall=overall, has_interval=False, is_of_whole_set=True, method=method, **more)


ROWS = [
    Measure("spearman_r", "Are the drawn distances in the order of the real ones?",
            (-1, 1), "higher", "0", ("extra",),
            _formula(pair_counts, _spearman_r, f"about {QUANTILES} quantile bins of distance", chance=constant(0.0))),
    Measure("non_metric_stress", "How far off are the drawn distances, at the best rescaling that keeps their order?",
            (0, 1), "lower", "none", ("extra",), _formula(fit_sums, _non_metric_stress, "narrow bins of distance")),
]  # fmt: skip
