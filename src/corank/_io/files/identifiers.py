"""Which columns of a table name its rows."""

import shlex
from collections.abc import Collection, Sequence

import pyarrow as pa

from corank._core.errors import InputError
from corank._io.files.hints import NO_ID_COLUMN, Hints
from corank._io.files.names import ALWAYS_IDENTIFIERS, OFTEN_IDENTIFIERS
from corank._io.files.numbers import ColumnKind, all_match
from corank._io.files.selection import select
from corank._io.files.table import Column, InputTable

_CODE = r"^\d+([.,]\d\d?)?$"  # such as 100.1
_CELLS_TO_GLANCE_AT = 20


def is_code(column: Column) -> bool:
    """Whether it holds numbers that could stand for names: whole, or nearly so, and all different."""
    if column.kind is ColumnKind.FRACTIONS:
        parts = (column.cells[:_CELLS_TO_GLANCE_AT], column.cells)
        return all(all_match(part.cast(pa.string()), _CODE) for part in parts) and column.all_differ
    return column.kind is ColumnKind.WHOLE and column.all_differ


def joined(columns: Sequence[Column]) -> Column:
    """Several identifiers as one, such as a family and a person in it."""
    cells = [" ".join(parts) for parts in zip(*(column.codes for column in columns), strict=True)]
    return Column(" ".join(column.name or "" for column in columns).strip(), 0, pa.array(cells), names_rows=True)


def chosen_identifiers(table: InputTable, hints: Hints, taken: Collection[Column]) -> dict[str, Column]:
    """What each --id-column means in this table, if anything.

    A number fits any table, so it holds only where it picks out names or codes that tell the rows apart.
    """
    wanted = [item for item in hints.id_columns if item != NO_ID_COLUMN]
    by_number = {column.position: column for column in table.columns}
    found = select(wanted, {number: column.name for number, column in by_number.items()}) if by_number else {}
    chosen = {item: by_number[numbers[0]] for item, numbers in found.items() if numbers}
    numbered = [column for item, column in chosen.items() if item.isdecimal()]
    if numbered and (
        any(column in taken or (column.kind is ColumnKind.FRACTIONS and not is_code(column)) for column in numbered)
        or (table.array is None and len(numbered) == len(table.columns))
        or not joined(list(chosen.values())).all_differ
    ):
        return {item: column for item, column in chosen.items() if column not in numbered}
    return chosen


def identifies_by_itself(column: Column, table: InputTable) -> bool:
    """By its format, its name or its text."""
    is_first = column is table.columns[0]
    if column.names_rows or (is_first and column.name == ""):
        return True
    if column.name is not None and ALWAYS_IDENTIFIERS.fullmatch(column.name):
        return column.kind is not ColumnKind.FRACTIONS or is_code(column) or column.name.casefold() == "id"
    if column.kind is ColumnKind.TEXT:
        return column.all_differ
    if column.name is None:
        return is_first and column.counts_rows
    return bool(OFTEN_IDENTIFIERS.fullmatch(column.name)) and column.kind is ColumnKind.WHOLE and column.all_differ


def is_repeated(column: Column, elsewhere: Sequence[Column]) -> bool:
    """Whether another file has these same codes, in any order."""
    if not elsewhere or not is_code(column):
        return False
    for other in elsewhere:
        if column.name and column.name.casefold() == (other.name or "").casefold():
            return True
        # Any two columns that count rows hold the same numbers, and that shows nothing.
        if not column.counts_rows and column.codes.isin(other.codes).sum() == min(len(column.cells), len(other.cells)):
            return True
    return False


def unclear_identifier(column: Column, doubt: str) -> InputError:
    name = column.name if column.name and not column.name.isdecimal() else column.position
    return InputError(
        f"{column.title} {doubt}. If it identifies rows, pass --id-column {shlex.quote(str(name))}; if it is to be "
        f"scored, pass --id-column {NO_ID_COLUMN}."
    )
