"""`corank score`: files to a request, and its result to the screen and to files."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from corank import _pass
from corank._cli import output
from corank._cli.console import note
from corank._cli.thresholds import Threshold
from corank._errors import InputError, import_extra, noting_warnings
from corank._files.gather import gather, locate
from corank._files.readers import Location
from corank._files.table import Hints
from corank._files.writers import check_outputs, write_table
from corank._input.arrays import is_sparse
from corank._input.options import as_several, check_choice
from corank._input.points import Side
from corank._measures.table import check_k
from corank._request import Options, Request
from corank._results.comparison import Comparison

_SECONDS_TO_REACH_A_SCHEDULER = 10


@dataclass(frozen=True)
class Outputs:
    as_json: bool
    points: Path | None
    curves: Path | None
    save: Path | None
    report: Path | None


def run_score(
    files: Sequence[str],
    labels: str | None,
    options: Options,
    hints: Hints,
    outputs: Outputs,
    *,
    baseline: str | None,
    scheduler: str | None,
    fail_under: Sequence[str],
) -> bool:
    """Whether every threshold was met."""
    thresholds = [Threshold.parse(argument) for argument in fail_under]
    hints.check()
    if baseline is not None:
        check_choice(baseline.lower(), "--baseline", ["pca"])
    locations = [locate(argument) for argument in files]
    names = _names(locations[1:])
    sources = [location.path for location in [*locations, Location.find(labels or "")] if location]
    check_outputs(filter(None, [outputs.points, outputs.curves]), filter(None, [outputs.save, outputs.report]), sources)
    # Naming a measure as an extra checks, before the pass, that the pass can give it.
    needed = [threshold.measure.name for threshold in thresholds if threshold.measure.needs]
    options = replace(options, extra=[*(name.lower() for name in as_several(options.extra)), *needed])

    with ExitStack() as stack:
        if scheduler:
            client = import_extra("distributed", "dask").Client(scheduler, timeout=_SECONDS_TO_REACH_A_SCHEDULER)
            options = replace(options, client=stack.enter_context(client))
        with noting_warnings() as input_warnings:
            request = _request(locations, labels, options, hints)
        if baseline:
            request = _with_pca(request)
        for threshold in thresholds:
            for k in request.plan(with_bands=False).local_k if threshold.measure.takes_k else ():
                check_k(threshold.measure.name, k, request.n)
        baseline_name = ["pca (baseline)" if "pca" in names else "pca"] if baseline else []
        comparison = Comparison(dict(zip(names + baseline_name, _pass.run(request, input_warnings), strict=True)))

    _deliver(comparison, outputs)
    misses = [line for threshold in thresholds for line in threshold.misses({name: comparison[name] for name in names})]
    for line in misses:
        note(line)
    return not misses


def _names(embeddings: Sequence[Location]) -> list[str]:
    stems = [location.stem for location in embeddings]
    names = [
        stem if stems.count(stem) == 1 else str(location) for stem, location in zip(stems, embeddings, strict=True)
    ]
    for name, location in zip(names, embeddings, strict=True):
        if names.count(name) > 1:
            raise InputError(f"{name} is given twice as an embedding.")
        if location.ending == ".h5ad" and not location.key:
            raise InputError(f"Choose the embedding in {location}, as in {location}:X_umap.")
    return names


def _request(locations: Sequence[Location], labels: str | None, options: Options, hints: Hints) -> Request:
    metrics = options.check_alone()[:2]
    found = gather(locations, [metrics[number > 0] == "precomputed" for number in range(len(locations))], labels, hints)
    for line in found.report:
        note(line)
    embeddings = {
        f"the embedding {location}": array for location, array in zip(locations[1:], found.arrays[1:], strict=True)
    }
    request = Request.check(
        found.arrays[0], embeddings, replace(options, labels=found.labels), f"the data {locations[0]}"
    )
    return replace(request, inputs=replace(request.inputs, index=found.ids))


def _with_pca(request: Request) -> Request:
    """Add the data's principal components, as many as the first embedding has columns."""
    from sklearn.decomposition import PCA

    data, first, *_ = sides = request.inputs.sides
    if data.metric == "precomputed":
        raise InputError("--baseline pca needs the data's coordinates, but the data is precomputed.")
    wanted = 2 if first.metric == "precomputed" else first.points.shape[1]
    points = data.points.astype(np.float64) / (abs(data.points).max() or 1)  # so that no square overflows
    components = max(1, min(wanted, min(points.shape) - is_sparse(points)))
    coordinates = PCA(components, random_state=0).fit_transform(points) * abs(data.points).max()
    return replace(
        request,
        inputs=replace(request.inputs, sides=[*sides, Side("the PCA baseline", coordinates, "euclidean")]),
    )


def _deliver(comparison: Comparison, outputs: Outputs) -> None:
    result = comparison if len(comparison) > 1 else next(iter(comparison.values()))
    # Warnings have gone to standard error already.
    table = "\n".join(line for line in str(result).splitlines() if not line.startswith("Warning: ")).rstrip()
    print(output.as_json(comparison) if outputs.as_json else table, flush=True)
    if outputs.save:
        result.save(outputs.save)
    if outputs.points:
        write_table(output.points_table(comparison), outputs.points)
    if outputs.curves:
        write_table(output.curves_table(comparison), outputs.curves)
    if outputs.report:
        from corank._report.page import report

        report(comparison, outputs.report)
    for path in filter(None, [outputs.save, outputs.points, outputs.curves, outputs.report]):
        note(f"Wrote {path}.")
