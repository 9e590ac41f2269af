"""`corank diagnose`."""

from dataclasses import replace
from pathlib import Path

from corank._api.diagnose import diagnose_request
from corank._cli import output
from corank._cli.console import note
from corank._cli.delivery import deliver, image_writer, on_cluster
from corank._cli.diagnose_flags import DiagnoseFlags
from corank._cli.outputs import Outputs
from corank._cli.reading import Sources
from corank._core.checks import check_choice
from corank._core.errors import InputError, noting_warnings
from corank._core.options import Options
from corank._io.files.writers import check_outputs, write_table
from corank._results.findings import KINDS


def run_diagnose(
    sources: Sources,
    options: Options,
    outputs: Outputs,
    flags: DiagnoseFlags,
    *,
    scheduler: str | None,
) -> bool:
    """Whether there is no finding of the kinds in `fail_on`."""
    fail_on, plot = flags.fail_on, flags.plot
    kinds = {
        check_choice(kind.strip().lower(), "--fail-on", (*KINDS, "any")) for each in fail_on for kind in each.split(",")
    }
    if len(sources.files) + len(sources.bases) > 2:
        raise InputError("A diagnosis is of one picture. Give one embedding, or one --basis.")
    draw = image_writer(plot, "findings")
    check_outputs(filter(None, [outputs.points]), filter(None, [outputs.save, outputs.report, plot]), sources.paths())
    with on_cluster(options, scheduler) as options:
        with noting_warnings() as input_warnings:
            read = sources.read(options)
        diagnosis = diagnose_request(read.request, None, input_warnings, keeps_max_k=options.max_k is not None)
    [analysis] = read.described({read.names[0]: diagnosis.analysis}).values()
    diagnosis = replace(diagnosis, analysis=analysis)

    def write_points(path: Path) -> None:
        write_table(output.with_identifiers(diagnosis.points(), analysis), path)

    as_json = output.diagnosis_as_json(diagnosis, read.accounts) if outputs.as_json else None
    deliver(diagnosis, outputs, [(outputs.points, write_points), (plot, lambda path: draw(diagnosis, path))], as_json)
    failing = [finding for finding in diagnosis.findings if kinds & {finding.kind, "any"}]
    for finding in failing:
        note(f"Fails on {finding.kind}: {finding.text}")
    return not failing
