"""How a result was scored and drawn, in words."""

import re
from dataclasses import dataclass

from corank._core.errors import counted
from corank._report.subject import Subject
from corank._results.analysis import Analysis
from corank._results.runs_text import SUPERVISED


@dataclass(frozen=True)
class Account:
    scope: str  # under the page's title, and on every image that it exports
    drawn: str  # under the pictures
    method: list[str]  # in "How this was computed"
    warnings: list[str]


def account_of(subject: Subject) -> Account:
    first, runs = subject.first, subject.runs
    scope = " ".join(dict.fromkeys(each._readout.scope for each in subject.analyses))
    scope = re.sub(r", up to k = (\d+)", r", by their \1 nearest neighbors", scope)
    drawn = f"All {first.n_ranked:,} points are drawn."
    if first.sampled:
        drawn += f" {len(first.queries):,} of them, chosen at random, were scored."
    ranking = (
        f"corank {first._readout.version} ranked all other points by their distance from each "
        f"{'sampled ' * first.sampled}point, in the data and in the embedding, and compared those ranks. "
        "The ranks are exact."
    )
    if first.n_reference:
        drawn = drawn.replace("points are", "new points are") + " The reference set lies behind them, in gray."
        ranking = ranking.replace("all other points", "the reference points").replace(" point, in", " new point, in")
    if any(analysis.approximate for analysis in subject.analyses):
        drawn += " Their scores, neighbors and ranks are estimates."
        ranking = (
            f"corank {first._readout.version} searched for each point's neighbors approximately, and estimated far "
            "ranks from a sample."
        )
    analyses, failures = subject.analyses, []
    if runs:
        analyses = [run.analysis for of_setting in runs._runs.values() for run in of_setting]
        scope = f"{counted(len(analyses), 'run')} of {counted(len(runs.settings), 'setting')}. {scope}"
        drawn += " Each picture is the best run of its setting."
        failures = [f"{each.setting} failed with seed {each.seed}: {each.message}" for each in runs.failures]
    cautions = [SUPERVISED] * bool(runs and runs._fitting.is_supervised)
    warnings = [message for analysis in analyses for message in analysis.warnings]
    method = [ranking, subject.pictures._metrics(), *subject.pictures._notes()]
    if subject.drawing:
        method.insert(0, subject.drawing.methods())
    return Account(scope, drawn, method, list(dict.fromkeys(cautions + warnings + failures)))


def dimensions_note(analysis: Analysis) -> str:
    if analysis.embedding is None:
        return "This embedding was precomputed or sparse, or is bits, so there are no coordinates to draw."
    width = analysis.embedding.shape[1]
    if width == 1:
        return "Its one dimension is drawn across, against the row number."
    if analysis.n_reference and analysis.reference_embedding is None:
        return f"Dimensions 1 and 2 of {width} are drawn, of the new points alone. The scores use all {width}."
    return f"Dimensions 1 and 2 of {width} are drawn. The scores use all {width}." if width > 2 else ""
