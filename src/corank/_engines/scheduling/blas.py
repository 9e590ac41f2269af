"""Hold BLAS to one thread while any run is active, and restore it when the last one ends."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_holders = 0
_shared_limit: Any = None


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Some libraries have one limit for the process, which overlapping runs share. Others have one a thread."""
    global _holders, _shared_limit
    with _lock:
        if _holders == 0:
            _shared_limit = _blas().select(threading_layer="pthreads").limit(limits=1)
        _holders += 1
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                # Leaving a `with` also frees the limit for other threads to set.
                with _shared_limit:
                    pass


def _renew_lock() -> None:
    """A child inherits the lock but not the thread that may have held it."""
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
