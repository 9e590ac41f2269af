"""What the readers give: named columns, and perhaps an array that needs no interpreting."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corank._core.errors import InputError
from corank._core.integers import LARGEST_EXACT
from corank._core.types import Array, Floats
from corank._io.files.numbers import ColumnKind, kind_of, plain_numbers

_CELLS_TO_GLANCE_AT = 64


@dataclass(frozen=True, eq=False)
class Column:
    name: str | None  # None without a header
    position: int  # from 1; 0 for row names that are stored apart from the columns
    cells: Any  # an Arrow array, with null for a blank
    typed: bool = False  # whether the format has missing values of its own, so that "NA" is only a word
    names_rows: bool = False  # whether the format says so

    @property
    def title(self) -> str:
        return repr(self.name) if self.name else f"column {self.position}" if self.position else "the row names"

    @cached_property
    def numbers(self) -> Floats | None:
        """None unless all are written as programs write them, with a decimal point."""
        return plain_numbers(self.cells)

    @cached_property
    def kind(self) -> ColumnKind:
        return kind_of(self.cells, self.numbers)

    @cached_property
    def all_differ(self) -> bool:
        if self.cells.null_count or pa.types.is_nested(self.cells.type):
            return False
        return all(len(part.unique()) == len(part) for part in (self.cells[:_CELLS_TO_GLANCE_AT], self.cells))

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it holds 0..n-1 or 1..n, in some order."""
        if self.kind is not ColumnKind.WHOLE or self.numbers is None or not self.all_differ:
            return False
        return bool(self.numbers.min() in (0, 1) and np.ptp(self.numbers) == len(self.numbers) - 1)

    @cached_property
    def is_in_row_order(self) -> bool:
        return self.counts_rows and self.numbers is not None and bool((np.diff(self.numbers) == 1).all())

    @cached_property
    def codes(self) -> pd.Index:
        """The cells as identifiers. Programs rewrite 007 as 7 and 7.0, so numbers are spelled in one way."""
        if self.numbers is not None and np.abs(self.numbers).max(initial=0) < LARGEST_EXACT:
            respelled = pd.Index(list(map(cell_text, self.numbers.tolist())), dtype=object)
            if respelled.is_unique:
                return respelled
        return pd.Index([text or "" for text in self.texts()], dtype=object)

    def texts(self) -> list[str | None]:
        if pa.types.is_string(self.cells.type):
            return self.cells.to_pylist()
        return [None if cell is None else cell_text(cell) for cell in self.cells.to_pylist()]


def cell_text(cell: object) -> str:
    """A typed cell as it would be typed, without loss."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def row_names(names: Sequence[object], title: str = "") -> Column:
    return Column(title, 0, pa.array(list(map(cell_text, names)), pa.string()), typed=True, names_rows=True)


def columns_of(frame: pd.DataFrame) -> list[Column]:
    columns = [
        Column(str(name), position, pa.array(column), typed=True)
        for position, (name, column) in enumerate(frame.items(), 1)
    ]
    if frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame))):
        return columns
    return [row_names(frame.index, str(frame.index.name or "")), *columns]


@dataclass(frozen=True)
class InputTable:
    columns: list[Column] = field(default_factory=list)  # without the empty rows
    empty_rows: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # how many rows precede each
    has_header: bool = True
    separator: str | None = None  # of a text file
    array: Any = None  # where there is one, the columns only say something about its rows
    array_names: Sequence[str] | None = None  # of its columns

    @property
    def n_rows(self) -> int:
        if self.array is not None:
            return int(self.array.shape[0])
        return len(self.columns[0].cells) if self.columns else 0

    def find(self, name: str) -> Column | None:
        exact = [column for column in self.columns if column.name == name]
        loosely = name.strip().casefold()
        matches = exact or [column for column in self.columns if column.name and column.name.casefold() == loosely]
        if len(matches) > 1:
            raise InputError(f"several columns are named {name!r}. Rename all but one.")
        return matches[0] if matches else None
