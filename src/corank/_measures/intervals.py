"""Confidence intervals for scores estimated from queries drawn without replacement."""

import math
from collections.abc import Callable

import numpy as np

from corank._types import Array, Floats

_MOST_JACKKNIFE_GROUPS = 50


def _margin(variance: float, degrees: int, share: float, level: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, (1 + level) / 2)) * math.sqrt(variance * (1 - share))


def mean_margin(values: Floats, population: int, level: float) -> float:
    """Half the width of Student's interval for a mean, with the finite-population correction."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return math.nan
    return _margin(float(values.var(ddof=1)) / len(values), len(values) - 1, len(values) / population, level)


def jackknife_margin(score: Callable[[Array], float], queries: int, population: int, level: float) -> float:
    """The same for a score that is not a mean, from how it moves as each group of queries is left out."""
    groups = min(queries, _MOST_JACKKNIFE_GROUPS)
    if groups < 3:
        return math.nan
    # Queries are sorted by row, and rows may be sorted by anything, so groups are drawn.
    group_of = np.random.default_rng(0).permutation(queries) % groups
    scores = np.array([score(group_of != group) for group in range(groups)])
    with np.errstate(invalid="ignore", over="ignore"):
        return _margin((groups - 1) * float(scores.var()), groups - 1, queries / population, level)
