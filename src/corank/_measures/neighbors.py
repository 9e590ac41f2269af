"""Tallies that no one measure owns: each query's neighbors, and a note of ties."""

from typing import Any

from corank._core.block import Block
from corank._core.plan import Depth, Merge, Needs, tally


def _without_query(block: Block, rows: Any) -> Any:
    return block.xp.astype(rows[:, 1:], block.xp.int32)


@tally(Needs(order=Depth.KEPT), in_each_space=True, neighbors=Merge.ROWS)
def neighbors(block: Block) -> Any:
    return _without_query(block, block.order)


@tally(Needs(in_embedding=Depth.KEPT, in_data=Depth.KEPT), ranks_in_embedding=Merge.ROWS, ranks_in_data=Merge.ROWS)
def ranks_of_neighbors(block: Block) -> tuple[Any, Any]:
    return _without_query(block, block.in_embedding), _without_query(block, block.in_data)


@tally(Needs(order=Depth.MAX_K), in_each_space=True, all_neighbors=Merge.ROWS)
def all_neighbors(block: Block) -> Any:
    """Up to max_k, however many that is."""
    return _without_query(block, block.order)


@tally(Needs(in_embedding=Depth.MAX_K, in_data=Depth.MAX_K), all_in_embedding=Merge.ROWS, all_in_data=Merge.ROWS)
def all_ranks(block: Block) -> tuple[Any, Any]:
    return _without_query(block, block.in_embedding), _without_query(block, block.in_data)


@tally(Needs(ties=True), swayed=Merge.SCRATCH)
def swayed(block: Block) -> Any:
    return block.swayed


OF_EVERY_ANALYSIS = (neighbors, ranks_of_neighbors, swayed)
TALLIES = (*OF_EVERY_ANALYSIS, all_neighbors, all_ranks)
