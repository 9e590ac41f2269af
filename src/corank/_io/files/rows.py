"""From a file's columns and their roles to its points, one a row."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from corank._core.containers import is_sparse
from corank._core.errors import InputError
from corank._core.integers import LARGEST_EXACT, shifted_to_fit
from corank._core.types import Floats
from corank._io.files.hints import Hints
from corank._io.files.identifiers import joined
from corank._io.files.layout import FIRST_ROW_ADVICE
from corank._io.files.matching import Key, Rows
from corank._io.files.numbers import ColumnKind, all_match, is_text, parse_columns
from corank._io.files.roles import Roles, names_of
from corank._io.files.table import Column, row_names

_SUMMARY_ROWS = ("total", "totals", "grand total", "sum", "mean", "average")


def rows_of(roles: Roles, metric: object, hints: Hints) -> Rows:
    table = roles.table
    if table.array is None:
        values, columns = _parsed(roles, metric, hints), names_of(roles.scored)
    else:
        values, columns = table.array, roles.names
        if roles.chosen:
            numbers = sorted({number for found in roles.chosen.values() for number in found})
            matrix = values.tocsc() if is_sparse(values) else values.reshape(len(values), -1)
            values, columns = matrix[:, np.array(numbers) - 1], {number: columns[number] for number in numbers}
    rows = Rows(
        roles.name, values, None, keys_of(roles), table.empty_rows, columns, roles.is_square, witnesses_of(roles)
    )
    if roles.is_transposed:
        rows = _transposed(rows, roles, hints)
    return _with_columns_in_row_order(rows) if roles.is_square else rows


def _parsed(roles: Roles, metric: object, hints: Hints) -> Floats:
    cells, plain = [column.cells for column in roles.scored], [column.numbers for column in roles.scored]
    numbers = parse_columns(cells, plain, hints.decimal, roles.table.separator)
    for place, column in enumerate(roles.scored):
        if (
            column.kind is ColumnKind.WHOLE
            and np.abs(numbers[place]).max() > LARGEST_EXACT
            and not roles.is_plain_matrix
        ):
            numbers[place] = shifted_to_fit(_integers(column), numbers[place], metric, roles.name)
    return np.array(numbers).T


def _integers(column: Column) -> list[Any]:
    is_written_out = is_text(column.cells) and all_match(column.cells, r"^-?\d+$")
    return [int(cell) if cell and is_written_out else cell for cell in column.cells.to_pylist()]


def keys_of(roles: Roles) -> list[Key]:
    """What its rows can be matched by, the best first."""
    chosen = list(roles.chosen_ids.values())
    columns = [column for column in roles.identifiers if column is not roles.labels]
    keys = [Key(column, column in chosen, column not in chosen and _is_weak(column, roles)) for column in columns]
    parts = chosen or [key.column for key in keys if not key.column.all_differ]
    if len(parts) > 1 and not any(part.all_differ for part in parts):
        keys.append(Key(joined(parts), is_chosen=bool(chosen)))
    keys.sort(
        key=lambda key: (not key.is_chosen, not key.column.all_differ, key.is_row_numbers, key.column.counts_rows)
    )
    if keys and not keys[0].is_chosen and not keys[0].column.names_rows:
        last = keys[0].column.cells[-1].as_py()
        if str(last).casefold().rstrip(":") in _SUMMARY_ROWS:
            raise InputError(
                f"its last row, {last!r}, seems to sum up the others. Remove it, or, if it is a point, pass "
                f"--id-column {keys[0].column.position}."
            )
    return keys


def witnesses_of(roles: Roles) -> list[Column]:
    """An embedding's axes are none: a shuffled copy of the data is a fair baseline."""
    axes = set(roles.scored if roles.purpose == "embedding" else ())
    return [column for column in roles.table.columns if column not in axes and column.position]


def _is_weak(column: Column, roles: Roles) -> bool:
    """Groups repeat, and remarks have spaces. Names that do either come first."""
    if column is roles.table.columns[0]:
        return False
    has_spaces = is_text(column.cells) and not all_match(column.cells, r"^\S*$")
    return has_spaces or 2 * len(column.cells.unique()) <= len(column.cells)


def _transposed(rows: Rows, roles: Roles, hints: Hints) -> Rows:
    if rows.values.ndim != 2:
        raise InputError("--transpose needs rows and columns. Leave it out.")
    if not roles.table.has_header and not hints.first_row:
        first = Column(None, 0, pa.array(rows.values[0]))
        if first.kind is ColumnKind.WHOLE and first.all_differ:
            raise InputError(f"its first row could number the points, or be a feature. {FIRST_ROW_ADVICE}")
    points = list(rows.columns.values())
    features = rows.keys[0].column.texts() if rows.keys else [None] * rows.count
    keys = [Key(row_names(points))] if all(points) and not hints.has_no_ids else []
    return Rows(rows.name, rows.values.T, None, keys, columns=dict(enumerate(features, 1)), is_square=rows.is_square)


def _with_columns_in_row_order(rows: Rows) -> Rows:
    places = {name: place for place, name in enumerate(rows.columns.values())}
    names = rows.keys[0].column.texts() if rows.keys else []
    if names and len(names) == len(rows.columns) and set(names) == set(places):
        rows = replace(rows, values=rows.values[:, [places[name] for name in names]])
    return replace(rows, columns={})
