"""The front door of a diagnosis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from corank._api.request import Request
from corank._api.run import run_with_spaces
from corank._core.checks import as_several, check_whole
from corank._core.errors import InputError, noting_warnings
from corank._core.inputs import Side
from corank._core.metrics import ANGULAR_METRICS
from corank._core.options import Options
from corank._core.types import Array, Floats
from corank._measures.measure import Spaces
from corank._measures.table import check_k, needs_of
from corank._results.analysis import Analysis
from corank._results.diagnosis import Diagnosis

FEWEST_POINTS = 30
NEIGHBORS = 20  # that the thresholds are calibrated for


def diagnose(data: Any, embedding: Any, labels: Any = None, k: int | None = None, **options: Any) -> Diagnosis:
    """Say what may be read from a picture of two or three columns, and what is wrong with it.

    `labels` name its islands, and are checked as groups too. `k` is the neighborhood size of the claim about
    neighbors and of the per-point scores; findings always look at 20. Other options are `analyze`'s, but `max_k` is as
    small as will do, unless it is given.
    """
    with noting_warnings() as input_warnings:
        request = Request.check(data, {"embedding": embedding}, Options.of(options, labels=labels))
    return diagnose_request(request, k, input_warnings, keeps_max_k="max_k" in options)


def diagnose_request(request: Request, k: int | None, input_warnings: Sequence[str], *, keeps_max_k: bool) -> Diagnosis:
    if reason := why_not_a_picture(request, request.inputs.sides[1]):
        raise InputError(reason)
    request, k = looking_far_enough(request, k, keeps_max_k=keeps_max_k)
    [analysis], spaces = run_with_spaces(request, input_warnings)
    return examined(analysis, k, spaces)


def neighbors_for(n: int) -> int:
    return min(NEIGHBORS, n // 4)


def looking_far_enough(request: Request, k: int | None, *, keeps_max_k: bool) -> tuple[Request, int]:
    """The request with what a diagnosis needs, and the k of its scores."""
    options, looked_at = request.options, neighbors_for(request.n)
    given = [] if options.local_k is None else [check_whole(each, "local_k", 1) for each in as_several(options.local_k)]
    k = check_k("trustworthiness", min(given, default=looked_at) if k is None else k, request.n)
    local_k = sorted({k, looked_at, *given})
    needs_every_k = (
        any("every_k" in needs_of(name) for name in request.extra | request.further) and not options.approximate
    )
    max_k = options.max_k if keeps_max_k or needs_every_k else local_k[-1]
    if max_k is not None:
        check_whole(max_k, "max_k", local_k[-1], request.n - 1, ", since a diagnosis looks that far")
    return replace(request, options=replace(options, local_k=local_k, max_k=max_k)), k


def examined(analysis: Analysis, k: int, spaces: Spaces) -> Diagnosis:
    from corank._diagnosis.examine import examine

    # These grow as the square of a length, and the picture's sizes do not.
    power = 0.5 if analysis.options["metric"] in (*ANGULAR_METRICS, "sqeuclidean") else 1

    def lengths(rows: Array, columns: Array) -> Floats:
        return spaces.lengths(0, rows, columns) ** power

    return examine(analysis, k, neighbors_for(analysis.n_ranked), lengths)


def why_not_a_picture(request: Request, side: Side) -> str | None:
    if request.inputs.reference:
        return (
            "A diagnosis is of a whole picture. Diagnose both sets as one, or score the new points with corank.analyze."
        )
    if "dot" in (request.options.metric, side.metric) or side.metric == "bits":
        return f"A diagnosis needs distances in the data, and a picture in {side.argument}. Use cosine in place of dot."
    if not isinstance(side.points, np.ndarray) or side.points.shape[1] not in (2, 3):
        return (
            f"A diagnosis is of a picture, so {side.argument} must be a dense table of two or three columns. Give the "
            "two that you plot, or score it with corank.analyze or corank score."
        )
    if request.n < FEWEST_POINTS:
        return (
            f"A diagnosis needs at least {FEWEST_POINTS} points to tell a group from chance; got {request.n}. "
            "Score them with corank.analyze or corank score."
        )
    if (side.points == side.points[0]).all():
        return f"All points of {side.argument} are on one spot, so it shows nothing. Make it again."
    if request.options.n_queries not in (None, request.n):
        return "A diagnosis needs the neighbors of every point. Leave n_queries out."
    return None
