"""Which tallies and functions have a kernel, by name. All others run their array code."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from corank._core.block import Ranked
from corank._core.plan import Plan
from corank._core.types import Array
from corank._engines.compiled.tallies import coranking, labels, lengths, ranks, similarity
from corank._engines.compiled.tallies.triplets import triplet_shares
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances
from corank._engines.store import Store
from corank._measures import diagrams, distances, rank_sums


@dataclass(eq=False)
class Strip(Ranked):
    """With what kernels need besides."""

    distances: Distances = field(kw_only=True)
    workspace: Workspace = field(kw_only=True)
    is_fused: bool = False  # whether the sums by rank and the areas are made already
    kinds: Array | None = None


@dataclass(frozen=True)
class Constants:
    """Of one job."""

    plan: Plan
    codes: Array | None

    @cached_property
    def small_codes(self) -> Array:
        """In the smallest signed type, since they are read out of order and should stay in cache."""
        assert self.codes is not None
        return self.codes.astype(np.min_scalar_type(-1 - max(0, int(self.codes.max()))))

    @cached_property
    def checkpoints(self) -> Array:
        return np.array(self.plan.checkpoints, np.int64)

    @cached_property
    def area_weights(self) -> Array:
        return ranks.in_two_parts(rank_sums.area_weights(self.plan.n))


def rank_sums_in(store: Store, plan: Plan) -> Array:
    return store.total("by_rank", (rank_sums.N_SUMS, plan.depth + 1), np.int32)


def _both_ways(own: Strip) -> tuple[Array, Array]:
    if own.in_embedding is None:
        own.in_embedding = np.ascontiguousarray(rank_sums.other_way(np, own.in_data))
    if own.in_data is None:
        own.in_data = np.ascontiguousarray(rank_sums.other_way(np, own.in_embedding))
    return own.in_embedding, own.in_data


def _by_rank(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    ranks.add_rank_sums(*_both_ways(own), rank_sums_in(store, job.plan))


def _totals(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    totals = store.per_query("totals", (len(job.checkpoints), rank_sums.N_SUMS))
    ranks.totals_at(*_both_ways(own), job.checkpoints, totals)


def _rnx_area(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    ranks.rnx_areas(own.in_embedding, own.in_data, job.area_weights, store.per_query("rnx_area"))


def _kinds(own: Strip, job: Constants) -> Array:
    if own.kinds is None:
        own.kinds = own.workspace.buffer("kinds", (len(own.order), job.plan.depth + 1), np.uint8)
        labels.classify(own.order, job.small_codes, own.distances.queries, own.kinds)
    return own.kinds


def _hits(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    by_rank = store.total("hits_by_rank", (job.plan.depth + 1,), np.int32)
    labels.count_hits(
        _kinds(own, job), job.checkpoints, by_rank, store.per_query("hits", job.checkpoints.shape, np.int32)
    )


def _retrieval(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    places = own.workspace.buffer("places", (job.plan.n,), np.int64)
    labels.retrieval_areas(_kinds(own, job), own.tied, places, store.per_query("retrieval", (2,)))


def _triplets(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    triplet_shares(own.in_embedding, store.per_query("triplets"))


def _coranking(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    bins = diagrams.rank_bins(job.plan.n)
    coranking.add_coranking_counts(own.in_embedding, bins, store.total("coranking", (int(bins[-1]) + 1,) * 2))


def _moments(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    moments, no_counts = store.per_query("moments", (distances.N_MOMENTS,)), np.empty((0, 0), np.int64)
    lengths.tally((data.distances, own.distances), (data.unit, own.unit), own.workspace, moments, no_counts)


def _shepard(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    no_moments, counts = np.empty((len(own.distances.queries), 0)), store.total("shepard", (diagrams.SHEPARD_BINS,) * 2)
    lengths.tally((data.distances, own.distances), (data.unit, own.unit), own.workspace, no_moments, counts)


TALLIES: dict[str, Callable[[Strip, Strip, Constants, Store], None]] = {
    each.__name__.removeprefix("_"): each
    for each in (_by_rank, _totals, _rnx_area, _hits, _retrieval, _triplets, _coranking, _moments, _shepard)
}
FUNCTIONS: dict[str, Callable[..., Any]] = {"shared_weights": similarity.shared_weights}
