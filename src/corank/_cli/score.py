"""`corank score`: files to a request, and its result to the screen and to files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from corank._api.request import Request
from corank._api.run import run
from corank._cli import output
from corank._cli.console import note
from corank._cli.delivery import Writer, deliver, on_cluster
from corank._cli.gate import Gate
from corank._cli.gate_flags import GateFlags
from corank._cli.outputs import Outputs
from corank._cli.paper_flags import PaperFlags
from corank._cli.reading import Sources
from corank._core.checks import check_choice, check_whole
from corank._core.containers import is_sparse
from corank._core.errors import InputError, noting_warnings
from corank._core.inputs import Side
from corank._core.options import Options
from corank._core.printable import printable
from corank._io.files.writers import check_outputs, write_table
from corank._measures.table import find_measure
from corank._results.comparison import Comparison


def run_score(
    sources: Sources,
    options: Options,
    outputs: Outputs,
    gate_flags: GateFlags,
    paper: PaperFlags,
    *,
    curves: Path | None,
    candidates: Sequence[int],
    baseline: str | None,
    scheduler: str | None,
) -> bool:
    """Whether the gate passed."""
    gate = Gate.of(gate_flags)
    if outputs.as_json and paper.has_table:
        raise InputError("Choose one of --json, --latex and --markdown.")
    in_table = [name for name in paper.measures if find_measure(name).needs]
    if baseline is not None:
        check_choice(baseline.lower(), "--baseline", ["pca"])
    tables, others = filter(None, [outputs.points, curves]), filter(None, [outputs.save, outputs.report])
    check_outputs(tables, others, [*sources.paths(), *filter(None, [gate_flags.against])])

    with on_cluster(replace(options, extra=[*options.extra, *gate.extra, *in_table]), scheduler) as options:
        with noting_warnings() as input_warnings:
            read = sources.read(options)
        names = read.names
        gate, request = gate.fitted(_with_pca(read.request) if baseline else read.request, names)
        for count in candidates:
            check_whole(count, "--candidates", 1, request.n - 1)
        baseline_name = ["pca (baseline)" if "pca" in names else "pca"] if baseline else []
        analyses = dict(zip(names + baseline_name, run(request, input_warnings), strict=True))
    comparison = Comparison(read.described(analyses))
    verdict = gate.judge({name: comparison[name] for name in names}, *read.dropped)

    writers: list[Writer] = [
        (outputs.points, lambda path: write_table(output.points_table(comparison), path)),
        (curves, lambda path: write_table(output.curves_table(comparison), path)),
    ]
    more: dict[str, Any] = {"gate": verdict.described()} if verdict else {}
    instead = None
    if outputs.as_json:
        more |= {"methods": comparison.methods()} if paper.methods else {}
        instead = output.as_json(comparison, read.accounts, candidates, more)
    elif paper.has_table:
        instead = _for_a_paper(comparison, paper)
    deliver(comparison if len(comparison) > 1 else comparison[names[0]], outputs, writers, instead, comparison)
    if candidates and not instead:
        print(f"\n{output.describe_recall(comparison, candidates)}", flush=True)
    if paper.methods and not instead:
        print(f"\n{printable(comparison.methods())}", flush=True)
    if not (instead or request.inputs.reference) and any(comparison[name]._is_a_picture for name in names):
        note("To learn in words which gaps, groups and points mislead, run corank diagnose on the same files.")
    if verdict:
        for line in [
            *(check.message for check in verdict.checks if not check.passed),
            *(f"Warning: {each}" for each in verdict.warnings),
        ]:
            note(line)
    return not verdict or verdict.passed


def _for_a_paper(comparison: Comparison, paper: PaperFlags) -> str:
    """The paragraph goes to standard error, so that the table alone can be sent to a file."""
    from corank._api.papers import table

    made = table(comparison, paper.measures or None, list(comparison._any.local_k))
    if paper.methods:
        note(made.methods())
    return (made.to_latex() if paper.latex else made.to_markdown()).rstrip()


def _with_pca(request: Request) -> Request:
    """Add the data's principal components, as many as the first embedding has columns."""
    from sklearn.decomposition import PCA

    data, first, *_ = request.inputs.sides
    if data.metric in ("precomputed", "bits"):
        raise InputError(f"--baseline pca needs the data's coordinates, but the data is {data.metric}. Leave it out.")
    wanted = 2 if first.metric == "precomputed" else first.points.shape[1]
    points = data.points.astype(np.float64) / (abs(data.points).max() or 1)  # so that no square overflows
    reference = request.inputs.reference
    fitted = points[: len(reference.kept)] if reference else points
    pca = PCA(max(1, min(wanted, min(fitted.shape) - is_sparse(points))), random_state=0)
    coordinates = (pca.fit(fitted).transform(points) if reference else pca.fit_transform(points)) * abs(
        data.points
    ).max()
    return request.with_embeddings([Side("the PCA baseline", coordinates, "euclidean")])
