"""The rows of the page's tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._measures.measure import Measure
from corank._report import rounding
from corank._report.gaps import example_text
from corank._report.subject import Subject
from corank._results.diagnosis import Diagnosis
from corank._results.gap import GAP_OF_VERDICT
from corank._results.runs import Runs
from corank._results.tables import ScoreRow

_MOST_CLASSES_LISTED = 500
_GENERAL_MEASURES_BY_CLASS = 2
_FEWEST_TO_BE_WORST = 10  # scored points. The mean of fewer is mostly luck
_ISLAND_VERDICTS = {
    "separate": "stands apart",
    "touching": "touches another",
    "continuous": "joins another",
    "unknown": "unknown",
}


def score_table(subject: Subject) -> list[tuple[Measure, list[ScoreRow]]]:
    """Each measure at each k, with a score for each picture."""
    columns = [{(row.measure, row.k): row for row in each._readout.score_rows()} for each in subject.analyses]
    return [(measure, [column[measure.name, k] for column in columns]) for measure, k in subject.scored]


@dataclass(frozen=True)
class ClassRow:
    code: int  # as in the payload
    label: str
    size: int
    scored: int
    is_small: bool
    scores: list[list[str]]  # for each measure: in the data if it is measured there, and then in each picture


@dataclass(frozen=True)
class ClassTable:
    measures: list[Measure]  # the first decides which class is worst
    rows: list[ClassRow]
    count: int
    worst: dict[str, ClassRow]  # in each picture
    fewest: int  # scored points of a class that could be named worst; 0 if that ruled none out


def class_table(subject: Subject) -> ClassTable | None:
    if not subject.has_classes:
        return None
    tables = [analysis.by_label(subject.k) for analysis in subject.analyses]
    first = tables[0]
    if first.empty or not all(table.index.equals(first.index) for table in tables):
        return None
    offered = [each for each, k in subject.scored if each.per_point and k in (subject.k, None) and not each._is_of_data]
    general = [each for each in offered if "labels" not in each.needs and each.direction == "higher"]
    measures = general[:_GENERAL_MEASURES_BY_CLASS] + [each for each in offered if "labels" in each.needs]
    columns = [
        np.column_stack([*([first[each._in_data]] if each._in_data else []), *(table[each.name] for table in tables)])
        for each in measures
    ]
    margins = [_margin(subject, each) for each in measures]
    all_codes = subject.first._readout.codes
    assert all_codes is not None
    codes = np.unique(all_codes[all_codes >= 0])
    sizes, scored = first["size"].to_numpy(), first.get("queries", first["size"]).to_numpy()

    def row(place: int) -> ClassRow:
        label, is_small = str(subject.first._readout.classes[codes[place]]), first["smaller_than_k"].iloc[place]
        # A mean over one class is less sure than the score over all points, by the root of their numbers.
        widening = np.sqrt(scored.sum() / max(1, scored[place]))
        decimals = [rounding.decimals_for(margin * widening) for margin in margins]
        scores = [
            [rounding.rounded(score, places) for score in column[place]]
            for column, places in zip(columns, decimals, strict=True)
        ]
        return ClassRow(int(codes[place]) + 1, label, sizes[place], scored[place], is_small, scores)

    is_candidate = scored >= _FEWEST_TO_BE_WORST
    places = [int(np.where(is_candidate, means, np.inf).argmin()) for means in columns[0].T] * int(
        is_candidate.sum() > 1
    )
    worst = {name: row(place) for name, place in zip(subject.pictures, places, strict=False)}
    listed = sorted({*np.argsort(-sizes, kind="stable")[:_MOST_CLASSES_LISTED].tolist(), *places})
    fewest = 0 if is_candidate.all() else _FEWEST_TO_BE_WORST
    return ClassTable(measures, list(map(row, listed)), len(first), worst, fewest)


def _margin(subject: Subject, measure: Measure) -> float:
    """Half the width of the widest interval of its score."""
    k = subject.k if measure.takes_k else None
    ends = [analysis._readout.interval(measure, k) for analysis in subject.analyses]
    return max(high - low for low, high in ends) / 2


@dataclass(frozen=True)
class IslandRow:
    code: int  # as in the payload
    name: str
    title: str  # from the metadata or the texts
    size: int
    verdict: str
    gap: str  # the word for its worst gap
    neighbors_kept: str
    examples: list[str]


def island_tables(subject: Subject) -> dict[str, list[IslandRow]]:
    """For each picture with more than one island."""
    return {name: _island_rows(each) for name, each in subject.diagnoses.items() if len(each._island_names) > 1}


def _island_rows(diagnosis: Diagnosis) -> list[IslandRow]:
    groups = diagnosis.groups()
    return [
        IslandRow(
            diagnosis._island_names.index(row.Index) + 1,
            row.Index,
            row.name * (row.name != row.Index),
            row.size,
            _ISLAND_VERDICTS[row.verdict],
            GAP_OF_VERDICT[row.verdict],
            rounding.percent(row.neighbors_kept),
            list(map(example_text, row.examples)),
        )
        for row in groups[groups["kind"] == "island"].head(_MOST_CLASSES_LISTED).itertuples()
    ]


def settings_table(runs: Runs) -> list[dict[str, Any]]:
    """Each setting's overview, and its findings with the runs that have them."""
    return [
        {
            "setting": setting,
            **runs._overview(setting),
            "faults": runs.findings(setting).to_dict("records") if all(run.diagnosis for run in of_setting) else [],
        }
        for setting, of_setting in runs._runs.items()
    ]
