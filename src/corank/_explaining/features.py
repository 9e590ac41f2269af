"""The columns of numbers that part two groups."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from corank._core.alignment import align, index_of
from corank._core.containers import as_numbers, columns_of, is_from, is_sparse, unwrapped
from corank._core.errors import InputError
from corank._core.types import Array, Floats
from corank._explaining.bands import ColumnBand, bands
from corank._explaining.chance import FALSE_ALARMS
from corank._explaining.sources import Sources

# Among many columns with a value or two on a side, some would part the groups by luck.
_FEWEST_VALUES = 10
_ROUNDING = 1e-12  # Equal means that were added up in another order have no direction.


class Features(NamedTuple):
    matrix: Any
    names: pd.Index
    rows: Array  # of each ranked point

    @classmethod
    def of(cls, sources: Sources, given: Any) -> "Features | None":
        """The features that the user gave, paired with the points as labels are, or else those of the sources."""
        value, names = (sources.features, sources.feature_names) if given is None else (given, None)
        if value is None:
            return None
        index = index_of(value)
        if is_from(value, "anndata", "AnnData", "Raw"):
            value, names, index = value.X, value.var_names, value.obs_names
            if value is None:
                raise InputError("features is an AnnData without X. Pass one of its layers.")
        elif names is None:
            names = _column_names(value)
        matrix = _as_matrix(value)
        rows = sources.rows_in(matrix.shape[0], "features")
        if given is not None and index is not None:
            rows = _paired(sources, index)[rows]
        names = range(matrix.shape[1]) if names is None else list(names)
        return cls(matrix, pd.Index(names, name="feature", tupleize_cols=False), rows)


def _paired(sources: Sources, index: pd.Index) -> Array:
    """Where each of the data's rows stands in this index."""
    positions = np.arange(len(index))
    if sources.index is not None:
        own = sources.index if len(index) == sources.n_rows else sources.index[sources.kept]
        return align({"data": own, "features": index})[1].get("features", positions)
    if index.dtype.kind in "iu" and not index.is_monotonic_increasing and np.array_equal(np.sort(index), positions):
        raise InputError(
            "The index of features has the data's row numbers in another order, so rows could be paired by position "
            "or by index. For position, pass features.reset_index(drop=True); for index, pass features.sort_index()."
        )
    return positions


def _column_names(value: Any) -> Sequence[Any] | None:
    if isinstance(value, pd.Series):
        return None if value.name is None else [value.name]
    if isinstance(value, pd.DataFrame):
        return list(value.columns)
    return [name for name, _ in columns_of(value) or ()] or None


def _as_matrix(value: Any) -> Any:
    """Something that can be sliced by rows and columns. What is on disk stays there."""
    if isinstance(value, str):
        raise InputError(
            f"features must be a table with a row for each point, not the name {value!r}. "
            "Pass the table itself, such as adata.raw or adata.layers[...]."
        )
    matrix = unwrapped(value, "features")
    is_lazy = hasattr(matrix, "to_memory") or is_from(matrix, "h5py", "Dataset") or hasattr(matrix, "chunks")
    if not is_sparse(matrix) and not (is_lazy and len(getattr(matrix, "shape", ())) == 2):
        matrix = as_numbers(matrix, "features")
    if len(matrix.shape) == 1:
        matrix = matrix.reshape(-1, 1)
    if len(matrix.shape) != 2 or not matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"features must be a table of real numbers with a row for each point; got {matrix.dtype} of shape "
            f"{tuple(matrix.shape)}."
        )
    return matrix.tocsc() if is_sparse(matrix) and matrix.format != "csr" else matrix


def feature_table(features: Features, a: Array, b: Array) -> pd.DataFrame:
    """A row for each column, strongest first. Columns with too few values come last, without an effect."""
    figures = [_compared(*both) for both in bands(features.matrix, features.rows[a], features.rows[b])]
    effect, auc, mean_a, mean_b, n_a, n_b = np.concatenate(figures, axis=1)
    is_too_empty = (n_a < min(_FEWEST_VALUES, len(a) / 2)) | (n_b < min(_FEWEST_VALUES, len(b) / 2))
    effect[is_too_empty] = auc[is_too_empty] = np.nan
    direction = np.select([effect > 0, effect < 0, effect == 0], ["higher", "lower", "same"], "unknown")
    missing = 1 - (n_a + n_b) / (len(a) + len(b))
    columns = {"effect": effect, "auc": auc, "mean_a": mean_a, "mean_b": mean_b, "missing": missing}
    table = pd.DataFrame({"direction": direction.astype(object)} | columns, features.names)
    return table.iloc[np.lexsort((-np.abs(auc - 0.5), -np.abs(effect)))]


def any_stands_out(table: pd.DataFrame, n_a: int, n_b: int) -> bool:
    """Whether the best column parts the groups better than the best of so many would part two random groups."""
    known = table[table["effect"].abs() > 0]
    if known.empty:
        return False
    spread = np.sqrt((n_a + n_b + 1) / (12 * n_a * n_b * (1 - known["missing"])))
    # A group of a few rows cannot reach that level, even where a column parts it wholly.
    by_chance = np.minimum(-ndtri(FALSE_ALARMS / (2 * len(known))) * spread, 0.5)
    return bool(((known["auc"] - 0.5).abs() >= by_chance).any())


def _compared(a: ColumnBand, b: ColumnBand) -> Floats:
    (n_a, mean_a, sd_a), (n_b, mean_b, sd_b) = _moments(a), _moments(b)
    # The sides count alike, whatever their sizes. A side of one row takes the other's spread.
    spread = np.hypot(np.where(n_a > 1, sd_a, sd_b), np.where(n_b > 1, sd_b, sd_a)) / np.sqrt(2)
    with np.errstate(divide="ignore", invalid="ignore"):
        effect = np.where(mean_a == mean_b, 0, (mean_a - mean_b) / spread)
        auc = _wins(a, b) / (n_a * n_b)
    effect[np.abs(effect) < _ROUNDING] = 0
    return np.array([effect, auc, mean_a, mean_b, n_a, n_b])


def _by_column(reduction: np.ufunc, values: Array, starts: Array) -> Floats:
    """A column without values gives 0."""
    reduced, is_filled = np.zeros(len(starts) - 1), np.diff(starts) > 0
    reduced[is_filled] = reduction.reduceat(values, starts[:-1][is_filled], dtype=np.float64)
    return reduced


def _moments(band: ColumnBand) -> tuple[Array, Floats, Floats]:
    """Each column's count, mean and standard deviation."""
    stored = np.diff(band.starts)
    counts = stored + band.zeros
    low, high = (_by_column(extreme, band.values, band.starts) for extreme in (np.minimum, np.maximum))
    unit = np.where((low != 0) | (high != 0), np.maximum(-low, high), 1)
    # In this unit no square overflows, and a constant column is all ones, whose mean has no rounding error.
    scaled = band.values / unit.repeat(stored)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = _by_column(np.add, scaled, band.starts) / counts
        scaled -= mean.repeat(stored)
        squares = _by_column(np.add, np.square(scaled, out=scaled), band.starts) + band.zeros * mean**2
        return counts, mean * unit, np.sqrt(squares / (counts - 1)) * unit


def _wins(a: ColumnBand, b: ColumnBand) -> Floats:
    """In how many pairs of a row of each side the first is higher, where a tie counts half. It sorts the bands."""
    stored_a, stored_b = np.diff(a.starts).astype(np.int64), np.diff(b.starts).astype(np.int64)
    signs_a, signs_b = (
        _by_column(np.add, (band.values > 0).view(np.int8) - (band.values < 0).view(np.int8), band.starts)
        for band in (a, b)
    )
    doubled = (stored_a + signs_a) * b.zeros + (stored_b - signs_b) * a.zeros + a.zeros * b.zeros
    for column in np.flatnonzero(stored_a * stored_b).tolist():
        one, other = (band.values[band.starts[column] : band.starts[column + 1]] for band in (a, b))
        one.sort()
        other.sort()
        few, many = (one, other) if len(one) <= len(other) else (other, one)
        of_few = many.searchsorted(few, "left").sum() + many.searchsorted(few, "right").sum()
        doubled[column] += of_few if few is one else 2 * len(one) * len(other) - of_few
    return doubled / 2
