"""Everything that one pass collected about one embedding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corank._core.plan import Plan
from corank._core.types import Array, Floats


@dataclass(frozen=True)
class Record:
    """Points are numbered without the rows that were dropped. docs/saving.md lists the arrays."""

    plan: Plan
    queries: Array
    codes: Array | None
    arrays: dict[str, Array]  # tallies, named "data.x" or "embedding.x", and results for the whole set

    @property
    def n(self) -> int:
        return self.plan.n

    @property
    def is_sampled(self) -> bool:
        return len(self.queries) < self.n

    def derived(self, make: Callable[["Record"], Floats]) -> Floats:
        """What `make` gave when it was first asked for."""
        kept = self.__dict__.setdefault("_derived", {})
        if make not in kept:
            kept[make] = make(self)
        return kept[make]

    @cached_property
    def classmates(self) -> Floats:
        """How many other points share each point's label: NaN for an unlabeled one."""
        assert self.codes is not None
        return np.where(self.codes >= 0, np.bincount(self.codes + 1)[self.codes + 1] - 1, np.nan)

    def at_checkpoint(self, name: str, k: int) -> Array:
        return self.arrays[name][:, self.plan.checkpoints.index(k)]
