"""`corank sweep`."""

import ast
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from corank._api.sweep import Sweep, sweep_request
from corank._cli import output
from corank._cli.delivery import deliver, image_writer, on_cluster
from corank._cli.draw import write_picture
from corank._cli.outputs import Outputs
from corank._cli.reading import InputFiles
from corank._cli.sweep_flags import SweepFlags
from corank._core.checks import check_choice
from corank._core.errors import InputError, import_extra
from corank._core.metrics import FITTED_METRICS, check_metric
from corank._core.options import Options
from corank._io.files.writers import check_outputs, write_table

_METHODS = ("pca", "tsne", "umap")


def run_sweep(
    sources: InputFiles,
    options: Options,
    outputs: Outputs,
    flags: SweepFlags,
    path_of_picture: Path | None,
    scheduler: str | None,
) -> None:
    draw = image_writer(flags.plot, "runs")
    check_outputs(
        filter(None, [outputs.points, path_of_picture]),
        filter(None, [outputs.save, outputs.report, flags.plot]),
        sources.paths(),
    )
    names = [
        check_choice(name.strip(), "--method", _METHODS)
        for each in flags.methods or ["tsne"]
        for name in each.split(",")
    ]

    def planned(has_dense_points: bool) -> Sweep:
        estimators = {
            name: _estimator(name, check_metric(options.metric, "metric"), has_dense_points) for name in names
        }
        methods = _with_grids(estimators, _grid(flags.settings))
        method, grid = methods[names[0]] if len(methods) == 1 else (methods, None)
        return Sweep.of(method, grid, flags.seeds, flags.null, flags.cache, None, flags.supervised, options.seed)

    with on_cluster(planned(True).with_own_metrics(options), scheduler) as scoring:
        read = sources.read(scoring, needs_embedding=False)
        points = read.request.inputs.sides[0].points
        runs = sweep_request(read.request, planned(hasattr(points, "__array_interface__")))
    writers = [
        (path_of_picture, lambda path: write_picture(runs.analysis(), path)),
        (outputs.points, lambda path: write_table(output.runs_points_table(runs), path)),
        (flags.plot, lambda path: draw(runs, path)),
    ]
    more = {"choice": runs.choice, "disagreements": runs.disagreements().to_dict("records")}
    deliver(runs, outputs, writers, output.runs_as_json(runs, read.accounts, more=more) if outputs.as_json else None)


def _with_grids(estimators: dict[str, Any], grid: dict[str, list[Any]]) -> dict[str, tuple[Any, dict[str, Any]]]:
    """Each method gets the settings that it has. One that none has goes to all, which refuse it."""
    known = {name for estimator in estimators.values() for name in estimator.get_params()}
    return {
        method: (
            estimator,
            {name: values for name, values in grid.items() if name in estimator.get_params() or name not in known},
        )
        for method, estimator in estimators.items()
    }


def _grid(settings: Sequence[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for setting in settings:
        name, _, values = setting.partition("=")
        if not name.strip() or not values.strip():
            raise InputError(f"--set takes NAME=VALUES, as in perplexity=5,30; got {setting!r}.")
        grid.setdefault(name.strip(), []).extend(_value(each.strip()) for each in values.split(","))
    return grid


def _value(typed: str) -> Any:
    try:
        return ast.literal_eval(typed)
    except (ValueError, SyntaxError):
        return typed


def _estimator(method: str, metric: Any, has_dense_points: bool) -> Any:
    if method == "pca":
        from sklearn.decomposition import PCA

        if metric == "precomputed":
            raise InputError("PCA needs coordinates, but the data is precomputed. Choose --method tsne or umap.")
        return PCA(2)
    if method == "tsne":
        from sklearn.manifold import TSNE
        from sklearn.neighbors import VALID_METRICS

        _check_metric(method, metric, VALID_METRICS["brute"])
        # It cannot start from the PCA of sparse data or of distances.
        return TSNE(metric=metric, init="pca" if has_dense_points else "random")
    umap, metric = import_extra("umap", "draw"), {"cityblock": "manhattan"}.get(metric, metric)
    _check_metric(method, metric, [*umap.distances.named_distances, "precomputed"])
    return umap.UMAP(metric=metric, n_jobs=1)


def _check_metric(method: str, metric: str, known: Container[str]) -> None:
    if metric not in known or metric in FITTED_METRICS:
        instead = "--scale standard, which gives the same distances" if metric == "seuclidean" else "another --metric"
        raise InputError(f"--method {method} cannot fit by the {metric} metric. Pass {instead}.")
