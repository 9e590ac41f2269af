"""Confidence intervals for scores estimated from queries drawn without replacement.

Each function gives how far the interval reaches below the estimate, and how far above.
"""

import math
from collections.abc import Callable

import numpy as np

from corank._core.types import Array, Floats

UNKNOWN = (math.nan, math.nan)

_MOST_JACKKNIFE_GROUPS = 50


def _quantile(degrees: int, level: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, (1 + level) / 2))


def mean_margins(values: Floats, population: int, level: float) -> tuple[float, float]:
    """Student's interval with the finite-population correction, widened on the side of a long tail.

    A good embedding has a few very bad points, which a sample tends to miss. Hall's cubic corrects for that skew.
    """
    values = values[~np.isnan(values)]
    count, share = len(values), len(values) / population
    if count < 2:
        return UNKNOWN
    spread = float(values.std(ddof=1))
    if not spread or share == 1:
        return 0.0, 0.0
    error, t = spread * math.sqrt((1 - share) / count), _quantile(count - 1, level)
    skew = float(np.mean(((values - values.mean()) / spread) ** 3)) / (6 * math.sqrt(count * (1 - share)))

    def corrected(quantile: float) -> float:
        shifted = quantile - skew * (1 - 2 * share)
        root = math.cbrt(1 + 3 * skew * (2 - share) * shifted)
        return 3 * shifted / (root * root + root + 1)

    return error * max(t, corrected(t)), error * max(t, -corrected(-t))


def jackknife_margins(
    score: Callable[[Array], float], queries: int, population: int, level: float
) -> tuple[float, float]:
    """For a score that is not a mean, from how it moves as each group of queries is left out."""
    groups = min(queries, _MOST_JACKKNIFE_GROUPS)
    if groups < 3:
        return UNKNOWN
    # Queries are sorted by row, and rows may be sorted by anything, so groups are drawn.
    group_of = np.random.default_rng(0).permutation(queries) % groups
    scores = np.array([score(group_of != group) for group in range(groups)])
    with np.errstate(invalid="ignore", over="ignore"):
        variance = (groups - 1) * float(scores.var()) * (1 - queries / population)
    margin = _quantile(groups - 1, level) * math.sqrt(variance)
    return margin, margin
