"""The block function of the pass: distances to ranks to tallies, for the data and each embedding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from corank._ranking import select
from corank._ranking.crossing import cross_ranks, ranks_by_point
from corank._ranking.order import Order, Ranker
from corank._ranking.ties import tie_salts
from corank._scheduling.scheduler import Scheduler
from corank._scheduling.workspace import BlockFunction, Workspace
from corank._spaces.base import Distances, Space
from corank._spaces.mirrored import mirrored
from corank._tallies import coranking, labels, lengths, ranks, row_by_row
from corank._tallies.store import Tallies, merge_each
from corank._tallies.triplets import triplet_shares
from corank._types import Array, Floats

MOST_NEIGHBORS_KEPT = 100
MOMENT_MEASURES = frozenset({"stress", "scale_normalized_stress", "pearson_r"})
NEEDS_LENGTHS = MOMENT_MEASURES | {"shepard"}

# A strip of rows goes through every step while it is in cache. Strips that take few steps can be larger.
_BYTES_PER_SMALL_STRIP, _BYTES_PER_LARGE_STRIP = 2 << 20, 20 << 20
_TASKS_PER_THREAD, _PAIRS_PER_TASK = 6, 1 << 28  # on a cluster: enough to balance, and a few seconds at most
# With fewer ties than one in this many ranks, no order of them moves a score noticeably.
_RANKS_PER_HARMLESS_TIE = 400


def log_spaced(limit: int) -> list[int]:
    """1, 2, 5, 10, 20, 50, ... up to the limit."""
    return [k for power in range(len(str(limit))) for step in (1, 2, 5) if (k := step * 10**power) <= limit]


@dataclass(frozen=True)
class Plan:
    """What a pass collects."""

    n: int
    depth: int  # the largest k
    local_k: tuple[int, ...]
    checkpoints: tuple[int, ...]  # where per-query totals are kept: local_k, and the bands of a sample
    extra: frozenset[str] = frozenset()

    @property
    def has_every_k(self) -> bool:
        return self.depth == self.n - 1

    @property
    def selects(self) -> bool:
        return select.selection_wins(self.n, self.depth)

    @property
    def neighbors_kept(self) -> int:
        return min(self.local_k[-1], MOST_NEIGHBORS_KEPT)


@dataclass(frozen=True)
class Job:
    plan: Plan
    spaces: tuple[Space, ...]  # the data, then each embedding
    codes: Array | None = None  # of the labels
    tie_seed: int | None = None  # None gives ties to the lower row number
    units: tuple[float, ...] = ()  # of each space's lengths, if they are needed

    def run(self, queries: Array, scheduler: Scheduler) -> list[Tallies]:
        """The tallies of each space."""
        height = self.spaces[0].block_height(len(queries))
        function: BlockFunction = self
        if scheduler.client is not None:
            # Each task sends n-sized sums over the network, so it first merges those of several blocks.
            fair_share = len(queries) // (_TASKS_PER_THREAD * scheduler.parallelism())
            function = partial(self._run_blocks, height)
            height *= max(1, min(fair_share, _PAIRS_PER_TASK // self.plan.n) // height)
        elif len(queries) == self.plan.n and not self.units:
            # Mirrored values may differ in their last bits, which ranks can bear but sums of lengths cannot.
            function = replace(self, spaces=(mirrored(self.spaces[0], height), *self.spaces[1:]))
        merged = [Tallies(len(queries)) for _ in self.spaces]
        scheduler.run(function, queries, height, partial(merge_each, merged), "Ranking")
        return merged

    def _run_blocks(self, height: int, queries: Array, workspace: Workspace) -> list[Tallies]:
        merged = [Tallies(len(queries)) for _ in self.spaces]
        for offset in range(0, len(queries), height):
            merge_each(merged, offset, self(queries[offset : offset + height], workspace))
        return merged

    def __call__(self, queries: Array, workspace: Workspace) -> list[Tallies]:
        data_ranker = Ranker(workspace, "data", self.salts[0])
        embedding_ranker = Ranker(workspace, "embedding", self.salts[1])
        tallies = [Tallies(len(queries)) for _ in self.spaces]
        for strip in self.strips(queries, workspace, tallies):
            data = self._rank(next(strip), data_ranker)
            self._tally_order(data, workspace, tallies[0])
            data_ranks = ranks_by_point(data, workspace) if self._crosses_strips else None
            for number, (distances, own) in enumerate(zip(strip, tallies[1:], strict=True), 1):
                if number in self._row_by_row:
                    self._tally_row_by_row(distances, data, embedding_ranker, own)
                else:
                    self._tally_strip(distances, data, data_ranks, (data_ranker, embedding_ranker), own)
                if self.units:
                    self._tally_lengths(data.distances, distances, number, workspace, own)
        return tallies

    def strips(self, queries: Array, workspace: Workspace, tallies: list[Tallies]) -> Iterator[Iterator[Distances]]:
        """Point the tallies at each strip in turn, and give its distances in each space as they are asked for."""
        row_bytes = self.plan.n * np.dtype(self.spaces[0].dtype).itemsize
        height = max(1, (_BYTES_PER_SMALL_STRIP if self._crosses_strips else _BYTES_PER_LARGE_STRIP) // row_bytes)
        streams = [
            space.strips_on_demand(queries, height)
            if number in self._row_by_row or (self.plan.selects and space.has_recipe and not self.units)
            else space.strips(queries, height, workspace, "embedding" if number else "data")
            for number, space in enumerate(self.spaces)
        ]
        for start in range(0, len(queries), height):
            workspace.stop_if_cancelled()
            for own in tallies:
                own.strip = slice(start, start + height)
            yield map(next, streams)

    def _tally_strip(
        self,
        distances: Distances,
        data: Order,
        data_ranks: Array | None,
        rankers: tuple[Ranker, Ranker],
        tallies: Tallies,
    ) -> None:
        data_ranker, ranker = rankers
        embedding = self._rank(distances, ranker)
        self._tally_order(embedding, ranker.workspace, tallies)
        if data_ranks is None:
            ties = tallies.per_query("ties", (), np.int64)
            in_embedding = select.ranks_of(embedding.distances, data.points, ranker, ties)
            in_data = select.ranks_of(data.distances, embedding.points, data_ranker, ties)
        else:
            in_embedding, in_data = cross_ranks(data_ranks, embedding, ranker.workspace)
        self.tally_ranks(in_embedding, in_data, tallies)

    def _tally_row_by_row(self, distances: Distances, data: Order, ranker: Ranker, tallies: Tallies) -> None:
        plan = self.plan
        widths = row_by_row.Widths(
            order=min(plan.n, 2 + (plan.local_k[-1] if self.codes is None else plan.depth)),
            ranks=plan.n if plan.extra & {"triplet_accuracy", "coranking"} else plan.checkpoints[-1] + 1,
        )
        sums = self._rank_sums(tallies), self._area_weights, tallies.per_query("rnx_area")
        embedding, in_embedding, in_data = row_by_row.rank_and_cross(distances, data, ranker, widths, sums)
        self._tally_order(embedding, ranker.workspace, tallies)
        self._tally_wanted_ranks(in_embedding, in_data, tallies)

    def tally_ties(self, order: Order, tallies: Tallies) -> None:
        tallies.per_query("ties", (), np.int64)[:] = order.ties
        tallies.per_query("near_tie", (), np.bool_)[:] = order.tied[:, : self.plan.local_k[-1] + 2].any(axis=1)

    def _rank(self, distances: Distances, ranker: Ranker) -> Order:
        return select.nearest(distances, self.plan.depth, ranker) if self.plan.selects else ranker.whole_rows(distances)

    def _tally_order(self, order: Order, workspace: Workspace, tallies: Tallies) -> None:
        """What needs no other space."""
        plan = self.plan
        kept = plan.neighbors_kept
        tallies.per_query("neighbors", (kept,), np.int32)[:] = order.points[:, 1 : kept + 1]
        self.tally_ties(order, tallies)
        radii = _radii(order, (1, *plan.local_k))
        tallies.per_query("nearest")[:], tallies.per_query("radii", (len(plan.local_k),))[:] = radii[:, 0], radii[:, 1:]
        if self._small_codes is not None:
            self._tally_labels(order, self._small_codes, workspace, tallies)

    def _tally_labels(self, order: Order, codes: Array, workspace: Workspace, tallies: Tallies) -> None:
        width = self.plan.depth + 1
        kinds = workspace.buffer("kinds", (len(order.points), width), np.uint8)
        labels.classify(order.points, codes, kinds)
        hits = tallies.per_query("hits", self._checkpoints.shape, np.int32)
        labels.count_hits(kinds, self._checkpoints, tallies.total("hits_by_rank", (width,), np.int32), hits)
        if self.plan.has_every_k:
            places = workspace.buffer("places", (width,), np.int64)
            labels.retrieval_areas(kinds, order.tied, places, tallies.per_query("retrieval", (2,)))

    def tally_ranks(self, in_embedding: Array, in_data: Array, tallies: Tallies) -> None:
        ranks.add_rank_sums(in_embedding, in_data, self._rank_sums(tallies))
        if self.plan.has_every_k:
            ranks.rnx_areas(in_embedding, in_data, self._area_weights, tallies.per_query("rnx_area"))
        self._tally_wanted_ranks(in_embedding, in_data, tallies)

    def _rank_sums(self, tallies: Tallies) -> Array:
        return tallies.total("by_rank", (ranks.N_SUMS, self.plan.depth + 1), np.int32)

    def _tally_wanted_ranks(self, in_embedding: Array, in_data: Array, tallies: Tallies) -> None:
        """At the chosen k, and for the extras."""
        plan, both = self.plan, (in_embedding, in_data)
        totals = tallies.per_query("totals", (len(plan.checkpoints), ranks.N_SUMS))
        ranks.totals_at(*both, self._checkpoints, totals)
        kept = plan.neighbors_kept
        tallies.per_query("ranks_in_embedding", (kept,), np.int32)[:] = in_embedding[:, 1 : kept + 1]
        tallies.per_query("ranks_in_data", (kept,), np.int32)[:] = in_data[:, 1 : kept + 1]
        if "triplet_accuracy" in plan.extra:
            triplet_shares(in_embedding, tallies.per_query("triplets"))
        if "coranking" in plan.extra:
            size = int(self._rank_bins[-1]) + 1
            coranking.add_coranking_counts(in_embedding, self._rank_bins, tallies.total("coranking", (size, size)))

    def _tally_lengths(
        self, data: Distances, embedding: Distances, number: int, workspace: Workspace, tallies: Tallies
    ) -> None:
        moments, counts = np.empty((len(data.queries), 0)), np.empty((0, 0), np.int64)
        if self.plan.extra & MOMENT_MEASURES:
            moments = tallies.per_query("moments", (lengths.N_MOMENTS,))
        if "shepard" in self.plan.extra:
            counts = tallies.total("shepard", (lengths.SHEPARD_BINS,) * 2)
        lengths.tally((data, embedding), (self.units[0], self.units[number]), workspace, moments, counts)

    @cached_property
    def salts(self) -> tuple[np.uint64 | None, np.uint64 | None]:
        return (None, None) if self.tie_seed is None else tie_salts(self.tie_seed)

    @cached_property
    def _row_by_row(self) -> frozenset[int]:
        """The embeddings that are ranked that way."""
        embeddings = enumerate(self.spaces[1:], 1) if self.plan.has_every_k and not self.plan.selects else ()
        return frozenset(number for number, space in embeddings if row_by_row.suits(space))

    @cached_property
    def _crosses_strips(self) -> bool:
        """Whether any embedding is sorted in whole strips."""
        return not self.plan.selects and len(self._row_by_row) < len(self.spaces) - 1

    @cached_property
    def _small_codes(self) -> Array | None:
        """In the smallest signed type, since they are read out of order and should stay in cache."""
        return None if self.codes is None else self.codes.astype(np.min_scalar_type(-1 - max(0, int(self.codes.max()))))

    @cached_property
    def _checkpoints(self) -> Array:
        return np.array(self.plan.checkpoints, np.int64)

    @cached_property
    def _area_weights(self) -> Array:
        return ranks.area_weights(self.plan.n)

    @cached_property
    def _rank_bins(self) -> Array:
        return coranking.rank_bins(self.plan.n)


def _radii(order: Order, local_k: tuple[int, ...]) -> Floats:
    """Each query's mean exact distance to its k nearest."""
    nearest = order.points[:, 1 : local_k[-1] + 1]
    values = order.distances.exact(np.arange(len(nearest)).repeat(nearest.shape[1]), nearest.ravel())
    k = np.array(local_k)
    return order.distances.space.lengths(values).reshape(nearest.shape).cumsum(axis=1)[:, k - 1] / k


def share_swayed_by_ties(data: Tallies, embedding: Tallies, n: int) -> float:
    """The share of queries whose scores at local_k could depend noticeably on how ties are broken."""
    near = data.rows["near_tie"] | embedding.rows["near_tie"]
    return float(np.mean(near | ((data.rows["ties"] + embedding.rows["ties"]) * _RANKS_PER_HARMLESS_TIE > n)))
