"""What the readers give: named columns, or a bare array."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from corank._input.options import check_choice
from corank._types import Array, Floats


@dataclass(frozen=True)
class Hints:
    """What the user has said about the files, where they could be read in two ways."""

    id_column: str | None = None
    first_row: str | None = None  # "header" or "data"
    decimal: str | None = None  # "." or ","
    similar_labels: str | None = None  # "merge" or "keep"

    def check(self) -> None:
        for value, flag, choices in (
            (self.first_row, "--first-row", ("header", "data")),
            (self.decimal, "--decimal", (".", ",")),
            (self.similar_labels, "--similar-labels", ("merge", "keep")),
        ):
            if value is not None:
                check_choice(value, flag, choices)


@dataclass(frozen=True, eq=False)
class Column:
    name: str | None  # None without a header
    position: int  # from 1
    cells: Any  # an Arrow array, with null for a missing value
    numbers: Floats | None  # None if any cell is not a number

    @property
    def title(self) -> str:
        return repr(self.name) if self.name else f"number {self.position}"

    def is_named(self, name: str) -> bool:
        return self.name is not None and self.name.casefold() == name.strip().casefold()

    @property
    def is_whole(self) -> bool:
        return self.numbers is not None and bool((self.numbers == np.rint(self.numbers)).all())

    def texts(self) -> list[str | None]:
        if pa.types.is_string(self.cells.type):
            return self.cells.to_pylist()
        return [None if cell is None else cell_text(cell) for cell in self.cells.to_pylist()]


def cell_text(cell: object) -> str:
    """A typed cell as it would be typed, without loss."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


@dataclass(frozen=True)
class Table:
    columns: list[Column]  # without the empty rows
    empty_rows: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # how many rows precede each
    has_header: bool = True


@dataclass(frozen=True)
class Stored:
    """An array from a format that needs no interpreting."""

    values: Any
    ids: list[str] | None = None
