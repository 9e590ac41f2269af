"""Cells of text to float64, without loss, with a decimal point or a decimal comma."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from corank._errors import InputError
from corank._types import Floats

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "<NA>")

_GROUP_SPACES = "[ '\u00a0\u202f\u2019]"


def _notation(decimal: str, grouping: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}(({grouping}|{_GROUP_SPACES})\d{{3}})+)"
    return rf"(?i)^[-+\u2212]?(({whole}({decimal}\d*)?|{decimal}\d+)(e[-+]?\d+)?|inf|infinity)$".replace(
        r"\u2212", "\u2212"
    )


_NOTATIONS = {".": _notation(r"\.", ","), ",": _notation(",", r"\.")}
_TRUTH = r"(?i)^(true|false)$"


def is_number(cell: str) -> bool:
    return any(re.match(pattern, cell) for pattern in _NOTATIONS.values())


def is_integer(cell: str) -> bool:
    return re.fullmatch(r"-?\d+", cell) is not None


def without_missing(cells: Any) -> Any:
    return pc.if_else(pc.is_in(cells, pa.array(MISSING)), None, cells)


def _all_match(cells: Any, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern), min_count=0).as_py())


def _plain_numbers(cells: Any) -> Floats | None:
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def parse_columns(columns: list[Any], decimal: str | None, comma_is_likely: bool) -> list[Floats | None]:
    """The numbers of each column, or None for one that holds text. One notation holds for the whole file."""
    parsed = [_plain_numbers(cells) for cells in columns]
    if decimal != "," and not comma_is_likely and all(numbers is not None for numbers in parsed):
        return parsed
    # Most columns of text show it in their first cells.
    numeric = [
        i
        for i, cells in enumerate(columns)
        if parsed[i] is not None or all(_all_match(part, "|".join(_NOTATIONS.values())) for part in (cells[:20], cells))
    ]
    if decimal == "," or comma_is_likely or any(parsed[i] is None for i in numeric):
        decimal = decimal or _decimal_mark([columns[i] for i in numeric])
        for i in numeric:
            if parsed[i] is None or decimal == ",":
                parsed[i] = _in_notation(columns[i], decimal)
    for i, cells in enumerate(columns):
        if parsed[i] is None and _all_match(cells, _TRUTH):
            parsed[i] = _plain_numbers(pc.equal(pc.utf8_lower(cells), "true"))
    return parsed


def _first_cell(columns: list[Any], pattern: str, matching: bool = True) -> str | None:
    for cells in columns:
        place = pc.index(pc.match_substring_regex(cells, pattern), matching).as_py()
        if place >= 0:
            return str(cells[place].as_py())
    return None


def _decimal_mark(columns: list[Any]) -> str:
    not_with_point, not_with_comma = (_first_cell(columns, _NOTATIONS[mark], matching=False) for mark in ".,")
    if not_with_point and not_with_comma:
        raise InputError(f"it mixes decimal commas and points, as in {not_with_point!r} and {not_with_comma!r}.")
    if not not_with_point and not not_with_comma and (either := _first_cell(columns, "[.,]")):
        raise InputError(
            f"the mark in {either!r} could set off decimals or thousands. Say which mark is the decimal one "
            "with --decimal . or --decimal ,"
        )
    return "," if not_with_point else "."


def _in_notation(cells: Any, decimal: str) -> Floats | None:
    if stray := _first_cell([cells], _NOTATIONS[decimal], matching=False):
        raise InputError(f"{stray!r} is not a number with {decimal!r} as the decimal mark.")
    grouping = "," if decimal == "." else r"\."
    cells = pc.replace_substring_regex(cells, f"{grouping}|{_GROUP_SPACES}", "")
    return _plain_numbers(pc.replace_substring(pc.replace_substring(cells, ",", "."), "\u2212", "-"))
