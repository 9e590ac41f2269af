"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import gzip
import io
import re
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from corank._errors import InputError, counted
from corank._files.layout import ROWS_TO_INSPECT, find_layout, lower_half, table_from, usual_width
from corank._files.numbers import is_integer, is_number
from corank._files.table import Hints, Table

_BYTES_PER_BLOCK = 16 << 20
_SHARE_OF_REGULAR_ROWS = 0.8
_NO_SEPARATOR = "\x1f"  # for a single column


def read_delimited(path: Path, hints: Hints, for_labels: bool) -> Table:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as stream:
            head = list(islice(stream, ROWS_TO_INSPECT))
            rest = stream.read()
    except UnicodeDecodeError as error:
        raise InputError('it is not UTF-8 text. Save it as "CSV UTF-8".') from error
    separator = _separator(head, for_labels)
    if separator == " ":
        head, rest, separator = list(map(_tabbed, head)), "".join(map(_tabbed, io.StringIO(rest))), "\t"
    rows, starts = _rows(head, separator)
    layout = find_layout(rows, hints, for_labels)
    if separator == "," and layout.width == 2 and not for_labels and _could_be_decimal_commas(rows, layout.first_row):
        if hints.decimal is None:
            raise InputError(
                "it could be two columns of whole numbers, or one column with decimal commas. Say which mark "
                "is the decimal one with --decimal . or --decimal ,"
            )
        if hints.decimal == ",":
            separator = _NO_SEPARATOR
            layout = find_layout(_rows(head, separator)[0], hints, for_labels)
    skipped = starts[layout.first_row]
    cells = _columns("".join([*head[skipped:], rest]), separator, layout.width, skipped)
    return table_from(cells, layout, hints, comma_is_likely=separator == ";")


def _rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Trimmed cells, and the line at which each row starts."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row] or [""])
        starts.append(reader.line_num)
    return rows, starts


def _tabbed(line: str) -> str:
    cells = re.findall(r'"(?:[^"]|"")*"|\S+', line) if '"' in line else line.split()
    return ("# " + "\t".join(cells[1:]) if cells[:1] == ["#"] else "\t".join(cells)) + "\n"


def _separator(lines: list[str], for_labels: bool) -> str:
    def numeric_share(separator: str) -> float | None:
        """None unless the separator splits nearly all rows alike."""
        rows = _rows(list(map(_tabbed, lines)), "\t")[0] if separator == " " else _rows(lines, separator)[0]
        body = lower_half(rows)
        if not body or (width := usual_width(rows)) == 1:
            return None
        if sum(len(row) == width for row in body) < _SHARE_OF_REGULAR_ROWS * len(body):
            return None
        if separator == " " and for_labels and len({row[0] for row in body}) < len(body):
            return None  # labels of several words
        sample = [cell for row in body[:10] for cell in row[:50]]
        return sum(map(is_number, sample)) / len(sample)

    for separator in "\t;|":
        if numeric_share(separator) is not None:
            return separator
    by_comma, by_space = numeric_share(","), numeric_share(" ")
    if by_space is not None and (by_comma is None or by_space > by_comma):
        return " "
    return _NO_SEPARATOR if by_comma is None else ","


def _could_be_decimal_commas(rows: list[list[str]], first_row: int) -> bool:
    above, body = (
        [row for row in rows[:first_row] if any(row)],
        [row for row in rows[first_row:] if len(row) == 2],
    )
    if not all(is_integer(whole) and fraction.isdigit() for whole, fraction in body):
        return False
    return (bool(above) and len(above[-1]) == 1) or any(re.match(r"0\d", fraction) for _, fraction in body)


def _columns(text: str, separator: str, width: int, lines_above: int) -> list[Any]:
    ragged = []

    def on_ragged_row(row: Any) -> str:
        if not row.text.strip(separator + " \t") or row.text.startswith("# "):
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(i) for i in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BYTES_PER_BLOCK),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values='"' in text,
                ignore_empty_lines=width > 1,
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        row = ragged[0]
        line = lines_above + 1 + text.count("\n", 0, f"\n{text}\n".find(f"\n{row.text}\n"))
        cells = counted(row.actual_columns, "cell")
        raise InputError(f"line {line} has {cells} where the others have {width:,}: {row.text[:60]!r}.") from error
    return [pc.utf8_trim_whitespace(column) for column in table.columns]
