"""Give each column of each file its role: scored, identifier, labels, or set aside. docs/files.md has the rules."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from corank._core.errors import InputError, first_few, warn
from corank._io.files.hints import Hints
from corank._io.files.identifiers import (
    chosen_identifiers,
    identifies_by_itself,
    is_code,
    is_repeated,
    unclear_identifier,
)
from corank._io.files.names import LABELS, PLACEHOLDERS, families
from corank._io.files.numbers import MISSING, Kind, is_number
from corank._io.files.selection import Names, as_ranges, is_pattern, listed, select
from corank._io.files.table import Column, Table

_NUMERIC = (Kind.WHOLE, Kind.FRACTIONS, Kind.FAULTY)
_FEWEST_ROWS_TO_SUSPECT_CODES = 20
_MOST_STRAYS = 2  # more columns of one kind than this are what the table is made of


def names_of(columns: Iterable[Column]) -> Names:
    return {column.position: column.name for column in columns}


@dataclass(eq=False)
class Roles:
    """One file's columns. Roles are settled from the surest evidence to the least sure."""

    name: str
    table: Table
    purpose: Literal["data", "embedding", "labels"]
    is_square: bool = False
    is_transposed: bool = False
    labels: Column | None = None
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
        taken = {self.labels, *self.scored, *self.identifiers}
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
            free = {*self.open, *(column for column in table.columns if column.names_rows)}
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
        is_decided = bool(self.scored) or self.table.array is not None or self.purpose == "labels"
        left = sum(column.kind in _NUMERIC for column in self.open) - len(repeated)
        for column in repeated:
            if not is_decided and (column.kind is not Kind.WHOLE or left < 2):
                raise unclear_identifier(column, "holds numbers that all differ, and another file repeats them")
        self.identifiers += repeated

    def _codes(self) -> list[Column]:
        """The columns that could be its identifiers."""
        return [*self.identifiers, *(column for column in self.open if not self.is_plain_matrix and is_code(column))]

    def settle_the_rest(self, others: Sequence["Roles"], hints: Hints) -> None:
        """Choose what to score, if nothing has yet, and see that it is numbers."""
        if self.table.array is not None:
            return
        if not self.scored:
            self.scored = [column for column in self.open if column.kind is not Kind.TEXT]
            if not self.scored:
                raise InputError(
                    f"it has no column of numbers, only {listed(names_of(self.table.columns))}. Check that it is the "
                    "right file, with one row a point."
                )
            self._check_numbers()
            if not self.is_plain_matrix:
                self._question_row_counts(hints)
                if self.purpose == "data":
                    self._doubt_features(others, hints)
                else:
                    self._doubt_axes()
        self._check_numbers()

    def is_axis(self, column: Column) -> bool:
        return any(column in family for family in self._families())

    def _families(self) -> list[list[Column]]:
        if self.purpose != "embedding" or self.is_plain_matrix or self.table.array is not None:
            return []
        # An axis that is not numbers is a fault to report, unless its name means nothing.
        columns = [
            each for each in self.open if each.kind is not Kind.TEXT or not PLACEHOLDERS.fullmatch(each.name or "")
        ]
        found = [[columns[place] for place in places] for places in families([each.name for each in columns])]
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
        if found and all(PLACEHOLDERS.fullmatch(column.name or "") for column in found[0]):
            return self._without_whole_numbers(found[0])
        return found[0] if found else []

    def _without_whole_numbers(self, columns: list[Column]) -> list[Column]:
        """Where names do not tell: a few whole numbers beside two axes of fractions are clusters or counts."""
        whole = [column for column in columns if column.kind is Kind.WHOLE and len(column.cells.unique()) > 1]
        if not whole or len(_with_fractions(columns)) < 2 or len(columns) - len(whole) > 3:
            return columns
        warn(
            f"In {self.name}, whole numbers beside axes of fractions were set aside: {listed(names_of(whole))}. "
            f"If they are axes too, pass {self.flag} {as_ranges(names_of(columns))}."
        )
        return [column for column in columns if column not in whole]

    def _doubt_axes(self) -> None:
        self.scored = self._without_whole_numbers(self.scored)
        is_named = any(column.name for column in self.scored)
        if (is_named and len(self.scored) > 2) or 0 < len(_with_fractions(self.scored)) < len(self.scored) < 4:
            warn(
                f"No names in {self.name} mark its axes, so all its numbers are scored: "
                f"{listed(names_of(self.scored))}. To choose among them, pass {self.flag}."
            )

    def _question_row_counts(self, hints: Hints) -> None:
        for column in self.scored:
            if not hints.id_columns and len(self.scored) > 1 and column.counts_rows:
                raise unclear_identifier(column, "counts the rows, and if scored it would swamp the other columns")

    def _doubt_features(self, others: Sequence["Roles"], hints: Hints) -> None:
        """Any numbers may be a feature, so these stay. But they are not scored in silence."""
        scored, whole = self.scored, [column for column in self.scored if column.kind is Kind.WHOLE]
        codes = [column for column in whole if column.all_differ and len(column.cells) >= _FEWEST_ROWS_TO_SUSPECT_CODES]
        unnamed = [column for column in whole if not column.name and len(scored) - len(whole) >= 2]
        unnamed = unnamed if len(unnamed) <= _MOST_STRAYS else []
        beside_axes = {column.name for other in others if other.purpose == "embedding" for column in other.open}
        suspects = {
            *(codes if len(codes) <= _MOST_STRAYS and not hints.has_no_ids else ()),
            *unnamed,
            *(each for each in whole if each.name and (each.name in beside_axes or LABELS.fullmatch(each.name))),
        }
        family = max(families([column.name for column in scored]), key=len, default=[])
        if len(family) > 2 and 2 * len(family) > len(scored):
            suspects |= {*scored} - {scored[place] for place in family}
        doubted = listed(names_of(column for column in scored if column in suspects))
        rest = as_ranges(names_of(column for column in scored if column not in suspects))
        if not suspects or not rest:
            return
        remedy = (
            f"To leave that out, pass {self.flag} {rest}; to keep it, pass {self.flag} {as_ranges(names_of(scored))}."
        )
        # Words and then whole numbers, under no header, are often two identifiers: a family and a person.
        if unnamed and unnamed[0] is scored[0] and any(each.position < scored[0].position for each in self.open):
            raise InputError(f"it has no header to say whether {doubted} is a feature or an identifier. {remedy}")
        warn(f"In {self.name}, something that may be no feature is scored as one: {doubted}. {remedy}")

    def _check_numbers(self) -> None:
        for column in self.scored:
            if column.kind not in (Kind.WHOLE, Kind.FRACTIONS):
                rest = as_ranges(each.position for each in self.scored if each.kind in (Kind.WHOLE, Kind.FRACTIONS))
                leave_out = f", or leave it out with {self.flag} {rest}" if rest else ""
                raise InputError(f"{column.title} {_fault_of(column)}{leave_out}.")

    def set_aside(self) -> list[str]:
        """Each column that is not scored, and why."""
        other = "not chosen" if self.chosen else "not an axis" if self.purpose == "embedding" else "not used"
        reasons = {column: "identifier" for column in self.identifiers if column.position and column is not self.labels}
        reasons |= {self.labels: "labels"} if self.labels and self.purpose != "labels" else {}
        reasons |= {column: "text" if column.kind is Kind.TEXT else other for column in self.open}
        return [f"{column.title} ({reason})" for column, reason in reasons.items()]


def _with_fractions(columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if column.kind in (Kind.FRACTIONS, Kind.FAULTY)]


def _fault_of(column: Column) -> str:
    if column.kind is Kind.EMPTY:
        return "has no values. Fill it in"
    if re.match("(large_|fixed_size_)?list", str(column.cells.type)):
        return f"holds a vector in each row. Score those as FILE:{column.name}"
    texts = [(row, text) for row, text in enumerate(column.texts(), 1) if text is not None and text not in MISSING]
    strays = [(row, text) for row, text in texts if not is_number(text)] or texts
    if len(strays) < len(texts):
        row, stray = strays[0]
        return f"has {stray[:60]!r}, which is not a number, in row {row} of the data. Correct it"
    return f"holds text ({first_few(dict.fromkeys(text[:30] for _, text in strays), 3)}). Write it as plain numbers"
