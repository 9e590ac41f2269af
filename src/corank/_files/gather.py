"""Read all the files of one command, and bring their rows into one order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from corank._errors import InputError, counted
from corank._files.columns import NO_ID_COLUMN, Rows, features_of, find_column, label_values, labels_of
from corank._files.readers import Location, h5ad_keys, read
from corank._files.table import Hints, Stored, Table
from corank._input.alignment import matching_rows
from corank._input.arrays import is_sparse
from corank._spaces.precomputed import PrecomputedSpace
from corank._types import Array


@dataclass(frozen=True)
class Gathered:
    arrays: list[Any]  # the data, then each embedding
    labels: Any
    ids: pd.Index | None
    report: list[str]  # what was read, a line for each file


def locate(argument: str) -> Location:
    if (location := Location.find(argument)) is None:
        raise InputError(f"There is no file {argument}.")
    return location


@contextmanager
def _naming(location: Location) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {location}: {error}") from error


def gather(locations: Sequence[Location], square: Sequence[bool], labels: str | None, hints: Hints) -> Gathered:
    """`square` says which files hold precomputed distances."""
    contents = [read(location, hints) for location in locations]
    label_file = Location.find(labels) if labels else None
    files, label_rows = [], None
    for location, content, is_square in zip(locations, contents, square, strict=True):
        if isinstance(content, Stored):
            files.append(_stored_rows(location, content))
            continue
        with _naming(location):
            column = find_column(content, labels) if labels and not label_file else None
            files.append(features_of(str(location), content, hints, column, is_square))
            if column and label_rows is None:
                label_rows = replace(files[-1], name=f"the labels in {location}", values=label_values(column, hints))
    report = [_describe(rows) for rows in files]
    if labels and label_rows is None:
        location = label_file or _labels_in_h5ad(locations, labels)
        contents.append(content := read(location, hints, for_labels=True))
        if isinstance(content, Stored):
            label_rows = _stored_rows(location, content)
        else:
            with _naming(location):
                label_rows = labels_of(str(location), content, location.key, hints, _points(files[0], square[0]))
        report.append(_describe(label_rows))
    _check_id_column(contents, hints, label_rows)

    everything, square = [*files, *([label_rows] if label_rows is not None else [])], [*square, False]
    everything = _settle_empty_rows(everything, square)
    ids, arrays = _in_one_order(everything, square)
    return Gathered(arrays[: len(files)], None if label_rows is None else arrays[-1], ids, report)


def _stored_rows(location: Location, stored: Stored) -> Rows:
    if not stored.values.ndim:
        raise InputError(f"{location} holds a single value, not one row a point.")
    return Rows(str(location), stored.values, None if stored.ids is None else pd.Index(stored.ids, dtype=object))


def _describe(rows: Rows) -> str:
    columns = rows.values.shape[1] if rows.values.ndim > 1 else 1
    line = f"Read {rows.name}: {len(rows):,} rows, {counted(columns, 'column')}"
    return line + (f"; set aside {', '.join(rows.set_aside)}." if rows.set_aside else ".")


def _labels_in_h5ad(locations: Sequence[Location], name: str) -> Location:
    for location in locations:
        if location.ending == ".h5ad":
            for place in h5ad_keys(location.path).values():
                if place.casefold() == f"obs/{name}".casefold():
                    return Location(location.path, place)
    raise InputError(f"--labels {name} is neither a file nor a column of the files given.")


def _check_id_column(contents: Sequence[Table | Stored], hints: Hints, labels: Rows | None) -> None:
    name = hints.id_column
    if name in (None, NO_ID_COLUMN):
        return
    names = [column.name for content in contents if isinstance(content, Table) for column in content.columns]
    if labels is not None and labels.ids is not None:
        names.append(labels.ids.name)
    if str(name).casefold() not in [each.casefold() for each in names if each]:
        raise InputError(f"--id-column {name} is not a column of any file given.")


def _points(rows: Rows, square: bool) -> int:
    return PrecomputedSpace(rows.values).n if square and rows.values.ndim == 1 else len(rows)


def _settle_empty_rows(files: list[Rows], square: Sequence[bool]) -> list[Rows]:
    """An empty row is spacing, unless a file needs it to match the others: pandas writes NaN rows so."""
    counts = [_points(rows, is_square) for rows, is_square in zip(files, square, strict=False)]
    most = max(counts)
    if min(counts) == most:
        gaps = {
            tuple(inside): rows.name
            for rows in files
            if rows.ids is None and len(inside := rows.empty_rows[(rows.empty_rows > 0) & (rows.empty_rows < most)])
        }
        if len(gaps) > len({len(inside) for inside in gaps}):
            raise InputError(
                f"{' and '.join(gaps.values())} have empty rows in different places, which could be spacing or "
                "points without values. Remove them, or write NA in their cells."
            )
        return files
    settled = []
    for rows, count in zip(files, counts, strict=True):
        lacking, within = most - count, np.count_nonzero(rows.empty_rows < count)
        if lacking and (rows.ids is not None or not within <= lacking <= len(rows.empty_rows)):
            raise InputError(_mismatch(files[counts.index(most)], rows, most, count))
        blank: Any = None if lacking and rows.values.dtype == object else np.nan
        settled.append(
            replace(rows, values=np.insert(rows.values, rows.empty_rows[:lacking], blank, 0)) if lacking else rows
        )
    return settled


def _mismatch(longer: Rows, shorter: Rows, most: int, count: int) -> str:
    message = f"{longer.name} has {most} rows but {shorter.name} has {count}. Both need one row for each point."
    if longer.ids is not None and shorter.ids is not None and len(only := longer.ids.difference(shorter.ids)):
        message += f" {shorter.name} lacks {only[0]!r}."
    if most == count + 1:
        message += " If a header of numbers was taken for a point, pass --first-row header."
    if longer.values.shape[1:] == (count,) or shorter.values.shape[1:] == (most,):
        message += " One of them seems to have its points in columns: transpose it."
    return message


def _counts_rows(ids: pd.Index) -> bool:
    """Whether the identifiers are 0..n-1 or 1..n, in some order."""
    present = set(ids)
    return any(present == set(map(str, range(start, start + len(ids)))) for start in (0, 1))


def _is_position(ids: pd.Index) -> bool:
    return _counts_rows(ids) and bool((np.diff(ids.astype(int)) == 1).all())


def _in_one_order(files: list[Rows], square: Sequence[bool]) -> tuple[pd.Index | None, list[Any]]:
    with_ids = [(rows.name, rows.ids) for rows in files if rows.ids is not None]
    if not with_ids:
        return None, [rows.values for rows in files]
    own = [(name, ids) for name, ids in with_ids if not _is_position(ids)]
    # Row numbers in order say no more than position does, unless another file has shuffled the same numbers.
    matched = with_ids if own and _counts_rows(own[0][1]) else own or with_ids[:1]
    leader, leading = matched[0]
    orders = {
        name: matching_rows(leading, ids, leader, name, "Give both the same identifiers, or remove them from one.")
        for name, ids in matched
        if not ids.equals(leading)
    }
    unnamed = [rows.name for rows in files if rows.name not in dict(matched)]
    if unnamed and (orders or (own and _counts_rows(leading))):
        raise InputError(
            f"{unnamed[0]} has no identifiers, and the rows of {next(iter(orders), leader)} are in an order of their "
            "own, so it is unclear which belong together. Add identifiers, or put all files in one order."
        )
    return leading, [
        _take(rows.values, orders[rows.name], is_square) if rows.name in orders else rows.values
        for rows, is_square in zip(files, square, strict=False)
    ]


def _take(values: Any, order: Array, square: bool) -> Any:
    taken = (values.tocsr() if is_sparse(values) else values)[order]
    return taken[:, order] if square and taken.shape == (len(order),) * 2 else taken
