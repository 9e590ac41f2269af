"""What engines and estimates share: blocks of queries go out, each tally reduces them, and the outputs merge."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np

from corank._core.block import Block, Ranked, Unit
from corank._core.labels import UNLABELED
from corank._core.plan import Merge, Plan, Tally
from corank._core.record import Record
from corank._core.types import Array
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.scheduler import Scheduler
from corank._engines.scheduling.workspace import BlockFunction, Workspace
from corank._engines.spaces.base import Distances, Space
from corank._engines.spaces.lengths import all_lengths, exact_lengths
from corank._engines.store import Store, merge_each
from corank._engines.ties import Ties

_TASKS_PER_THREAD, _PAIRS_PER_TASK = 6, 1 << 28  # on a cluster: enough to balance, and a few seconds at most


@dataclass(frozen=True)
class Job(ABC):
    """A plan, ready to run. A subclass says where the ranks of a block come from."""

    plan: Plan
    spaces: tuple[Space, ...]  # the data, then each embedding
    units: tuple[Unit, ...]
    ties: tuple[Ties, ...]
    codes: Array | None = None  # of the labels, for each row of a space

    @property
    def xp(self) -> Any:
        return self.spaces[0].xp

    @property
    def device(self) -> Any:
        return self.spaces[0].device

    def of_spaces(self, numbers: Sequence[int]) -> Self:
        """The job of some of its spaces. The data takes the tokens of the embeddings, which must share theirs."""
        spaces, units = tuple(self.spaces[each] for each in numbers), tuple(self.units[each] for each in numbers)
        ties = tuple(replace(self.ties[each], tokens=self.ties[numbers[-1]].tokens) for each in numbers)
        return replace(self, spaces=spaces, units=units, ties=ties)

    def passes(self) -> list[list[int]]:
        """The embeddings that can share one ranking of the data: all, unless they order its duplicates differently."""
        sharing: dict[int, list[int]] = {}
        for number, own in enumerate(self.ties[1:], 1):
            sharing.setdefault(id(own.tokens), []).append(number)
        return list(sharing.values())

    @abstractmethod
    def rank(self, queries: Array, workspace: Workspace, stores: list[Store]) -> Iterator[Iterator[Ranked]]:
        """For each strip of the queries, at which it points the stores: the data and then each embedding."""

    def block_height(self, n_queries: int) -> int:
        return self.spaces[0].block_height(n_queries)

    def arranged(self, queries: Array, scheduler: Scheduler) -> tuple[Self, Array | None]:
        """The job to run on these sorted rows of its spaces; and the order to take them in, if another is faster."""
        return self, None

    def fastest(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def run(self, queries: Array, scheduler: Scheduler, description: str = "Ranking") -> list[dict[str, Array]]:
        """The outputs of each space."""
        queries = queries + self.plan.first_point
        with single_threaded_blas():
            job, order = self.arranged(queries, scheduler)
        height = job.block_height(len(queries))
        function: BlockFunction = job
        if scheduler.client is not None:
            # Each task sends n-sized sums over the network, so it first merges those of several blocks.
            fair_share = len(queries) // (_TASKS_PER_THREAD * scheduler.parallelism())
            function = partial(job._run_blocks, height)
            height *= max(1, min(fair_share, _PAIRS_PER_TASK // self.plan.n) // height)
        merged = [Store(len(queries), order=order) for _ in self.spaces]
        scheduler.run(
            function, queries if order is None else queries[order], height, partial(merge_each, merged), description
        )
        return [store.arrays() for store in merged]

    def record(self, queries: Array, **outputs: dict[str, Array]) -> Record:
        """Keep what `run` gave for these queries, by the role of its space: `data` or `embedding`."""
        scratch = {
            name for tally in self.plan.tallies for name, merge in tally.outputs.items() if merge is Merge.SCRATCH
        }
        arrays = {
            f"{role}.{name}": found[name] for role, found in outputs.items() for name in found if name not in scratch
        }
        return Record(replace(self.plan, tallies=()), queries, self.codes, arrays)

    def _run_blocks(self, height: int, queries: Array, workspace: Workspace) -> list[Store]:
        merged = [Store(len(queries)) for _ in self.spaces]
        for offset in range(0, len(queries), height):
            merge_each(merged, offset, self(queries[offset : offset + height], workspace))
        return merged

    def __call__(self, queries: Array, workspace: Workspace) -> list[Store]:
        stores = [Store(len(queries)) for _ in self.spaces]
        for strip in self.rank(queries, workspace, stores):
            for number, (own, store) in enumerate(zip(strip, stores, strict=True)):
                if number == 0:
                    data = own
                for tally in self.plan.tallies:
                    if number or tally.in_each_space:
                        self.apply(tally, queries[store.strip], own, data, store)
        return stores

    def apply(self, tally: Tally, queries: Array, own: Ranked, data: Ranked, store: Store) -> None:
        """Run a tally's array code."""
        columns = self.asarray(self.spaces[0].own_columns(queries))
        own_codes = None if self.codes is None else self.asarray(self.codes[queries].astype(np.int64))
        block = Block(self.xp, self.plan, tally.needs, columns, own, data, self._codes, own_codes)
        found = tally.compute(block)
        for (name, merge), output in zip(
            tally.outputs.items(), found if len(tally.outputs) > 1 else [found], strict=True
        ):
            store.put(name, merge, output)

    def lengths_of(self, distances: Distances, number: int, workspace: Workspace) -> dict[str, Any]:
        """The fields of a `Ranked` that are about distances. They cost nothing until they are asked for."""
        unit = self.units[number]
        return {
            "nearest_lengths": partial(exact_lengths, self.xp, distances),
            "lengths": cache(partial(all_lengths, self.xp, distances, unit, workspace)),
            "unit": unit,
            "rounding": self.spaces[number].rounding,
            "edges": self.spaces[number].edges,
        }

    def asarray(self, array: Any) -> Any:
        return self.xp.asarray(array, device=self.device)

    @cached_property
    def _codes(self) -> Any:
        if self.codes is None:
            return None
        codes = np.append(self.codes[: self.plan.n - 1], UNLABELED) if self.plan.n_new else self.codes
        return self.asarray(codes.astype(np.int64))
