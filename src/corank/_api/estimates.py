"""What approximate=True adds to a call: its limits, the estimates for every point, and their audit."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from corank._api.cautions import warn_if_long
from corank._api.index_ties import TIE_SENSITIVE
from corank._core.checks import check_whole
from corank._core.containers import is_sparse
from corank._core.inputs import Inputs, Side
from corank._core.metrics import GEOMETRIC_METRICS
from corank._core.neighbor_graph import NeighborGraph
from corank._core.options import Options
from corank._core.record import Record
from corank._core.types import Array
from corank._engines.exact_job import ExactJob
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.scheduler import Scheduler
from corank._measures import audit, readout

if TYPE_CHECKING:
    from corank._engines.approximate.graphs import Steps

USUAL_CANDIDATES = 20_000  # that a point is compared with. This only chooses the engine.

_METRICS = (*GEOMETRIC_METRICS, "haversine")
_LARGEST_K = 1000  # Each point's lists are that long.
_POOR_MEAN_ERROR, _POOR_CORRELATION = 0.005, 0.97


def why_not_approximate(inputs: Inputs, options: Options) -> str | None:
    if inputs.reference:
        return "New points are ranked against a reference set exactly, in linear time. Leave approximate=True out."
    if options.n_queries is not None:
        return "approximate=True estimates every point's scores, and n_queries scores a few exactly. Choose one."
    for side in inputs.sides:
        if side.metric not in _METRICS or (side.metric == "correlation" and is_sparse(side.points)):
            return (
                "approximate=True needs coordinates under the euclidean, cosine or haversine metric, or dense ones "
                f"under correlation, and {side.argument} has others. "
                "For estimates of the overall scores, pass n_queries=1000 instead."
            )
    return None


def check_depth(largest_k: int) -> int:
    return check_whole(largest_k, "the largest k", 1, _LARGEST_K, " under approximate=True")


def of_every_point(
    job: ExactJob, sides: Sequence[Side], graph: NeighborGraph | None, scheduler: Scheduler, seed: int
) -> list[Record]:
    """Give each embedding's estimates, or none if the plan is exact."""
    if not job.plan.is_approximate:
        return []
    from corank._engines.approximate.job import estimate

    return list(estimate(_steps(job, scheduler, seed), sides, graph))


def neighbors_in_data(job: ExactJob, data: Side, scheduler: Scheduler, seed: int) -> Array:
    """Estimate every point's nearest, as far as the job's plan goes."""
    from corank._engines.approximate.graphs import find_neighbors

    with single_threaded_blas():
        return find_neighbors(_steps(job, scheduler, seed), 0, data).neighbors


def audited(estimates: Record, exact: Record, job: ExactJob, scheduler: Scheduler) -> Record:
    """Join the estimates with the exact values of a few queries.

    Estimates that fail this audit give way to exact values, for which it then shows no error.
    """
    record = audit.with_estimates(exact, estimates)
    if not _is_poor(record):
        return record
    everyone = np.arange(job.plan.n)
    warn_if_long(job, len(everyone), (), scheduler)
    data, embedding = job.run(everyone, scheduler)
    return audit.with_estimates(exact, job.record(everyone, data=data, embedding=embedding))


def _steps(job: ExactJob, scheduler: Scheduler, seed: int) -> "Steps":
    from corank._engines.approximate.graphs import Steps

    return Steps(job, scheduler, seed, partial(warn_if_long, job, surveys=(), scheduler=scheduler))


def _is_poor(record: Record) -> bool:
    for measure, k in readout.available(record):
        if measure.name not in TIE_SENSITIVE:
            continue
        (estimate, exact), (spread, correlation) = audit.scores(record, measure, k), audit.agreement(record, measure, k)
        is_scattered = spread > _POOR_MEAN_ERROR and not correlation >= _POOR_CORRELATION
        if abs(estimate - exact) > _POOR_MEAN_ERROR or is_scattered:
            return True
    return False
