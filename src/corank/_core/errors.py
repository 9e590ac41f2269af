"""What corank raises and warns, and the helpers that keep its messages alike."""

import importlib
import inspect
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from types import ModuleType


class InputError(ValueError):
    """The input cannot be scored as it is. The message names the cause and what to do."""


class InputWarning(UserWarning):
    """The input was scored, but may not be what was meant."""


class TiesWarning(UserWarning):
    """Equal distances decide a noticeable part of a score."""


class MissingExtraError(ImportError):
    """An optional part of corank is not installed."""


def first_few(items: Iterable[object], limit: int = 5) -> str:
    """List the first items for a message."""
    head = [repr(str(item)) if isinstance(item, str) else str(item) for item in islice(items, limit + 1)]
    return ", ".join(head[:limit]) + (", ..." if len(head) > limit else "")


def counted(count: int, noun: str) -> str:
    """As in "1 cell" and "1,200 cells"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


_given: ContextVar[list[str]] = ContextVar("warnings given")


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """Also keep the messages that `warn` gives, so that a saved result or a report can repeat them."""
    messages: list[str] = []
    token = _given.set(messages)
    try:
        yield messages
    finally:
        _given.reset(token)


def warn(message: str, category: type[Warning] = InputWarning) -> None:
    """Warn at the line of the caller's code that entered corank."""
    _given.get([]).append(message)
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'This needs {module}, from corank\'s "{extra}" extra. In a clone of corank, run: pip install ".[{extra}]"'
        ) from error
