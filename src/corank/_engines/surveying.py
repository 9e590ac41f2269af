"""What an engine answers for the measures of the whole set."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Unit
from corank._core.plan import Plan
from corank._core.types import Array, Floats
from corank._engines.job import Job
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import BlockFunction, Workspace
from corank._engines.spaces.base import Space
from corank._engines.spaces.lengths import all_lengths, lengths_between, unit_of
from corank._measures.measure import Strips
from corank._measures.neighbors import all_neighbors

_PAIRS_PER_STRIP, _MOST_TASKS = 1 << 18, 64


@dataclass(frozen=True)
class JobSpaces:
    """A job's spaces, as `_measures.measure.Spaces` describes them."""

    job: Job
    scheduler: Scheduler
    _nearest: list[Array] = field(default_factory=list)  # the longest lists so far, which serve any shorter

    @property
    def n(self) -> int:
        return self.job.plan.n

    @property
    def local_k(self) -> tuple[int, ...]:
        return self.job.plan.local_k

    @property
    def codes(self) -> Array:
        assert self.job.codes is not None
        return self.job.codes

    def nearest(self, k: int) -> list[Array]:
        if not self._nearest or self._nearest[0].shape[1] < k:
            job = replace(self.job, plan=Plan(self.n, k, (k,), (k,), tallies=(all_neighbors,)))
            found = job.run(np.arange(self.n), self.scheduler, "Nearest neighbors")
            self._nearest[:] = [own[all_neighbors.name] for own in found]
        return [np.ascontiguousarray(own[:, :k]) for own in self._nearest]

    def lengths(self, space: int, rows: Array, columns: Array) -> Floats:
        return lengths_between(self.job.spaces[space], rows, columns)

    def tree_lengths(self, space: int) -> tuple[Floats, float]:
        from corank._engines.spanning_tree import tree_lengths

        return tree_lengths(self.job.spaces[space], self.scheduler)

    def over_all_points(self, function: Callable[[Array], Array], height: int, description: str) -> Array:
        return self._end_to_end(partial(_on_block, function), height, description)

    def over_all_lengths(self, function: Callable[[Strips], Array], spaces: Sequence[int], description: str) -> Array:
        chosen = [(self.job.spaces[number], unit_of(self.job.spaces[number])) for number in spaces]
        height = max(_PAIRS_PER_STRIP // self.n, -(-self.n // _MOST_TASKS))
        return self._end_to_end(partial(_on_lengths, function, chosen), height, description)

    def _end_to_end(self, function: BlockFunction, height: int, description: str) -> Array:
        parts: dict[int, Array] = {}
        self.scheduler.run(function, np.arange(self.n), height, parts.__setitem__, description)
        return np.concatenate([parts[offset] for offset in sorted(parts)])

    def fastest(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return self.job.fastest(function)


def _on_block(function: Callable[[Array], Array], queries: Array, workspace: Workspace) -> Array:
    return function(queries)


def _on_lengths(
    function: Callable[[Strips], Array], spaces: list[tuple[Space, Unit]], queries: Array, workspace: Workspace
) -> Array:
    n = spaces[0][0].n

    def strips_of(number: int, block: Array) -> Iterator[tuple[Array, Floats]]:
        space, unit = spaces[number]
        for each in space.strips(block, max(1, _PAIRS_PER_STRIP // n), workspace, "embedding" if number else "data"):
            yield each.queries, shim.to_host(all_lengths(space.xp, each, unit, workspace))

    def strips() -> Strips:
        height = spaces[0][0].block_height(n)
        for start in range(0, len(queries), height):
            each_space = (strips_of(number, queries[start : start + height]) for number in range(len(spaces)))
            for strip in zip(*each_space, strict=True):
                yield strip[0][0], [lengths for _, lengths in strip]

    return function(strips())
