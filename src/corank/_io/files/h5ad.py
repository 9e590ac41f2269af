"""Parts of an AnnData file, each read only when it is asked for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from corank._core.errors import InputError, import_extra
from corank._io.anndata.habits import own_columns
from corank._io.files.location import choose_key
from corank._io.files.table import InputTable, columns_of, row_names

_PARTS = ("obsm", "layers", "obsp", "obs")


def _read(element: Any) -> Any:
    return import_extra("anndata", "anndata").io.read_elem(element)


def _names(frame: Any) -> list[str]:
    return list(map(str, _read(frame[frame.attrs["_index"]])))


def places_in(path: Path) -> dict[str, str]:
    """Each name that FILE:KEY may use, and its place in the file."""
    with import_extra("h5py", "anndata").File(path) as file:
        places = {name: name for name in ("X", "raw/X") if name in file}
        for part in _PARTS:
            for name in file.get(part, ()):
                places[f"{part}/{name}" if name in places else name] = f"{part}/{name}"
    return places


def place_of(path: Path, key: str) -> str:
    places = places_in(path)
    if key in places.values():
        return key
    return places.get(key) or places.get(f"X_{key}") or places[choose_key(key, places, "array")]


def read_h5ad(path: Path, key: str) -> InputTable:
    place = place_of(path, key)
    with import_extra("h5py", "anndata").File(path) as file:
        values, cells = _read(file[place]), row_names(_names(file["obs"]))
        genes = _names(file["var"]) if place == "X" or place.startswith("layers/") else None
    if isinstance(values, pd.DataFrame):
        return InputTable([cells, *columns_of(values.reset_index(drop=True))])
    return InputTable([cells], array=values, array_names=genes)


def read_obs(path: Path) -> InputTable:
    """Without the columns that corank wrote."""
    with opened(path) as cells:
        obs = cells.obs.drop(columns=own_columns(cells.obs, cells.uns))
        return InputTable([cells.names, *columns_of(obs.reset_index(drop=True))])


class _Group(Mapping[str, Any]):
    def __init__(self, group: Any) -> None:
        self._group = group

    def __getitem__(self, key: str) -> Any:
        element = self._group[key]
        is_matrix = getattr(element, "ndim", 0) == 2 and element.dtype.kind in "biuf"
        return element if is_matrix else _read(element)  # a matrix is read as far as it is indexed

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key in self._group

    def __iter__(self) -> Iterator[str]:
        return iter(self._group)

    def __len__(self) -> int:
        return len(self._group)


class StoredCells:
    """What `anndata.reference` asks of an AnnData. Even a backed one would load every layer."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.obsm, self.obsp, self.varm, self.layers, self.uns = (
            _Group(file.get(part, {})) for part in ("obsm", "obsp", "varm", "layers", "uns")
        )
        self.var, self.names = _read(file["var"]), row_names(_names(file["obs"]))

    @cached_property
    def obs(self) -> pd.DataFrame:
        return _read(self._file["obs"])

    @property
    def X(self) -> Any:
        stored = self._file.get("X")
        is_sparse = stored is not None and not hasattr(stored, "shape")
        return import_extra("anndata", "anndata").io.sparse_dataset(stored) if is_sparse else stored


def variables_in(path: Path) -> tuple[Any, list[str]]:
    """X, which stays on disk and keeps the file open for as long as it is used, and the names of its columns."""
    cells = StoredCells(import_extra("h5py", "anndata").File(path))
    return cells.X, list(map(str, cells.var.index))


@contextmanager
def opened(path: Path) -> Iterator[StoredCells]:
    try:
        file = import_extra("h5py", "anndata").File(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}. Write it again, with write_h5ad.") from error
    with file:
        yield StoredCells(file)
