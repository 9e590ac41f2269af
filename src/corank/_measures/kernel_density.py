"""Each point's density under a Gaussian kernel, and how the two spaces' densities differ.

The kernel's width is a part of the longest distance, which is known only after the pass. So a query keeps the power
sums of its squared distances, from which the kernel's Taylor series gives its density at any such width.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from corank._core.block import Block
from corank._core.plan import Merge, Needs, tally
from corank._core.record import Record
from corank._core.types import Floats
from corank._measures.measure import UP_FROM_ZERO, Formula, Measure

SIGMA = 0.1
N_POWERS = 32  # no exponent is past 5, so the rest of the series is under 1e-13


@tally(Needs(lengths=True), in_each_space=True, power_sums=Merge.ROWS)
def power_sums(block: Block) -> Any:
    """Each query's longest distance m, and then the sums of (1/2 - (d / m)^2)^p for p from 1."""
    xp, lengths = block.xp, block.lengths
    longest = xp.max(lengths, axis=1, keepdims=True)
    shares = lengths / xp.where(longest > 0, longest, xp.ones_like(longest))
    base = 0.5 - shares * shares
    columns, power = [longest[:, 0]], xp.ones_like(base)
    for _ in range(N_POWERS):
        power *= base
        columns.append(xp.sum(power, axis=1))
    return xp.stack(columns, axis=1)


def _densities(record: Record) -> Floats:
    """In the data and in the embedding, each query's sum of exp(-(d / longest)^2 / SIGMA), itself included."""

    def of(sums: Floats) -> Floats:
        if not sums[:, 0].any():
            return np.full(len(sums), np.nan)
        # The unit is itself a distance, and often longer than any of a sample's.
        rate = (sums[:, 0] / max(1.0, sums[:, 0].max())) ** 2 / SIGMA
        series = np.zeros(len(sums))
        for power in range(N_POWERS, 0, -1):
            series = (series + sums[:, power]) * rate / power
        return (series + record.n) * np.exp(-rate / 2)

    return np.array([of(record.arrays[f"{space}.power_sums"]) for space in ("data", "embedding")])


def _formula(terms: Callable[[Floats, Floats], Floats]) -> Formula:
    def overall(record: Record, _: None, chosen: Any) -> float:
        data, embedding = (own / own.sum() for own in record.derived(_densities)[:, chosen])
        return float(np.maximum(terms(data, embedding).sum(), 0))

    method = f"with a Gaussian kernel of sigma {SIGMA}"
    return Formula((power_sums,), overall=overall, is_of_whole_set=True, method=lambda record: method)


ROWS = [
    Measure("kl_divergence", "How much does the picture's broad density diverge from the data's?",
            UP_FROM_ZERO, "lower", "none", ("extra",), _formula(lambda p, q: p * np.log(p / q))),
    Measure("distance_to_measure", "How much broad density has moved from some points to others?",
            (0, 2), "lower", "none", ("extra",), _formula(lambda p, q: np.abs(p - q))),
]  # fmt: skip
