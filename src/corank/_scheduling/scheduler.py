"""Where blocks run, and how far they have got."""

from dataclasses import dataclass
from typing import Any

from corank._scheduling.blas import single_threaded_blas
from corank._scheduling.cluster import cluster_threads, run_on_cluster
from corank._scheduling.progress import Progress, reporting
from corank._scheduling.threads import run_on_threads
from corank._scheduling.workspace import BlockFunction, Receiver
from corank._types import Array


@dataclass(frozen=True)
class Scheduler:
    threads: int
    client: Any = None
    progress: Progress = False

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
