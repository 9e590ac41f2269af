"""Containers for the outputs of tallies: one for a block, and one that blocks merge into."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from corank._core import shim
from corank._core.plan import Merge
from corank._core.types import Array


@dataclass
class Store:
    n_queries: int
    counts: dict[str, Array] = field(default_factory=dict)
    # Floats round differently in another order, so their parts wait, by first query, to be added in that order.
    parts: dict[str, dict[int, Array]] = field(default_factory=dict)
    rows: dict[str, Array] = field(default_factory=dict)
    strip: slice = field(default_factory=lambda: slice(0, None))  # the queries being tallied now
    order: Array | None = None  # the row of each query, if they come in another order than that

    def total(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.int64) -> Array:
        """The running count of this name, to add to."""
        if name not in self.counts:
            self.counts[name] = np.zeros(shape, dtype)
        return self.counts[name]

    def per_query(self, name: str, shape: tuple[int, ...] = (), dtype: DTypeLike = np.float64) -> Array:
        """The current strip's rows of this name, to fill."""
        if name not in self.rows:
            self.rows[name] = np.zeros((self.n_queries, *shape), dtype)
        return self.rows[name][self.strip]

    def put(self, name: str, merge: Merge, output: Any) -> None:
        """Of the current strip, from any device."""
        output = shim.to_host(output)
        if merge is not Merge.SUM:
            self.per_query(name, output.shape[1:], output.dtype)
            self.rows[name][self.strip if self.order is None else self.order[self.strip]] = output
        elif output.dtype.kind != "f":
            self.total(name, output.shape)[...] += output
        else:
            own = self.parts.setdefault(name, {})
            own[0] = own[0] + output if own else output.copy()

    def merge(self, offset: int, block: "Store") -> None:
        self.strip = slice(offset, offset + block.n_queries)
        for name, counts in block.counts.items():
            self.put(name, Merge.SUM, counts)
        for name, rows in block.rows.items():
            self.put(name, Merge.ROWS, rows)
        for name, parts in block.parts.items():
            self.parts.setdefault(name, {}).update({offset + first: part for first, part in parts.items()})

    def arrays(self) -> dict[str, Array]:
        sums = {name: np.asarray(sum(parts[first] for first in sorted(parts))) for name, parts in self.parts.items()}
        return self.counts | sums | self.rows


def merge_each(wholes: list[Store], offset: int, parts: list[Store]) -> None:
    for whole, part in zip(wholes, parts, strict=True):
        whole.merge(offset, part)
