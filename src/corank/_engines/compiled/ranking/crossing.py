"""Turn the orders of whole rows into ranks: where each neighbor in one space stands in the other."""

import numpy as np

from corank._core.types import Array
from corank._engines.compiled.jit import helper, kernel
from corank._engines.compiled.ranking.order import Order
from corank._engines.compiled.vectors import IS_AMD, Code, Memory, Value, gather, vector_routine
from corank._engines.scheduling.workspace import Workspace

_WRITES_AHEAD = 64


def rank_type(n: int) -> type:
    """The smaller the type, the more of a row stays in cache."""
    return np.uint16 if n <= 1 << 16 else np.int32


def inverse_type(n: int) -> type:
    """For a row that is written out of order. On AMD's processors, a short one is faster to write in 32 bits.

    Only long rows get a signed type, which is how `invert` knows to prefetch.
    """
    return np.uint32 if IS_AMD and n <= 1 << 15 else rank_type(n)


@vector_routine
def invert(code: Code, order: Memory, n: Value, out: Memory) -> None:
    for t in code.loop(n):
        if out.dtype == np.int32:  # too long for the cache, and a write that misses it holds up the next
            out.prefetch(order.load((t + _WRITES_AHEAD).minimum(n - 1)))
        out.store(order.load(t), t)


@helper
def copy_head(row: Array, head: Array) -> None:
    for t in range(len(head)):
        head[t] = row[t]


@kernel
def _invert_rows(orders: Array, in_cache: Array, out: Array) -> None:
    for row in range(len(orders)):
        invert(orders[row], len(in_cache), in_cache)
        copy_head(in_cache, out[row])


@kernel
def _gather_rows(sources: Array, places: Array, out: Array) -> None:
    for row in range(len(out)):
        gather(sources[row], places[row], out.shape[1], out[row])


def _inverted(orders: Array, name: str, workspace: Workspace) -> Array:
    n = orders.shape[1]
    out = workspace.buffer(name, orders.shape, rank_type(n))
    _invert_rows(orders, workspace.buffer("inverted row", (n,), inverse_type(n)), out)
    return out


def ranks_by_point(data: Order, workspace: Workspace) -> Array:
    """The rank of each point in the data, which serves every embedding."""
    return _inverted(data.points, "ranks by point", workspace)


def cross_ranks(data_ranks: Array, embedding: Order, workspace: Workspace) -> tuple[Array, Array]:
    """The embedding rank of each t-th data neighbor, and the data rank of each t-th embedding neighbor."""
    in_data = workspace.buffer("ranks in data", data_ranks.shape, rank_type(data_ranks.shape[1]))
    _gather_rows(data_ranks, embedding.points, in_data)
    return _inverted(in_data, "ranks in embedding", workspace), in_data
