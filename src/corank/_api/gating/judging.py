"""Hold analyses to their limits."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from corank._api.gating.limits import MAX_DROPPED, Limit, Limits
from corank._api.gating.scores import GatedScore, Scores
from corank._core.errors import InputError
from corank._core.labels import UNLABELED
from corank._core.types import Array
from corank._results.analysis import Analysis
from corank._results.gate import Check, Gate

_NAME_OF_THE_UNLABELED = "(unlabeled)"


def judge(
    analyses: Mapping[str, Analysis], limits: Limits, earlier: Mapping[str, Analysis], dropped: int, rows: int
) -> Gate:
    """`earlier` is by the names of the analyses, and `dropped` of the input's `rows` could not be ranked."""
    checks = [
        check
        for name, analysis in analyses.items()
        for check in _checks(name, analysis, limits.at(analysis.local_k), earlier.get(name))
    ]
    if dropped or limits.max_dropped is not None:
        checks.append(check_dropped(dropped, rows, limits.max_dropped))
    has_passed_in_part = dropped and all(check.passed for check in checks)
    warning = f"The gate passed, but it did not judge the {dropped:,} of {rows:,} rows that were dropped."
    return Gate(tuple(checks), dropped, (warning,) if has_passed_in_part else ())


def check_dropped(dropped: int, rows: int, most: float | None = None) -> Check:
    most, share = MAX_DROPPED if most is None else float(most), dropped / rows
    message = f"{dropped:,} of {rows:,} rows were dropped, a share of {share:.3g}; the limit is {most:g}."
    return Check("max_dropped", share <= most, share, most, message)


def _checks(name: str, analysis: Analysis, limits: Limits, earlier: Analysis | None) -> Iterator[Check]:
    classes, unlabeled = _classes(analysis) if limits.per_label else ([], np.arange(0))
    # Measures of classes have no value for an unlabeled row. If there is no other limit, such rows fail those.
    has_other_limits = any("labels" not in limit.needs for limit in limits.on_scores)
    for option, of_option in (("fail_under", limits.floors), ("max_drop", limits.drops)):
        for limit in of_option:
            groups: list[tuple[Any, str, Array | None]] = [(None, "", None)]
            groups += [(label, f" of the class {label}", rows) for label, rows in classes]
            if len(unlabeled) and not ("labels" in limit.needs and has_other_limits):
                groups.append((_NAME_OF_THE_UNLABELED, " of the unlabeled rows", unlabeled))
            scores = Scores(analysis, limit)
            before = Scores(earlier, limit) if earlier and option == "max_drop" else None
            check = partial(
                Check, option, limit=limit.value, embedding=name, measure=limit.name, k=limit.k,
                candidates=limit.candidates,
            )  # fmt: skip
            for label, whose, rows in groups:
                score, saved = scores.of(rows), before.of(rows).value if before else None
                if before:
                    judged = _as_loss(scores.change_since(before, rows), limit)
                    passed, outcome = _under_ceiling(judged, limit, f"went from {saved:.6g} to {score.value:.6g}")
                else:
                    judged = score
                    passed, outcome = _over_floor(score, limit)
                if rows is unlabeled and "labels" in limit.needs:
                    outcome = "is undefined, and no other limit judges them: add one, such as on qnx"
                message = f"{name}: {limit}{whose} {outcome}."
                yield check(
                    passed, score.value, message=message, label=label, saved_value=saved, low=judged.low,
                    high=judged.high,
                )  # fmt: skip


def _classes(analysis: Analysis) -> tuple[list[tuple[Any, Array]], Array]:
    """The ranked rows of each class, and those that have none."""
    readout, codes = analysis._readout, analysis._readout.codes
    if codes is None:
        raise InputError("per_label needs classes. Pass labels= to analyze.")
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(UNLABELED + 1, len(readout.classes)))
    unlabeled, *rows = np.split(readout.kept_rows[order], starts)
    # A class that lost all its rows has no score, and so fails. One that only the reference set has is not judged.
    classes = zip(readout.classes, rows, strict=True)
    return [(label, members) for label, members in classes if len(members) or not analysis.n_reference], unlabeled


def _as_loss(change: GatedScore, limit: Limit) -> GatedScore:
    return GatedScore(-change.value, -change.high, -change.low) if limit.sign > 0 else change


def _over_floor(score: GatedScore, limit: Limit) -> tuple[bool, str]:
    """Whatever is NaN fails, here and under a ceiling."""
    worst = score.low if limit.sign > 0 else score.high
    passed, seems_to_pass = (limit.sign * each >= limit.sign * limit.value for each in (worst, score.value))
    if math.isnan(score.value):
        return False, "is undefined"
    if seems_to_pass and not passed:
        return False, f"is about {score.value:.6g}, but may be worse than {limit.value:g}: {_doubt(score)}"
    return passed, f"is {score.value:.6g}, {'no ' * passed}worse than {limit.value:g}"


def _under_ceiling(loss: GatedScore, limit: Limit, went: str) -> tuple[bool, str]:
    passed = loss.high <= limit.value
    if math.isnan(loss.value):
        return False, "is undefined, now or in the earlier result"
    if loss.value <= limit.value and not passed:
        return False, f"{went}, but may be more than {limit.value:g} worse: {_doubt(loss, ' of the loss')}"
    return passed, f"{went}, {'no ' * passed}more than {limit.value:g} worse"


def _doubt(estimate: GatedScore, of_what: str = "") -> str:
    if math.isnan(estimate.low):
        return "this estimate has no interval. Score more points exactly"
    return f"the 95% interval{of_what} is {estimate.low:z.4g} to {estimate.high:z.4g}. Score more points exactly"
