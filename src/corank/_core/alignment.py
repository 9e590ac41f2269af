"""Pair the rows of several inputs by their pandas indexes."""

from typing import Any

import numpy as np

from corank._core.containers import is_from
from corank._core.errors import InputError, first_few
from corank._core.types import Array


def index_of(value: object) -> Any:
    return value.index if is_from(value, "pandas", "DataFrame", "Series") else None  # type: ignore[attr-defined]


def has_own_index(value: object) -> bool:
    """Whether it says more than 0..n-1 in some order does."""
    return (index := index_of(value)) is not None and not _is_default(index, in_any_order=True)


def align(indexes: dict[str, Any]) -> tuple[Any, dict[str, Array]]:
    """The index that results go under, and the rows to take from each input that is in another order."""
    indexes = {name: index for name, index in indexes.items() if index is not None}
    plain = [name for name, index in indexes.items() if _is_default(index)]
    own = {name: index for name, index in indexes.items() if name not in plain}
    if not own:
        return None, {}
    leader, leading = next(iter(own.items()))
    if plain and _is_default(leading, in_any_order=True):
        raise InputError(
            f"{plain[0]} has the default index 0..n-1, and {leader} has the same numbers in another order, so "
            f"rows could be paired by position or by index. For position, pass {leader}.to_numpy(); for "
            f"index, pass {leader}.sort_index()."
        )
    return leading, {
        name: matching_rows(leading, index, leader, name, "To pair rows by position, pass .to_numpy().")
        for name, index in own.items()
        if not index.equals(leading)
    }


def _is_default(index: Any, in_any_order: bool = False) -> bool:
    if index.dtype.kind not in "iuf" or index.hasnans:
        return False
    numbers = index.to_numpy()
    return np.array_equal(np.sort(numbers) if in_any_order else numbers, np.arange(len(index)))


def matching_rows(leading: Any, other: Any, leader: str, name: str, advice: str) -> Array:
    """Where each entry of the index `leading` stands in the index `other`."""
    for owner, index in ((leader, leading), (name, other)):
        if not index.is_unique:
            raise InputError(
                f"The rows of {leader} and {name} cannot be matched, because the index of {owner} repeats "
                f"{first_few(index[index.duplicated()].unique())}. {advice}"
            )
    rows = other.get_indexer(leading) if other.nlevels == leading.nlevels else np.full(len(leading), -1)
    if (rows < 0).any():
        raise InputError(
            f"The indexes of {leader} and {name} do not match: {name} lacks {first_few(leading[rows < 0])}. {advice}"
        )
    return rows
