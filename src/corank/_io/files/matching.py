"""Bring the rows of several files into one order: by the identifiers that they share, or else by position."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from corank._core.alignment import matching_rows
from corank._core.arrays import FEWEST_POINTS
from corank._core.containers import is_sparse
from corank._core.errors import InputError, first_few, warn
from corank._core.precomputed import DistanceMatrix
from corank._core.types import Array
from corank._io.files.hints import Hints
from corank._io.files.names import ALWAYS_IDENTIFIERS, OFTEN_IDENTIFIERS, ROW_NAMES
from corank._io.files.selection import Names
from corank._io.files.table import Column


@dataclass(frozen=True, eq=False)
class Key:
    """A column that rows can be matched by."""

    column: Column
    is_chosen: bool = False  # by the user
    is_weak: bool = False  # it may be remarks or groups, so it counts only where another file has it too

    @property
    def is_row_numbers(self) -> bool:
        return self.column.counts_rows and bool(ROW_NAMES.fullmatch(self.column.name or "")) and not self.is_chosen

    @property
    def names_the_rows(self) -> bool:
        """By the user's word, the file's format, or its own name."""
        column = self.column
        if column.name is None:
            return self.is_chosen or column.position <= 1
        name = re.sub(r"^\W+(?=\w)", "", column.name)
        is_named = ALWAYS_IDENTIFIERS.fullmatch(name) or OFTEN_IDENTIFIERS.fullmatch(name)
        return self.is_chosen or column.names_rows or bool(is_named)

    @property
    def is_telling(self) -> bool:
        """Whether it says more than position does."""
        return not self.is_weak and not self.column.is_in_row_order


@dataclass(frozen=True, eq=False)
class Rows:
    """What one file gives: coordinates, distances or labels, one row a point."""

    name: str
    values: Any  # None in a file of labels or metadata
    labels: Any = None
    keys: Sequence[Key] = ()  # the best first
    empty_rows: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    columns: Names = field(default_factory=dict)  # those that are scored
    is_square: bool = False
    witnesses: Sequence[Column] = ()  # columns that would show it if another file had the rows in another order
    places: Any = None  # of each point among the rows of the table, or NaN, in a file that has metadata
    order: Array | None = None  # the file's own number of each row, once they are in another order

    @property
    def count(self) -> int:
        if self.values is None:
            return len(self.places if self.labels is None else self.labels)
        is_condensed = self.is_square and self.values.ndim == 1
        return DistanceMatrix(self.values).n if is_condensed else int(self.values.shape[0])


def in_one_order(files: Sequence[Rows], hints: Hints) -> tuple[pd.Index | None, list[Rows]]:
    """The identifiers of the points, and each file's rows in their order."""
    leader = _leader(files)
    pairs = {rows: _shared_key(leader, rows, hints) for rows in files if rows is not leader}
    pairing = [pair[0] for pair in pairs.values() if pair]
    unmatched = [rows.name for rows, pair in pairs.items() if not pair]
    filled = files if hints.shared_rows and not unmatched else _with_equal_lengths(files, leader, pairs)
    orders = {rows: _order(leader, rows, *pair, hints) for rows, pair in pairs.items() if pair}
    moved = [rows.name for rows, order in orders.items() if not np.array_equal(order, np.arange(len(order)))]
    if leader.keys and all(key.column.counts_rows and key.is_telling for key in leader.keys):
        moved.append(leader.name)
    if unmatched and moved and not hints.by_position:
        raise InputError(
            f"{unmatched[0]} has no identifiers, and the rows of {moved[0]} are in an order of their own, so it is "
            f"unclear which belong together. Add identifiers, or, if {unmatched[0]} is in the order of "
            f"{leader.name}, pass --by-position."
        )
    for rows, pair in pairs.items():
        if not hints.by_position and not hints.has_no_ids and (not pair or all(each.is_in_row_order for each in pair)):
            _refuse_if_reordered(leader, rows)
    found = [orders.get(rows, np.arange(full.count)) for rows, full in zip(files, filled, strict=True)]
    kept = np.all([order >= 0 for rows, order in zip(files, found, strict=True) if rows.values is not None], axis=0)
    _tell_what_is_left_out(files, int(kept.sum()))
    # Other text that differs in every row, such as addresses, is not ours to copy into reports and saved files.
    best = [key for key in leader.keys if key.column.all_differ] or leader.keys[:1]
    names = [key.column for key in best if key.names_the_rows and not key.is_row_numbers]
    names += [key.column for key in best if key.names_the_rows or key.column in pairing]
    ids = _index(names[0])[kept] if names else None
    return ids, [_take(rows, order[kept]) for rows, order in zip(filled, found, strict=True)]


def _leader(files: Sequence[Rows]) -> Rows:
    """The first file with identifiers. Row numbers count as such only if others have shuffled or thinned them."""
    with_keys = [rows for rows in files if rows.keys]
    for rows in with_keys:
        if any(key.is_telling for key in rows.keys):
            first = with_keys[0]
            return first if _overlapping_keys(first, rows) else rows
    return (with_keys or files)[0]


def _overlapping_keys(one: Rows, other: Rows) -> list[tuple[Key, Key]]:
    return [(a, b) for a in one.keys for b in other.keys if _overlap(a.column, b.column)]


def _same_name(a: Column, b: Column) -> bool:
    return (a.name or "").casefold() == (b.name or "").casefold()


def _overlap(a: Column, b: Column) -> bool:
    if len(a.cells) == len(b.cells) and (a.is_in_row_order or b.is_in_row_order):
        # Numbers in order may be mere positions, which any other identifiers can stand beside.
        if a.counts_rows and b.counts_rows:
            return True
        if not (a.name and _same_name(a, b)):
            return False
    elif a.is_in_row_order or b.is_in_row_order:
        both_number_rows = a.is_in_row_order and b.is_in_row_order and ROW_NAMES.fullmatch(a.name or "")
        if both_number_rows or not _same_name(a, b):
            return False
    one, other = a.codes.unique(), b.codes.unique()
    expected = min(len(one), len(other)) if _same_name(a, b) else min(len(a.cells), len(b.cells))
    return 2 * int(one.isin(other).sum()) >= expected


def _shared_key(leader: Rows, rows: Rows, hints: Hints) -> tuple[Column, Column] | None:
    """The columns to match by, or None for position."""

    def merit(pair: tuple[Key, Key]) -> tuple[int, ...]:
        a, b = (key.column for key in pair)
        return (
            sum(key.is_chosen for key in pair),
            a.all_differ and b.all_differ,
            not any(key.is_row_numbers for key in pair),
            all(key.is_row_numbers for key in pair),
            not any(ROW_NAMES.fullmatch(each.name or "") and each.numbers is not None for each in (a, b)),
            not (a.counts_rows and b.counts_rows),
            not (a.is_in_row_order and b.is_in_row_order),
            _same_name(a, b),
        )

    best = max(_overlapping_keys(leader, rows), key=merit, default=None)
    if best and not any(key.is_row_numbers for key in best):
        return best[0].column, best[1].column
    own = [
        [key for key in each.keys if key.is_telling and not (best and key.is_row_numbers)] for each in (leader, rows)
    ]
    if all(own) and not hints.by_position:
        _refuse_as_foreign(leader, rows, own[0][0].column, own[1][0].column)
    return (best[0].column, best[1].column) if best else None


def _refuse_as_foreign(leader: Rows, rows: Rows, leading: Column, own: Column) -> None:
    if _seems_transposed(leader, rows) or leader.count != rows.count:
        raise InputError(_mismatch(leader, rows, None))
    raise InputError(
        f"The identifiers of {leader.name} and {rows.name} do not match: one has {first_few(leading.codes, 2)} and "
        f"the other {first_few(own.codes, 2)}. Give both the same identifiers, or, if their rows are in the same "
        "order, pass --by-position."
    )


def _refuse_if_reordered(leader: Rows, rows: Rows) -> None:
    known = {column.name or column.position: column for column in leader.witnesses}
    is_numbered = any(key.column.counts_rows for key in leader.keys) and not rows.keys
    for own in rows.witnesses:
        other = known.get(own.name or own.position)
        if other and not other.codes.equals(own.codes) and sorted(other.codes) == sorted(own.codes):
            doubt = f"{leader.name} and {rows.name} both have {own.title}, but in another order"
        elif not other and is_numbered and own.counts_rows and not own.is_in_row_order:
            doubt = f"{leader.name} numbers its rows, and {rows.name} has such numbers in another order in {own.title}"
        else:
            continue
        raise InputError(
            f"{doubt}, so their rows may not be in one order. Name the columns that identify rows with --id-column, "
            "or pass --by-position."
        )


def _order(leader: Rows, rows: Rows, leading: Column, own: Column, hints: Hints) -> Array:
    """Where each of the leader's points stands in this file, or -1."""
    if leading.codes.equals(own.codes) or (
        leading.is_in_row_order and own.is_in_row_order and leader.count == rows.count
    ):
        return np.arange(leader.count)
    if hints.shared_rows and leading.codes.is_unique and own.codes.is_unique:
        return own.codes.get_indexer(leading.codes)
    advice = "Give both the same identifiers, each once"
    if leading.codes.is_unique and own.codes.is_unique:
        advice += ", or score the rows that they share with --shared-rows"
    return matching_rows(leading.codes, own.codes, leader.name, rows.name, advice + ".")


def _with_equal_lengths(
    files: Sequence[Rows], leader: Rows, pairs: dict[Rows, tuple[Column, Column] | None]
) -> list[Rows]:
    """An empty row is spacing, unless a file needs it to match the others: pandas writes NaN rows so."""
    longest = max(files, key=lambda rows: rows.count)
    most = longest.count
    if all(rows.count == most for rows in files):
        gaps = {
            tuple(inside): rows.name
            for rows in files
            if not rows.keys and len(inside := rows.empty_rows[(rows.empty_rows > 0) & (rows.empty_rows < most)])
        }
        if len(gaps) > len({len(inside) for inside in gaps}):
            raise InputError(
                f"{' and '.join(gaps.values())} have empty rows in different places, which could be spacing or "
                "points without values. Remove them, or write NA in their cells."
            )
        return list(files)
    settled = []
    for rows in files:
        lacking, within = most - rows.count, np.count_nonzero(rows.empty_rows < rows.count)
        if lacking and (rows.keys or not within <= lacking <= len(rows.empty_rows)):
            raise InputError(_mismatch(longest, rows, pairs.get(rows if rows is not leader else longest)))
        if lacking:
            gaps_at = rows.empty_rows[:lacking]
            values, labels, places = (
                None if array is None else np.insert(array, gaps_at, np.nan, 0)
                for array in (rows.values, rows.labels, rows.places)
            )
            rows = replace(rows, values=values, labels=labels, places=places)
        settled.append(rows)
    return settled


def _seems_transposed(one: Rows, other: Rows) -> bool:
    if any(key.column.codes.isin(list(one.columns.values())).mean() > 0.5 for key in other.keys if key.is_telling):
        return True
    return bool(one.count != other.count and np.shape(one.values)[1:] == (other.count,))


def _mismatch(one: Rows, other: Rows, pair: tuple[Column, Column] | None) -> str:
    message = f"{one.name} has {one.count} rows but {other.name} has {other.count}. Both need one row for each point."
    for turned, upright in ((one, other), (other, one)):
        if _seems_transposed(turned, upright):
            remedy = f"{turned.name} seems to have its points in columns. If it is the data, pass --transpose."
            return remedy if one.count == other.count else f"{message} {remedy}"
    if pair:
        fewer, more = sorted((column.codes for column in pair), key=len)
        lacking = first_few(more.difference(fewer, sort=False), 2)
        return f"{message} The shorter lacks {lacking}. To score the rows that they share, pass --shared-rows."
    if abs(one.count - other.count) == 1:
        return f"{message} If a header of numbers was taken for a point, pass --first-row header."
    return f"{message} To score only the rows that they share, give both the same identifiers."


def _tell_what_is_left_out(files: Sequence[Rows], kept: int) -> None:
    if longer := [
        f"{rows.count - kept:,} of {rows.name}" for rows in files if rows.count > kept and rows.values is not None
    ]:
        if kept < FEWEST_POINTS:
            raise InputError(f"The files share only {kept} rows. Give them the same identifiers.")
        warn(f"Only the {kept:,} rows that the files share are scored. That leaves out {' and '.join(longer)}.")


def _index(column: Column) -> pd.Index:
    name = None if column.names_rows else column.name or None
    return pd.Index([text or "" for text in column.texts()], dtype=object, name=name)


def _take(rows: Rows, order: Array) -> Rows:
    if np.array_equal(order, np.arange(rows.count)):
        return rows
    values, labels = rows.values, rows.labels
    places = None if rows.places is None else np.append(rows.places, np.nan)[order]
    if labels is not None:
        labels = np.append(np.asarray(labels, object), [None])[order]  # a point that the file lacks is unlabeled
    if values is not None:
        values = (values.tocsr() if is_sparse(values) else values)[order]
        values = values[:, order] if rows.is_square and rows.values.shape == (rows.count,) * 2 else values
    return replace(rows, values=values, labels=labels, places=places, order=order)
