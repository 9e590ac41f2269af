"""Write a file so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_BYTES_TO_REHEARSE_WITH = 4096


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    given = Path(path)
    with _naming(given):
        if _is_stream(given):
            with given.open("wb") as stream:
                yield stream
            return
        target = given.resolve()
        with _draft_of(target) as draft:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def rehearse(path: Path) -> None:
    """Raise what `replacing` would for a folder that is closed or a disk that is full, and change nothing."""
    if not _is_stream(path):
        with _naming(path), _draft_of(path.resolve()) as draft, draft.open("xb", buffering=0) as stream:
            stream.write(bytes(_BYTES_TO_REHEARSE_WITH))
            os.fsync(stream.fileno())


def _is_stream(path: Path) -> bool:
    """A pipe or a device cannot be replaced, only written to."""
    return path.exists() and not path.is_file()


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".corank-{uuid.uuid4().hex}.tmp")
    try:
        yield draft
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """An error in writing names the draft, or no file at all."""
    try:
        yield
    except OSError as error:
        if error.errno is not None:
            error.filename = str(path)
        raise
