"""The ranks of a few points for each query, from a sample that is denser near the query's cell."""

from dataclasses import dataclass

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.types import Array
from corank._engines.approximate.cells import Cells
from corank._engines.approximate.loops import places_in_lists, weigh_nearer
from corank._engines.hashing import mix_signed
from corank._engines.job import Job
from corank._engines.partition import to_centers
from corank._engines.scheduling.workspace import Workspace

# About so many points are drawn evenly from all, and so many from the nearest cell, the nearest two, four, ...
_EVEN_SAMPLE, _NEAR_SAMPLE = 1536, 384
_QUERIES_PER_SAMPLE = 1024


@dataclass(frozen=True)
class RankEstimator:
    """A point in the query's list has its place there. Any other has k + 1, plus the points between the k-th and it.

    Counting only those leaves nothing to clip at k, and so no bias.
    """

    job: Job
    cells: Cells
    neighbors: Array  # of each point, in this space
    wanted: Array  # likewise, in the other
    seed: int

    def __call__(self, own_cells: Array, workspace: Workspace) -> Array:
        """By place."""
        pieces = [
            (cell, piece) for cell in own_cells.tolist() for piece in self.cells.pieces(cell, _QUERIES_PER_SAMPLE)
        ]
        return np.concatenate([self._ranks(cell, piece, workspace) for cell, piece in pieces])

    def _ranks(self, cell: int, piece: slice, workspace: Workspace) -> Array:
        workspace.stop_if_cancelled()
        cells, rows, k = self.cells, self.cells.rows, self.neighbors.shape[1]
        neighbors, wanted = self.neighbors[cells.points[piece]], self.wanted[cells.points[piece]]
        listed = np.empty(wanted.shape, np.int32)
        self.job.fastest(places_in_lists)(neighbors, wanted, listed)

        sample, weights = self._sample(cell, piece.start)
        targets, ours = np.hstack([neighbors[:, -1:], wanted]), rows.ours(piece)
        values = np.concatenate(
            [
                rows.pairs(ours[chunk], cells.places[targets[chunk]])
                for chunk in row_chunks(len(ours), targets.shape[1] * cells.centers.shape[1])
            ]
        )
        # Of points that are as far, to within rounding, those with earlier turns come first. The k-th counts itself.
        rounding = rows.rounding(piece, values)
        limits = np.stack([values + rounding, np.nextafter(values - rounding, -np.inf)])
        splits = self._turns(sample).searchsorted(self._turns(targets) + (np.arange(k + 1) == 0))
        splits[:, 1:][listed > 0] = -1
        nearer, theirs = np.zeros(targets.shape, np.int64), rows.theirs(cells.places[sample])
        for chunk in row_chunks(len(ours), len(sample)):
            tile = rows.tile(ours[chunk], theirs, workspace)
            self.job.fastest(weigh_nearer)(tile, weights, limits[:, chunk].copy(), splits[chunk], nearer[chunk])
        estimates = np.clip(k + 1 + nearer[:, 1:] - nearer[:, :1], k + 1, len(cells.points) - 1)
        return np.where(listed > 0, listed, estimates).astype(np.int32)

    def _sample(self, cell: int, salt: int) -> tuple[Array, Array]:
        """Points by turn, and how many each stands for. Every piece draws its own, so errors cancel in a mean."""
        cells, sizes = self.cells, self.cells.sizes
        order = to_centers(cells.centers[cell : cell + 1], cells.centers)[0].argsort(kind="stable")
        strides = np.empty(len(sizes), np.int64)
        strides[order] = np.clip(sizes[order].cumsum() // _NEAR_SAMPLE, 1, max(1, len(cells.points) // _EVEN_SAMPLE))
        offsets = np.random.default_rng([self.seed, salt]).integers(strides)
        counts = (sizes - offsets + strides - 1) // strides
        weights, steps = strides.repeat(counts), np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
        points = cells.points[(cells.starts[:-1] + offsets).repeat(counts) + steps * weights]
        order = self._turns(points).argsort()
        return points[order], weights[order].astype(np.int32)

    def _turns(self, points: Array) -> Array:
        """Unless ties go by row number, a point's place in one is as good as random, and so is this."""
        if self.job.ties[0].salt is None:
            return points
        return mix_signed(points.astype(np.int64) + 1)
