"""Each per-point measure as a way to color the points, with the points that it finds worst."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from corank._core.types import Array, Floats
from corank._measures.measure import Formula, Measure
from corank._measures.table import MEASURES
from corank._report import rounding
from corank._report.packing import in_units, pack_scores, weight
from corank._report.subject import Subject
from corank._report.titles import is_main, title_of
from corank._results import display
from corank._results.tables import column_name

_WORST_LISTED = 10
_STABILITY = Measure(
    "stability", "What share of a point's drawn neighbors do two runs have in common?", (0, 1), "higher", "", (),
    Formula(largest_k=lambda n: n - 1),
)  # fmt: skip


def by_measure(subject: Subject, most_bytes: float) -> tuple[dict[str, Any], list[str]]:
    """Each measure with a column of values for each k, and the names of the columns that did not fit."""
    scales: dict[str, Any] = {}
    left_out = []

    @cache
    def errors_at(k: int) -> list[Any]:
        return [analysis.audit(k)["rms_error"] for analysis in subject.analyses if analysis.approximate]

    tiebreaks = [cache(partial(analysis.local, k=subject.k)) for analysis in subject.analyses]
    for measure, k in _columns(subject):
        if scales and weight(scales) >= most_bytes:
            left_out.append(column_name(measure.name, k))
            continue
        scale = scales.setdefault(
            measure.name,
            {
                "title": title_of(measure),
                "isMain": is_main(measure),
                "question": measure.question,
                "better": measure.direction,
                "takesK": measure.takes_k,
                "ofData": measure._is_of_data,
                "columns": {},
            },
        )
        error = max((errors.get(measure.name, 0) for errors in errors_at(k or subject.k)), default=0)
        values = _values(subject, measure, k)
        worst = [
            _worst(measure, of_picture, subject, tiebreak)
            for of_picture, tiebreak in zip(values, tiebreaks, strict=True)
        ]
        scale["columns"][k or 0] = _column(measure, values, rounding.decimals_for(error)) | {"worst": worst}
    return scales, left_out


def _columns(subject: Subject) -> Iterator[tuple[Measure, int | None]]:
    yield from ((measure, k) for measure, k in subject.scored if measure.per_point)
    if subject.runs and any(len(runs) > 1 for runs in subject.runs._runs.values()):
        yield from ((_STABILITY, k) for k in subject.local_k if k <= subject.first._readout.plan.neighbors_kept)


def _values(subject: Subject, measure: Measure, k: int | None) -> list[Floats]:
    if measure is _STABILITY and (runs := subject.runs):
        unknown = np.full(subject.first.n, np.nan)
        return [runs.stability(each, k) if len(runs.seeds(each)) > 1 else unknown for each in runs.settings]
    return [analysis.local(measure.name, k) for analysis in subject.analyses]


def _column(measure: Measure, values: list[Floats], decimals: int) -> dict[str, Any]:
    if decimals < rounding.EXACT:
        values = [of_picture.round(decimals) for of_picture in values]
    finite = np.concatenate([of_picture[np.isfinite(of_picture)] for of_picture in values])
    fitted = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    low, high = display.color_range(measure)
    if not math.isfinite(high - low):
        high = max(np.abs(fitted))
        low = -high if low < 0 else 0
    return {
        "values": [pack_scores(of_picture) for of_picture in values],
        "decimals": decimals,
        "limits": in_units(np.array([low, max(high, fitted[1])])).tolist(),
        "fitted": in_units(np.array(fitted)).tolist(),
    }


def _worst(measure: Measure, values: Floats, subject: Subject, tiebreak: Callable[[str], Floats]) -> dict[str, Any]:
    """The worst rows, and a note if they were chosen from a sample or among equals."""
    rows, notes = np.flatnonzero(~np.isnan(values)), []
    if subject.first.sampled and len(rows) < subject.first.n_ranked:
        notes.append(f"These are the worst of the {len(rows):,} points that were scored.")
    goodness = -display.badness(measure, values)
    rows, tied = _least(rows, goodness)
    other = _tiebreaker(subject, measure)
    second = tiebreak(other.name) if other else goodness
    if len(rows) + len(tied) > _WORST_LISTED:
        notes.append(f"{len(tied):,} points tie for the last place here.")
        notes += [f"Ties go to the worst by “{title_of(other)}”."] if other else []
        tied = np.concatenate(_least(tied, second))
    rows = np.concatenate([rows, tied[:_WORST_LISTED]])
    worst = rows[np.lexsort([rows, second[rows], goodness[rows]])[:_WORST_LISTED]]
    return {"rows": worst.tolist(), "note": " ".join(notes)}


def _least(rows: Array, values: Floats) -> tuple[Array, Array]:
    """Of these rows, those with less than the last value that would be listed, and those with just that."""
    if len(rows) <= _WORST_LISTED:
        return rows, rows[:0]
    of_rows = values[rows]
    last = np.partition(of_rows, _WORST_LISTED - 1)[_WORST_LISTED - 1]
    return rows[of_rows < last], rows[of_rows == last]


def _tiebreaker(subject: Subject, measure: Measure) -> Measure | None:
    """These weigh each miss by how far off it is, so they seldom tie."""
    others = (MEASURES[name] for name in ("trustworthiness", "continuity", "mrre_false") if name != measure.name)
    return next((other for other in others if (other, subject.k) in subject.scored), None)


def worst_rows(scales: dict[str, Any]) -> list[int]:
    columns = (column for scale in scales.values() for column in scale["columns"].values())
    return list(dict.fromkeys(row for column in columns for worst in column["worst"] for row in worst["rows"]))
