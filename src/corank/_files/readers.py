"""Open FILE or FILE:KEY by its ending. Nothing is ever unpickled."""

import csv
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from corank._errors import InputError, first_few, import_extra
from corank._files.delimited import read_delimited
from corank._files.layout import ROWS_TO_INSPECT, find_layout, table_from
from corank._files.numbers import is_number
from corank._files.table import Column, Hints, Stored, Table, cell_text

_NOT_READ = {
    **dict.fromkeys(
        (".pkl", ".pickle", ".joblib", ".pt", ".pth"), "it is a pickle, which can run code. Save it as .npy."
    ),
    **dict.fromkeys(
        (".xls", ".xlsb", ".ods", ".numbers"),
        "this kind of workbook is not supported. Save it as .xlsx or CSV.",
    ),
}
_PARTS_OF_H5AD = ("obsm", "layers", "obsp", "obs")


@dataclass(frozen=True)
class Location:
    path: Path
    key: str | None = None

    @classmethod
    def find(cls, argument: str) -> Self | None:
        """A colon may belong to the path or the key, so the longest path that exists wins."""
        for end in [len(argument), *(i for i in reversed(range(len(argument))) if argument[i] == ":")]:
            path = Path(argument[:end]).expanduser()
            if end and path.exists() and not path.is_dir():
                return cls(path, argument[end + 1 :] or None)
        return None

    @property
    def ending(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def stem(self) -> str:
        stem = Path(self.path.stem).stem if self.path.suffix.lower() == ".gz" else self.path.stem
        return f"{stem}:{self.key}" if self.key else stem

    def __str__(self) -> str:
        return f"{self.path}:{self.key}" if self.key else str(self.path)


def read(location: Location, hints: Hints, for_labels: bool = False) -> Table | Stored:
    try:
        return _read(location, hints, for_labels)
    except (ValueError, OSError, EOFError, KeyError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot read {location}: {error}") from error


def _read(location: Location, hints: Hints, for_labels: bool) -> Table | Stored:
    path, key = location.path, location.key
    match location.ending:
        case ending if ending in _NOT_READ:
            raise InputError(_NOT_READ[ending])
        case ".npz":
            return Stored(_read_npz(path, key))
        case ".h5ad":
            return _read_h5ad(path, key or "X")
        case ".xlsx" | ".xlsm":
            return _read_workbook(path, key, hints, for_labels)
        case ".npy" if key is None:
            return Stored(np.lib.format.open_memmap(path, mode="r"))
        case ".mtx" if key is None:
            from scipy.io import mmread

            return Stored(mmread(path))
        case ".parquet" | ".pq":
            return _read_parquet(path, None if for_labels else key)
    if key is not None and not for_labels:
        raise InputError("this kind of file holds one array, so it takes no :KEY.")
    return read_delimited(path, hints, for_labels)


def _choose(key: str | None, names: Iterable[str], kind: str) -> str:
    names = list(names)
    matches = [key] if key in names else [name for name in names if key is None or name.casefold() == key.casefold()]
    if len(matches) != 1:
        problem = f"it has no {kind} {key!r}" if key else f"it has {len(names)} {kind}s"
        raise InputError(f"{problem}. Choose one, as FILE:KEY, from: {first_few(names, 30)}.")
    return str(matches[0])


def _read_npz(path: Path, key: str | None) -> Any:
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
        if key is None and {"format", "shape", "data"} <= set(archive):
            from scipy.sparse import load_npz

            matrix = load_npz(path)
            if hasattr(matrix, "check_format"):
                matrix.check_format()
            return matrix
        return archive[_choose(key, archive, "array")]


def h5ad_keys(path: Path) -> dict[str, str]:
    """Each name that FILE:KEY may use, and its place in the file."""
    with import_extra("h5py", "anndata").File(path) as file:
        places = {name: name for name in ("X", "raw/X") if name in file}
        for part in _PARTS_OF_H5AD:
            for name in file.get(part, ()):
                places[f"{part}/{name}" if name in places else name] = f"{part}/{name}"
    return places


def _read_h5ad(path: Path, key: str) -> Stored:
    read_element, places = import_extra("anndata", "anndata").io.read_elem, h5ad_keys(path)
    place = (
        key
        if key in places.values()
        else places.get(key) or places.get(f"X_{key}") or places[_choose(key, places, "array")]
    )
    with import_extra("h5py", "anndata").File(path) as file:
        values = read_element(file[place])
        ids = read_element(file["obs"][file["obs"].attrs["_index"]])
    return Stored(values.to_numpy() if isinstance(values, pd.DataFrame) else values, list(map(str, ids)))


def _likely_sheets(book: pd.ExcelFile, for_labels: bool) -> list[str]:
    """The sheets in use, short of notes. Labels look like notes, so a search for them skips none."""
    tops = {name: book.parse(name, header=None, nrows=ROWS_TO_INSPECT, dtype=object) for name in book.sheet_names}
    in_use = [name for name, top in tops.items() if not top.empty]
    return [name for name in in_use if for_labels or not _holds_notes(tops[name])] or in_use


def _holds_notes(sheet: pd.DataFrame) -> bool:
    """Whether a sheet is one column of words."""
    cells = sheet.dropna(how="all").dropna(axis="columns", how="all").to_numpy()
    return cells.shape[1] == 1 and all(isinstance(cell, str) and not is_number(cell.strip()) for cell in cells[:, 0])


def _read_workbook(path: Path, key: str | None, hints: Hints, for_labels: bool) -> Table:
    import_extra("openpyxl", "excel")
    with pd.ExcelFile(path, engine="openpyxl") as book:
        names = book.sheet_names if key else _likely_sheets(book, for_labels)
        sheet = book.parse(_choose(key, names, "sheet"), header=None, dtype=object, na_filter=False)
    sheet = sheet.loc[:, (sheet != "").any()]
    texts = sheet.map(lambda cell: cell_text(cell).strip())
    layout = find_layout(texts.head(ROWS_TO_INSPECT).to_numpy().tolist(), hints, for_labels)
    return table_from([pa.array(texts[name].iloc[layout.first_row :], pa.string()) for name in texts], layout, hints)


def _read_parquet(path: Path, key: str | None) -> Table | Stored:
    frame = pd.read_parquet(path)
    if key is not None:  # a column that holds a vector in each row
        vectors = frame[_choose(key, map(str, frame.columns), "column")].tolist()
        return Stored(
            np.array(vectors), None if isinstance(frame.index, pd.RangeIndex) else list(map(str, frame.index))
        )
    named: list[tuple[str, Any]] = [(str(name), column) for name, column in frame.items()]
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        named.insert(0, ("", pd.Series(list(map(str, frame.index)))))
    return Table(
        [
            Column(
                name,
                position,
                pa.array(column),
                column.to_numpy(float, na_value=np.nan) if column.dtype.kind in "biuf" else None,
            )
            for position, (name, column) in enumerate(named, 1)
        ]
    )
