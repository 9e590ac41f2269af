"""Run blocks on a dask.distributed cluster that the caller owns."""

import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any

from corank._core.errors import import_extra
from corank._core.types import Array
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.workspace import BlockFunction, Receiver, Workspace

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
    # An adaptive cluster starts a worker only for a task, and keeps one that holds a result.
    wake_up = client.submit(int, key=f"corank-{uuid.uuid4().hex}")
    held = [wake_up]
    running: dict[Any, int] = {}
    finished = threading.Event()  # distributed.wait works only for the default client
    try:
        client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT_FOR_A_WORKER)
        waiting = iter(list(unfinished.items()))
        [shipped] = client.scatter([function], broadcast=True, hash=False)
        held.append(shipped)
        while unfinished:
            for number, block in islice(waiting, max(0, 2 * cluster_threads(client) - len(running))):
                future = client.submit(_run_block, shipped, block, key=f"corank-{uuid.uuid4().hex}")
                future.add_done_callback(lambda _: finished.set())
                running[future] = number
            finished.wait(0.5)
            finished.clear()
            for future in [future for future in running if future.done()]:
                try:
                    result = future.result()
                except (CancelledError, distributed.KilledWorker) as error:
                    raise _WorkLostError from error
                number = running.pop(future)
                future.release()
                receive(number, result)
                del unfinished[number]
            if unfinished and shipped.status != "finished":
                raise _WorkLostError
    finally:
        client.cancel([*running, *held])


def _run_block(function: BlockFunction, block: Array) -> Any:
    """A plain function, because a pickled Numba kernel would lose its disk cache."""
    with single_threaded_blas():
        return function(block, Workspace())
