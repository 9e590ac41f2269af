"""What the commands do around their work: reach a cluster before it, and write and print after it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from corank._cli.console import in_flags, note
from corank._cli.outputs import Outputs
from corank._core.atomic import replacing
from corank._core.errors import InputError, import_extra
from corank._core.options import Options

Writer = tuple[Path | None, Callable[[Path], None]]

_SECONDS_TO_REACH_A_SCHEDULER = 10


@contextmanager
def on_cluster(options: Options, address: str | None) -> Iterator[Options]:
    if not address:
        yield options
        return
    with import_extra("distributed", "dask").Client(address, timeout=_SECONDS_TO_REACH_A_SCHEDULER) as client:
        yield replace(options, client=client)


def image_writer(path: Path | None, name: str) -> Callable[[Any, Path], None]:
    """For the function of `corank.plot` with this name. A path that it cannot write is refused now."""

    def write(result: Any, path: Path) -> None:
        from corank import plot
        from corank.plot._canvas import as_image

        with replacing(path) as stream:
            stream.write(as_image(getattr(plot, name)(result), path.suffix[1:].lower()))

    if path:
        from corank.plot._canvas import can_save_as

        if not can_save_as(path.suffix[1:].lower()):
            raise InputError(f"Cannot write {path}: give it an image's ending, such as .png, .pdf or .svg.")
    return write


def _write_report(result: Any, path: Path) -> None:
    from corank._report.page import report

    report(result, path)


def deliver(
    result: Any, outputs: Outputs, writers: Sequence[Writer], instead: str | None, reported: Any = None
) -> None:
    """Files come first, and whatever fails, the rest of the long work is not lost."""
    failures = []
    for path, write in [
        (outputs.save, result.save),
        *writers,
        (outputs.report, partial(_write_report, reported or result)),
    ]:
        try:
            if path:
                write(path)
                note(f"Wrote {path}.")
        except (OSError, InputError) as error:
            failures.append(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}.")
    # Warnings have gone to standard error already.
    lines = [line for line in str(result).splitlines() if not line.startswith("Warning: ")]
    print(instead or "\n".join(in_flags(line) if " pass " in line else line for line in lines).rstrip(), flush=True)
    if failures:
        raise InputError(f"{' '.join(failures)} Choose another place, or make room there.")
