"""The exact order of whole rows, or of chosen points from each row."""

from dataclasses import dataclass

import numpy as np

from corank._jit import kernel
from corank._ranking.radix import COUNTERS, sort_coarsely, sort_runs
from corank._ranking.ties import shuffle_ties
from corank._scheduling.workspace import Workspace
from corank._spaces.base import Distances
from corank._types import Array, Floats

_REPAIRS_PER_CALL = 1 << 14


@dataclass(frozen=True)
class Order:
    """`points[row, t]` is a query's t-th neighbor, with the query itself at 0."""

    distances: Distances
    points: Array
    tied: Array  # whether the t-th neighbor is exactly as far as the one before it


@dataclass(frozen=True)
class Ranker:
    """Ranks for one role: the data, or an embedding. Each result is valid until the next call."""

    workspace: Workspace
    role: str
    tie_salt: np.uint64 | None  # None gives ties to the lower row number

    def whole_rows(self, distances: Distances) -> Order:
        values = distances.values
        points, tied = self.sort(distances, values.reshape(-1), np.arange(0, values.size + 1, values.shape[1]))
        return Order(distances, points.reshape(values.shape), tied.reshape(values.shape))

    def sort(
        self, distances: Distances, values: Floats, starts: Array, chosen: Array | None = None
    ) -> tuple[Array, Array]:
        """Points in order, and ties, for rows laid end to end. `chosen` names the point of each value."""
        buffer, space = self.workspace.buffer, distances.space
        order = buffer(("order", self.role), (distances.values.size,), np.uint32)[: len(values)]
        close = buffer(("close", self.role), (distances.values.size,), np.bool_)[: len(values)]
        scratch = (
            buffer("keys", (space.n,), np.uint32),
            buffer("items", (space.n,), np.uint64),
            buffer("spare items", (space.n,), np.uint64),
            buffer("counters", (COUNTERS,), np.uint32),
        )
        gaps = distances.absolute_gaps
        sort_coarsely(values, starts, gaps, space.relative_gap, order, close, scratch)
        sort_runs(values, starts, gaps, space.relative_gap, order, close, close.nonzero()[0], scratch)
        if not space.is_exact and len(joints := close.nonzero()[0]):
            self._make_exact(distances, values, starts, chosen, order, joints[~close[joints - 1]] - 1)
            self._make_exact(distances, values, starts, chosen, order, joints)
            sort_runs(values, starts, np.zeros_like(gaps), 0.0, order, close, joints, scratch)
        if chosen is not None:
            _name_points(order, starts, chosen)
        if self.tie_salt is not None:
            shuffle_ties(order, close, starts, distances.queries, self.tie_salt)
        return order, close

    def _make_exact(
        self,
        distances: Distances,
        values: Floats,
        starts: Array,
        chosen: Array | None,
        order: Array,
        places: Array,
    ) -> None:
        for first in range(0, len(places), _REPAIRS_PER_CALL):
            self.workspace.stop_if_cancelled()
            batch = places[first : first + _REPAIRS_PER_CALL]
            rows = starts.searchsorted(batch, "right") - 1
            slots = starts[rows] + order[batch]
            values[slots] = distances.exact(rows, order[batch] if chosen is None else chosen[slots])


@kernel
def _name_points(order: Array, starts: Array, chosen: Array) -> None:
    for row in range(len(starts) - 1):
        for t in range(starts[row], starts[row + 1]):
            order[t] = chosen[starts[row] + order[t]]


@kernel
def _cross(data: Array, embedding: Array, ranks: Array, in_embedding: Array, in_data: Array) -> None:
    for row in range(len(data)):
        for t in range(data.shape[1]):
            ranks[embedding[row, t]] = t
        for t in range(data.shape[1]):
            rank = ranks[data[row, t]]
            in_embedding[row, t] = rank
            in_data[row, rank] = t


def cross_ranks(data: Order, embedding: Order, workspace: Workspace) -> tuple[Array, Array]:
    """The embedding rank of each t-th data neighbor, and the data rank of each t-th embedding neighbor."""
    shape = data.points.shape
    in_embedding = workspace.buffer("ranks in embedding", shape, np.int32)
    in_data = workspace.buffer("ranks in data", shape, np.int32)
    _cross(data.points, embedding.points, workspace.buffer("keys", shape[1:], np.uint32), in_embedding, in_data)
    return in_embedding, in_data
