"""Class labels, as integer codes beside the user's own values."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core.containers import is_from, unwrapped
from corank._core.errors import InputError
from corank._core.types import Array

UNLABELED = -1


@dataclass(frozen=True)
class Labels:
    codes: Array
    classes: tuple[Any, ...]

    def take(self, rows: Array) -> "Labels":
        return Labels(self.codes[rows], self.classes)

    def values(self) -> Array:
        """The user's value for each point, and None for an unlabeled one."""
        return np.fromiter((*self.classes, None), object)[self.codes]


def as_labels(value: Any) -> Labels:
    """Classes come in a Categorical's own order, and otherwise sorted if they can be."""
    import pandas as pd

    try:
        column = _as_column(unwrapped(value, "labels"), pd)
        if column.dtype == object and any(map(_wraps_a_value, set(map(type, column)))):
            column = pd.Series([_plain(item) for item in column], dtype=object)
        codes, found = pd.factorize(column, sort=column.dtype.name == "category")
    except TypeError as error:
        raise InputError(f"labels should hold one class for each point, such as a name or a number: {error}") from error
    classes = [item.item() if isinstance(item, np.generic) else item for item in found.tolist()]
    # Arrow's and pandas' nullable floats have a NaN that is not their missing value.
    order = [code for code, item in enumerate(classes) if item == item]
    if column.dtype.name != "category":
        with suppress(TypeError):
            order = sorted(order, key=classes.__getitem__)
    new_codes = np.full(len(classes) + 1, UNLABELED, np.int32)
    new_codes[order] = np.arange(len(order))
    return Labels(new_codes[codes], tuple(classes[i] for i in order))


def _as_column(value: Any, pd: Any) -> Any:
    if isinstance(value, str | bytes | dict | set) or not hasattr(value, "__len__"):
        raise TypeError(f"got a {type(value).__name__}.")
    shape = tuple(getattr(value, "shape", (len(value),)))
    if not shape or shape[1:] not in ((), (1,)):
        raise TypeError(f"got shape {shape}. For one-hot labels, pass labels.argmax(axis=1).")
    if isinstance(value, pd.DataFrame):
        return value.iloc[:, 0]
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(value)
    if is_from(value, "polars", "Series", "DataFrame"):
        value = (value.to_series() if len(shape) == 2 else value).to_list()
    if is_from(value, "pyarrow", "Array", "ChunkedArray"):
        value = value.to_pylist()
    if isinstance(value, np.ma.MaskedArray):
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        return pd.Series(value, dtype=object)  # NumPy would turn NaN among strings into "nan"
    array = np.asarray(value).ravel()
    return pd.Series(array.astype(array.dtype.newbyteorder("=")) if array.dtype.kind in "iuf" else array)


def _wraps_a_value(kind: type) -> bool:
    """As a tensor does. Two of those are different classes even if they hold the same."""
    return hasattr(kind, "as_py") or (hasattr(kind, "item") and not issubclass(kind, np.generic))


def _plain(item: Any) -> Any:
    if item is np.ma.masked:
        return None
    if not _wraps_a_value(type(item)):
        return item
    if hasattr(item, "as_py"):
        return item.as_py()
    if math.prod(item.shape) != 1:
        raise TypeError(f"got rows of shape {tuple(item.shape)}. For one-hot labels, take the argmax of each.")
    return item.item()


def check_classes(labels: Labels) -> None:
    sizes = np.bincount(labels.codes[labels.codes != UNLABELED])
    if np.count_nonzero(sizes) < 2:
        found = "only one class" if sizes.any() else "only missing values"
        raise InputError(f"labels has {found}. Telling classes apart needs at least two. Give other labels, or none.")
    if sizes.max() == 1:
        raise InputError(
            "Every label is different, so no point has another of its class. labels should name classes, "
            "not single points or continuous values."
        )
