"""`corank sweep`."""

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corank._api.sweep import sweep_request
from corank._cli import output
from corank._cli.delivery import deliver, image_writer, on_cluster
from corank._cli.outputs import Outputs
from corank._cli.reading import Sources
from corank._core.checks import check_choice
from corank._core.errors import InputError, noting_warnings
from corank._core.metrics import check_metric
from corank._core.options import Options
from corank._io.files.writers import check_outputs, write_table


def run_sweep(
    sources: Sources,
    options: Options,
    outputs: Outputs,
    *,
    method: str,
    settings: Sequence[str],
    seeds: int,
    null: bool,
    cache: Path | None,
    plot: Path | None,
    scheduler: str | None,
) -> None:
    grid, draw = _grid(settings), image_writer(plot, "runs")
    check_outputs(filter(None, [outputs.points]), filter(None, [outputs.save, outputs.report, plot]), sources.paths())
    estimator = _estimator(
        check_choice(method.lower(), "--method", ("pca", "tsne", "umap")), check_metric(options.metric, "metric")
    )
    with on_cluster(options, scheduler) as options:
        with noting_warnings() as input_warnings:
            read = sources.read(options, needs_embedding=False)
        if method.lower() == "tsne" and not hasattr(read.request.inputs.sides[0].points, "__array_interface__"):
            estimator.set_params(init="random")  # it cannot start from the PCA of sparse data or of distances
        runs = sweep_request(read.request, None, estimator, grid, seeds, null, cache, input_warnings)
    writers = [
        (outputs.points, lambda path: write_table(output.runs_points_table(runs), path)),
        (plot, lambda path: draw(runs, path)),
    ]
    deliver(runs, outputs, writers, output.runs_as_json(runs, read.accounts) if outputs.as_json else None)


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


def _estimator(method: str, metric: Any) -> Any:
    if method == "pca":
        from sklearn.decomposition import PCA

        if metric == "precomputed":
            raise InputError("PCA needs coordinates, but the data is precomputed. Choose --method tsne or umap.")
        return PCA(2)
    if method == "tsne":
        from sklearn.manifold import TSNE

        return TSNE(metric=metric)
    try:
        from umap import UMAP
    except ImportError as error:
        raise InputError("--method umap needs umap-learn. Run: pip install umap-learn") from error
    return UMAP(metric={"cityblock": "manhattan"}.get(metric, metric), n_jobs=1)
