"""Run fits side by side, on joblib's processes or on a Dask cluster. One that fails loses no other."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

import joblib

from corank._core.errors import import_extra
from corank._core.types import Array
from corank._engines.scheduling.progress import reporting
from corank._engines.scheduling.scheduler import Scheduler
from corank._sweeping.cache import FitCache
from corank._sweeping.fits import Fit

# A fit's place, and its embedding or why there is none.
Outcomes = Iterator[tuple[int, Array | str]]


def run_fits(
    fits: Sequence[Fit], data: Mapping[bool, Any], n: int, scheduler: Scheduler, cache: FitCache | None
) -> list[Array | str]:
    """`data` has the real and the shuffled data, by `Fit.is_null`."""
    done: dict[int, Array | str] = {}
    paths = cache.paths(fits, data) if cache else []
    for place, path in enumerate(paths):
        if cache and (embedding := cache.get(path)) is not None:
            done[place] = embedding
    left = {place: fit for place, fit in enumerate(fits) if place not in done}
    with reporting(scheduler.progress, len(fits), "Fitting", unit=" fits") as report:
        report(len(done), len(fits))
        if scheduler.client is None:
            outcomes = _on_processes(left, data, n, min(scheduler.threads, len(left) or 1))
        else:
            outcomes = _on_cluster(left, data, n, scheduler.client)
        for place, outcome in outcomes:
            done[place] = outcome
            if cache and not isinstance(outcome, str):
                cache.put(paths[place], outcome)
            report(len(done), len(fits))
    return [done[place] for place in range(len(fits))]


def _numbered(place: int, fit: Fit, data: Any, n: int) -> tuple[int, Array | str]:
    return place, fit(data, n)


def _on_processes(fits: Mapping[int, Fit], data: Mapping[bool, Any], n: int, n_jobs: int) -> Outcomes:
    left = dict(fits)
    tasks = [joblib.delayed(_numbered)(place, fit, data[fit.is_null], n) for place, fit in fits.items()]
    try:
        for place, outcome in joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(tasks):
            del left[place]
            yield place, outcome
    except BrokenExecutor:
        # A fit has crashed the whole pool, so each of the rest runs alone.
        if len(fits) == 1:
            yield next(iter(fits)), "its process crashed, or ran out of memory."
            return
        for place, fit in left.items():
            yield from _on_processes({place: fit}, data, n, n_jobs)


def _unchanged(data: Any) -> Any:
    return data


def _on_cluster(fits: Mapping[int, Fit], data: Mapping[bool, Any], n: int, client: Any) -> Outcomes:
    # As tasks, which an adaptive cluster starts workers for, and which outlive a worker.
    shared = {is_null: client.submit(_unchanged, each, pure=False) for is_null, each in data.items()}
    places = {
        client.submit(_numbered, place, fit, shared[fit.is_null], n, pure=False): place for place, fit in fits.items()
    }
    try:
        for future in import_extra("distributed", "dask").as_completed(places, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:
                yield places[future], f"{type(error).__name__}: {error}"
    finally:
        client.cancel([*places, *shared.values()])
