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
        """How many points a query is ranked among, itself included."""
        return self.plan.n

    @property
    def is_sampled(self) -> bool:
        return len(self.queries) < self.plan.n_points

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
        sizes = np.bincount(self._candidate_codes + 1, minlength=self.codes.max() + 2)
        return np.where(self.codes >= 0, sizes[self.codes + 1] - (not self.plan.n_new), np.nan)

    @property
    def labeled_candidates(self) -> int:
        """How many labeled points a labeled query ranks."""
        return int(np.count_nonzero(self._candidate_codes >= 0)) - (not self.plan.n_new)

    @property
    def _candidate_codes(self) -> Array:
        assert self.codes is not None
        return self.arrays.get("reference.codes", self.codes)

    def at_checkpoint(self, name: str, k: int) -> Array:
        return self.arrays[name][:, self.plan.checkpoints.index(k)]
