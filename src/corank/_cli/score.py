"""`corank score`: files to a request, and its result to the screen and to files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from corank._api.baseline import check_baseline, run_with_baseline
from corank._cli import output
from corank._cli.console import note
from corank._cli.delivery import Writer, deliver, on_cluster
from corank._cli.gate import CommandGate, described
from corank._cli.gate_flags import GateFlags
from corank._cli.outputs import Outputs
from corank._cli.paper_flags import PaperFlags
from corank._cli.reading import InputFiles
from corank._core.checks import check_whole
from corank._core.errors import InputError
from corank._core.options import Options
from corank._core.printable import printable
from corank._io.files.writers import check_outputs, write_table
from corank._measures.table import find_measure
from corank._results.comparison import Comparison


def run_score(
    sources: InputFiles,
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
    gate = CommandGate.of(gate_flags)
    if outputs.as_json and paper.has_table:
        raise InputError("Choose one of --json, --latex and --markdown.")
    in_table = [name for name in paper.measures if find_measure(name).needs]
    check_baseline(baseline)
    tables, others = filter(None, [outputs.points, curves]), filter(None, [outputs.save, outputs.report])
    check_outputs(tables, others, [*sources.paths(), *filter(None, [gate_flags.against])])

    with on_cluster(replace(options, extra=[*options.extra, *gate.extra, *in_table]), scheduler) as options:
        read = sources.read(options)
        names = read.names
        gate, request = gate.fitted(read.request, names)
        for count in candidates:
            check_whole(count, "--candidates", 1, request.n - 1)
        comparison = Comparison(read.described(run_with_baseline(request, names, baseline)))
        verdict = gate.judge({name: comparison[name] for name in names}, request, *read.dropped)

    writers: list[Writer] = [
        (outputs.points, lambda path: write_table(output.points_table(comparison), path)),
        (curves, lambda path: write_table(output.curves_table(comparison), path)),
    ]
    more: dict[str, Any] = {} if verdict is None else {"gate": described(verdict)}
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
    if verdict is None:
        return True
    for line in [*(check.message for check in verdict.failures), *(f"Warning: {each}" for each in verdict.warnings)]:
        note(line)
    return verdict.passed


def _for_a_paper(comparison: Comparison, paper: PaperFlags) -> str:
    """The paragraph goes to standard error, so that the table alone can be sent to a file."""
    from corank._api.papers import table

    made = table(comparison, paper.measures or None, list(comparison._any.local_k))
    if paper.methods:
        note(made.methods())
    return (made.to_latex() if paper.latex else made.to_markdown()).rstrip()
