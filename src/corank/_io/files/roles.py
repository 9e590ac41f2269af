"""Give each column of each file its role, such as scored or identifier. docs/command.md has the rules."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from corank._core.errors import InputError, first_few
from corank._io.files.hints import Hints
from corank._io.files.identifiers import (
    chosen_identifiers,
    identifies_by_itself,
    is_code,
    is_repeated,
    unclear_identifier,
)
from corank._io.files.names import PLACEHOLDERS, families_of_axes
from corank._io.files.numbers import MISSING, ColumnKind, is_number
from corank._io.files.selection import Names, as_ranges, is_pattern, listed, select
from corank._io.files.table import Column, InputTable

_NUMERIC = (ColumnKind.WHOLE, ColumnKind.FRACTIONS, ColumnKind.FAULTY)


def names_of(columns: Iterable[Column]) -> Names:
    return {column.position: column.name for column in columns}


@dataclass(eq=False)
class Roles:
    """One file's columns. Roles are settled from the surest evidence to the least sure."""

    name: str
    table: InputTable
    purpose: Literal["data", "embedding", "labels", "metadata"]
    is_square: bool = False
    is_transposed: bool = False
    labels: Column | None = None
    annotations: dict[Column, str] = field(default_factory=dict)  # whether each is metadata, texts or the batch
    scored: list[Column] = field(default_factory=list)
    identifiers: list[Column] = field(default_factory=list)
    chosen_ids: dict[str, Column] = field(default_factory=dict)  # by --id-column
    chosen: dict[str, list[int]] = field(default_factory=dict)  # by --columns or --embedding-columns

    @property
    def flag(self) -> str:
        return "--columns" if self.purpose == "data" else "--embedding-columns"

    @property
    def is_plain_matrix(self) -> bool:
        """Whether its columns are points, so that their names say nothing about roles."""
        return self.is_square or self.is_transposed

    @property
    def names(self) -> Names:
        """Of the columns that can be chosen."""
        table = self.table
        if table.array is None:
            return names_of(column for column in table.columns if column.position)
        return dict(enumerate(table.array_names or [None] * (*table.array.shape, 1)[1], 1))

    @property
    def open(self) -> list[Column]:
        """The columns that have no role yet."""
        taken = {self.labels, *self.annotations, *self.scored, *self.identifiers}
        return [column for column in self.table.columns if column not in taken and not column.names_rows]

    def settle_alone(self, hints: Hints, wanted: Sequence[str]) -> None:
        """What the user's flags and this file itself say."""
        table = self.table
        self.chosen = select(wanted, self.names) if wanted else {}
        if wanted and not any(self.chosen.values()):
            raise InputError(f"{self.flag} picks none of its columns. Choose from: {listed(self.names)}.")
        if table.array is None:
            outright = {number for item, found in self.chosen.items() if not is_pattern(item) for number in found}
            self.scored = [column for column in self.open if column.position in outright]
        axes = [] if wanted else [each for one in self._families() if _with_fractions(one) for each in one]
        self.chosen_ids = chosen_identifiers(table, hints, {*self.scored, *axes})
        if not hints.has_no_ids and (len(table.columns) > 1 or table.array is not None):
            free = {*self.open, *self.annotations, *(column for column in table.columns if column.names_rows)}
            free -= {column for column in axes if not PLACEHOLDERS.fullmatch(column.name or "")}
            found = [column for column in table.columns if column in free and identifies_by_itself(column, table)]
            self.identifiers = list(dict.fromkeys([*self.chosen_ids.values(), *found]))
        if wanted and table.array is None:
            meant = {number for found in self.chosen.values() for number in found}
            fitting = {*self.scored, *(each for each in self.open if each.kind in _NUMERIC)} - {*self.identifiers}
            self.scored = [column for column in table.columns if column.position in meant and column in fitting]
            if not self.scored:
                raise InputError(f"{self.flag} picks no column of numbers. Choose from: {listed(self.names)}.")
        elif not wanted:
            self.scored = self._family_of_axes()

    def settle_beside(self, others: Sequence["Roles"], hints: Hints) -> None:
        """What the other files say: codes that one of them repeats are identifiers."""
        if hints.has_no_ids or self.is_plain_matrix:
            return
        elsewhere = [column for other in others if other.table is not self.table for column in other._codes()]
        repeated = [column for column in self.open if is_repeated(column, elsewhere)]
        is_decided = bool(self.scored) or self.table.array is not None or self.purpose in ("labels", "metadata")
        left = sum(column.kind in _NUMERIC for column in self.open) - len(repeated)
        for column in repeated:
            if not is_decided and (column.kind is not ColumnKind.WHOLE or left < 2):
                raise unclear_identifier(column, "holds numbers that all differ, and another file repeats them")
        self.identifiers += repeated

    def _codes(self) -> list[Column]:
        """The columns that could be its identifiers."""
        return [*self.identifiers, *(column for column in self.open if not self.is_plain_matrix and is_code(column))]

    def settle_the_rest(self) -> None:
        """Any numbers may be a feature. Whether doubtful ones matter shows once they have been read."""
        if self.table.array is None and not self.scored:
            self.scored = [column for column in self.open if column.kind is not ColumnKind.TEXT]

    def is_axis(self, column: Column) -> bool:
        return any(column in family for family in self._families())

    def _families(self) -> list[list[Column]]:
        if self.purpose != "embedding" or self.is_plain_matrix or self.table.array is not None:
            return []
        # An axis that is not numbers is a fault to report, unless its name means nothing.
        columns = [
            each
            for each in self.open
            if each.kind is not ColumnKind.TEXT or not PLACEHOLDERS.fullmatch(each.name or "")
        ]
        found = [[columns[place] for place in places] for places in families_of_axes([each.name for each in columns])]
        return [family for family in found if any(column.kind in _NUMERIC for column in family)]

    def _family_of_axes(self) -> list[Column]:
        found = self._families()
        with_fractions = [family for family in found if _with_fractions(family)]
        if found and not with_fractions and len(fractions := _with_fractions(self.open)) >= 2:
            found.append(fractions)
        found = with_fractions or found
        if len(found) > 1:
            choices = " or ".join(
                f"{self.flag} {as_ranges(names_of(family))} for {listed(names_of(family))}" for family in found[:4]
            )
            raise InputError(f"it has {len(found)} sets of axes. Choose one: pass {choices}.")
        return found[0] if found else []

    def check_numbers(self) -> None:
        if self.table.array is None and not self.scored:
            raise InputError(
                f"it has no column of numbers, only {listed(names_of(self.table.columns))}. Check that it is the "
                "right file, with one row a point."
            )
        for column in self.scored:
            if column.kind not in (ColumnKind.WHOLE, ColumnKind.FRACTIONS):
                rest = as_ranges(
                    each.position for each in self.scored if each.kind in (ColumnKind.WHOLE, ColumnKind.FRACTIONS)
                )
                leave_out = f", or leave it out with {self.flag} {rest}" if rest else ""
                raise InputError(f"{column.title} {_fault_of(column)}{leave_out}.")

    def set_aside(self) -> list[str]:
        """Each column that is not scored, and why."""
        other = "not chosen" if self.chosen else "not an axis" if self.purpose == "embedding" else "not used"
        reasons = {column: "identifier" for column in self.identifiers if column.position and column is not self.labels}
        reasons |= {self.labels: "labels"} if self.labels and self.purpose != "labels" else {}
        reasons |= self.annotations
        reasons |= {column: "text" if column.kind is ColumnKind.TEXT else other for column in self.open}
        return [f"{column.title} ({reason})" for column, reason in reasons.items()]


def _with_fractions(columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if column.kind in (ColumnKind.FRACTIONS, ColumnKind.FAULTY)]


def _fault_of(column: Column) -> str:
    if column.kind is ColumnKind.EMPTY:
        return "has no values. Fill it in"
    if re.match("(large_|fixed_size_)?list", str(column.cells.type)):
        return f"holds a vector in each row. Score those as FILE:{column.name}"
    texts = [(row, text) for row, text in enumerate(column.texts(), 1) if text is not None and text not in MISSING]
    strays = [(row, text) for row, text in texts if not is_number(text)] or texts
    if len(strays) < len(texts):
        row, stray = strays[0]
        return f"has {stray[:60]!r}, which is not a number, in row {row} of the data. Correct it"
    return f"holds text ({first_few(dict.fromkeys(text[:30] for _, text in strays), 3)}). Write it as plain numbers"
