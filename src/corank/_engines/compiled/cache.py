"""Compiled kernels on disk.

Numba's own cache misses a change to a callee in another file, passes over a folder that it cannot write to, and
raises on a damaged file. This one keeps Numba's files, and mends those three.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from numba import config
from numba.core import serialize
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

_PACKAGE = Path(__file__).parent

_only_from_disk = ContextVar("only from disk", default=False)


class NotCachedError(Exception):
    """A kernel would have to be compiled."""


@contextmanager
def only_from_disk(holds: bool) -> Iterator[None]:
    token = _only_from_disk.set(holds)
    try:
        yield
    finally:
        _only_from_disk.reset(token)


@cache
def _source_digest() -> str:
    digest = hashlib.sha256()
    for path in [*sorted(_PACKAGE.rglob("*.py")), _PACKAGE.with_name("hashing.py")]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _folders() -> list[Path]:
    """All are read, and the first that can be is written."""
    own = f"corank-{_source_digest()[:16]}"
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR, own)]
    return [_PACKAGE / "__pycache__", Path(user_cache_dir("numba", appauthor=False), own)]


def _checksum(key: object, code: bytes) -> bytes:
    """With the key in it, since two processes may give one file's name to different kernels."""
    return hashlib.sha256(repr(key).encode() + code).digest()


class Cache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        module = function.__module__.removeprefix(f"{__package__}.")
        self._name = f"{module}.{function.__name__}.{sys.implementation.cache_tag}"

    def _files(self, folder: Path) -> Any:
        return IndexDataCacheFile(str(folder), self._name, _source_digest())

    def load_overload(self, signature: object, context: Any) -> object:
        rtsys.initialize(context)  # Numba would import all that it can compile, which takes longer than a small job
        key = str(signature), context.codegen().magic_tuple()
        for folder in _folders():
            with suppress(Exception):  # a damaged file may raise anything, and is as good as none
                checksum, code = self._files(folder).load(key)
                if checksum == _checksum(key, code):
                    return CompileResult._rebuild(context, *pickle.loads(code))
        if _only_from_disk.get():
            raise NotCachedError
        context.refresh()
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold only for this process
            return
        key, code = (str(signature), compiled.codegen.magic_tuple()), serialize.dumps(compiled._reduce())
        for folder in _folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                files = self._files(folder)
                try:
                    files.load(key)
                except Exception:
                    files.flush()
                files.save(key, (_checksum(key, code), code))
                return
