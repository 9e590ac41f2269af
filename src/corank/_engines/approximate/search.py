"""Each point's nearest neighbors, from its own cell and those whose borders are near."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.types import Array, Floats
from corank._engines.approximate.cells import Cells
from corank._engines.approximate.loops import keep_nearest
from corank._engines.array.ties import in_order_of
from corank._engines.job import Job
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space
from corank._engines.spaces.bound import MOST_COLUMNS_FOR_THE_PLAIN_LOOP
from corank._engines.ties import Ties

QUERIES_PER_BLOCK = 4096
MOST_CANDIDATES = 100_000  # for one point, which keeps the time linear

_RECALL = 0.998  # that the reach is set for
_SPARE = 3  # candidates past the k-th, which rounding may have put behind it
_POINTS_PER_TILE, _PAIRS_PER_TILE = 2048, 1 << 17


def in_exact_order(space: Space, queries: Array, candidates: Array) -> tuple[Array, Floats]:
    """Each query's candidates and their values, with ties by row number. It and blanks, which are -1, go last."""
    values = np.full(candidates.shape, np.inf)
    is_other = (candidates >= 0) & (candidates != queries[:, None])
    if is_other.any():
        values[is_other] = space.exact(
            queries.repeat(is_other.sum(axis=1)).astype(np.int64), candidates[is_other].astype(np.int64)
        )
    order = values.argsort(axis=1)
    values, candidates = (np.take_along_axis(each, order, axis=1) for each in (values, candidates))
    tied = np.flatnonzero(((values[:, 1:] == values[:, :-1]) & (values[:, 1:] < np.inf)).any(axis=1))
    candidates[tied] = np.take_along_axis(candidates[tied], np.lexsort((candidates[tied], values[tied])), axis=1)
    return candidates, values


def nearest_of(space: Space, ties: Ties, queries: Array, candidates: Array, k: int) -> Array:
    """Each query's k nearest candidates. A last column says whether the k-th's tie may go on past all of them."""
    candidates, values = in_exact_order(space, queries, candidates)
    tied = np.pad((values[:, 1:] == values[:, :-1]) & (values[:, 1:] < np.inf), ((0, 0), (1, 0)))
    owners = queries.repeat(tied.shape[1])
    ordered = in_order_of(ties, np, candidates.ravel(), tied.ravel(), owners, owners).reshape(tied.shape)
    rows, last = np.arange(len(queries)), np.isfinite(values).sum(axis=1) - 1
    is_cut = tied[rows, last] & (values[rows, last] == values[:, k - 1]) & (ties.salt is not None)
    return np.column_stack([ordered[:, :k], is_cut])


@dataclass(frozen=True)
class Search:
    """A query looks into each cell whose border is within `reach` times the distance of its own cell's k-th nearest.

    With a reach of 1, it misses nothing. In many dimensions, far less finds nearly all.
    """

    job: Job
    number: int  # of its space
    cells: Cells
    k: int
    reach: float = 1.0

    def tuned(self, pilots: Array, true_neighbors: Array) -> tuple[Self, float]:
        """To some points' exact neighbors; and how many points a query will then be compared with."""
        cells, places = self.cells, np.sort(self.cells.places[pilots])
        true_neighbors = true_neighbors[np.argsort(cells.places[pilots])]
        borders = self._borders(places, self._in_own_cells(places, Workspace())[0])
        needed = np.take_along_axis(borders, cells.cells_at(cells.places[true_neighbors]), axis=1)
        reach = float(np.quantile(needed, _RECALL, method="higher"))
        if cells.centers.shape[1] <= MOST_COLUMNS_FOR_THE_PLAIN_LOOP:  # where missing nothing costs little
            reach = 1.0
        return replace(self, reach=reach), float(((borders <= reach) @ cells.sizes).mean())

    def __call__(self, places: Array, workspace: Workspace) -> Array:
        """For sorted places, what `nearest_of` gives."""
        cells = self.cells
        best = self._in_own_cells(places, workspace)
        is_probed = np.empty((len(cells.centers), len(places)), bool)
        for chunk in row_chunks(len(places), len(cells.centers)):
            is_probed[:, chunk] = self._probed(places[chunk], best[0][chunk]).T
        ours = cells.rows.ours(places)
        for cell in np.flatnonzero(is_probed.any(axis=1)).tolist():
            self._look_into(cell, ours, np.flatnonzero(is_probed[cell]), best, workspace)
        space, ties = self.job.spaces[self.number], self.job.ties[self.number]
        return nearest_of(space, ties, cells.points[places], best[1], self.k)

    def _in_own_cells(self, places: Array, workspace: Workspace) -> tuple[Array, Array]:
        ours, own_cells = self.cells.rows.ours(places), self.cells.cells_at(places)
        shape = len(places), self.k + 1 + _SPARE
        best = np.full(shape, np.inf, self.cells.centers.dtype), np.full(shape, -1, np.int32)
        for cell in np.unique(own_cells).tolist():
            self._look_into(cell, ours, np.flatnonzero(own_cells == cell), best, workspace)
        return best

    def _look_into(self, cell: int, ours: Array, rows: Array, best: tuple[Array, Array], workspace: Workspace) -> None:
        cells, keep = self.cells, self.job.fastest(keep_nearest)
        for piece in cells.pieces(cell, _POINTS_PER_TILE):
            workspace.stop_if_cancelled()
            theirs, step = cells.rows.theirs(piece), _PAIRS_PER_TILE // (piece.stop - piece.start)
            for start in range(0, len(rows), step):
                some = rows[start : start + step]
                keep(cells.rows.tile(ours[some], theirs, workspace), some, cells.points[piece], *best)

    def _borders(self, places: Array, best_values: Array) -> Array:
        """How far each cell is at least, in units of the distance to the k-th nearest so far."""
        own_cells, rows = self.cells.cells_at(places), np.arange(len(places))
        borders = self.cells.to_centers(places)
        borders -= borders[rows, own_cells, None]
        borders *= self._over_twice_the_spans[own_cells]
        radii = np.sqrt(np.maximum(best_values[:, self.k, None], 0))
        with np.errstate(over="ignore"):
            borders /= np.maximum(radii, np.finfo(radii.dtype).tiny ** 0.5)
        return borders

    def _probed(self, places: Array, best_values: Array) -> Array:
        cells, borders = self.cells, self._borders(places, best_values)
        is_probed = borders <= self.reach
        most = max(self.k + 1, MOST_CANDIDATES * len(cells.centers) // len(cells.points))
        if len(rows := np.flatnonzero(np.count_nonzero(is_probed, axis=1) > most)):
            to_cells = np.where(is_probed[rows], cells.to_centers(places[rows]), np.inf)
            is_probed[rows] = to_cells <= np.partition(to_cells, most - 1, axis=1)[:, most - 1, None]
        is_probed[np.arange(len(places)), cells.cells_at(places)] = False
        return is_probed

    @cached_property
    def _over_twice_the_spans(self) -> Array:
        """Between centers."""
        from scipy.spatial.distance import cdist

        centers = self.cells.centers
        spans = 2 * cdist(centers, centers)
        return np.divide(1, spans, out=np.zeros_like(spans), where=spans > 1e-30).astype(centers.dtype)
