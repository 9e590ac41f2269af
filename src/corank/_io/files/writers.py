"""Tables out, as CSV, TSV or Parquet."""

import csv
import os
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa

from corank._core.atomic import rehearse, replacing
from corank._core.errors import InputError

_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".parquet", ".pq", "")
_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?$)(\s*[-+=@]|[\t\r\n])")


def check_outputs(tables: Iterable[Path], others: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse now what would otherwise fail, or do harm, after the long work."""
    tables, inputs = list(tables), list(inputs)
    seen = set()
    for path in [*tables, *others]:
        folder = path.resolve().parent
        if path.exists() and any(path.samefile(source) for source in inputs):
            raise InputError(f"{path} is one of the inputs, and will not be overwritten. Choose another name.")
        if path.resolve() in seen:
            raise InputError(f"{path} is named for two outputs. Give each a name of its own.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file.")
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {path}: permission denied. Choose another name.")
        if path in tables and path.suffix.lower() not in _TABLE_ENDINGS:
            raise InputError(f"Cannot write {path}: tables are written as .csv, .tsv or .parquet.")
        try:
            rehearse(path)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}, which is drafted in its folder first: {error.strerror}. Choose another folder."
            ) from error
        seen.add(path.resolve())


def _as_text(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _storable(column: pd.Series) -> pd.Series:
    """Parquet has no type for 20-digit labels, or for a mix of numbers and words."""
    try:
        pa.array(column)
    except (OverflowError, pa.ArrowException):
        return column.map(str, na_action="ignore")
    return column


def write_table(table: pd.DataFrame, path: Path) -> None:
    ending = path.suffix.lower()
    with replacing(path) as stream:
        if ending in (".parquet", ".pq"):
            table.apply(_storable).to_parquet(stream, index=False)
            return
        table = table.apply(
            lambda column: column if column.dtype.kind in "biuf" else column.astype(object).map(_as_text)
        )
        # Text is quoted, or a spreadsheet that splits at semicolons could start a new cell inside it.
        table.rename(columns=_as_text).to_csv(
            stream, sep="\t" if ending == ".tsv" else ",", index=False, quoting=_quoting(table)
        )


def _quoting(table: pd.DataFrame) -> int:
    texts = [*table.columns, *table.select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()]
    return csv.QUOTE_NONNUMERIC if any(re.search(r"[;,\t\r]", str(text)) for text in texts) else csv.QUOTE_MINIMAL
