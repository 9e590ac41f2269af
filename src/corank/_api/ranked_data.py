"""What a diagnosis asks an engine about the data."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from corank._api.placing import on_host
from corank._api.stages.check import Request
from corank._api.stages.plan import make_job, plan_of
from corank._core.inputs import take_rows
from corank._core.metrics import ANGULAR_METRICS
from corank._core.options import Options
from corank._core.types import Array, Floats
from corank._diagnosis.graph import Nearest
from corank._diagnosis.thresholds import NEIGHBORS
from corank._engines.job import Job
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.spaces.base import Space
from corank._engines.spaces.lengths import lengths_between
from corank._measures.density import radii_and_nearest
from corank._measures.neighbors import all_neighbors
from corank._results.analysis import Analysis

_POINTS_WORTH_THREADS = 5000


def neighbors_for(n: int) -> int:
    return min(NEIGHBORS, n // 4)


@dataclass(frozen=True)
class RankedData:
    request: Request  # of the data alone
    space: Space

    @classmethod
    def of(cls, request: Request, space: Space | None = None) -> Self:
        """`space` is the data's, if a pass has made it."""
        given = request.options
        # It outlives the call, and so must not need the caller's cluster or device.
        options = Options(
            metric=given.metric, ties=given.ties, seed=given.seed, engine=given.engine, n_jobs=given.n_jobs
        )
        inputs = on_host(replace(request.inputs, sides=request.inputs.sides[:1], labels=None))
        alone = Request(replace(options, progress=given.progress), inputs, frozenset())
        if space is None or request.place:
            space = _job(alone, 1, 0).spaces[0]
        return cls(alone, space)

    @property
    def _power(self) -> float:
        """These metrics grow as the square of a length, and a picture's sizes do not."""
        return 0.5 if self.request.options.metric in (*ANGULAR_METRICS, "sqeuclidean") else 1

    def lengths(self, rows: Array, columns: Array) -> Floats:
        found = lengths_between(self.space, rows, columns)
        return found if self._power == 1 else np.sqrt(found)

    def nearest_among(self, rows: Array, queries: Array, k: int) -> Nearest:
        job = _job(on_rows(self.request, rows), k, len(queries))
        [found] = job.run(queries, self.request.scheduler, "Nearest neighbors")
        unit = 2.0 ** (job.spaces[0].exponent - self.space.exponent)
        radii, first = ((unit * each) ** self._power for each in (found["radii"][:, 0], found["nearest"]))
        return Nearest(found[all_neighbors.name], radii, first)

    def nearest_in(self, analysis: Analysis) -> Nearest:
        """Read the same from an analysis of this data."""
        readout, k = analysis._readout, neighbors_for(analysis.n_ranked)
        radii, first = readout.radii("data", k), readout.nearest_distances
        assert first is not None
        return Nearest(readout.neighbor_lists.in_data[:, :k], radii**self._power, first**self._power)

    def spread(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """Map a function over items, on the caller's threads if the work is worth them."""
        threads = self.request.scheduler.threads
        with single_threaded_blas():
            if threads == 1 or self.request.n < _POINTS_WORTH_THREADS:
                return list(map(function, items))
            with ThreadPoolExecutor(threads) as pool:
                return list(pool.map(function, items))


def _job(request: Request, k: int, n_queries: int) -> Job:
    request = request.with_options(local_k=k, max_k=k)
    return make_job(request, plan_of(request, [all_neighbors, radii_and_nearest]), n_queries)


def on_rows(request: Request, places: Array) -> Request:
    """Keep only these of the ranked rows, in a request of the data alone."""
    inputs = request.inputs
    if np.array_equal(places, np.arange(len(inputs.kept))):
        return request
    side = replace(inputs.sides[0], points=take_rows(inputs.sides[0].points, places))
    return replace(request, inputs=replace(inputs, sides=[side], kept=inputs.kept[places]))
