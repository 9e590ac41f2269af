"""Sort one space's points into k-means cells. The exact pass skips most of them, and the estimates search a few."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.types import Array
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import Workspace

# The centered coordinates of some points.
Coordinates = Callable[[Array], Array]

_FEWEST_POINTS_IN_A_CELL, _MOST_CELLS = 128, 4096
_POINTS_TO_FIT_A_CELL, _ITERATIONS = 32, 5  # more of either hardly tightens the cells
_POINTS_TO_ASSIGN_AT_ONCE = 1 << 12


@dataclass(frozen=True)
class Partition:
    """A place is a position in the sorted points. Within a cell, points are in their own order. No cell is empty."""

    points: Array  # at each place
    starts: Array  # of each cell, and the end

    @staticmethod
    def around(centers: Array, coordinates: Coordinates, n: int, scheduler: Scheduler) -> tuple["Partition", Array]:
        """Each point goes to the nearest center. Those that got any come back too."""
        cells = _nearest_centers(centers, coordinates, np.arange(n), scheduler)
        sizes = np.bincount(cells, minlength=len(centers))
        points = np.argsort(cells, kind="stable").astype(np.int32)
        return Partition(points, np.append(0, sizes[sizes > 0].cumsum())), centers[sizes > 0]

    @cached_property
    def places(self) -> Array:
        """Of each point."""
        places = np.empty_like(self.points)
        places[self.points] = np.arange(len(places))
        return places

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    def cells_at(self, places: Array) -> Array:
        return self.starts.searchsorted(places, "right") - 1


def count_cells(n: int, per_root: float) -> int:
    return max(1, min(int(per_root * n**0.5), n // _FEWEST_POINTS_IN_A_CELL, _MOST_CELLS))


def fit_centers(coordinates: Coordinates, n: int, count: int, seed: int, scheduler: Scheduler) -> Array:
    """A few of Lloyd's steps on a sample. scikit-learn's take longer to import than a middling pass takes to run."""
    sample = coordinates(np.random.default_rng(seed).choice(n, min(n, count * _POINTS_TO_FIT_A_CELL), replace=False))
    centers, in_process = sample[:count], Scheduler(scheduler.threads)
    for _ in range(_ITERATIONS):
        cells, centers = Partition.around(centers, sample.__getitem__, len(sample), in_process)
        centers = np.add.reduceat(sample[cells.points], cells.starts[:-1]) / cells.sizes[:, None].astype(sample.dtype)
    return centers


def to_centers(coordinates: Array, centers: Array) -> Array:
    """Squared distances, less a number that is the same along each row."""
    values = coordinates @ (-2 * centers.T)
    values += np.einsum("ij,ij->i", centers, centers)
    return values


def _nearest_centers(centers: Array, coordinates: Coordinates, points: Array, scheduler: Scheduler) -> Array:
    cells = np.empty(len(points), np.int16)

    def receive(offset: int, own: Array) -> None:
        cells[offset : offset + len(own)] = own

    factors = np.vstack([-2 * centers.T, np.einsum("ij,ij->i", centers, centers)])
    scheduler.run(
        partial(_assign, factors, coordinates), points, _POINTS_TO_ASSIGN_AT_ONCE, receive, "Sorting into cells"
    )
    return cells


def _assign(factors: Array, coordinates: Coordinates, points: Array, workspace: Workspace) -> Array:
    own = workspace.buffer("assigned", (len(points), len(factors)), factors.dtype.type)
    own[:, :-1], own[:, -1] = coordinates(points), 1
    cells = []
    for chunk in row_chunks(len(points), 4 * factors.shape[1]):
        tile = workspace.buffer("to centers", (chunk.stop - chunk.start, factors.shape[1]), factors.dtype.type)
        cells.append(np.matmul(own[chunk], factors, out=tile).argmin(axis=1))
    return np.concatenate(cells)
