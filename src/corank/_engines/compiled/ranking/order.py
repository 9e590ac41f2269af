"""The exact order of whole rows, or of chosen points from each row."""

from dataclasses import dataclass

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import kernel
from corank._engines.compiled.ranking import runs
from corank._engines.compiled.ranking.ties import order_rows, rule_of
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances, repair_batches
from corank._engines.ties import Ties


@dataclass(frozen=True)
class Order:
    """`points[row, t]` is a query's t-th neighbor, with the query itself at 0."""

    distances: Distances
    points: Array
    tied: Array  # whether the t-th neighbor is exactly as far as the one before it
    ties: Array  # how many ties were met in each row


@dataclass(frozen=True)
class Ranker:
    """Ranks for one role: the data, or an embedding. Each result is valid until the next call."""

    workspace: Workspace
    role: str
    ties: Ties

    def whole_rows(self, distances: Distances) -> Order:
        values = distances.values
        points, tied, ties = self.sort(distances, values.reshape(-1), np.arange(0, values.size + 1, values.shape[1]))
        return Order(distances, points.reshape(values.shape), tied.reshape(values.shape), ties)

    def sort(
        self, distances: Distances, values: Floats, starts: Array, chosen: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """An order's points, flags and ties, for rows laid end to end. `chosen` names the point of each value."""
        buffer, space = self.workspace.buffer, distances.space
        order = buffer(("order", self.role), values.shape, np.uint32)
        close = buffer(("close", self.role), values.shape, np.uint8)
        flags = np.empty(len(distances.queries), np.int64)
        rows, scratch = (values, starts, order, close, flags), self.workspace.once(runs.scratch_for, space.n)
        runs.sort_rows(rows, distances.absolute_gaps, space.relative_gap, order, scratch)
        if not space.is_exact and (total := flags.sum()):
            owners, slots = np.empty((2, 2 * total), np.int64)
            count = runs.list_close(rows, owners, slots)
            for batch in repair_batches(count, self.workspace):
                points = slots[batch] - starts[owners[batch]] if chosen is None else chosen[slots[batch]]
                values[slots[batch]] = distances.exact(owners[batch], points)
            runs.sort_rows(rows, np.zeros(len(flags)), 0.0, order[:0], scratch)
        if chosen is not None:
            _name_points(order, starts, chosen)
        order_rows(order, close, starts, flags, distances.queries, space.n, rule_of(self.ties, space.n, self.workspace))
        return order, close.view(np.bool_), flags


@kernel
def _name_points(order: Array, starts: Array, chosen: Array) -> None:
    for row in range(len(starts) - 1):
        for t in range(starts[row], starts[row + 1]):
            order[t] = chosen[starts[row] + order[t]]
