"""The ways to color the points: by each per-point measure, and by kinds such as classes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from corank._core.types import Array, Floats
from corank._measures.measure import Formula, Measure
from corank._report.packing import in_units, pack_counts, pack_json, pack_scores, weight
from corank._report.subject import Subject, reference_rows
from corank._results import display
from corank._results.runs import RELIABILITIES
from corank._results.tables import column_name

# Gray is for points without a score or a class, so two other colors stand in for the grays.
KIND_COLORS = [{"#94a4a2": "#2ca25f", "#717581": "#f781bf"}.get(color, color) for color in display.COLORS]

_WORST_LISTED = 10
_RELIABILITY_COLORS = ("#bd1f01", "#ffa90e", "#3f90da")
_STABILITY = Measure(
    "stability", "What share of a point's drawn neighbors do two runs have in common?", (0, 1), "higher", "", (),
    Formula(largest_k=lambda n: n - 1),
)  # fmt: skip


def by_measure(subject: Subject, most_bytes: float) -> tuple[dict[str, Any], list[str]]:
    """Each measure with a column of values for each k, and the names of the columns that did not fit."""
    scales: dict[str, Any] = {}
    left_out = []
    for measure, k in _columns(subject):
        if scales and weight(scales) >= most_bytes:
            left_out.append(column_name(measure.name, k))
            continue
        scale = scales.setdefault(
            measure.name,
            {
                "question": measure.question,
                "better": measure.direction,
                "takesK": measure.takes_k,
                "ofData": measure._is_of_data,
                "columns": {},
            },
        )
        scale["columns"][k or 0] = _column(measure, _values(subject, measure, k))
    return scales, left_out


def _columns(subject: Subject) -> Iterator[tuple[Measure, int | None]]:
    yield from ((measure, k) for measure, k in subject.scored if measure.per_point)
    if subject.runs and any(len(runs) > 1 for runs in subject.runs._runs.values()):
        yield from ((_STABILITY, k) for k in subject.local_k if k <= subject.first._record.plan.neighbors_kept)


def _values(subject: Subject, measure: Measure, k: int | None) -> list[Floats]:
    if measure is _STABILITY and (runs := subject.runs):
        unknown = np.full(subject.first.n, np.nan)
        return [runs.stability(each, k) if len(runs.seeds(each)) > 1 else unknown for each in runs.settings]
    return [analysis.local(measure.name, k) for analysis in subject.analyses]


def _column(measure: Measure, values: list[Floats]) -> dict[str, Any]:
    finite = np.concatenate([own[np.isfinite(own)] for own in values])
    fitted = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    low, high = display.color_range(measure)
    if not math.isfinite(high - low):
        high = max(np.abs(fitted))
        low = -high
    return {
        "values": [pack_scores(own) for own in values],
        "worst": [_worst(measure, own).tolist() for own in values],
        "limits": in_units(np.array([low, max(high, fitted[1])])).tolist(),
        "fitted": in_units(np.array(fitted)).tolist(),
    }


def _worst(measure: Measure, values: Floats) -> Array:
    rows = np.flatnonzero(~np.isnan(values))
    goodness = -display.badness(measure, values[rows])
    if len(rows) > _WORST_LISTED:
        is_candidate = goodness <= np.partition(goodness, _WORST_LISTED)[_WORST_LISTED]
        rows, goodness = rows[is_candidate], goodness[is_candidate]
    return rows[np.argsort(goodness, kind="stable")[:_WORST_LISTED]]


def worst_rows(scales: dict[str, Any]) -> list[int]:
    columns = (column for scale in scales.values() for column in scale["columns"].values())
    return list(dict.fromkeys(row for column in columns for rows in column["worst"] for row in rows))


def by_kind(subject: Subject) -> dict[str, Any]:
    """Codes count from 1. A point of no kind has 0."""
    kinds: dict[str, Any] = {}
    if subject.has_classes and (labels := subject.first._origin.labels(subject.first._record)):
        arrays, of_reference = subject.first._record.arrays, np.full(reference_rows(subject.first), -1)
        if len(of_reference):
            of_reference[arrays["reference.kept"]] = arrays["reference.codes"]
        kinds["class"] = {
            "question": "Choose a class to see where its neighbors in the data are drawn.",
            "names": pack_json(list(map(str, labels.classes))),
            "colors": KIND_COLORS,
            "none": "unlabeled",
            "codes": [pack_counts(np.append(labels.codes, of_reference) + 1)] * len(subject.pictures),
        }
    if (runs := subject.runs) and runs._null:
        codes = np.zeros((len(runs.settings), subject.first.n), int)
        for own, setting in zip(codes, runs.settings, strict=True):
            if setting in runs._null:
                own[:] = (runs.reliability(setting)[:, None] == np.array(RELIABILITIES)) @ [1, 2, 3]
        kinds["reliability"] = {
            "question": "Is a point drawn worse (dubious) or better (reliable) than points of shuffled data are?",
            "names": pack_json(RELIABILITIES),
            "colors": _RELIABILITY_COLORS,
            "none": "not scored",
            "codes": list(map(pack_counts, codes)),
        }
    return kinds
