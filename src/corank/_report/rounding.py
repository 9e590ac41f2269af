"""How many decimals an estimate has: those down to the first digit of its error."""

import math

from corank._results import text

EXACT = 4  # the decimals of `text.number`


def decimals_for(error: float) -> int:
    if not 0 < error < math.inf:
        return EXACT
    return min(EXACT, max(0, -math.floor(math.log10(error))))


def decimals_between(low: float, high: float) -> int:
    """For an estimate with this interval."""
    return decimals_for((high - low) / 2)


def rounded(value: float, decimals: int = EXACT) -> str:
    return f"{value:z.{decimals}f}" if abs(value) < 1e4 else text.number(value)


def percent(share: float | None) -> str:
    return "-" if share is None or math.isnan(share) else f"{share:.0%}"


def interval(low: float, high: float) -> str:
    decimals = decimals_between(low, high)
    return f"{rounded(low, decimals)} to {rounded(high, decimals)}"
