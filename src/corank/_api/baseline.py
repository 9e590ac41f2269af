"""The plain PCA that any embedding ought to beat."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corank._api.stages.check import Request
from corank._api.stages.plan import plan
from corank._api.stages.read_out import read_out
from corank._api.stages.run import run
from corank._core import shim
from corank._core.checks import check_choice
from corank._core.containers import is_sparse
from corank._core.errors import InputError
from corank._core.inputs import Side
from corank._results.analysis import Analysis


def check_baseline(baseline: Any) -> None:
    if baseline is not None:
        check_choice(baseline.lower() if isinstance(baseline, str) else baseline, "baseline", ["pca"])


def run_with_baseline(request: Request, names: Sequence[str], baseline: str | None) -> dict[str, Analysis]:
    """The analysis of each embedding by its name, and then that of the baseline, if there is one."""
    check_baseline(baseline)
    if baseline is None:
        return dict(zip(names, read_out(run(plan(request))), strict=True))
    *given, pca = read_out(run(plan(request.with_embeddings([_principal_components(request)]))))
    name = "pca"
    while name in names:
        name += " (baseline)"
    # The mark keeps a gate from judging it.
    marked = pca._described_as(baseline="pca")
    return dict(zip([*names, name], [*given, marked], strict=True))


def _principal_components(request: Request) -> Side:
    """As many as the first embedding has columns. New points are projected on those of their reference set."""
    from sklearn.decomposition import PCA

    data, first, *_ = request.inputs.sides
    if data.metric in ("precomputed", "bits"):
        raise InputError(f"The PCA baseline needs the data's coordinates, but the data is {data.metric}. Leave it out.")
    wanted = 2 if first.metric == "precomputed" else first.points.shape[1]
    points = (data.points if is_sparse(data.points) else shim.to_host(data.points)).astype(np.float64)
    largest = abs(points).max() or 1
    points /= largest  # so that no square overflows
    reference = request.inputs.reference
    fitted = points[: len(reference.kept)] if reference else points
    pca = PCA(max(1, min(wanted, min(fitted.shape) - is_sparse(points))), random_state=0)
    coordinates = pca.fit(fitted).transform(points) if reference else pca.fit_transform(points)
    return Side("the PCA baseline", coordinates * largest, "euclidean")
