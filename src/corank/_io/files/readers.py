"""Open FILE or FILE:KEY by its ending. Nothing is ever unpickled."""

import csv
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corank._core.errors import InputError, import_extra
from corank._io.files.delimited import read_delimited, read_text
from corank._io.files.h5ad import read_h5ad
from corank._io.files.hints import Hints
from corank._io.files.layout import ROWS_TO_INSPECT, find_layout, table_from
from corank._io.files.location import Location, choose_key
from corank._io.files.numbers import is_number
from corank._io.files.table import InputTable, cell_text, columns_of

_FROM_R = (
    'it is a file of R objects. In R, write what you need as CSV, as with write.csv(Embeddings(object, "pca"), '
    '"pca.csv") for a Seurat object.'
)
_NOT_READ = {
    ".pkl .pickle .joblib .pt .pth": "it is a pickle, which can run code. Save it as .npy.",
    ".xls .xlsb .ods .numbers": "this kind of workbook is not supported. Save it as .xlsx or CSV.",
    ".rds .rda .rdata .qs .qs2 .h5seurat": _FROM_R,
    ".loom": 'convert it first, with scanpy.read_loom(FILE).write_h5ad("cells.h5ad").',
    ".h5 .hdf5": "HDF5 has no one layout. If it is Cell Ranger's, give the folder of the same name, or convert it "
    'with scanpy.read_10x_h5(FILE).write_h5ad("cells.h5ad"). Otherwise save the array as .npy.',
    ".zarr": 'convert it first, with anndata.read_zarr(FILE).write_h5ad("cells.h5ad"), or save the array as .npy.',
    ".cloupe": "it is Loupe Browser's own format. Export the projection from there as CSV.",
}


def read(location: Location, hints: Hints, for_labels: bool = False) -> InputTable:
    try:
        table = _read(location, hints, for_labels)
    except (ValueError, OSError, EOFError, KeyError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot read {location}: {error}") from error
    if table.array is not None and not getattr(table.array, "ndim", 0):
        raise InputError(f"{location} holds a single value. Give a file with one row a point.")
    return table


def _read(location: Location, hints: Hints, for_labels: bool) -> InputTable:
    path, key = location.path, location.key
    for endings, advice in _NOT_READ.items():
        if location.ending in endings.split():
            raise InputError(advice)
    if path.is_dir():
        return _read_matrix_market(_matrix_in(path), hints)
    match location.ending:
        case ".npz":
            return InputTable(array=_read_npz(path, key))
        case ".mat":
            return InputTable(array=_read_matlab(path, key))
        case ".h5ad":
            return read_h5ad(path, key or "X")
        case ".xlsx" | ".xlsm":
            return _read_workbook(path, key, hints, for_labels)
        case ".npy" if key is None:
            return InputTable(array=np.lib.format.open_memmap(path, mode="r"))
        case ".mtx" if key is None:
            return _read_matrix_market(path, hints)
        case ".parquet" | ".pq":
            return _from_frame(pd.read_parquet(path), None if for_labels else key)
        case ".feather" | ".arrow":
            return _from_frame(pd.read_feather(path), None if for_labels else key)
    if key is not None and not for_labels:
        raise InputError("this kind of file takes no :KEY. Choose its columns with --columns or --embedding-columns.")
    return read_delimited(path, hints, for_labels)


def _read_npz(path: Path, key: str | None) -> Any:
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
        if key is None and {"format", "shape", "data"} <= set(archive):
            from scipy.sparse import load_npz

            matrix = load_npz(path)
            if hasattr(matrix, "check_format"):
                matrix.check_format()
            return matrix
        return archive[choose_key(key, archive, "array")]


def _read_matlab(path: Path, key: str | None) -> Any:
    from scipy.io import matlab

    try:
        name = choose_key(key, [name for name, *_ in matlab.whosmat(path)], "variable")
        array = matlab.loadmat(path, variable_names=[name])[name]
    except (NotImplementedError, matlab.MatReadError) as error:
        raise InputError("only MATLAB's versions up to 7.2 are read. Save it again, with save(FILE, '-v7').") from error
    if array.dtype.kind == "O":  # a cell array, as of labels
        array = np.array([cell.item() if cell.size == 1 else None for cell in array.ravel()], object)
    return array.ravel() if isinstance(array, np.ndarray) and 1 in array.shape else array


def _matrix_in(folder: Path) -> Path:
    found = [*folder.glob("*matrix.mtx.gz")] or [*folder.glob("*matrix.mtx")]
    if len(found) != 1:
        raise InputError(
            "it is a folder, but not one with a single matrix.mtx, as Cell Ranger writes. Name a file, or a folder "
            "such as outs/filtered_feature_bc_matrix."
        )
    return found[0]


def _read_matrix_market(path: Path, hints: Hints) -> InputTable:
    """Cell Ranger puts the names of the columns in a file beside it."""
    from scipy.io import mmread

    matrix, prefix = mmread(path), path.name.rpartition("matrix.")[0]
    for beside in (path.with_name(f"{prefix}barcodes.tsv{ending}") for ending in (".gz", "")):
        if beside.exists() and len(barcodes := read_text(beside, hints).split()) == matrix.shape[1]:
            return InputTable(array=matrix, array_names=barcodes)
    return InputTable(array=matrix)


def _likely_sheets(book: pd.ExcelFile, for_labels: bool) -> list[str]:
    """The sheets in use, short of notes. Labels look like notes, so a search for them skips none."""
    tops = {name: book.parse(name, header=None, nrows=ROWS_TO_INSPECT, dtype=object) for name in book.sheet_names}
    in_use = [name for name, top in tops.items() if not top.empty]
    return [name for name in in_use if for_labels or not _holds_notes(tops[name])] or in_use


def _holds_notes(sheet: pd.DataFrame) -> bool:
    """Whether a sheet is one column of words."""
    cells = sheet.dropna(how="all").dropna(axis="columns", how="all").to_numpy()
    return cells.shape[1] == 1 and all(isinstance(cell, str) and not is_number(cell.strip()) for cell in cells[:, 0])


def _read_workbook(path: Path, key: str | None, hints: Hints, for_labels: bool) -> InputTable:
    import_extra("openpyxl", "excel")
    with pd.ExcelFile(path, engine="openpyxl") as book:
        names = book.sheet_names if key else _likely_sheets(book, for_labels)
        sheet = book.parse(choose_key(key, names, "sheet"), header=None, dtype=object, na_filter=False)
    sheet = sheet.loc[:, (sheet != "").any()]
    texts = sheet.map(lambda cell: cell_text(cell).strip())
    layout = find_layout(texts.head(ROWS_TO_INSPECT).to_numpy().tolist(), hints, for_labels)
    return table_from([pa.array(texts[name].iloc[layout.first_row :], pa.string()) for name in texts], layout)


def _from_frame(frame: pd.DataFrame, key: str | None) -> InputTable:
    """`key` names a column that holds a vector in each row."""
    frame = frame.rename(columns=str)
    if key is None:
        return InputTable(columns_of(frame))
    key = choose_key(key, frame.columns, "column")
    return InputTable(columns_of(frame.drop(columns=key)), array=np.array(frame[key].tolist()))
