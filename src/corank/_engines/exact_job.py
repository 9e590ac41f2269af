"""What an engine is: a job that makes its own spaces from the input, and ranks them exactly."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from corank._core.block import Unit
from corank._core.inputs import Side
from corank._core.metrics import TUNED_METRICS
from corank._core.options import Options
from corank._core.plan import Plan
from corank._core.precomputed import DistanceMatrix
from corank._core.sphere import unit_vectors
from corank._core.types import Array
from corank._engines.job import Job
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space
from corank._engines.spaces.lengths import cut_into_bins, unit_of
from corank._engines.spaces.precomputed import PrecomputedSpace
from corank._engines.ties import ties_of

# With fewer ties than one in this many ranks, no order of them moves a score noticeably.
RANKS_PER_HARMLESS_TIE = 400


class ExactJob(Job):
    @classmethod
    def of(cls, plan: Plan, sides: Sequence[Side], codes: Array | None, options: Options, surveyed: bool) -> Self:
        """`surveyed` says that the spaces will also serve measures of the whole set."""
        with single_threaded_blas():
            spaces = tuple(cls._space(side, None if surveyed else plan) for side in sides)
            for space in spaces if plan.n_new else ():
                space.keep_candidates(plan.n)
            units = tuple(unit_of(space) if plan.needs.lengths else Unit(1.0, space.exponent) for space in spaces)
            for space, unit in zip(spaces, units, strict=True) if plan.needs.edges else ():
                cut_into_bins(space, unit)
            ties = ties_of(options, sides, spaces, codes, plan)
        return cls(plan, spaces, units, ties, codes)

    @classmethod
    def _space(cls, side: Side, plan: Plan | None) -> Space:
        if isinstance(side.points, DistanceMatrix):
            return PrecomputedSpace(side.points)
        if side.metric == "haversine":
            space = cls.tuned_space(unit_vectors(side.points), "euclidean", plan)
            space.on_sphere = True
            return space
        if side.metric in TUNED_METRICS:
            return cls.tuned_space(side.points, str(side.metric), plan)
        from corank._engines.spaces.generic import GenericSpace

        return GenericSpace(side.points, side.metric, side.argument)

    @classmethod
    @abstractmethod
    def tuned_space(cls, points: Any, metric: str, plan: Plan | None) -> Space:
        """Make the space of dense or sparse points. With a plan, it need serve nothing else."""

    @property
    @abstractmethod
    def ranking_cost(self) -> float:
        """Rough nanoseconds for one pair in one space, on one core."""

    def rehearse(self, n_queries: int) -> None:
        """Rank one query here and now, which loads or compiles the kernels where Ctrl-C can interrupt it."""
        self(np.array([self.plan.first_point]), Workspace())

    def may_skip(self, n_queries: int) -> bool:
        """Whether the data may be ranked without a look at every pair."""
        return False
