"""Standard error: notes, warnings and the one message that ends a failed command."""

import io
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

import typer

from corank._cli.gate_flags import GateFlags
from corank._core.errors import InputError, InputWarning, MissingExtraError, TiesWarning
from corank._core.options import Options
from corank._core.printable import printable
from corank._io.anndata.choice import Choice

BAD_INPUT = 2

# The library's messages name its arguments. Here they name the flags.
_FLAGS = {"labels": "--labels", "reference": "--reference", "reference_labels": "--reference-labels"} | {
    each.name: flag.name
    for each in (*fields(Options), *fields(Choice), *fields(GateFlags))
    if (flag := each.metadata.get("flag"))
}
# An argument's name, if no plain word could be meant, and its value. Names in quotes or paths are the user's own.
_ARGUMENT = re.compile(
    rf"""(?<![-'/\w])({"|".join(_FLAGS)})(?:(=)(?:\("(\w+)",\)|"([\w.-]+)"|(\d+)|True)?( to analyze)?|(?!['\w]|\.\w))"""
)


def in_flags(message: str) -> str:
    def as_flag(match: re.Match[str]) -> str:
        name, equals, *values, _ = match.groups()
        return " ".join([_FLAGS[name], *filter(None, values)]) if equals or "_" in name else name

    return _ARGUMENT.sub(as_flag, message)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def plain_messages() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it cannot hold every name
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.simplefilter("always", TiesWarning)
        warnings.showwarning = lambda message, *where: note(f"Warning: {in_flags(str(message))}")
        try:
            yield
        except (BrokenPipeError, typer.Exit):
            raise  # Typer also ends quietly when the reader has gone
        except (InputError, MissingExtraError, OSError) as error:
            note(f"Error: {in_flags(str(error))}")
            raise typer.Exit(BAD_INPUT) from error
        except Exception as error:
            # Status 1 means a missed --fail-under, so nothing else may end with it.
            note(f"Error: {type(error).__name__}: {error}")
            raise typer.Exit(BAD_INPUT) from error
