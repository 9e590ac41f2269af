"""What an engine answers for the measures of the whole set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from corank._core.plan import Plan
from corank._core.types import Array, Floats
from corank._engines.job import Job
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.lengths import lengths_between
from corank._measures.neighbors import all_neighbors


@dataclass(frozen=True)
class JobSpaces:
    """A job's spaces, as `_measures.measure.Spaces` describes them."""

    job: Job
    scheduler: Scheduler

    @property
    def n(self) -> int:
        return self.job.plan.n

    def nearest(self, k: int) -> list[Array]:
        job = replace(self.job, plan=Plan(self.n, k, (k,), (k,), tallies=(all_neighbors,)))
        return [own[all_neighbors.name] for own in job.run(np.arange(self.n), self.scheduler, "Nearest neighbors")]

    def lengths(self, space: int, rows: Array, columns: Array) -> Floats:
        return lengths_between(self.job.spaces[space], rows, columns)

    def tree_lengths(self, space: int) -> tuple[Floats, float]:
        from corank._engines.spanning_tree import tree_lengths

        return tree_lengths(self.job.spaces[space], self.scheduler)

    def over_all_points(self, function: Callable[[Array], Array], height: int, description: str) -> Array:
        parts: dict[int, Array] = {}
        self.scheduler.run(partial(_on_block, function), np.arange(self.n), height, parts.__setitem__, description)
        return np.concatenate([parts[offset] for offset in sorted(parts)])

    def fastest(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return self.job.fastest(function)


def _on_block(function: Callable[[Array], Array], queries: Array, workspace: Workspace) -> Array:
    return function(queries)
