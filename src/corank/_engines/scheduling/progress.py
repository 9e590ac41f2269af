"""Turn the `progress` option into a function of (done, total)."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from corank._core.options import Progress, Reporter

_SECONDS_BEFORE_AN_UNASKED_BAR = 1.0


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def reporting(progress: Progress, total: int, description: str, unit: str = " points") -> Iterator[Reporter]:
    if callable(progress):
        yield progress
    elif progress or (progress is None and _someone_is_watching()):
        from tqdm.auto import tqdm

        class Bar(tqdm):
            monitor_interval = 0  # tqdm's monitor thread would outlive the call

        delay = 0 if progress else _SECONDS_BEFORE_AN_UNASKED_BAR
        with Bar(total=total, desc=description, unit=unit, delay=delay, leave=bool(progress)) as bar:
            yield lambda done, _: bar.update(done - bar.n)
    else:
        yield lambda done, total: None
