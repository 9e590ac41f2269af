"""Read all the files of one command: coordinates and labels, in one order, and an account of what was read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from corank._core.errors import InputError, counted
from corank._core.source import Source
from corank._io.files import labels as label_files
from corank._io.files.annotations import as_frame, columns_meant, find_annotations
from corank._io.files.h5ad import places_in
from corank._io.files.hints import NO_ID_COLUMN, AnnotationFlags, Hints
from corank._io.files.location import Location, told_apart
from corank._io.files.matching import Rows, in_one_order
from corank._io.files.numbers import ColumnKind
from corank._io.files.readers import read
from corank._io.files.roles import Roles, names_of
from corank._io.files.rows import keys_of, rows_of, witnesses_of
from corank._io.files.selection import Names, listed, select
from corank._io.files.table import InputTable

_MOST_SET_ASIDE_SHOWN = 8


@dataclass(frozen=True)
class Account:
    """What was read from one file."""

    file: str
    purpose: str
    shape: tuple[int, ...]
    used: Names
    set_aside: list[str]

    def __str__(self) -> str:
        line = f"Read {self.file}: {self.shape[0]:,} rows, {counted((*self.shape, 1)[1], 'column')}"
        if self.set_aside:
            more = len(self.set_aside) - _MOST_SET_ASIDE_SHOWN
            line += f"; set aside {', '.join(self.set_aside[:_MOST_SET_ASIDE_SHOWN])}" + f" and {more} more" * (
                more > 0
            )
        if self.used:
            is_scored = self.purpose.split()[-1] in ("data", "embedding")
            line += f". {'Scored' if is_scored else self.purpose.title()}: {listed(self.used)}"
        return line + "."


@dataclass(frozen=True)
class Gathered:
    arrays: list[Any]  # the data, then each embedding
    labels: Any
    ids: pd.Index | None
    accounts: list[Account]
    sources: list[Source]  # of the arrays
    annotations: dict[str, pd.DataFrame]  # by flag


@contextmanager
def _naming(file: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {file}: {error}") from error


def gather(
    locations: Sequence[Location],
    metrics: Sequence[object],
    hints: Hints,
    data: InputTable | None = None,
    fewest_rows: int = 2,
    annotations: AnnotationFlags | None = None,
) -> Gathered:
    """The first location holds the data, unless that is given, and the others embeddings. Each has its metric."""
    read_once = cache(partial(read, hints=hints))
    tables = [data or read_once(locations[0]), *map(read_once, locations[1:])]
    files = [
        Roles(name, table, "embedding" if place else "data", is_square=metric == "precomputed")
        for place, (name, table, metric) in enumerate(zip(told_apart(locations), tables, metrics, strict=True))
    ]
    for roles in files:
        table = roles.table
        is_header = table.n_rows == 1 and all(column.kind is ColumnKind.TEXT for column in table.columns)
        if table.array is None and (table.n_rows < fewest_rows or is_header):
            raise InputError(
                f"Cannot read {roles.name}: it has no rows of data, or only one. Check that it is the right file."
            )
    files[0].is_transposed = hints.transpose or locations[0].path.is_dir()  # a folder of Cell Ranger's always is
    everything = [*files, *_find_labels(files, locations, hints)]
    wanted = find_annotations(annotations, everything, locations, hints) if annotations else []
    beside = [roles for roles in dict.fromkeys(each.roles for each in wanted) if roles not in everything]
    _settle([*everything, *beside], hints)

    rows, accounts = [], []
    for roles, location, metric in zip(files, locations, metrics, strict=True):
        with _naming(roles.name):
            rows.append(own := rows_of(roles, metric, hints))
        accounts.append(Account(str(location), roles.purpose, own.values.shape, own.columns, roles.set_aside()))
    source = next((roles for roles in everything if roles.labels or roles.purpose == "labels"), None)
    if source:
        with _naming(source.name):
            labels = (
                label_files.label_values(source.labels, hints, source.name) if source.labels else source.table.array
            )
        if source.purpose == "labels":
            rows.append(
                Rows(
                    source.name, None, labels, keys_of(source), source.table.empty_rows, witnesses=witnesses_of(source)
                )
            )
            used = names_of([source.labels] if source.labels else [])
            accounts.append(Account(source.name, "labels", labels.shape, used, source.set_aside()))
        else:
            rows[files.index(source)] = replace(rows[files.index(source)], labels=labels)
    tables_of = [*everything, *beside]
    rows += [
        Rows(each.name, None, None, keys_of(each), each.table.empty_rows, witnesses=witnesses_of(each))
        for each in beside
    ]
    rows = [
        replace(own, places=np.arange(float(roles.table.n_rows)))
        if any(each.roles is roles for each in wanted)
        else own
        for roles, own in zip(tables_of, rows, strict=True)
    ]
    ids, rows = in_one_order(rows, hints)
    frames: dict[str, pd.DataFrame] = {}
    for each in wanted:
        with _naming(each.roles.name):
            frame = as_frame(each, columns := columns_meant(each), hints)
        if each.roles in beside:
            accounts.append(Account(each.roles.name, each.flag, frame.shape, names_of(columns), []))
        frame = frame.reindex(rows[tables_of.index(each.roles)].places).reset_index(drop=True)
        frames[each.flag] = frames[each.flag].assign(**frame) if each.flag in frames else frame
    labels = next((each.labels for each in rows if each.labels is not None), None)
    sources = [
        Source(
            own.columns,
            is_table=roles.table.array is None and not roles.is_square,
            is_chosen=bool(roles.chosen) or hints.has_no_ids or roles.is_transposed,
            flag=roles.flag,
            rows=own.order,
        )
        for roles, own in zip(files, rows, strict=False)
    ]
    return Gathered([each.values for each in rows[: len(files)]], labels, ids, accounts, sources, frames)


def _find_labels(files: Sequence[Roles], locations: Sequence[Location], hints: Hints) -> list[Roles]:
    """Mark the columns that --labels names, or else read the file that it does."""
    if not hints.labels:
        return []
    if (location := Location.find(hints.labels)) is None:
        for roles in files:
            with _naming(roles.name):
                column = None if roles.is_transposed else roles.table.find(hints.labels)
            # Labels named y are not the embedding's y.
            if column and not (roles.is_axis(column) and any(other.labels for other in files)):
                roles.labels = column
        if any(roles.labels for roles in files):
            return []
        location = _labels_in_h5ad(locations, hints.labels, files)
    table = read(location, hints, for_labels=True)
    roles = Roles(location.name, table, "labels")
    if table.array is None:
        n_points = next((each.table.n_rows for each in files if not each.is_plain_matrix), files[0].table.n_rows)
        key = None if location.ending in (".xlsx", ".xlsm") else location.key  # there it named a sheet
        with _naming(location):
            roles.table = label_files.with_header(table, key, hints, n_points)
            roles.labels = label_files.named_column(roles.table, key) if key else None
    return [roles]


def _labels_in_h5ad(locations: Sequence[Location], name: str, files: Sequence[Roles]) -> Location:
    known = [column.name for roles in files for column in roles.table.columns if column.name]
    for location in locations:
        if location.ending == ".h5ad":
            for place in places_in(location.path).values():
                if place.casefold() == f"obs/{name}".casefold():
                    return Location(location.path, place)
                known += [place.removeprefix("obs/")] * place.startswith("obs/")
    choices = f" Choose from: {listed(dict(enumerate(dict.fromkeys(known), 1)))}." if known else ""
    raise InputError(f"--labels {name} is neither a file nor a column of the files given.{choices}")


def _settle(files: Sequence[Roles], hints: Hints) -> None:
    wanted = {
        "data": hints.columns,
        "embedding": hints.embedding_columns,
    }
    for roles in files:
        with _naming(roles.name):
            roles.settle_alone(hints, wanted.get(roles.purpose, ()))
    _check_all_were_found(files, hints)
    for roles in files:
        with _naming(roles.name):
            roles.settle_beside(files, hints)
    for roles in files:
        with _naming(roles.name):
            if roles.purpose in wanted:
                roles.settle_the_rest()
                roles.check_numbers()
            elif roles.purpose == "labels" and roles.table.array is None and not roles.labels:
                roles.labels = label_files.column_of_labels(roles)


def _check_all_were_found(files: Sequence[Roles], hints: Hints) -> None:
    """Each name must mean something in some file, though not in all."""
    for item in select(hints.id_columns, {}).keys() - {NO_ID_COLUMN}:
        if not any(item in roles.chosen_ids for roles in files):
            what = "a column that tells the rows apart in" if item.isdecimal() else "a column of"
            raise InputError(f"--id-column {item} is not {what} any file given. {_having(files)}")
    for roles in files:
        for item in roles.chosen:
            if not any(other.chosen.get(item) for other in files if other.purpose == roles.purpose):
                raise InputError(f"{roles.flag} {item} is not among the columns. {_having([roles])}")


def _having(files: Sequence[Roles]) -> str:
    return " ".join(f"{roles.name} has {listed(roles.names)}." for roles in files if roles.names)
