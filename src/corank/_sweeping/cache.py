"""Finished fits in a folder, each under a digest of all that decides it."""

import hashlib
import importlib.metadata
import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import joblib
import numpy as np

from corank._core.atomic import replacing
from corank._core.errors import InputError, warn
from corank._core.types import Array
from corank._sweeping.fits import Fit


class FitCache:
    def __init__(self, folder: str | os.PathLike[str], key: str | None) -> None:
        """`key` stands for all code that is not an installed library's."""
        if key is not None and not (key and isinstance(key, str)):
            raise InputError(f'cache_key must be text, such as "v1"; got {key!r}.')
        self._folder, self._key, self._can_write = Path(folder), key, True

    def paths(self, fits: Sequence[Fit], data: Mapping[bool, Any]) -> list[Path]:
        """`data` has the real and the shuffled data, by `Fit.is_null`."""
        digests = {is_null: joblib.hash(each, "sha1", coerce_mmap=True) for is_null, each in data.items()}
        return [self._folder / f"{self._digest(fit, digests[fit.is_null])}.npz" for fit in fits]

    def get(self, path: Path) -> Array | None:
        try:
            with path.open("rb") as stream:
                return np.load(stream, allow_pickle=False)["embedding"]
        except Exception:  # a missing or damaged file is fitted again
            return None

    def put(self, path: Path, embedding: Array) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(path) as stream:
                np.savez(stream, embedding=embedding)
        except OSError as error:
            if self._can_write:
                warn(f"Cannot keep fits in the folder {self._folder.name}: {error.strerror}. The work goes on without.")
            self._can_write = False

    def _digest(self, fit: Fit, of_data: str) -> str:
        digest = hashlib.sha1(usedforsecurity=False)
        pickler = _NamingCode(SimpleNamespace(write=digest.update))
        labels = fit.targets and fit.targets.values
        try:
            pickler.dump((of_data, self._key, fit.method_name, fit.method, fit.setting, fit.seed, labels))
        except Exception as error:
            raise InputError(
                f"The method holds something that cannot be pickled ({error}), so a change to it could go unseen. "
                "Wrap it in a function and pass cache_key, or leave cache out."
            ) from error
        if pickler.own_code and self._key is None:
            raise InputError(
                f"{pickler.own_code[0]} is not from an installed library, so corank cannot tell when it has changed. "
                'Pass cache_key="v1" with cache, and change the key whenever that code or anything it reads does.'
            )
        return digest.hexdigest()


class _NamingCode(pickle.Pickler):
    """Pickles code as its name and its library's release, and lists the code that has no library."""

    def __init__(self, stream: Any) -> None:
        super().__init__(stream, protocol=4)
        self.fast = True  # without a memo, equal values give equal bytes
        self.own_code: list[str] = []

    def persistent_id(self, value: Any) -> str | None:
        is_bound = not isinstance(value, type) and not isinstance(getattr(value, "__self__", sys), ModuleType)
        if isinstance(value, ModuleType):
            module, path = value.__name__, []
        elif callable(value) and hasattr(value, "__qualname__") and not is_bound:
            module, path = str(getattr(value, "__module__", None)), value.__qualname__.split(".")
        else:
            return None
        # A wrapper, or a class that was made at run time, may bear a library's name.
        found = reduce(lambda owner, name: getattr(owner, name, None), path, sys.modules.get(module))
        if (release := _release_of(module) if found is value else None) is None:
            self.own_code.append(path[-1] if path else module)
        return f"{module} {path} {release}"


@cache
def _release_of(module: str) -> str | None:
    """Its package's version and the checksums of its files, which change if it is installed anew from edited source."""
    package, file = module.partition(".")[0], getattr(sys.modules.get(module), "__file__", None)
    if package in sys.stdlib_module_names and (file is None or Path(file).is_relative_to(Path(os.__file__).parent)):
        return sys.version
    for distribution in map(importlib.metadata.distribution, _distributions().get(package, ())):
        # The source of an editable install stays outside, where its author works on it.
        if file and "-packages" in file and Path(file).is_relative_to(str(distribution.locate_file(""))):
            rows = (distribution.read_text("RECORD") or "").splitlines()
            checksums = sorted(row for row in rows if row.startswith(package) and ".pyc" not in row)
            return f"{distribution.version} {joblib.hash(checksums, 'sha1')}"
    return None


_distributions = cache(importlib.metadata.packages_distributions)
