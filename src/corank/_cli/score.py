"""`corank score`: files to a request, and its result to the screen and to files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from corank._api.request import Request
from corank._api.run import run
from corank._cli import output
from corank._cli.console import note
from corank._cli.delivery import Writer, deliver, on_cluster
from corank._cli.outputs import Outputs
from corank._cli.reading import Sources
from corank._cli.thresholds import Threshold
from corank._core.checks import check_choice
from corank._core.containers import is_sparse
from corank._core.errors import InputError, noting_warnings
from corank._core.inputs import Side
from corank._core.options import Options
from corank._io.files.writers import check_outputs, write_table
from corank._measures.table import check_k
from corank._results.comparison import Comparison


def run_score(
    sources: Sources,
    options: Options,
    outputs: Outputs,
    *,
    curves: Path | None,
    baseline: str | None,
    scheduler: str | None,
    fail_under: Sequence[str],
) -> bool:
    """Whether every threshold was met."""
    thresholds = [Threshold.parse(argument) for argument in fail_under]
    if baseline is not None:
        check_choice(baseline.lower(), "--baseline", ["pca"])
    tables, others = filter(None, [outputs.points, curves]), filter(None, [outputs.save, outputs.report])
    check_outputs(tables, others, sources.paths())
    # Naming a measure as an extra checks, before the pass, that the pass can give it.
    needed = [threshold.measure.name for threshold in thresholds if threshold.measure.needs]
    options = replace(options, extra=[*options.extra, *needed])

    with on_cluster(options, scheduler) as options:
        with noting_warnings() as input_warnings:
            read = sources.read(options)
        request, names = _with_pca(read.request) if baseline else read.request, read.names
        for threshold in thresholds:
            for k in request.plan(()).local_k if threshold.measure.takes_k else ():
                check_k(threshold.measure.name, k, request.n)
        baseline_name = ["pca (baseline)" if "pca" in names else "pca"] if baseline else []
        analyses = dict(zip(names + baseline_name, run(request, input_warnings), strict=True))
    comparison = Comparison(read.described(analyses))

    writers: list[Writer] = [
        (outputs.points, lambda path: write_table(output.points_table(comparison), path)),
        (curves, lambda path: write_table(output.curves_table(comparison), path)),
    ]
    as_json = output.as_json(comparison, read.accounts) if outputs.as_json else None
    deliver(comparison if len(comparison) > 1 else comparison[names[0]], outputs, writers, as_json, comparison)
    if not as_json and any(comparison[name]._is_a_picture for name in names):
        note("To learn in words which gaps, groups and points mislead, run corank diagnose on the same files.")
    misses = [line for threshold in thresholds for line in threshold.misses({name: comparison[name] for name in names})]
    for line in misses:
        note(line)
    return not misses


def _with_pca(request: Request) -> Request:
    """Add the data's principal components, as many as the first embedding has columns."""
    from sklearn.decomposition import PCA

    data, first, *_ = sides = request.inputs.sides
    if data.metric == "precomputed":
        raise InputError("--baseline pca needs the data's coordinates, but the data is precomputed. Leave it out.")
    wanted = 2 if first.metric == "precomputed" else first.points.shape[1]
    points = data.points.astype(np.float64) / (abs(data.points).max() or 1)  # so that no square overflows
    components = max(1, min(wanted, min(points.shape) - is_sparse(points)))
    coordinates = PCA(components, random_state=0).fit_transform(points) * abs(data.points).max()
    return replace(
        request,
        inputs=replace(request.inputs, sides=[*sides, Side("the PCA baseline", coordinates, "euclidean")]),
    )
