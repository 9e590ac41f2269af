"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import gzip
import io
import re
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from corank._core.errors import InputError, counted
from corank._io.files.hints import Hints
from corank._io.files.layout import ROWS_TO_INSPECT, find_layout, lower_half, table_from, usual_width
from corank._io.files.numbers import DECIMAL_ADVICE, is_integer, is_number
from corank._io.files.table import InputTable

_BYTES_PER_BLOCK = 16 << 20
_USUAL = ("utf-8", "windows-1252", "latin-1")  # tried in this order, unless a byte-order mark decides
_SHARE_OF_REGULAR_ROWS = 0.8
_NO_SEPARATOR = "\x1f"  # for a single column


def read_delimited(path: Path, hints: Hints, for_labels: bool) -> InputTable:
    lines = read_text(path, hints).replace("\r\n", "\n").replace("\r", "\n").split("\n", ROWS_TO_INSPECT)
    rest = lines.pop() if len(lines) > ROWS_TO_INSPECT else ""
    head = "\n".join(lines) + "\n" * (len(lines) == ROWS_TO_INSPECT and bool(rest))
    separator = _separator(head, for_labels)
    (head, delimiter), (rest, _) = _as_csv(head, separator), _as_csv(rest, separator)
    rows, starts = _rows(head, delimiter)
    layout = find_layout(rows, hints, for_labels)
    if separator == "," and layout.width == 2 and not for_labels and _could_be_decimal_commas(rows, layout.first_row):
        if hints.decimal is None:
            raise InputError(
                f"it could be two columns of whole numbers, or one column with decimal commas. {DECIMAL_ADVICE}"
            )
        if hints.decimal == ",":
            delimiter = _NO_SEPARATOR
            layout = find_layout(_rows(head, delimiter)[0], hints, for_labels)
    skipped = starts[layout.first_row]
    cells = _columns(head.split("\n", skipped)[-1] + rest, delimiter, layout.width, skipped)
    return table_from(cells, layout, separator)


def read_text(path: Path, hints: Hints) -> str:
    from bs4.dammit import UnicodeDammit

    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
        content = stream.read()
    try:
        text = (
            content.decode(hints.encoding)
            if hints.encoding
            else UnicodeDammit(content, user_encodings=_USUAL).unicode_markup
        )
    except UnicodeError as error:
        raise InputError(f"it is not in {hints.encoding}. Pass another --encoding, or none.") from error
    if text is None or "\0" in text:
        raise InputError(
            "it is not text, or is UTF-16 without a mark, which needs --encoding utf-16-le. If it is a binary "
            "format, save it as CSV, .xlsx, .parquet, .npy, .npz, .mtx, .mat or .h5ad, under that ending."
        )
    return text.removeprefix("\ufeff")


def _rows(text: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """Trimmed cells, and the line at which each row starts."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, starts = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row] or [""])
        starts.append(reader.line_num)
    return rows, starts


def _as_csv(text: str, separator: str) -> tuple[str, str]:
    """The text as a CSV parser needs it, and its delimiter."""
    if separator == " ":
        text, separator = "".join(map(_tabbed, io.StringIO(text))), "\t"
    if '"' in text:
        # A row of numbers that opens a quotation and never closes it is named by a word such as ".
        text = re.sub(rf'(?m)^"([^"\n{separator}]*)(?=[{separator}][^"\n]*\d$)', r'"""\1"', text)
    return text, separator


def _tabbed(line: str) -> str:
    cells = re.findall(r'"(?:[^"]|"")*"(?!\S)|\S+', line) if '"' in line else line.split()
    is_comment = cells[:1] == ["#"] and not all(map(is_number, cells[1:]))
    return ("# " + "\t".join(cells[1:]) if is_comment else "\t".join(cells)) + "\n"


def _separator(head: str, for_labels: bool) -> str:
    """Of those that split nearly all rows alike: a tab, or else the one that also fits the header, or finds numbers."""
    merits: dict[str, tuple[bool, int, float]] = {}
    for separator in "\t;|, ":
        try:
            rows = _rows(*_as_csv(head, separator))[0]
        except csv.Error:  # a wide row that is not split is one cell, and too long
            continue
        body = lower_half(rows)
        if not body or (width := usual_width(rows)) == 1:
            continue
        if sum(len(row) == width for row in body) < _SHARE_OF_REGULAR_ROWS * len(body):
            continue
        if separator == "\t":
            return separator
        sample = [cell for row in body[:10] for cell in row[:50]]
        if separator == " " and any(mark in cell and not is_number(cell) for cell in sample for mark in merits):
            continue  # spaces within cells, as in AAAC,Tumor 1
        if for_labels and _is_part_of_labels(separator, rows, body):
            continue
        numeric = sum(map(is_number, sample)) / len(sample)
        merits[separator] = numeric == 1, sum(len(row) == width for row in rows), numeric
    return max(merits, key=merits.__getitem__, default=_NO_SEPARATOR)


def _is_part_of_labels(separator: str, rows: list[list[str]], body: list[list[str]]) -> bool:
    """As in Tumor 1 or 1,2: no identifier stands before it, and no header is split by it."""
    if len({row[0] for row in body}) == len(body):
        return False
    filled = [row for row in rows if any(row)]
    first_split = next(row for row in filled if len(row) > 1)
    has_split_header = filled.count(first_split) == 1 and not any(map(is_number, first_split))
    return separator == " " or (len(filled[0]) == 1 and not has_split_header)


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
        if not row.text.strip(separator + " \t") or row.text.startswith(("# ", "#\t")):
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
        raise InputError(
            f"line {line} has {cells} where the others have {width:,}: {row.text[:60]!r}. Correct it."
        ) from error
    return [pc.utf8_trim_whitespace(column) for column in table.columns]
