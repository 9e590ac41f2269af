"""--metadata, --texts and --batch: files of their own, or columns that are then not scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corank._core.errors import InputError
from corank._io.files.delimited import read_text
from corank._io.files.h5ad import read_obs
from corank._io.files.hints import AnnotationFlags, Hints
from corank._io.files.labels import column_of_labels, label_values, with_header
from corank._io.files.location import Location
from corank._io.files.names import ALWAYS_IDENTIFIERS, OFTEN_IDENTIFIERS
from corank._io.files.numbers import MISSING, ColumnKind, is_number, is_text, parse_columns, without
from corank._io.files.readers import read
from corank._io.files.roles import Roles, names_of
from corank._io.files.selection import listed, select
from corank._io.files.table import Column, InputTable, columns_of

_MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Wanted:
    """What one flag asks of one file. Without columns, it is the whole file that was named."""

    flag: str  # without its dashes
    roles: Roles
    columns: Sequence[Column] = ()


def find_annotations(
    flags: AnnotationFlags, files: Sequence[Roles], locations: Sequence[Location], hints: Hints
) -> list[Wanted]:
    """Mark the columns that the flags name, and read the files that they do. An .h5ad file brings its obs."""
    n_points = next((each.table.n_rows for each in files if not each.is_plain_matrix), files[0].table.n_rows)
    asked = [("metadata", each) for each in flags.metadata] + [("texts", flags.texts), ("batch", flags.batch)]
    having, found = [each for each in files if not each.is_plain_matrix], []
    for cells in [each for each in locations if each.ending == ".h5ad"][:1]:
        having.append(obs := Roles(f"{cells.path.name}:obs", read_obs(cells.path), "metadata"))
        found += [Wanted("metadata", obs)] * (not flags.metadata)
    for flag, given in ((flag, given) for flag, given in asked if given):
        if location := Location.find(given):
            key = None if location.ending in (".xlsx", ".xlsm", ".npz", ".mat") else location.key
            roles = Roles(location.path.name, _read(location, key, flag, hints, n_points), "metadata")
            having.append(roles)
            found += _named(flag, key, [roles]) if key else [Wanted(flag, roles)]
        else:
            found += _named(flag, given, having)
    return found


def _read(location: Location, key: str | None, flag: str, hints: Hints, n_points: int) -> InputTable:
    if location.ending == ".h5ad":
        return read_obs(location.path)
    if flag == "texts" and location.ending == ".txt" and not key:
        lines = read_text(location.path, hints).replace("\r\n", "\n").removesuffix("\n").split("\n")
        lines = lines[hints.first_row == "header" and len(lines) > n_points :]
        while len(lines) > n_points and not lines[-1].strip():
            lines.pop()
        return InputTable([Column("text", 1, pa.array(lines), typed=True)])
    table = read(location, hints, for_labels=True)
    if table.array is not None:
        return InputTable(
            columns_of(pd.DataFrame(table.array).rename(columns=lambda place: f"{location.stem} {place + 1}"))
        )
    try:
        return with_header(table, key, replace(hints, labels=key), n_points)
    except InputError as error:
        raise InputError(f"Cannot read {location}: {error}") from error


def _named(flag: str, given: str, files: Sequence[Roles]) -> list[Wanted]:
    """Each name is taken from the first file that has it, and is scored in none."""
    found: dict[str, list[Wanted]] = {}
    for roles in files:
        by_number = {column.position: column for column in roles.table.columns if column.position}
        for item, numbers in select([given], names_of(by_number.values())).items():
            columns = [by_number[number] for number in numbers]
            is_taken = bool(found.setdefault(item, []))
            # Numbers fit any file, and a column named y is not the embedding's y.
            if columns and not (is_taken and (not item[0].isalpha() or any(map(roles.is_axis, columns)))):
                roles.annotations |= dict.fromkeys(columns, flag)
                found[item] += [Wanted(flag, roles, columns)] * (not is_taken)
    wanted = [each for own in found.values() for each in own]
    if not wanted or not all(found.values()):
        known = dict.fromkeys(column.name for roles in files for column in roles.table.columns if column.name)
        choices = f" Choose from: {listed(dict(enumerate(known, 1)))}." if known else ""
        lacking = next((item for item, own in found.items() if not own), given)
        raise InputError(f"--{flag} {lacking} is neither a file nor a column of the files given.{choices}")
    if flag != "metadata" and sum(len(each.columns) for each in wanted) > 1:
        raise InputError(f"--{flag} takes one column, and {given} means several.")
    return wanted


def columns_meant(wanted: Wanted) -> Sequence[Column]:
    """Once the file's identifiers are known."""
    roles = wanted.roles
    if wanted.columns:
        return wanted.columns
    others = [each for each in roles.table.columns if not _names_rows(each, roles)]
    if wanted.flag == "metadata":
        return others
    if wanted.flag == "batch":
        return [column_of_labels(roles)]
    if len(texts := [each for each in others if each.kind is ColumnKind.TEXT] or others) != 1:
        raise InputError(f"choose the column of texts, as FILE:COLUMN, from: {listed(names_of(roles.table.columns))}.")
    return texts


def _names_rows(column: Column, roles: Roles) -> bool:
    """Texts differ in every row too, and a donor_id that repeats is metadata."""
    name = column.name
    is_named = name is not None and (ALWAYS_IDENTIFIERS.fullmatch(name) or OFTEN_IDENTIFIERS.fullmatch(name))
    is_first = name is None and column is roles.table.columns[0]
    return column in roles.identifiers and column.all_differ and bool(is_named or is_first or column.names_rows)


def as_frame(wanted: Wanted, columns: Sequence[Column], hints: Hints) -> pd.DataFrame:
    """In the file's own order."""
    return pd.DataFrame({column.name or column.title: _values(wanted, column, hints) for column in columns})


def _values(wanted: Wanted, column: Column, hints: Hints) -> Any:
    if column.typed:
        return column.cells.to_pandas()
    if wanted.flag == "texts":
        return np.array(column.texts(), object)
    if wanted.flag == "batch":
        return label_values(column, hints, wanted.roles.name)
    values = column.cells.unique().drop_null().to_pylist() if column.kind is ColumnKind.FAULTY else []
    strays = tuple(each for each in values if not is_number(each))
    # Many numbers and a stray word or two, such as #DIV/0!, are measurements with missing values.
    if len(values) > _MOST_CATEGORIES and len(strays) <= len(values) // 10:
        column = replace(column, cells=without(column.cells, strays))
    is_coded = (
        is_text(column.cells) and pc.any(pc.match_substring_regex(column.cells, r"(?i)^(0\d|true|false)")).as_py()
    )
    if column.kind in (ColumnKind.WHOLE, ColumnKind.FRACTIONS) and not is_coded:
        [numbers] = parse_columns([column.cells], [column.numbers], hints.decimal, wanted.roles.table.separator)
        return numbers
    return without(column.cells, tuple(set(MISSING) - set(hints.keep_labels))).to_pandas()
