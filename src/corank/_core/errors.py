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
    """The input or an option cannot be used as it is. The message names the cause, and says what to do.

    It is a `ValueError`.

    Examples
    --------
    >>> import corank
    >>> try:
    ...     corank.max_k("stress", 100)
    ... except corank.InputError as error:
    ...     print(error)
    stress takes no k.
    """


class InputWarning(UserWarning):
    """The input was scored, but it may not be what was meant, or the work will take long.

    `Analysis.warnings` keeps the messages about the input. To make them errors in a pipeline, call
    `warnings.simplefilter("error", corank.InputWarning)`.

    Examples
    --------
    >>> import corank, numpy as np, warnings
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     result = corank.analyze(data, data[:, :2], labels=np.arange(100) // 10, n_queries=5)
    >>> [warning.category.__name__ for warning in caught]
    ['InputWarning']
    """


class TiesWarning(UserWarning):
    """Under `ties="index"`, the order of the rows decides a noticeable part of a score.

    The default, `ties="fair"`, gives scores that the order of the rows cannot flatter.

    Examples
    --------
    >>> import corank, numpy as np, warnings
    >>> data = np.arange(100.0)[:, None] // 50
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     score = corank.qnx(data, data, k=5, ties="index")
    >>> [warning.category.__name__ for warning in caught]
    ['TiesWarning']
    """


class MissingExtraError(ImportError):
    """An optional part of corank is not installed."""


def first_few(items: Iterable[object], limit: int = 5) -> str:
    """List the first items for a message."""
    head = [repr(str(item)) if isinstance(item, str) else str(item) for item in islice(items, limit + 1)]
    return ", ".join(head[:limit]) + (", ..." if len(head) > limit else "")


def counted(count: int, noun: str) -> str:
    """Put a count before its noun, as in "1 cell" and "1,200 cells"."""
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
