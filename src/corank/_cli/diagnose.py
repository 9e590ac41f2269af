"""`corank diagnose`."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from corank._api.diagnose import KINDS_OF_FINDING, diagnose_request
from corank._api.gating.judging import check_dropped
from corank._cli import output
from corank._cli.console import note
from corank._cli.delivery import deliver, image_writer, on_cluster
from corank._cli.diagnose_flags import DiagnoseFlags
from corank._cli.outputs import Outputs
from corank._cli.reading import InputFiles
from corank._core.checks import check_choice
from corank._core.errors import InputError
from corank._core.options import Options
from corank._io.files.writers import check_outputs, write_table
from corank._results.diagnosis import Diagnosis


def run_diagnose(
    sources: InputFiles,
    options: Options,
    outputs: Outputs,
    flags: DiagnoseFlags,
    *,
    scheduler: str | None,
) -> bool:
    """Tell whether it passes: it has no finding of the kinds in `--fail-on`. Every "no" has a finding."""
    fail_on, plot = flags.fail_on, flags.plot
    kinds = {
        check_choice(kind.strip().lower(), "--fail-on", (*KINDS_OF_FINDING, "any"))
        for each in fail_on
        for kind in each.split(",")
    }
    questions = {"between": _groups(flags.between, "--between", 2), "explain": _groups(flags.explain, "--explain", 1)}
    if flags.max_dropped is not None and not 0 <= flags.max_dropped <= 1:
        raise InputError(f"--max-dropped is a share from 0 to 1; got {flags.max_dropped}.")
    if len(sources.files) + len(sources.bases) > 2:
        raise InputError("A diagnosis is of one picture. Give one embedding, or one --basis.")
    draw = image_writer(plot, "findings")
    check_outputs(filter(None, [outputs.points]), filter(None, [outputs.save, outputs.report, plot]), sources.paths())
    with on_cluster(options, scheduler) as options:
        read = sources.read(options)
        diagnosis = diagnose_request(
            read.request, None, keeps_max_k=options.max_k is not None, annotations=read.annotations
        )
    [analysis] = read.described({read.names[0]: diagnosis.analysis}).values()
    diagnosis = replace(diagnosis, analysis=analysis)

    def write_points(path: Path) -> None:
        write_table(output.with_identifiers(diagnosis.points(), analysis), path)

    answers, refusal = _answers(diagnosis, questions)
    more = {name: [each.to_dict() for each in of_kind] for name, of_kind in answers.items() if of_kind}
    instead = output.diagnosis_as_json(diagnosis, read.accounts, more) if outputs.as_json else None
    deliver(diagnosis, outputs, [(outputs.points, write_points), (plot, lambda path: draw(diagnosis, path))], instead)
    for answer in () if outputs.as_json else (each for of_kind in answers.values() for each in of_kind):
        print(f"\n{answer}")
    if refusal:
        raise refusal
    failing = [finding for finding in diagnosis.findings if kinds & {finding.kind, "any"}]
    for finding in failing:
        note(f"Fails on {finding.kind}: {finding.text}")
    if (kinds or flags.max_dropped is not None) and not (
        check := check_dropped(*read.dropped, flags.max_dropped)
    ).passed:
        note(f"Fails on --max-dropped: {check.message}")
        return False
    return not failing


def _groups(given: Sequence[str], flag: str, fewest: int) -> list[list[str]]:
    pairs = [[name.strip() for name in names] for names in csv.reader(given, skipinitialspace=True)]
    if any(not fewest <= len(names) <= 2 for names in pairs):
        raise InputError(f'{flag} takes two names, as in {flag} A,B. Put "quotes" around a name that has a comma.')
    return pairs


def _answers(
    diagnosis: Diagnosis, questions: dict[str, list[list[str]]]
) -> tuple[dict[str, list[Any]], InputError | None]:
    """An island's name is known only after the long work, which a wrong name must not cost."""
    try:
        return {name: [getattr(diagnosis, name)(*each) for each in groups] for name, groups in questions.items()}, None
    except InputError as error:
        return {}, error
