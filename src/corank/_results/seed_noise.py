"""Whether two settings differ by more than their seeds do."""

import math
from collections.abc import Sequence

from corank._core.types import Floats
from corank._results.tables import CONFIDENCE_LEVEL

_ROUNDING = 1e-12


def is_surely_higher(one: Floats, other: Floats, n_settings: int, more_variance: float = 0) -> bool:
    """Games and Howell's test, which allows for unequal noise, and for picking the best of several.

    A setting with one run is taken to be as noisy as the other. Of two such, nothing is sure.
    """
    from scipy.stats import studentized_range

    known: Sequence[Floats] = [scores for scores in (one, other) if len(scores) > 1]
    difference = float(one.mean() - other.mean())
    if not known or not difference > _ROUNDING:
        return False
    parts = [float((scores if len(scores) > 1 else known[0]).var(ddof=1)) / len(scores) for scores in (one, other)]
    error = math.sqrt(sum(parts) + more_variance)
    if error <= _ROUNDING:
        return True
    if len(known) == 1:
        freedom = len(known[0]) - 1.0
    else:
        spread = sum((part / error**2) ** 2 / (len(scores) - 1) for part, scores in zip(parts, known, strict=True))
        freedom = 1 / max(spread, 1e-3)
    return bool(studentized_range.cdf(difference / error * math.sqrt(2), n_settings, freedom) > CONFIDENCE_LEVEL)
