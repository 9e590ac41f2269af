"""Which tallies and functions have a kernel, by name. All others run their array code."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from corank._core.block import Ranked
from corank._core.plan import Plan
from corank._core.types import Array, Floats
from corank._engines.compiled.tallies import coranking, labels, lengths, pair_order, ranks, similarity
from corank._engines.compiled.tallies.pieces import in_pieces
from corank._engines.compiled.tallies.triplets import triplet_shares
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Distances
from corank._engines.store import Store
from corank._measures import diagrams, distances, kernel_density, order, rank_sums
from corank._measures.length_bins import MOST_POINTS_UNBINNED
from corank._measures.pair_order import N_CELLS, steps_per_unit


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
    def columns_by_class(self) -> tuple[Array, Array]:
        """The columns in the order of their classes, and where each class starts. New points are in none."""
        assert self.codes is not None
        codes = self.codes[: self.plan.n - bool(self.plan.n_new)]
        return np.argsort(codes, kind="stable").astype(np.uint32), np.cumsum(np.bincount(codes + 1))

    @cached_property
    def checkpoints(self) -> Array:
        return np.array(self.plan.checkpoints, np.int64)

    @cached_property
    def area_weights(self) -> Array:
        return ranks.in_two_parts(rank_sums.area_weights(self.plan.n))


def rank_sums_in(store: Store, plan: Plan) -> Array:
    return store.total("by_rank", (rank_sums.N_SUMS, plan.depth + 1), np.int32)


def _both_ways(own: Strip, data: Strip, job: Constants) -> tuple[Array, Array]:
    if own.in_embedding is None and own.in_data is None:
        places, width = own.workspace.once(ranks.no_places, job.plan.n), job.plan.depth + 1
        own.in_embedding, own.in_data = np.empty((2, len(own.order), width), np.int32)
        ranks.cross_lists(data.order, own.order, places, own.in_embedding, own.in_data)
    if own.in_embedding is None:
        own.in_embedding = np.ascontiguousarray(rank_sums.other_way(np, own.in_data))
    if own.in_data is None:
        own.in_data = np.ascontiguousarray(rank_sums.other_way(np, own.in_embedding))
    return own.in_embedding, own.in_data


def _by_rank(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    ranks.add_rank_sums(*_both_ways(own, data, job), rank_sums_in(store, job.plan))


def _totals(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    totals = store.per_query("totals", (len(job.checkpoints), rank_sums.N_SUMS))
    ranks.totals_at(*_both_ways(own, data, job), job.checkpoints, totals)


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


def _lengths(*strips: Strip) -> Iterator[tuple[slice, list[Floats]]]:
    return in_pieces([(each.distances, each.unit) for each in strips], strips[0].workspace)


def _moments(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    out = store.per_query("moments", (distances.N_MOMENTS,))
    columns = own.distances.space.own_columns(own.distances.queries)
    for rows, (d, e) in _lengths(data, own):
        lengths.write_moments(d, e, columns[rows], out[rows])


def _shepard(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    for _, (d, e) in _lengths(data, own):
        lengths.add_shepard_counts(d, e, store.total("shepard", (diagrams.SHEPARD_BINS,) * 2))


def _sammon(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    out, scale = store.per_query("sammon", (2,)), own.unit.in_terms_of(data.unit)
    for rows, (d, e) in _lengths(data, own):
        lengths.write_sammon_sums(d, e, scale, out[rows])


def _silhouette(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    assert job.codes is not None
    out, codes = store.per_query("silhouette"), job.codes[own.distances.queries]
    for rows, (e,) in _lengths(own):
        lengths.write_silhouettes(e, *job.columns_by_class, codes[rows], not job.plan.n_new, out[rows])


def _power_sums(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    out = store.per_query("power_sums", (1 + kernel_density.N_POWERS,))
    for rows, (e,) in _lengths(own):
        out[rows, 0] = e.max(axis=1)
        lengths.add_power_sums(e, out[rows])


def _order_r(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    out, count = store.per_query("order_r"), order.nearer_count(job.plan.n)
    for rows, (e,) in _lengths(own):
        lengths.write_order_correlations(e, own.order[rows], own.in_embedding[rows], count, out[rows])


def _binner(strip: Strip, role: str) -> Callable[[Floats], Array]:
    """From rows of lengths to their bins, which are valid until the next call."""
    bins = pair_order.indexed(strip.edges)

    def bins_of(rows: Floats) -> Array:
        out = strip.workspace.buffer(("bins", role), rows.shape, np.int32)
        pair_order.write_bins(rows, bins, out)
        return out

    return bins_of


def _pair_counts(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    is_binned, of_data, of_own = job.plan.n > MOST_POINTS_UNBINNED, _binner(data, "data"), _binner(own, "embedding")
    counts = store.total("pair_counts", (len(data.edges) + 1, len(own.edges) + 1) if is_binned else (0, 0), np.int32)
    each_pair = store.per_query("pair_bins", (2, 0 if is_binned else job.plan.n), np.int32)
    for rows, (d, e) in _lengths(data, own):
        if is_binned:
            pair_order.add_pair_counts(of_data(d), of_own(e), counts)
        else:
            each_pair[rows, 0], each_pair[rows, 1] = of_data(d), of_own(e)


def _fit_sums(own: Strip, data: Strip, job: Constants, store: Store) -> None:
    sums, squares = store.total("fit_sums", (len(data.edges) + N_CELLS, 2)), store.per_query("fit_squares")
    bins_of = _binner(data, "data")
    for rows, (d, e) in _lengths(data, own):
        pair_order.add_fit_sums(d, bins_of(d), e, steps_per_unit(job.plan.n), sums, squares[rows])


TALLIES: dict[str, Callable[[Strip, Strip, Constants, Store], None]] = {
    each.__name__.removeprefix("_"): each
    for each in (
        _by_rank, _totals, _rnx_area, _hits, _retrieval, _triplets, _coranking,
        _moments, _shepard, _sammon, _silhouette, _power_sums, _order_r, _pair_counts, _fit_sums,
    )
}  # fmt: skip
FUNCTIONS: dict[str, Callable[..., Any]] = {"shared_weights": similarity.shared_weights}
