"""Two histograms over all pairs: of ranks, and of distances."""

from functools import lru_cache
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, tally
from corank._core.types import Array

_MOST_RANK_BINS = 96

SHEPARD_BINS = 256
SHEPARD_RANGE = 2.0  # in a space's unit, where the triangle inequality ends all distances
SHEPARD_NUDGE = 2.0**-21  # of a bin, so that a distance on an edge lands above it however it was rounded


def rank_edges(n: int) -> Array:
    """Bin i holds the ranks from edges[i] up to, but without, edges[i + 1]."""
    return np.unique(np.rint(np.geomspace(1, n, _MOST_RANK_BINS + 1)).astype(np.int64))


@lru_cache(1)
def rank_bins(n: int) -> Array:
    return (rank_edges(n).searchsorted(np.arange(n), "right") - 1).astype(np.uint8)


def _joint_counts(xp: Any, rows: Any, columns: Any, size: int) -> Any:
    return xp.reshape(shim.bincount(xp, rows * size + columns, size * size), (size, size))


@tally(Needs(in_embedding=Depth.ALL), coranking=Merge.SUM)
def coranking(block: Block) -> Any:
    xp, bins = block.xp, rank_bins(block.plan.n)
    own = shim.like(xp, block.queries, bins.astype(np.int64))
    return _joint_counts(xp, own[1:], shim.take(xp, own, block.in_embedding[:, 1:]), int(bins[-1]) + 1)


@tally(Needs(lengths=True), shepard=Merge.SUM)
def shepard(block: Block) -> Any:
    xp = block.xp
    rows, columns = (
        xp.astype(xp.minimum(lengths * (SHEPARD_BINS / SHEPARD_RANGE) + SHEPARD_NUDGE, SHEPARD_BINS - 1.0), xp.int64)
        for lengths in (block.data_lengths, block.lengths)
    )
    counts = _joint_counts(xp, rows, columns, SHEPARD_BINS)
    counts[0, 0] -= rows.shape[0]  # each query's distance to itself
    return counts


DIAGRAMS = {each.name: each for each in (coranking, shepard)}
