"""Where blocks run, and how far they have got."""

import os
from dataclasses import dataclass
from typing import Any, Self

from corank._core.options import Options, Progress
from corank._core.types import Array
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.cluster import cluster_threads, run_on_cluster
from corank._engines.scheduling.progress import reporting
from corank._engines.scheduling.threads import run_on_threads
from corank._engines.scheduling.workspace import BlockFunction, Receiver


@dataclass(frozen=True)
class Scheduler:
    threads: int
    client: Any = None
    progress: Progress = False

    @classmethod
    def of(cls, options: Options) -> Self:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        n_jobs = int(options.n_jobs)
        return cls(n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs), options.client, options.progress)

    def parallelism(self) -> int:
        return self.threads if self.client is None else cluster_threads(self.client)

    def run(self, function: BlockFunction, queries: Array, height: int, receive: Receiver, description: str) -> None:
        """Call `function` on blocks of `height` queries. `receive` gets each block's offset and result."""
        blocks = [queries[start : start + height] for start in range(0, len(queries), height)]
        done = 0
        with reporting(self.progress, len(queries), description) as report, single_threaded_blas():

            def receive_and_report(number: int, result: Any) -> None:
                nonlocal done
                receive(number * height, result)
                done += len(blocks[number])
                report(done, len(queries))

            if self.client is None:
                run_on_threads(function, blocks, receive_and_report, self.threads)
            else:
                run_on_cluster(function, blocks, receive_and_report, self.client)
