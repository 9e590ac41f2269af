"""Containers for tallies: one for a block, and one that blocks merge into."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from corank._types import Array


@dataclass
class Tallies:
    n_queries: int
    sums: dict[str, Array] = field(default_factory=dict)
    rows: dict[str, Array] = field(default_factory=dict)
    strip: slice = field(default_factory=lambda: slice(None))  # the queries being tallied now

    def total(self, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.int64) -> Array:
        """The running sum of this name, to add to."""
        if name not in self.sums:
            self.sums[name] = np.zeros(shape, dtype)
        return self.sums[name]

    def per_query(self, name: str, shape: tuple[int, ...] = (), dtype: DTypeLike = np.float64) -> Array:
        """The current strip's rows of this name, to fill."""
        if name not in self.rows:
            self.rows[name] = np.zeros((self.n_queries, *shape), dtype)
        return self.rows[name][self.strip]

    def merge(self, offset: int, block: "Tallies") -> None:
        self.strip = slice(offset, offset + block.n_queries)
        for name, part in block.sums.items():
            self.total(name, part.shape)[...] += part
        for name, part in block.rows.items():
            self.per_query(name, part.shape[1:], part.dtype)[...] = part

    def arrays(self, prefix: str = "") -> dict[str, Array]:
        return {prefix + name: array for name, array in (self.sums | self.rows).items()}


def merge_each(wholes: list[Tallies], offset: int, parts: list[Tallies]) -> None:
    for whole, part in zip(wholes, parts, strict=True):
        whole.merge(offset, part)
