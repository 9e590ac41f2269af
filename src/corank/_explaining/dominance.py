"""Whether one column decides nearly all distances, as a row number or an unscaled unit does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from corank._core.metrics import Metric

# Under these metrics, a distance grows with the sum over columns of this power of their differences.
_POWERS = {
    "euclidean": 2, "sqeuclidean": 2, "minkowski": 2, "cosine": 2, "cityblock": 1, "braycurtis": 1, "chebyshev": np.inf,
}  # fmt: skip
# Two clusters that one column holds apart give about half, since it does not decide the pairs within them.
_NEARLY_ALL = 0.9
_MOST_PAIRS, _FEWEST_PAIRS, _MOST_ENTRIES = 20_000, 200, 1 << 20


@dataclass(frozen=True)
class Dominance:
    column: Any
    share: float  # of the distance between two points, on average

    @property
    def text(self) -> str:
        return (
            f"Column {self.column} decides nearly all distances ({self.share:.0%} of each, on average), so the others "
            'hardly count. Leave it out if it numbers the rows, or pass scale="standard" if its unit is larger.'
        )


def dominant_column(points: Any, metric: Metric, names: Sequence[Any] | None = None) -> Dominance | None:
    """From a sample of pairs, each of which counts alike, so that one outlier cannot decide it."""
    is_table = isinstance(points, np.ndarray) or sparse.issparse(points)
    if not is_table or not isinstance(metric, str) or metric not in _POWERS:
        return None
    n, width = points.shape
    count = int(np.clip(_MOST_ENTRIES * n // max(points.size, 1), _FEWEST_PAIRS, _MOST_PAIRS))
    points = sparse.csr_array(points) if sparse.issparse(points) else points
    ends = [
        sparse.csr_array(points[rows].astype(np.float64))
        for rows in np.random.default_rng(0).integers(n, size=(2, count))
    ]
    if metric == "cosine":
        ends = [_over_row_sums(_over_row_maxima(end), 2) for end in ends]
    differences = abs(ends[0] - ends[1])
    if len(np.unique(differences.indices)) < 2:
        return None
    shares = _over_row_maxima(differences)
    shares.data **= _POWERS[metric]
    totals = np.bincount(shares.indices, _over_row_sums(shares, 1).data, width)
    column = int(totals.argmax())
    share = float(totals[column] / totals.sum())
    return Dominance(column if names is None else names[column], share) if share >= _NEARLY_ALL else None


def _over_row_maxima(rows: Any) -> Any:
    """No power of these values overflows."""
    return _divided(rows, abs(rows).max(axis=1).toarray().ravel())


def _over_row_sums(rows: Any, power: int) -> Any:
    return _divided(rows, abs(rows).power(power).sum(axis=1) ** (1 / power))


def _divided(rows: Any, by: Any) -> Any:
    divisors = np.where(by > 0, by, 1).repeat(np.diff(rows.indptr))
    return sparse.csr_array((rows.data / divisors, rows.indices, rows.indptr), rows.shape)
