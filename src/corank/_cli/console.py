"""Standard error: notes, warnings and the one message that ends a failed command."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from corank._errors import InputError, InputWarning, MissingExtraError, TiesWarning
from corank._printable import printable

BAD_INPUT = 2

# The library's messages name its arguments. Here they name the flags.
_AS_FLAGS = {
    r'extra=\("(\w+)",\)( to analyze)?': r"--extra \1",
    r'\bembedding_metric(="(\w+)")?': r"--embedding-metric \2",
    r'\b(missing|ties|metric)="(\w+)"': r"--\1 \2",
    r"\bn_queries=?": "--queries ",
    r"\bmax_k=?": "--max-k ",
    r"\blandmarks=": "--landmarks ",
    r"\blabels=( to analyze)?": "--labels",
    r"\blocal_k=?": "-k ",
    r"\bn_jobs\b": "--jobs",
    r"(--?[a-z-]+) ([ .,;])": r"\1\2",
}


def in_flags(message: str) -> str:
    for pattern, flag in _AS_FLAGS.items():
        message = re.sub(pattern, flag, message) if "--decimal" not in message else message
    return message


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def plain_messages() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.simplefilter("always", TiesWarning)
        warnings.showwarning = lambda message, *where: note(f"Warning: {in_flags(str(message))}")
        try:
            yield
        except BrokenPipeError:
            raise  # Typer ends quietly when the reader has gone
        except (InputError, MissingExtraError, OSError) as error:
            note(f"Error: {in_flags(str(error))}")
            raise typer.Exit(BAD_INPUT) from error
        except Exception as error:
            # Status 1 means a missed --fail-under, so nothing else may end with it.
            note(f"Error: {type(error).__name__}: {error}")
            raise typer.Exit(BAD_INPUT) from error
