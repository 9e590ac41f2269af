"""Exact orders and ranks from rows of rounded distances. Whatever is too close to call goes to the plain loop."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core import shim
from corank._engines.array.counting import Slots
from corank._engines.array.ties import in_order_of
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances
from corank._engines.spaces.lengths import exact_values
from corank._engines.ties import Ties

_LANES_PER_NEIGHBOR = 16


@dataclass(frozen=True)
class Rows:
    """Of a block of queries in one space."""

    distances: Distances
    ties: Ties
    workspace: Workspace

    @property
    def xp(self) -> Any:
        return self.distances.space.xp

    def sorted(self) -> tuple[Any, Any]:
        """All points in order, and whether each is tied with the one before it."""
        xp = self.xp
        ordered, order = shim.sort_rows(xp, self.distances.values)
        close = self._are_close(ordered[:, :-1], ordered[:, 1:])
        tied = xp.zeros(order.shape, dtype=xp.bool, device=order.device)
        if xp.any(close):
            in_doubt = xp.concat([close, tied[:, :1]], axis=1) | xp.concat([tied[:, :1], close], axis=1)
            order[in_doubt], tied[in_doubt] = self._in_exact_order(xp.nonzero(in_doubt)[0], order[in_doubt])
        return order, tied

    def nearest(self, k: int) -> tuple[Any, Any]:
        """As far as the k-th. One more flag says whether the next point is tied with that."""
        xp, values = self.xp, self.distances.values
        count, n = values.shape
        # The minima of strided lanes are different points, so the k-th of them is no nearer than the k-th of all.
        lanes = min(n, _LANES_PER_NEIGHBOR * max(k, _LANES_PER_NEIGHBOR))
        minima = xp.min(xp.reshape(values[:, : n // lanes * lanes], (count, n // lanes, lanes)), axis=1)
        cutoffs = xp.sort(minima, axis=1)[:, k : k + 1]
        rows, points = xp.nonzero(values <= cutoffs + self._reach(cutoffs))
        points, tied = self._in_exact_order(rows, points)
        places = self._starts(rows, count)[:, None] + xp.arange(k + 2, device=rows.device)
        return points[places[:, :-1]], xp.concat([tied, tied[:1]])[places]

    def ranks_of(self, wanted: Any) -> tuple[Any, Any]:
        """The ranks of a few points for each query, after its own; and how many points lie as far as those."""
        xp, values, wanted = self.xp, self.distances.values, wanted[:, 1:]
        (count, n), k = values.shape, wanted.shape[1]
        own = shim.gather(xp, values, wanted)
        if xp is np and np.isinf(own).any():  # no limit lies past infinity
            values, own = (np.minimum(each, np.finfo(np.float64).max) for each in (values, own))
        with np.errstate(over="ignore"):
            low, high = own - self._reach(own), xp.nextafter(own + self._reach(own), xp.full_like(own, math.inf))
        slots = Slots.of(xp, values, xp.concat([low, high], axis=1))
        counts = slots.count_below()
        ranks, has_rivals = counts[:, :k], counts[:, k:] - counts[:, :k] != 1
        ties = xp.zeros(count, dtype=xp.int64, device=values.device)
        if xp.any(has_rivals):
            # All that lie too close to some wanted point are put in order at once. The others keep their count.
            opens = xp.astype(has_rivals, xp.int64)
            is_rival = slots.sums_up_to(xp.concat([opens, -opens], axis=1)) > 0
            rows = slots.rows[is_rival]
            points, tied = self._in_exact_order(rows, slots.columns[is_rival])
            pairs, firsts = rows * n + points, xp.arange(count, device=rows.device)[:, None] * n
            by_pair = xp.argsort(pairs)
            found = xp.searchsorted(pairs[by_pair], xp.reshape(firsts + wanted, (-1,)))
            places = xp.reshape(by_pair[xp.clip(found, max=pairs.shape[0] - 1)], (count, k))
            among_rivals = places - self._starts(rows, count)[:, None]
            ranks = xp.where(has_rivals, ranks - slots.count_below(is_rival)[:, :k] + among_rivals, ranks)
            ties = shim.bincount(xp, rows[tied], count)
        return xp.concat([xp.zeros_like(ranks[:, :1]), ranks], axis=1), ties

    def _in_exact_order(self, rows: Any, points: Any) -> tuple[Any, Any]:
        """Some points of each row in order, by the plain loop's values; and which are tied. `rows` is sorted."""
        xp, distances = self.xp, self.distances
        points = points[xp.argsort(rows * distances.space.n + points)]
        columns = shim.like(xp, rows, distances.columns)[rows]
        values = xp.where(points == columns, -math.inf, exact_values(distances, rows, points, self.workspace))
        order = xp.argsort(values + 0.0, stable=True)  # the sum turns -0.0 into 0.0
        order = order[xp.argsort(rows[order], stable=True)]
        points, values = points[order], values[order]
        tied = xp.concat([rows[:1] < 0, (values[1:] == values[:-1]) & (rows[1:] == rows[:-1])])
        queries = shim.like(xp, rows, distances.queries)[rows] if distances.space.n_new else columns
        return in_order_of(self.ties, xp, points, tied, queries, columns), tied

    def _starts(self, rows: Any, count: int) -> Any:
        return self.xp.searchsorted(self.xp.astype(rows, self.xp.int64), self.xp.arange(count, device=rows.device))

    def _are_close(self, lower: Any, upper: Any) -> Any:
        if self.distances.space.is_exact:
            return upper == lower
        return upper * (1 - self.distances.space.relative_gap) - self._gaps <= lower

    def _reach(self, values: Any) -> Any:
        """How far from a value another may lie and still be too close to call."""
        space = self.distances.space
        if space.is_exact:
            return 0.0
        return (self._gaps + space.relative_gap * self.xp.abs(values)) / (1 - space.relative_gap)

    @property
    def _gaps(self) -> Any:
        return shim.like(self.xp, self.distances.values, self.distances.absolute_gaps)[:, None]
