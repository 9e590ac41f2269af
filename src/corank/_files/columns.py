"""Tell a table's features from its identifiers and labels."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from corank._errors import InputError, first_few
from corank._files.layout import FIRST_ROW_ADVICE
from corank._files.numbers import is_integer, is_number
from corank._files.table import Column, Hints, Table
from corank._types import Array

NO_ID_COLUMN = "none"

_ALWAYS_IDENTIFIERS = re.compile(r"(?i:|unnamed: \d+|\.\.\.\d+|(.*[ _.-])?id|id[ _.-].*)|.*[a-z](ID|Id)")
_OFTEN_IDENTIFIERS = re.compile(
    r"(?i)#|n[or]?\.?|num(ber)?|idx|_*index_*|key|(row|sample|cell|obs|point|case|item|record|subject|patient)"
    r"([ _.]?(names?|num|number|no|nr|id|index))?|names?|barcodes?"
)
_SUMMARY_ROWS = ("total", "totals", "grand total", "sum", "mean", "average")
_HEADERS_OF_LABELS = ("0", "x", "v1", "y", "label", "labels", "class", "target", "cluster")


@dataclass(frozen=True)
class Rows:
    """What one file gives: features or labels, one row a point."""

    name: str
    values: Any
    ids: pd.Index | None = None
    set_aside: list[str] = field(default_factory=list)
    empty_rows: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    def __len__(self) -> int:
        return int(self.values.shape[0])


def find_column(table: Table, name: str) -> Column | None:
    exact = [column for column in table.columns if column.name == name]
    matches = exact or [column for column in table.columns if column.is_named(name)]
    if len(matches) > 1:
        raise InputError(f"several columns are named {name!r}. Rename all but one.")
    return matches[0] if matches else None


def _all_differ(column: Column) -> bool:
    return column.cells.null_count == 0 and len(column.cells.unique()) == len(column.cells)


def _numbers_the_rows(column: Column) -> bool:
    if column.numbers is None or not len(column.numbers) or not column.is_whole:
        return False
    return column.numbers.min() in (0, 1) and bool((np.diff(np.sort(column.numbers)) == 1).all())


def _is_identifier(column: Column, is_first: bool, name_is_enough: bool) -> bool:
    if column.name is not None and _ALWAYS_IDENTIFIERS.fullmatch(column.name):
        return bool(column.numbers is None or column.is_whole or (is_first and not column.name))
    if column.numbers is None:
        is_mistyped = 2 * sum(is_number(cell or "") for cell in column.texts()[:100]) > min(100, len(column.cells))
        return name_is_enough and not is_mistyped and _all_differ(column)
    if column.name is None:
        return is_first and _numbers_the_rows(column)
    return bool(_OFTEN_IDENTIFIERS.fullmatch(column.name)) and column.is_whole and _all_differ(column)


def _identifiers(table: Table, hints: Hints, labels: Column | None) -> list[Column]:
    """Every column that identifies rows, with the one to match by first."""
    if hints.id_column == NO_ID_COLUMN or len(table.columns) == 1:
        return []
    named = find_column(table, hints.id_column) if hints.id_column else None
    found = [named] if named else []
    for place, column in enumerate(table.columns):
        has_names = any(other.numbers is None and other.name != "" for other in found)
        if column not in (named, labels) and _is_identifier(column, place == 0, not has_names):
            found.append(column)
    # Names say more than row numbers do.
    return sorted(found, key=lambda column: (column is not named, _numbers_the_rows(column), not _all_differ(column)))


def _index(identifiers: list[Column]) -> pd.Index | None:
    if not identifiers:
        return None
    texts = [text or "" for text in identifiers[0].texts()]
    if texts and texts[-1].casefold().rstrip(":") in _SUMMARY_ROWS:
        raise InputError(f"its last row, {texts[-1]!r}, seems to sum up the others. Remove it.")
    return pd.Index(texts, dtype=object, name=identifiers[0].name or None)


def features_of(name: str, table: Table, hints: Hints, labels: Column | None, square: bool) -> Rows:
    if not table.columns or len(table.columns[0].cells) < 2:
        raise InputError("it has no rows of data, or only one.")
    identifiers = _identifiers(table, hints, labels)
    features = [column for column in table.columns if column is not labels and column not in identifiers]
    for column in features:
        if column.numbers is None:
            raise InputError(_why_not_numeric(column))
        if column.cells.null_count == len(column.cells):
            raise InputError(f"the column {column.title} has no values. Remove it.")
        if hints.id_column is None and not square and len(features) > 1 and _numbers_the_rows(column):
            raise InputError(
                f"the column {column.title} counts the rows, and as a feature it would swamp the others. If it "
                f"identifies rows, name it with --id-column; if it is a feature, pass --id-column {NO_ID_COLUMN}."
            )
    if not features:
        raise InputError("it has no column of numbers.")
    ids = _index(identifiers)
    by_name = {column.name: column for column in features}
    if square and ids is not None and len(ids) == len(features) and set(ids) == set(by_name):
        features = [by_name[each] for each in ids]
    set_aside = [f"{column.title} (identifier)" for column in identifiers] + (
        [f"{labels.title} (labels)"] if labels else []
    )
    return Rows(name, np.array([column.numbers for column in features]).T, ids, set_aside, table.empty_rows)


def _why_not_numeric(column: Column) -> str:
    texts = [(row, text) for row, text in enumerate(column.texts(), 1) if text is not None]
    strays = [(row, text) for row, text in texts if not is_number(text)] or texts
    if 2 * len(strays) < len(texts):
        row, stray = strays[0]
        return f"the column {column.title} has {stray[:60]!r}, which is not a number, in row {row} of the data."
    return (
        f"the column {column.title} holds text ({first_few(dict.fromkeys(text[:30] for _, text in strays), 3)}). "
        "Name it with --labels or --id-column, or remove it."
    )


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


def label_values(column: Column, hints: Hints) -> Array:
    texts = column.texts()
    spellings = _settle_spellings(dict.fromkeys(text for text in texts if text is not None), hints)
    texts = [text and spellings[text] for text in texts]
    distinct = set(spellings.values())
    if all(is_integer(text) and str(int(text)) == text for text in distinct):
        return np.array([None if text is None else int(text) for text in texts], object)
    return np.array(texts, object)


def labels_of(name: str, table: Table, key: str | None, hints: Hints, n_points: int) -> Rows:
    """The labels in a file of their own."""
    while not table.has_header and len(table.columns[-1].cells) > n_points + 1 and _first_stands_alone(table):
        table = replace(_with_first_row_as_header(table), has_header=False)  # a title
    if not table.has_header and _starts_with_header(table, key, hints, n_points):
        table = _with_first_row_as_header(table)
    column = find_column(table, key) if key else None
    identifiers = _identifiers(table, hints, column)
    others = [other for other in table.columns if other not in identifiers]
    if not others and len(identifiers) == 2:  # such as cell_id and cluster_id
        others = [identifiers.pop()]
    if column is None and (key or len(others) != 1):
        titles = ", ".join(other.title for other in table.columns)
        raise InputError(f"choose the column of labels, as FILE:COLUMN, from: {titles}.")
    set_aside = [f"{other.title} (identifier)" for other in identifiers]
    return Rows(name, label_values(column or others[0], hints), _index(identifiers), set_aside, table.empty_rows)


def _first_stands_alone(table: Table) -> bool:
    cells = table.columns[-1].cells
    first = cells[0].as_py()
    return isinstance(first, str) and not is_number(first) and cells.index(cells[0], 1).as_py() < 0


def _starts_with_header(table: Table, key: str | None, hints: Hints, n_points: int) -> bool:
    """Labels may be any text, so the number of points has a say."""
    first, *rest = table.columns[-1].texts()
    if hints.first_row or key:
        return hints.first_row != "data"
    stands_alone = _first_stands_alone(table)
    if len(rest) + 1 == n_points and stands_alone and not len(table.empty_rows):
        raise InputError(
            f"its first row, {first!r}, could be a header over {len(rest)} labels, one too few, or a class of one. "
            + FIRST_ROW_ADVICE
        )
    return stands_alone or (len(rest) == n_points and str(first).casefold() in _HEADERS_OF_LABELS)


def _with_first_row_as_header(table: Table) -> Table:
    columns = [
        replace(
            column,
            name=column.texts()[0] or "",
            cells=column.cells[1:],
            numbers=None if column.numbers is None else column.numbers[1:],
        )
        for column in table.columns
    ]
    return Table(columns, table.empty_rows - 1)
