"""Measures of how well classes hold together in one space."""

from typing import Any

import numpy as np

from corank._core import shim
from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, tally
from corank._core.record import Record
from corank._core.types import Floats
from corank._measures.measure import Formula, Measure, all_others, at_local_k, constant, in_both_spaces

ROC, PR = range(2)


def kinds(block: Block) -> tuple[Any, Any]:
    """Whether each neighbor is of the query's class, and whether it is of another. The query itself is neither."""
    found = shim.take(block.xp, block.codes, block.order)
    is_candidate = (found >= 0) & (block.xp.arange(found.shape[1], device=found.device) > 0)
    is_same = found == block.own_codes[:, None]
    return is_candidate & is_same, is_candidate & ~is_same


@tally(Needs(order=Depth.MAX_K, labels=True), in_each_space=True, hits=Merge.ROWS, hits_by_rank=Merge.SUM)
def hits(block: Block) -> tuple[Any, Any]:
    xp = block.xp
    positive = xp.astype(kinds(block)[0], xp.int32)
    checkpoints = shim.like(xp, positive, np.array(block.plan.checkpoints))
    return xp.take(xp.cumulative_sum(positive, axis=1, dtype=xp.int32), checkpoints, axis=1), xp.sum(positive, axis=0)


@tally(Needs(order=Depth.ALL, labels=True), in_each_space=True, retrieval=Merge.ROWS)
def retrieval(block: Block) -> Any:
    """The ROC area and the Davis-Goadrich precision-recall area. Equally distant points are retrieved together."""
    xp, tied = block.xp, block.tied
    is_positive, is_negative = kinds(block)
    starts = xp.reshape(~tied, (-1,))
    group = xp.reshape(xp.cumulative_sum(xp.astype(starts, xp.int64)) - 1, tied.shape)
    is_last = xp.roll(starts, -1)

    def counts(kind: Any) -> tuple[Any, Any, Any]:
        """Of one kind, for each neighbor: up to it, before its group of ties, and in that group."""
        own = xp.astype(kind, xp.float64)
        so_far = xp.cumulative_sum(own, axis=1)
        before = shim.take(xp, xp.reshape(so_far - own, (-1,))[starts], group)
        return so_far, before, shim.take(xp, xp.reshape(so_far, (-1,))[is_last], group) - before

    (found, true, positives), (passed, false, negatives) = counts(is_positive), counts(is_negative)
    all_positives, all_negatives = found[:, -1], passed[:, -1]
    with np.errstate(divide="ignore", invalid="ignore"):  # a query without positives gets NaN
        twice_misordered = xp.sum(xp.where(is_positive, 2 * false + negatives, 0.0), axis=1)
        x, retrieved, step = found - true, true + false, 1 + negatives / positives
        before = xp.where(retrieved + x > 1, (found - 1) / (retrieved + (x - 1) * step), 1 / step)
        twice_areas = xp.where(is_positive, before + found / (retrieved + x * step), 0.0)
        roc = 1 - twice_misordered / (2 * all_positives * all_negatives)
        return xp.stack([roc, xp.cumulative_sum(twice_areas, axis=1)[:, -1] / (2 * all_positives)], axis=1)


@tally(Needs(lengths=True, labels=True), in_each_space=True, silhouette=Merge.ROWS)
def silhouette(block: Block) -> Any:
    """From each query's mean distance to the rest of its own class, and to the nearest other."""
    xp, bins = block.xp, block.codes + 1  # the first is for points without a label
    count, size = block.queries.shape[0], int(xp.max(bins)) + 1
    cells = size * xp.arange(count, device=bins.device)[:, None] + bins
    sums = xp.reshape(shim.bincount(xp, cells, count * size, block.lengths), (count, size))[:, 1:]
    classes = xp.arange(size - 1, device=bins.device)
    is_own, is_counted = block.own_codes[:, None] == classes, xp.take(block.codes, block.queries)[:, None] == classes
    others = xp.astype(shim.bincount(xp, bins, size)[1:], xp.float64) - xp.astype(is_counted, xp.float64)
    means = xp.where(others > 0, sums / xp.maximum(others, 1.0), xp.inf)
    within, nearest = (xp.min(xp.where(chosen, means, xp.inf), axis=1) for chosen in (is_own, ~is_own))
    # A point alone in its class gets 0, and so does one at no distance from either.
    larger = xp.maximum(within, nearest)
    with np.errstate(invalid="ignore"):
        widths = xp.where((larger > 0) & (within < xp.inf), (nearest - within) / larger, 0.0)
    return xp.where(block.own_codes >= 0, widths, xp.nan)


@tally(Needs(order=Depth.LOCAL_K, labels=True), in_each_space=True, votes=Merge.ROWS)
def votes(block: Block) -> Any:
    """At each local_k, whether the query's class wins among its labeled neighbors. The nearest breaks a tie."""
    xp = block.xp
    found = shim.take(xp, block.codes, block.order[:, 1:])
    count, size = found.shape[0], int(xp.max(found)) + 2
    cells = size * xp.arange(count, dtype=xp.int64, device=found.device)[:, None] + found + 1
    is_won = []
    for k in block.plan.local_k:
        support = shim.take(xp, shim.bincount(xp, cells[:, :k], count * size), cells[:, :k])
        first = xp.argmax(xp.where(found[:, :k] >= 0, support, xp.zeros_like(support)), axis=1, keepdims=True)
        is_won.append(xp.take_along_axis(found, first, axis=1)[:, 0] == block.own_codes)
    return xp.astype(xp.stack(is_won, axis=1), xp.uint8)


def labeled(record: Record) -> int:
    return int(np.count_nonzero(record.classmates >= 0))


def if_labeled(record: Record, values: Floats) -> Floats:
    """A value for each query, but NaN for those without a label."""
    return np.where(record.classmates[record.queries] >= 0, values, np.nan)


def _with_classmates(record: Record) -> int:
    return int(np.count_nonzero(record.classmates > 0))


def _precision_chance(record: Record, _: None) -> float:
    classmates = record.classmates[record.classmates > 0]
    return float(classmates.mean() / record.labeled_candidates) if len(classmates) else np.nan


def _roc_auc(space: str) -> Formula:
    return Formula(
        (retrieval,),
        local=lambda record, _: record.arrays[f"{space}.retrieval"][:, ROC],
        chance=constant(0.5),
        population=_with_classmates,
    )


def _pr_auc(space: str) -> Formula:
    return Formula(
        (retrieval,),
        local=lambda record, _: record.arrays[f"{space}.retrieval"][:, PR],
        chance=_precision_chance,
        population=_with_classmates,
    )


def _silhouette(space: str) -> Formula:
    return Formula((silhouette,), local=lambda record, _: record.arrays[f"{space}.silhouette"], population=labeled)


def _knn_accuracy(space: str) -> Formula:
    def local(record: Record, k: int) -> Floats:
        return if_labeled(record, at_local_k(record, f"{space}.votes", k))

    return Formula((votes,), largest_k=all_others, local=local, population=labeled)


def _neighborhood_hit(space: str) -> Formula:
    def curve(record: Record, k: Any) -> Floats:
        labeled_queries = np.count_nonzero(record.classmates[record.queries] >= 0) or np.nan
        return np.cumsum(record.arrays[f"{space}.hits_by_rank"])[k] / (labeled_queries * k)

    def local(record: Record, k: int) -> Floats:
        return if_labeled(record, record.at_checkpoint(f"{space}.hits", k) / k)

    def chance(record: Record, k: Any) -> Floats:
        return np.full(np.shape(k), np.nanmean(record.classmates) / (record.n - 1))

    return Formula((hits,), largest_k=all_others, curve=curve, local=local, chance=chance, population=labeled)


def _rows(space: str) -> list[Measure]:
    return [
        Measure("neighborhood_hit", f"Do a point's neighbors in the {space} share its label?",
                (0, 1), "higher", "the class's share", (), _neighborhood_hit(space)),
        Measure("roc_auc", f"Is a point nearer to its own class than to others in the {space}?",
                (0, 1), "higher", "0.5", (), _roc_auc(space)),
        Measure("pr_auc", f"How purely is a point's class retrieved, nearest first, in the {space}?",
                (0, 1), "higher", "about the class's share", (), _pr_auc(space)),
        Measure("silhouette", f"Is a point nearer to its own class than to the next one in the {space}?",
                (-1, 1), "higher", "0 or just below", ("extra",),
                _silhouette(space)),
        Measure("knn_accuracy", f"Does a vote of a point's neighbors in the {space} give its label?",
                (0, 1), "higher", "at most about the largest class's share", ("extra",), _knn_accuracy(space)),
    ]  # fmt: skip


ROWS = in_both_spaces(_rows)
