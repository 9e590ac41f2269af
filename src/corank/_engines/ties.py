"""How each space orders the points that are equally far from a query. docs/input.md gives the rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corank._core.containers import is_sparse
from corank._core.inputs import Side
from corank._core.options import Options
from corank._core.plan import Plan
from corank._core.types import Array
from corank._engines.canonical import canonical_numbers
from corank._engines.hashing import GOLDEN_GAMMA, mix
from corank._engines.spaces.base import Space
from corank._engines.spaces.lengths import lengths_between

_POINTS_AT_FIRST = 8


@dataclass(frozen=True, eq=False)
class Ties:
    """With neither field, they go by row number. With a salt alone, they are shuffled by a draw from it.

    With tokens, a tied point's key is `mix(seed + token)`, where the seed mixes the salt, the query's token and the
    sum of the tied points' tokens. Two spaces thus agree on an order just where they tie the same points.
    """

    salt: np.uint64 | None = None
    tokens: Array | None = None  # a different int64 for each point, which no order of the rows changes


def random_ties(seed: int, n_embeddings: int) -> tuple[Ties, ...]:
    """The data's draws are independent of the embeddings'."""
    data, embedding = np.random.SeedSequence(seed).generate_state(2, np.uint64)
    return Ties(data), *[Ties(embedding)] * n_embeddings


def ties_of(
    options: Options, sides: Sequence[Side], spaces: Sequence[Space], codes: Array | None, plan: Plan
) -> tuple[Ties, ...]:
    """For each space. Embeddings that order the data's duplicates alike share one array of tokens.

    The data has the first embedding's.
    """
    if options.ties != "fair":
        return random_ties(options.seed, len(sides) - 1) if options.ties == "random" else (Ties(),) * len(sides)
    tokens: list[Array] = []
    for numbers in canonical_numbers(sides, codes, plan):
        own = mix((numbers + np.uint64(1)) * GOLDEN_GAMMA).view(np.int64)
        tokens.append(next((known for known in tokens if np.array_equal(known, own)), own))
    return tuple(
        Ties(np.uint64(_is_on_one_spot(side, space, plan)), own)
        for side, space, own in zip(sides, spaces, [tokens[0], *tokens], strict=False)
    )


def _is_on_one_spot(side: Side, space: Space, plan: Plan) -> bool:
    """Such a space ties all points without knowing them, so it must not agree with one where all are far apart."""
    for count in (_POINTS_AT_FIRST, plan.n):
        candidates = np.arange(min(count, plan.first_point or plan.n))
        if side.metric == "dot":
            unequal = side.points[1 : len(candidates), :] != side.points[: len(candidates) - 1, :]
            differs = unequal.nnz if is_sparse(unequal) else space.xp.any(unequal)
        else:
            query = plan.first_point if side.metric == "precomputed" else 0
            differs = lengths_between(space, np.array([query]), candidates).max() > space.rounding
        if differs:
            return False
    return True
