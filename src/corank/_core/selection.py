"""A group of rows, as users name one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core.containers import is_from
from corank._core.errors import InputError, counted, first_few
from corank._core.types import Array


@dataclass(frozen=True)
class Selection:
    name: str
    points: Array  # sorted places among the ranked rows


@dataclass(frozen=True)
class Selector:
    named: Mapping[str, tuple[Array, int]]  # for each name: the ranked rows' codes, and the one that it means
    kept: Array
    n_rows: int
    index: Any

    def pair(self, a: Any, b: Any) -> tuple[Selection, Selection]:
        one, other = self.one(a, "the first group"), self.one(b, "the second group")
        if len(shared := np.intersect1d(one.points, other.points, assume_unique=True)):
            raise InputError(
                f"The two groups overlap: {one.name} and {other.name} share {counted(len(shared), 'row')} "
                f"({first_few(self.kept[shared])}). Give two groups that have none in common."
            )
        return one, other

    def one(self, group: Any, called: str) -> Selection:
        """A list is of names if all its entries are names. An array of whole numbers is always of positions."""
        if isinstance(group, str) or not hasattr(group, "__len__") or self._is_name(group):
            selection = self._by_names([group], called)
        elif isinstance(group, list | tuple | set) and group and all(map(self._is_name, group)):
            selection = self._by_names(sorted(group, key=str) if isinstance(group, set) else list(group), called)
        else:
            values = np.asarray(list(group) if isinstance(group, set) else self._in_order(group, called))
            if values.dtype == object:
                values = np.array(values.tolist())
            if values.dtype.kind in "OSU":
                return self._by_names(list(dict.fromkeys(values.ravel().tolist())), called)
            selection = Selection(called, np.flatnonzero(self._mask(values, called)[self.kept]))
        if not len(selection.points):
            raise InputError(f"There are no points in {selection.name}: it is empty, so there is nothing to compare.")
        return selection

    def _is_name(self, value: Any) -> bool:
        return not isinstance(value, list | np.ndarray) and str(value) in self.named

    def _by_names(self, names: list[Any], called: str) -> Selection:
        if unknown := [name for name in names if not self._is_name(name)]:
            known = f"The names are: {first_few(self.named, 20)}." if self.named else "Pass labels= to name groups."
            raise InputError(f"No group is named {unknown[0]!r}. {known} Or give {called} as a mask or row positions.")
        masks = [codes == code for codes, code in (self.named[str(name)] for name in names)]
        return Selection(" + ".join(map(str, names)), np.flatnonzero(np.any(masks, axis=0)))

    def _in_order(self, group: Any, called: str) -> Any:
        """A mask that has row names goes by those."""
        is_named_mask = is_from(group, "pandas", "Series") and group.dtype.kind == "b" and self.index is not None
        if not is_named_mask or group.index.equals(self.index) or len(group) != self.n_rows:
            return group
        if group.index.is_unique and self.index.is_unique and group.index.isin(self.index).all():
            return group.reindex(self.index)
        if group.index.equals(type(group)(range(self.n_rows)).index):
            return group
        raise InputError(f"The index of {called} names other rows than the data's. To go by position, pass its values.")

    def _mask(self, values: Array, called: str) -> Array:
        if values.ndim != 1 or (values.size and values.dtype.kind not in "biu"):
            raise InputError(f"Give {called} as names, a boolean mask without missing values, or whole row positions.")
        if values.dtype.kind == "b":
            if len(values) != self.n_rows:
                raise InputError(f"The data has {self.n_rows} rows but the mask of {called} has {len(values)}.")
            return values
        if len(outside := values[(values < 0) | (values >= self.n_rows)]):
            raise InputError(f"Row positions run from 0 to {self.n_rows - 1}, but {called} has {first_few(outside)}.")
        if len(values) == self.n_rows > 2 and values.max() <= 1:
            raise InputError(f"There are only zeros and ones in {called}. If it is a mask, convert it to booleans.")
        mask = np.zeros(self.n_rows, bool)
        mask[values.astype(np.int64)] = True
        return mask
