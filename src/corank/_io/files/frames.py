"""Data frames get the rules of a file: which columns are scored, and which identify the rows."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corank._core.alignment import has_own_index, index_of
from corank._core.containers import is_from, names_of_columns, only_columns
from corank._core.errors import InputError
from corank._core.inputs import Side
from corank._core.options import Options
from corank._core.printable import printable
from corank._core.source import Source
from corank._io.files.hints import Hints
from corank._io.files.matching import Key, Rows, in_one_order
from corank._io.files.names import ALWAYS_IDENTIFIERS, OFTEN_IDENTIFIERS
from corank._io.files.roles import Roles
from corank._io.files.rows import keys_of
from corank._io.files.table import Column, InputTable

_log = logging.getLogger("corank")

# The names of types, in pandas, Polars and Arrow.
_PLAIN_NUMBERS = re.compile(r"(?i)(sparse\[)?(u?int\d|float|double|bool)")
_NOT_IN_ARROW = re.compile(r"(?i)complex|u?int128|float128")
_IN_PYTHON = {
    r"--embedding-columns \S+ for": "only the columns",
    r"--id-column none|--by-position": "the frame's .to_numpy()",
    r"pass --id-column .*?(?=;|\.$)": "make it the index, with .set_index",
    r"(with|pass) --shared-rows": "merge them first",
    "--id-column": ".set_index",
    "--transpose": "its .T",
    r"\bfile\b": "frame",
}


@contextmanager
def _in_python(argument: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error)
        for flag, words in _IN_PYTHON.items():
            message = re.sub(flag, words, message)
        raise InputError(f"Cannot read {argument}: {message}") from None


def read_both_sets(
    sides: Sequence[Side], olds: Sequence[Side], options: Options, *, starts_with_data: bool
) -> tuple[list[Side], list[Side]]:
    """`olds` are the sides of the reference set, if there is one.

    That set decides which columns count, since a few new points cannot show which of theirs are codes.
    """
    olds = _read(olds, options.reference_labels is not None, starts_with_data, {})
    known = {number: list(old.source.columns.values()) for number, old in enumerate(olds) if old.source.is_table}
    return _read(sides, options.labels is not None, starts_with_data, known), olds


def _read(
    sides: Sequence[Side], has_labels: bool, starts_with_data: bool, known: Mapping[int, list[Any]]
) -> list[Side]:
    """Each frame among the sides with only its scored columns, and in the order of the first, if identifiers say so."""
    names = {
        number: own
        for number, side in enumerate(sides)
        if side.metric != "precomputed" and (own := names_of_columns(side.points))
    }
    shared = {name for name, count in Counter(name for own in names.values() for name in own).items() if count > 1}
    frames = {}
    for number, own in names.items():
        is_data = starts_with_data and not number
        table = _table_of(sides[number].points, own, shared - {None} if is_data else None)
        frames[number] = Roles(sides[number].argument, table, "data" if is_data else "embedding")
    for number, roles in frames.items():
        with _in_python(roles.name):
            roles.settle_alone(Hints(), ())
        if (wanted := set(known.get(number, [None]))) <= set(names[number]) - {None}:
            roles.scored = [column for column in roles.table.columns if column.name in wanted]
            roles.identifiers = [column for column in roles.identifiers if column.name not in wanted]
    read = list(sides)
    for roles in frames.values():
        with _in_python(roles.name):
            roles.settle_beside(list(frames.values()), Hints())
    for number, roles in frames.items():
        roles.settle_the_rest()
        aside = {column.position for column in roles.table.columns} - {column.position for column in roles.scored}
        columns = {place: name for place, name in enumerate(names[number], 1) if place not in aside}
        points = sides[number].points
        if not columns:  # so the refusal says what it does hold
            continue
        if aside:
            _log.warning("corank: in %s, set aside %s.", roles.name, printable(", ".join(roles.set_aside())))
            points = only_columns(points, [place - 1 for place in columns])
        ids = {
            column.name: column.cells for column in roles.identifiers if column.name and not Key(column).is_row_numbers
        }
        read[number] = replace(sides[number], points=points, source=Source(columns, is_table=True, identifiers=ids))
    return _in_one_order(read, frames, has_labels)


def _table_of(frame: Any, names: Sequence[str | None], shared: set[str | None] | None) -> InputTable:
    """Data may be wide, so its plain numbers are left out unless their names or places could give them a role."""
    columns, kinds = [], frame.dtypes if hasattr(frame, "dtypes") else frame.schema.types
    for place, (name, kind) in enumerate(zip(names, map(str, kinds), strict=True)):
        may_identify = name is not None and (ALWAYS_IDENTIFIERS.fullmatch(name) or OFTEN_IDENTIFIERS.fullmatch(name))
        may_have_a_role = shared is None or place < 3 or may_identify or name in shared
        if (may_have_a_role or not _PLAIN_NUMBERS.match(kind)) and not _NOT_IN_ARROW.match(kind):
            columns.append(Column(name, place + 1, _cells(frame, place), typed=True))
    return InputTable(columns)


def _cells(frame: Any, place: int) -> Any:
    if not is_from(frame, "pandas", "DataFrame"):
        return frame.to_series(place).to_arrow() if hasattr(frame, "to_series") else frame.column(place)
    column = frame.iloc[:, place]
    try:
        return pa.array(column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column)
    except (pa.ArrowException, OverflowError, TypeError):  # as for a mix of numbers and words
        return pa.array(column.map(str, na_action="ignore"), pa.string())


def _in_one_order(sides: list[Side], frames: dict[int, Roles], has_labels: bool) -> list[Side]:
    """Indexes of their own outrank columns, and pair the rows later."""
    frames = {number: roles for number, roles in frames.items() if roles.identifiers}
    if len(frames) < 2 or all(has_own_index(sides[number].points) for number in frames):
        return sides
    with _in_python(" and ".join(roles.name for roles in frames.values())):
        rows = [Rows(each.name, np.arange(each.table.n_rows), keys=keys_of(each)) for each in frames.values()]
        places = [each.values for each in in_one_order(rows, Hints())[1]]
    orders = {number: own[np.argsort(places[0])] for number, own in zip(frames, places, strict=True)}
    moved = {number: order for number, order in orders.items() if (np.diff(order) != 1).any()}
    if moved and (has_labels or len(frames) < len(sides)):
        roles = frames[next(iter(moved))]
        raise InputError(
            f"By {roles.identifiers[0].title}, the rows of {roles.name} are in another "
            f"order than those of {rows[0].name}, so it is unclear which order the other arguments follow. Sort the "
            "frames alike, or give all the same index, with .set_index."
        )
    index = index_of(sides[next(iter(frames))].points)
    for number, order in moved.items():
        side = sides[number]
        points = side.points.take(order) if hasattr(side.points, "take") else side.points[order]
        if index_of(points) is not None:  # so that it is not paired a second time
            points = points.reset_index(drop=True) if index is None else points.set_axis(index)
        sides[number] = replace(side, points=points, source=replace(side.source, rows=order))
    return sides
