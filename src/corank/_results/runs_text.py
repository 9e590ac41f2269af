"""The words of a sweep: its advice, its table and its paragraph for a paper."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corank._core.errors import counted
from corank._core.printable import printable
from corank._core.types import Floats
from corank._results import text
from corank._results.comparison import Comparison
from corank._results.findings import Finding
from corank._results.methods import listed

if TYPE_CHECKING:
    import pandas as pd

SUPERVISED = "The fits were given the labels, so a gap between classes is no evidence that the data has one."

_MOST_GAPS_NAMED = 3
_KEY = (
    "Kept is the share of a point's nearest in the data that are drawn nearest. "
    "Stability is the share of its drawn neighbors that two runs have in common."
)
_NULL_KEY = "Dubious and reliable are the shares of points below and above what shuffled data gets."


class Ranking(NamedTuple):
    """How the settings do at one aim, such as keeping neighbors."""

    aim: str
    k: int
    kept: Mapping[str, Floats]  # each setting's qnx in each run
    best: Sequence[str]  # with those that are within seed noise of it


def recommendation(setting: str, seed: int | None, findings: Iterable[Finding]) -> str:
    kinds = dict.fromkeys(finding.kind for finding in findings)
    faults = f"Its findings: {listed(kinds)}." if kinds else "It has no finding."
    run = f" with seed {seed}" * (seed is not None)
    return f"Weighing findings and scores together, use {setting}{run}. {faults}"


def disagreement_lines(gaps: pd.DataFrame) -> list[str]:
    return [
        f"Methods disagree on the gap {gap.first} | {gap.second}: it is in {listed(gap.apart_in)}, but not in "
        f"{listed(gap.joined_in)}. In the data the two are {gap.verdict.replace('unknown', 'hard to judge')}."
        for gap in gaps[:_MOST_GAPS_NAMED].itertuples()
    ]


def _ranking_line(ranking: Ranking) -> str:
    (best, *level), n_settings = ranking.best, len(ranking.kept)
    kept = f"it keeps {ranking.kept[best].mean():.0%} of each point's {ranking.k:,} nearest"
    named = "any other" if 1 < len(level) == n_settings - 1 else "; or ".join(level)
    rivals = f" Seed noise cannot tell it from {named}." if level else " No other is within seed noise."
    return f"For {ranking.aim}, choose {best}: {kept}." + rivals * (n_settings > 1)


def _seed_lines(overviews: Iterable[Mapping[str, float]]) -> list[str]:
    if not (repeated := [overview for overview in overviews if overview["runs"] > 1]):
        return ["With one run of each setting, seed noise is unknown. Give several seeds."]
    if all(overview["stability"] == 1 for overview in repeated):
        return ["The seed changes nothing here, so any difference counts. t-SNE uses it only with a random init."]
    return []


def _table(overviews: Mapping[str, Mapping[str, float]], rankings: Sequence[Ranking], has_null: bool) -> list[str]:
    def shown(value: float, form: str) -> str:
        return "-" if np.isnan(value) else format(value, form)

    def spread(scores: Floats) -> str:
        return f"{scores.mean():.3f}" + (f" sd {scores.std(ddof=1):.3f}" if len(scores) > 1 else "")

    shares = ["stability", *["dubious", "reliable"] * has_null]
    table = [["setting", "runs", *(f"kept of {ranking.k:,}" for ranking in rankings), "findings", *shares]]
    for setting, overview in overviews.items():
        kept = [spread(ranking.kept[setting]) for ranking in rankings]
        figures = [shown(overview.get(name, np.nan), ".0%") for name in shares]
        table.append([printable(setting), str(overview["runs"]), *kept, shown(overview["findings"], ".1f"), *figures])
    return text.aligned(table)


def printed(
    first_runs: Comparison,
    overviews: Mapping[str, Mapping[str, float]],
    rankings: Sequence[Ranking],
    recommended: Sequence[str],
    warnings: Iterable[str],
    is_supervised: bool,
) -> str:
    count = sum(int(overview["runs"]) for overview in overviews.values())
    scope = text.scope(first_runs._any._record, first_runs._any._origin)
    opening = f"{counted(count, 'run')} of {counted(len(overviews), 'setting')}. {scope}"
    opening += f" {SUPERVISED}" * is_supervised
    advice = [*recommended, *map(_ranking_line, rankings), *_seed_lines(overviews.values())]
    wrapped = [textwrap.fill(printable(line), text.LINE_WIDTH) for line in (opening, first_runs._metrics(), *advice)]
    has_null = any("dubious" in overview for overview in overviews.values())
    key = textwrap.fill(f"{_KEY} {_NULL_KEY}" if has_null else _KEY, text.LINE_WIDTH)
    cautions = [f"Warning: {printable(message)}" for message in dict.fromkeys(warnings)]
    return "\n".join([*wrapped, "", *_table(overviews, rankings, has_null), "", key, *cautions])


def what_was_fitted(settings: Sequence[str], seeds: Sequence[int], n_failures: int, is_supervised: bool) -> list[str]:
    compared = f"We compared {counted(len(settings), 'setting')} ({'; '.join(settings)})"
    compared += f", fitted with seed{'s' * (len(seeds) > 1)} {listed(seeds)}." if seeds else "."
    left_out = f"We left out {counted(n_failures, 'fit')} that failed."
    return [compared, *[SUPERVISED] * is_supervised, *[left_out] * bool(n_failures)]


def how_ranked(aims: Mapping[str, int], has_repeats: bool) -> str:
    sizes = listed(f"at k = {size:,} for {aim}" for aim, size in aims.items())
    test = (
        ", and told apart from the best by the Games-Howell test over their runs, at the 5% level."
        if has_repeats
        else ". With one run of each, no difference was tested."
    )
    return f"Settings were ranked by their mean qnx, {sizes}{test}"


def how_chosen(setting: str, share_of_the_best: float) -> str:
    return (
        f"We chose {setting}: of the settings that scored at least {share_of_the_best:.0%} of the best one's R_NX "
        "(its area, where every k was scored), its diagnoses had the fewest false gaps, then the mildest findings, "
        "then the best such score."
    )
