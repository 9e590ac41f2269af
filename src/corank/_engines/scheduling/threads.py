"""Run blocks on a pool of threads that lives for one call."""

import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any

from corank._core.types import Array
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.workspace import BlockFunction, Receiver, Workspace


def run_on_threads(function: BlockFunction, blocks: Sequence[Array], receive: Receiver, threads: int) -> None:
    if min(threads, len(blocks)) == 1:
        workspace = Workspace()
        for number, block in enumerate(blocks):
            receive(number, function(block, workspace))
        return

    cancelled = threading.Event()
    own = threading.local()

    def start_thread() -> None:
        own.workspace = Workspace(cancelled)

    def run(number: int) -> tuple[int, Any]:
        with single_threaded_blas():
            return number, function(blocks[number], own.workspace)

    waiting = iter(range(len(blocks)))
    running: set[Future[tuple[int, Any]]] = set()
    pool = ThreadPoolExecutor(threads, "corank", start_thread)
    try:
        # Few blocks are submitted at a time, so that n-sized results cannot pile up.
        while running := running | {pool.submit(run, i) for i in islice(waiting, 2 * threads - len(running))}:
            finished, running = wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
            while finished:
                receive(*finished.pop().result())
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
