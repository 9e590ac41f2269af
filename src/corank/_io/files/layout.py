"""Find where a table starts among the first rows of a sheet or a text file, and whether it has a header."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from corank._core.errors import InputError, counted
from corank._io.files.hints import Hints
from corank._io.files.names import best_header
from corank._io.files.numbers import MISSING, is_integer, is_number, without
from corank._io.files.table import Column, InputTable

ROWS_TO_INSPECT = 200
FIRST_ROW_ADVICE = "Say which with --first-row header or --first-row data."

_FEWEST_COLUMNS_OF_A_SURE_COUNT = 4


@dataclass(frozen=True)
class FileLayout:
    width: int
    first_row: int
    names: list[str] | None
    starts_with_names: bool = False  # whether the format says that the first column names the rows


def lower_half(rows: list[list[str]]) -> list[list[str]]:
    """Rows that are past any title and header."""
    filled = [row for row in rows if any(row) and not row[0].startswith("# ")]
    return filled[len(filled) // 2 :]


def usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, lower_half(rows))).most_common(1)[0][0]


def find_layout(rows: list[list[str]], hints: Hints, for_labels: bool) -> FileLayout:
    """Cells come trimmed. A header that only the number of rows can reveal, as over labels, is left in."""
    if not lower_half(rows):
        raise InputError("it is empty. Check that it is the right file.")
    width = usual_width(rows)
    body = [row for row in lower_half(rows) if len(row) == width]
    filled = [i for i in range(width) if any(row[i] for row in body)]
    numeric = [i for i in filled if 2 * sum(is_number(row[i]) or row[i] in MISSING for row in body) > len(body)]
    numeric = [i for i in numeric if any(is_number(row[i]) for row in body)]

    def is_data(row: list[str]) -> bool:
        if len(row) != width or not any(row) or row[0].startswith("# "):
            return False
        if not numeric:
            return not for_labels or sum(map(bool, row)) >= len(filled) or not row[0]
        cells = [row[i] for i in numeric]
        numbers = [cell for cell in cells if is_number(cell)]
        if any(cell not in MISSING and not is_number(cell) for cell in cells):
            # A mistyped row, which is reported later. Whole numbers may be names, but not under a row of words.
            is_under_words = _is_full(above, -1, width) and not any(map(is_number, above[-1]))
            return not all(map(is_integer, numbers)) or (is_under_words and 2 * len(numbers) >= len(cells))
        # A row without any value is a point only right under a header. Under two, it is a third, as in Orange's files.
        return bool(numbers) or any(cells) or (_is_full(above, -1) and not _is_full(above, -2, width))

    above: list[list[str]] = []
    first = 0
    while first < len(rows) and (not is_data(rows[first]) or (not numeric and width > 1 and _is_set_off(rows, first))):
        above += [rows[first]] * any(rows[first])
        first += 1
    if first == len(rows):
        raise InputError(f"its first {len(rows)} rows hold no row of data. Remove what stands above the table.")
    if above and len(above[-1]) == 2 < width and above[-1][0].isdecimal() and above[-1][1] == str(width - 1):
        return FileLayout(width, first, None, starts_with_names=True)  # word2vec's count of rows and columns
    names = None if width == 1 and not numeric else _header_among(above, width, body, hints)
    has_full_header = names is not None and sum(map(bool, names)) >= max(2, len(filled) - 1)
    may_be_title = first > 1 and _is_set_off(rows, first - 2)
    if (may_be_title or not has_full_header) and _first_row_is_header(
        rows[first], rows[first + 1 :], numeric, hints, for_labels
    ):
        return FileLayout(width, first + 1, rows[first])
    return FileLayout(width, first, names)


def _is_set_off(rows: list[list[str]], place: int) -> bool:
    """Whether an empty row parts this one from rows that stand together, as under a title."""
    return [any(row) for row in rows[place + 1 : place + 4]] == [False, True, True]


def _is_full(rows: list[list[str]], place: int, least: int = 2) -> bool:
    return len(rows) >= -place and sum(map(bool, rows[place])) >= least


def _starts_with_row_names(rows: list[list[str]]) -> bool:
    cells = {row[0] for row in rows}
    return len(cells) == len(rows) and all(cell and (is_integer(cell) or not is_number(cell)) for cell in cells)


def _header_among(above: list[list[str]], width: int, body: list[list[str]], hints: Hints) -> list[str] | None:
    above = [row[1:] if row[0] == "#" else [row[0].removeprefix("# "), *row[1:]] for row in above]
    for row in above:
        if all(is_number(cell) for cell in row if cell) and not all(is_integer(cell) for cell in row if cell):
            cells = counted(len(row), "cell")
            raise InputError(
                f"the row that starts with {row[0]!r} has {cells}, and the rest have {width:,}. Correct it."
            )
    # R leaves the column of row names out of the header.
    has_row_names = _starts_with_row_names(body)
    in_use = [i for i in range(width) if any(row[i] for row in body)]
    used = in_use[-1] + 1
    candidates = [
        ["", *row] if len(row) == width - 1 and used == width else (row + [""] * width)[:width]
        for row in above
        if (used <= len(row) and not any(row[width:])) or (len(row) == width - 1 and has_row_names)
    ]
    header = candidates[best_header(candidates, hints.names)] if candidates else None
    # One cell above several columns is a title, unless it names all but the row names.
    is_title = header is not None and sum(map(bool, header)) == 1 and len(in_use) > 1 + (not header[0])
    return None if is_title else header


def _first_row_is_header(
    row: list[str], later: list[list[str]], numeric: list[int], hints: Hints, for_labels: bool
) -> bool:
    """For a row that would pass as data, such as the 0, 1, 2, ... that pandas writes."""
    later = [other for other in later if len(other) == len(row) and any(other)]
    if len(row) > 1 and not row[0] and later and _starts_with_row_names(later):
        return True
    if hints.first_row:
        return hints.first_row == "header"
    if for_labels or not numeric:
        return False
    # Names for the columns of identifiers may stand among the numbers.
    counting = [i for i in numeric if is_number(row[i])]
    if not any([row[i] for i in counting] == [str(start + i) for i in range(len(counting))] for start in (0, 1)):
        return False
    has_fractions = any(is_number(other[i]) and not is_integer(other[i]) for other in later for i in counting)
    if len(counting) >= _FEWEST_COLUMNS_OF_A_SURE_COUNT or has_fractions:
        return True
    raise InputError(
        f"its first row ({', '.join(row)}) could be a header that numbers the columns, or a point. {FIRST_ROW_ADVICE}"
    )


def table_from(cells: list[Any], layout: FileLayout, separator: str | None = None) -> InputTable:
    """`cells` has an Arrow array of trimmed text for each column, from the first row of data on."""
    empty = np.ones(len(cells[0]), bool)
    for column in cells:
        if empty.any():
            empty &= pc.equal(column, "").to_numpy(zero_copy_only=False)
    if empty.any():
        cells = [column.filter(~empty) for column in cells]
    names: list[Any] = layout.names or [None] * len(cells)
    kept = [i for i, column in enumerate(cells) if names[i] or pc.any(pc.not_equal(column, "")).as_py()]
    columns = [
        Column(names[i], i + 1, without(cells[i], ("",)), names_rows=layout.starts_with_names and i == 0) for i in kept
    ]
    return InputTable(columns, np.cumsum(~empty)[empty], layout.names is not None, separator)
