"""Finished fits in a folder, each under a digest of all that decides it."""

import dis
import inspect
import os
import sys
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np

from corank._core.atomic import rehearse, replacing
from corank._core.errors import InputError
from corank._core.types import Array
from corank._sweeping.fits import Fit, is_estimator

_WRITING_METHODS = ("append", "add", "extend", "update", "write")


class FitCache:
    def __init__(self, folder: str | os.PathLike[str], fits: list[Fit], data: Mapping[bool, Any]) -> None:
        """`data` has the real and the shuffled data, by `Fit.is_null`."""
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
            rehearse(Path(folder, "run.npy"))
        except OSError as error:
            raise InputError(f"Cannot keep runs in {folder}: {error.strerror}. Choose another folder.") from error
        try:
            digests = {is_null: joblib.hash(each, "sha1", coerce_mmap=True) for is_null, each in data.items()}
            described = {
                fit: (digests[fit.is_null], fit.seed, _described([fit.method, fit.setting], ())) for fit in fits
            }
        except Exception as error:
            raise InputError(
                f"The method holds something that cannot be pickled ({error}), so a change to it could go unseen. "
                "Leave cache out."
            ) from error
        self._paths = {fit: Path(folder, f"{joblib.hash(each, 'sha1')}.npz") for fit, each in described.items()}

    def get(self, fit: Fit) -> Array | None:
        try:
            with self._paths[fit].open("rb") as stream:
                return np.load(stream, allow_pickle=False)["embedding"]
        except Exception:  # a missing or damaged file is fitted again
            return None

    def put(self, fit: Fit, embedding: Array) -> None:
        with replacing(self._paths[fit]) as stream:
            np.savez(stream, embedding=embedding)


def _library_of(value: Any) -> tuple[str, str] | None:
    """Its name and version, if the value is from an installed package or from Python itself."""
    name = (value.__name__ if isinstance(value, ModuleType) else value.__module__ or "").partition(".")[0]
    module = sys.modules.get(name)
    if name in sys.stdlib_module_names or "-packages" in (getattr(module, "__file__", None) or ""):
        return name, str(getattr(module, "__version__", ""))
    return None


def _described(value: Any, within: tuple[int, ...]) -> Any:
    """Pickle names a function or class only, so a change to the user's own code would go unseen."""
    if id(value) in within:
        return None
    describe = partial(_described, within=(*within, id(value)))
    if isinstance(value, ModuleType):
        return value.__name__, _library_of(value) or (
            getattr(value, "__file__", None) and Path(str(value.__file__)).read_bytes()
        )
    if isinstance(value, FunctionType | type) and (library := _library_of(value)):
        return value.__qualname__, library
    if isinstance(value, FunctionType):
        return describe([value.__code__, value.__defaults__, value.__kwdefaults__, _read_by(value)])
    if isinstance(value, type):
        methods = {name: each for name, each in vars(value).items() if inspect.isfunction(each)}
        return value.__qualname__, describe([methods, value.__bases__])
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, describe(value.co_consts)
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if isinstance(value, MethodType):
        return describe([value.__func__, value.__self__])
    if isinstance(value, Mapping):
        return sorted(((repr(key), describe(each)) for key, each in value.items()), key=lambda pair: pair[0])
    if isinstance(value, list | tuple):
        return list(map(describe, value))
    if is_estimator(value):
        return describe([type(value), value.get_params(deep=False)])
    if hasattr(value, "__dict__") and not _library_of(type(value)):
        return describe([type(value), vars(value)])
    return joblib.hash(value, "sha1", coerce_mmap=True)


def _read_by(function: FunctionType) -> dict[str, Any]:
    """The outer variables of a function. One that it writes to is its log, and no setting."""
    outer = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    read, written, codes = set(), set(), [function.__code__]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        steps = list(dis.get_instructions(code))
        for step, following in pairwise(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and step.argval in outer:
                read.add(step.argval)
                if following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval in _WRITING_METHODS:
                    written.add(step.argval)
    return {name: outer[name] for name in read if name not in written or isinstance(outer[name], ModuleType)}
