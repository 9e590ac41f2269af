"""Measures of distances themselves, rather than of their ranks."""

import math
from typing import Any

import numpy as np

from corank._measures.formula import Formula, constant
from corank._measures.neighborhoods import all_others
from corank._measures.record import Record
from corank._tallies import lengths
from corank._types import Floats

# A spread this small beside the values themselves is rounding, and correlates with nothing.
_NEGLIGIBLE_SPREAD = 1e-13


def _moments(record: Record, chosen: Any) -> Floats:
    return record.arrays["embedding.moments"][chosen].T


def _stress_at(moments: Floats, scale: float) -> float:
    """Stress with the embedding multiplied by `scale`, from each query's own best scale and residual."""
    squares = float(moments[lengths.SQUARES_D].sum())
    if not squares:
        return math.nan
    large = max(scale, 1.0)  # taken out of the square, which it could overflow
    off_best = ((moments[lengths.SCALE] - scale) / large) ** 2 * moments[lengths.SQUARES_E]
    return large * math.sqrt((moments[lengths.RESIDUAL].sum() / large / large + off_best.sum()) / squares)


def _stress(record: Record, _: None, chosen: Any) -> float:
    (data_unit, data_exponent), (unit, exponent) = record.arrays["data.unit"], record.arrays["embedding.unit"]
    with np.errstate(over="ignore"):
        scale = float(np.ldexp(unit / data_unit, int(exponent - data_exponent)))
    return _stress_at(_moments(record, chosen), scale) if scale < math.inf else math.inf


def _scale_normalized_stress(record: Record, _: None, chosen: Any) -> float:
    moments = _moments(record, chosen)
    squares = moments[lengths.SQUARES_E]
    return _stress_at(moments, float((moments[lengths.SCALE] * squares).sum() / (squares.sum() or 1)))


def _pearson_r(record: Record, _: None, chosen: Any) -> float:
    moments, others = _moments(record, chosen), record.n - 1
    off_d, off_e = (moments[mean] - moments[mean].mean() for mean in (lengths.MEAN_D, lengths.MEAN_E))
    spread_d = (moments[lengths.SPREAD_D] + others * off_d**2).sum()
    spread_e = (moments[lengths.SPREAD_E] + others * off_e**2).sum()
    for spread, squares in ((spread_d, lengths.SQUARES_D), (spread_e, lengths.SQUARES_E)):
        if spread <= _NEGLIGIBLE_SPREAD**2 * moments[squares].sum():
            return math.nan
    return float((moments[lengths.COVARIATION] + others * off_d * off_e).sum() / math.sqrt(spread_d * spread_e))


def radii(record: Record, space: str, k: int) -> Floats:
    """Each query's mean distance to its k nearest, short of the space's power of two."""
    return record.arrays[f"{space}.radii"][:, record.plan.local_k.index(k)]


def density_correlation(record: Record, k: int, chosen: Any, method: str = "pearson") -> float:
    both = np.stack([radii(record, space, k)[chosen] for space in ("data", "embedding")])
    both = both[:, ((both > 0) & (both < np.inf)).all(axis=0)]
    if both.shape[1] < 2 or (np.ptp(both, axis=1) <= _NEGLIGIBLE_SPREAD * both.max(axis=1)).any():
        return math.nan
    if method == "spearman":
        from scipy.stats import rankdata

        both = rankdata(both, axis=1)
    else:
        both = np.log(both / both.max(axis=1, keepdims=True))
    data, embedding = both - both.mean(axis=1, keepdims=True)
    return float((data * embedding).sum() / math.sqrt((data * data).sum() * (embedding * embedding).sum()))


STRESS = Formula(overall=_stress)
SCALE_NORMALIZED_STRESS = Formula(overall=_scale_normalized_stress)
PEARSON_R = Formula(overall=_pearson_r, chance=constant(0.0))
DENSITY_PRESERVATION = Formula(largest_k=all_others, overall=density_correlation, chance=constant(0.0))
