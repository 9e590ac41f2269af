"""Cells of text to float64, without loss, with a decimal point or a decimal comma."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corank._core.errors import InputError
from corank._core.types import Floats

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "<NA>")
DECIMAL_ADVICE = "Say which mark is the decimal one with --decimal . or --decimal ,"

_CELLS_TO_SEARCH_AT_ONCE = 1 << 18
_GROUP_SPACES = "[ '\u00a0\u202f\u2019]"


def _notation(decimal: str, grouping: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}(({grouping}|{_GROUP_SPACES})\d{{3}})+)"
    return rf"(?i)^[-+\u2212]?(({whole}({decimal}\d*)?|{decimal}\d+)(e[-+]?\d+)?|inf|infinity)$".replace(
        r"\u2212", "\u2212"
    )


_NOTATIONS = {".": _notation(r"\.", ","), ",": _notation(",", r"\.")}
_NUMBER = "|".join(_NOTATIONS.values())
_TRUTH = r"(?i)^(true|false)$"
# As in $5, (5), 5%, [5, 6], 5 kg and 5.1kg. To set these aside as words would lose a feature.
_AMOUNT = (
    r"^[^\pL\pN#]*\pN[\pN,]*([.\x{ff0e}]\pN+)?[^\pL\pN]*$|"
    r"^[\[(] ?-?\d.*\d ?[\])]$|^-?\d[\d.,]*\s\pL{1,3}$|^-?\d+[.,]\d+\pL{1,3}$"
)


class ColumnKind(Enum):
    WHOLE = auto()
    FRACTIONS = auto()
    FAULTY = auto()  # numbers for the most part
    TEXT = auto()
    EMPTY = auto()


@lru_cache(4096)  # a table of counts repeats a few cells
def is_number(cell: str) -> bool:
    return any(re.match(pattern, cell) for pattern in _NOTATIONS.values())


def is_integer(cell: str) -> bool:
    return re.fullmatch(r"-?\d+", cell) is not None


def is_text(cells: Any) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def without(cells: Any, words: tuple[str, ...] = MISSING) -> Any:
    return pc.if_else(pc.is_in(cells, pa.array(words, cells.type)), None, cells)


def all_match(cells: Any, pattern: str) -> bool:
    # Most columns that do not match show it in their first cells.
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in (cells[:20], cells))


def _cast(cells: Any) -> Floats | None:
    try:
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def plain_numbers(cells: Any) -> Floats | None:
    if pa.types.is_dictionary(cells.type):  # categories, even if they are numbered
        return None
    if (numbers := _cast(cells)) is not None or not is_text(cells):
        return numbers
    cells = without(cells)
    return _cast(pc.equal(pc.utf8_lower(cells), "true") if all_match(cells, _TRUTH) else cells)


def kind_of(cells: Any, numbers: Floats | None) -> ColumnKind:
    if numbers is not None:
        known = numbers[~np.isnan(numbers)]
        return (
            ColumnKind.EMPTY
            if not len(known)
            else ColumnKind.WHOLE
            if (known == np.rint(known)).all()
            else ColumnKind.FRACTIONS
        )
    if not is_text(cells):
        return ColumnKind.FAULTY if pa.types.is_nested(cells.type) else ColumnKind.TEXT
    cells = without(cells).drop_null()
    if all_match(cells, _NUMBER):
        return ColumnKind.FRACTIONS
    # By distinct values, since a column of measurements may say "n.d." in most of its rows.
    numeric = pc.match_substring_regex(cells.unique(), f"{_NUMBER}|{_TRUTH}|{_AMOUNT}")
    return ColumnKind.FAULTY if 2 * pc.sum(numeric).as_py() >= len(numeric) else ColumnKind.TEXT


def parse_columns(
    columns: list[Any], plain: list[Floats | None], decimal: str | None, separator: str | None
) -> list[Floats]:
    """Of columns that hold only numbers, and their `plain_numbers`. One notation holds for all."""
    all_are_plain = all(numbers is not None for numbers in plain)
    if decimal == "," or separator not in (None, ",") or not all_are_plain:
        decimal = _decimal_mark(columns, all_are_plain, separator, decimal)
    return [
        numbers if numbers is not None and (decimal != "," or not _is_written(cells)) else _parse(cells, decimal or ".")
        for cells, numbers in zip(columns, plain, strict=True)
    ]


def _is_written(cells: Any) -> bool:
    return is_text(cells) and not re.match(_TRUTH, _first_value(cells))


def _chunks(cells: Any) -> list[Any]:
    return cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]


def _first_value(cells: Any) -> str:
    return next((text for cell in cells if (text := cell.as_py()) and text not in MISSING), "")


def _first_cell(columns: list[Any], pattern: str, matching: bool = True) -> str | None:
    for cells in columns:
        place = pc.index(pc.match_substring_regex(cells, pattern), matching).as_py()
        if place >= 0:
            return str(cells[place].as_py())
    return None


def _decimal_mark(columns: list[Any], all_are_plain: bool, separator: str | None, given: str | None) -> str:
    """The user's word settles only a doubt, since the files of one command may differ."""
    written = [cells.cast(pa.string()) for cells in columns if _is_written(cells)]
    # Short columns are searched many at a time.
    step = max(1, _CELLS_TO_SEARCH_AT_ONCE // len(columns[0]))
    columns = [
        without(pa.concat_arrays([chunk for cells in written[start : start + step] for chunk in _chunks(cells)]))
        for start in range(0, len(written), step)
    ]
    not_with_comma = _first_cell(columns, _NOTATIONS[","], matching=False)
    not_with_point = None if all_are_plain else _first_cell(columns, _NOTATIONS["."], matching=False)
    if not_with_point and not_with_comma:
        raise InputError(
            f"it mixes decimal commas and points, as in {not_with_point!r} and {not_with_comma!r}. Use one mark "
            "throughout, or choose the columns to score with --columns."
        )
    if not_with_point or not_with_comma:
        return "," if not_with_point else "."
    either = _first_cell(columns, "[.,]")
    # Three decimals on every number is how programs write. Beside a bare 640, though, 1.304 may well be 1304.
    if either and not given and (separator == ";" or not all_are_plain or _first_cell(columns, r"\.", matching=False)):
        raise InputError(f"the mark in {either!r} could set off decimals or thousands. {DECIMAL_ADVICE}")
    return given or "."


def _parse(cells: Any, decimal: str) -> Floats:
    cells = without(cells)
    grouping = "," if decimal == "." else r"\."
    cells = pc.replace_substring_regex(cells, f"{grouping}|{_GROUP_SPACES}", "")
    cells = pc.replace_substring(pc.replace_substring(cells, ",", "."), "\u2212", "-")
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
