"""The parts of a measure's formula. A measure defines those that it has."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._measures.record import Record


def constant(value: float) -> Callable[[Record, Any], Any]:
    return lambda record, k: np.full(np.shape(k), value)


@dataclass(frozen=True)
class Formula:
    """The score is `curve` at k, else `overall`, else the mean of `local`."""

    largest_k: Callable[[int], int] | None = None  # from the number of points; None if there is no k
    curve: Callable[[Record, Any], Any] | None = None  # the score at each of k = 1, 2, ...
    local: Callable[[Record, Any], Any] | None = None  # a value for each query
    overall: Callable[[Record, Any, Any], float] | None = None  # the score from the chosen queries
    chance: Callable[[Record, Any], Any] = constant(np.nan)  # noqa: RUF009  (a function, not shared state)
    population: Callable[[Record], int] = lambda record: record.n  # the points that have a local value
    has_interval: bool = True
    uses_every_point: bool = False  # even when the pass samples its queries
