"""Class labels in a column of a file."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from corank._core.errors import InputError, counted, first_few, warn
from corank._core.types import Array
from corank._io.files.hints import Hints
from corank._io.files.layout import FIRST_ROW_ADVICE
from corank._io.files.names import best_header
from corank._io.files.numbers import MISSING, is_integer, is_number
from corank._io.files.roles import Roles, names_of
from corank._io.files.selection import listed
from corank._io.files.table import Column, InputTable

_HEADERS_OF_LABELS = re.compile(r"(?i)0|x|v1|y|labels?|class|target|cluster")


def with_header(table: InputTable, key: str | None, hints: Hints, n_points: int) -> InputTable:
    """A file of labels may hold nothing but text, so the number of points has a say in where its header ends."""
    if table.has_header and not (
        table.n_rows == n_points + 1 and all(_stands_alone(each, 0) for each in table.columns)
    ):
        return table
    above = 0
    while table.n_rows - above > n_points + 1 and all(_stands_alone(each, above) for each in table.columns):
        above += 1  # a title, or a header with a row of types below it
    has_header = table.has_header or _is_header(table, above, key, hints, n_points)
    above += has_header
    rows = [[column.cells[row].as_py() or "" for column in table.columns] for row in range(above)]
    rows = [[column.name or "" for column in table.columns]] * table.has_header + rows
    header = rows[best_header(rows, hints.names)] if has_header else [None] * len(table.columns)
    columns = [
        replace(column, name=name, cells=column.cells[above:])
        for column, name in zip(table.columns, header, strict=True)
    ]
    return replace(table, columns=columns, empty_rows=table.empty_rows - above, has_header=has_header)


def _stands_alone(column: Column, row: int) -> bool:
    """Whether a cell is no number, and not found again below."""
    cell = column.cells[row]
    return not column.typed and (
        not cell.is_valid or (not is_number(cell.as_py()) and column.cells.index(cell, row + 1).as_py() < 0)
    )


def _is_header(table: InputTable, row: int, key: str | None, hints: Hints, n_points: int) -> bool:
    if hints.first_row or (key and not key.isdecimal()):
        return hints.first_row != "data"
    last, below = table.columns[-1], table.n_rows - row - 1
    cell = last.cells[row].as_py()
    stands_alone = cell is not None and all(_stands_alone(each, row) or each.counts_rows for each in table.columns)
    if below + 1 == n_points and stands_alone and not len(table.empty_rows):
        raise InputError(
            f"its first row, {cell!r}, could be a header over {below} labels, one too few, or a class of one. "
            + FIRST_ROW_ADVICE
        )
    is_named = cell is not None and (_stands_alone(last, row) or bool(_HEADERS_OF_LABELS.fullmatch(cell)))
    return stands_alone or (below == n_points and is_named)


def column_of_labels(roles: Roles) -> Column:
    """In a file of labels: the one column that is left, or the one whose values repeat as classes do."""
    left = roles.open
    if not left and len(roles.identifiers) > 1:  # such as cell_id and cluster_id
        left = [column for column in roles.identifiers if not column.all_differ]
    if len(left) > 1:
        left = [each for each in left if 2 <= len(each.cells.drop_null().unique()) <= _filled(each) / 2]
    if len(left) != 1:
        raise _no_such_column(roles.table)
    return left[0]


def _filled(column: Column) -> int:
    return len(column.cells) - column.cells.null_count


def named_column(table: InputTable, name: str) -> Column:
    """By its name or, failing that, its number."""
    numbered = [column for column in table.columns if str(column.position) == name]
    if (column := table.find(name) or next(iter(numbered), None)) is None:
        raise _no_such_column(table)
    return column


def _no_such_column(table: InputTable) -> InputError:
    return InputError(f"choose the column of labels, as FILE:COLUMN, from: {listed(names_of(table.columns))}.")


def label_values(column: Column, hints: Hints, file: str) -> Array:
    texts = column.texts() if column.typed else _without_missing(column.texts(), hints, file)
    spellings = _settle_spellings(dict.fromkeys(text for text in texts if text is not None), hints)
    texts = [text and spellings[text] for text in texts]
    distinct = set(spellings.values())
    if all(is_integer(text) and str(int(text)) == text for text in distinct):
        return np.array([None if text is None else int(text) for text in texts], object)
    return np.array(texts, object)


def _without_missing(texts: list[str | None], hints: Hints, file: str) -> list[str | None]:
    """R writes a missing label as NA, which may also be North America."""
    counts = Counter(text for text in texts if text is not None)
    missing = [text for text in counts if text in MISSING and text not in hints.keep_labels]
    if missing and not all(is_number(text) or text in missing for text in counts):
        warn(
            f"In {file}, {first_few(missing)} is taken to mean no label, for "
            f"{counted(sum(counts[text] for text in missing), 'point')}. If it names a class, pass "
            f"--keep-label {shlex.quote(missing[0])}."
        )
    return [None if text in missing else text for text in texts]


def _settle_spellings(labels: Iterable[str], hints: Hints) -> dict[str, str]:
    """The class of each spelling. "Oak" and "oak." may be one class, but "A" and "a" may be two."""
    first_seen: dict[str, str] = {}
    classes = {}
    for label in labels:
        composed = unicodedata.normalize("NFC", label)
        loosely = " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())
        similar = first_seen.setdefault(loosely, composed)
        if similar != composed and hints.similar_labels is None:
            raise InputError(
                f"the labels {similar!r} and {composed!r} could be one class or two. Say which with "
                "--similar-labels merge or --similar-labels keep."
            )
        classes[label] = similar if hints.similar_labels == "merge" else composed
    return classes
