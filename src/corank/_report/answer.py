"""The first screen: how much each picture keeps of neighbors and of the layout, and which to use for which."""

from dataclasses import dataclass

import numpy as np

from corank._core.errors import counted
from corank._measures.table import MEASURES
from corank._report import rounding
from corank._report.subject import Subject
from corank._results.runs import Runs

_NEIGHBORS, _LAYOUT, _WIDER = "neighbors", "the layout", "wider neighborhoods"


@dataclass(frozen=True)
class Bar:
    name: str
    share: float
    is_best: bool
    kept: str  # of the k nearest
    spread: str  # over the sample or the runs


@dataclass(frozen=True)
class Aim:
    """One thing that a picture is used for, judged by the share of the k nearest that it keeps."""

    name: str
    k: int
    verdict: str
    bars: list[Bar]  # the best first
    chance: float


def aims_of(subject: Subject) -> list[Aim]:
    if subject.runs:
        small, *larger = subject.runs._aims().values()
    else:
        scales = subject.pictures._scales().values()
        small, large = min(scales), max(scales)
        is_in_reach = all(large <= analysis._readout.plan.depth for analysis in subject.analyses)
        if is_in_reach and _is_layout(subject, large):
            larger = [large] * (large > small)
        else:
            small, larger = subject.k, [large] * (is_in_reach and large >= 2 * subject.k)
    aims = {_NEIGHBORS: small} | {_LAYOUT if _is_layout(subject, k) else _WIDER: k for k in larger}
    return [_aim(subject, name, k) for name, k in aims.items()]


def _is_layout(subject: Subject, k: int) -> bool:
    return subject.pictures._is_layout(k)


def judges_the_layout(aims: list[Aim]) -> bool:
    return aims[-1].name == _LAYOUT


def _aim(subject: Subject, name: str, k: int) -> Aim:
    best = subject.runs.best("qnx", k) if subject.runs else subject.pictures._leaders(k)
    is_a_choice = len(subject.pictures) > 1 and subject.pictures._is_of_one_set
    bars = [_bar(subject, each, k, is_a_choice and each in best) for each in subject.pictures]
    bars.sort(key=lambda bar: -bar.share)
    if not subject.pictures._is_of_one_set:
        verdict = f"For {name}, these cannot be compared"
    elif not is_a_choice:
        verdict = f"{name.capitalize()}: {bars[0].kept} of {k:,} are kept"
    elif len(best) == len(bars):
        verdict = f"For {name}, there is no clear winner"
    else:
        # A sweep has one recommendation, which also weighs the findings.
        verdict = (
            f"For {name}, {' or '.join(best)} scores best" if subject.runs else f"For {name}, use {' or '.join(best)}"
        )
    return Aim(name, k, verdict, bars, subject.first._readout.chance(MEASURES["qnx"], k))


def _bar(subject: Subject, name: str, k: int, is_best: bool) -> Bar:
    analysis = subject.pictures[name]
    scores = subject.runs.scores(name, "qnx", k) if subject.runs else np.array([analysis.qnx(k)])
    spread, decimals = "", 1
    if len(scores) > 1:
        spread = f"{len(scores)} runs: {k * scores.min():,.1f} to {k * scores.max():,.1f}"
    elif analysis._readout.has_estimates:
        interval = analysis.confidence_interval("qnx", k)
        decimals = min(decimals, rounding.decimals_between(k * interval.low, k * interval.high))
        spread = f"95% interval: {k * interval.low:,.{decimals}f} to {k * interval.high:,.{decimals}f}"
    return Bar(name, float(scores.mean()), is_best, f"{k * scores.mean():,.{decimals}f}", spread)


def seeds_sentence(runs: Runs, setting: str) -> str:
    """Whether the picture of this setting holds with another seed."""
    fits, of_it = runs._runs[setting], f"of {setting}" if len(runs.settings) > 1 else "of it"
    if len(fits) == 1:
        return f"Unknown, since there is only one run {of_it}."
    stability = float(np.nanmean(runs.stability(setting)))
    if stability == 1:
        return f"All runs {of_it} draw the same neighbors, so the seed changes nothing here."
    sentence = f"Two runs {of_it} share {min(stability, 0.99):.0%} of a point's drawn neighbors"
    if not all(run.diagnosis for run in fits):
        return sentence + "."
    every = "both" if len(fits) == 2 else f"all {len(fits)}"
    shares = runs.findings(setting)["share"]
    if not len(shares):
        return f"{sentence}, and no run has a fault."
    if (shares == 1).all():
        return f"{sentence}, and {every} runs have the same {'fault' if len(shares) == 1 else 'faults'}."
    return f"{sentence}, and the seed decides {(shares < 1).sum()} of the {counted(len(shares), 'fault')} found."
