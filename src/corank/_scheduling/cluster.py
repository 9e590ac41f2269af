"""Run blocks on a dask.distributed cluster that the caller owns."""

import uuid
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any

from corank._errors import import_extra
from corank._scheduling.blas import single_threaded_blas
from corank._scheduling.workspace import BlockFunction, Receiver, Workspace
from corank._types import Array

_MOST_BLOCKS_PER_TASK = 16
_MOST_FRUITLESS_SHIPMENTS = 3
_SECONDS_TO_WAIT_FOR_A_WORKER = 600


def run_on_cluster(function: BlockFunction, blocks: Sequence[Array], receive: Receiver, client: Any) -> None:
    # Scattered data dies with the workers that hold it. If all of them do, ship it again and go on.
    unfinished = dict(enumerate(blocks))
    fruitless = 0
    while unfinished:
        before = len(unfinished)
        try:
            _ship_and_run(function, unfinished, receive, client)
        except _WorkLostError as error:
            fruitless = fruitless + 1 if len(unfinished) == before else 0
            if fruitless == _MOST_FRUITLESS_SHIPMENTS:
                raise RuntimeError(
                    "The Dask cluster keeps losing this work. Its workers may be short of memory."
                ) from error.__cause__


class _WorkLostError(Exception):
    """The cluster no longer has what it needs to finish a task."""


def cluster_threads(client: Any) -> int:
    return max(1, sum(client.nthreads().values()))


def _ship_and_run(function: BlockFunction, unfinished: dict[int, Array], receive: Receiver, client: Any) -> None:
    distributed = import_extra("distributed", "dask")
    client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT_FOR_A_WORKER)
    threads = cluster_threads(client)
    per_task = max(1, min(len(unfinished) // (8 * threads), _MOST_BLOCKS_PER_TASK))
    waiting = iter(list(unfinished.items()))
    [shipped] = client.scatter([function], broadcast=True, hash=False)
    running: set[Any] = set()
    try:
        while unfinished:
            while len(running) < 2 * threads and (task := dict(islice(waiting, per_task))):
                running.add(client.submit(_run_task, shipped, task, key=f"corank-{uuid.uuid4().hex}"))
            with suppress(TimeoutError, CancelledError):
                distributed.wait(running, timeout=0.5, return_when="FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                try:
                    results = future.result()
                except (CancelledError, distributed.KilledWorker) as error:
                    raise _WorkLostError from error
                running.remove(future)
                future.release()
                for number, result in results.items():
                    receive(number, result)
                    del unfinished[number]
            if unfinished and shipped.status != "finished":
                raise _WorkLostError
    finally:
        client.cancel([*running, shipped])


def _run_task(function: BlockFunction, blocks: dict[int, Array]) -> dict[int, Any]:
    """A plain function, because a pickled Numba kernel would lose its disk cache."""
    workspace = Workspace()
    with single_threaded_blas():
        return {number: function(block, workspace) for number, block in blocks.items()}
