"""The ways to sort the points into named groups, each of which can color them and be chosen."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corank._core.types import Array
from corank._report.packing import pack_counts, pack_json
from corank._report.subject import Subject, reference_rows
from corank._results import display
from corank._results.diagnosis import Diagnosis
from corank._results.runs import RELIABILITIES, Runs

# Gray is for points without a score or a group, so two other colors stand in for the grays.
GROUP_COLORS = [{"#94a4a2": "#2ca25f", "#717581": "#f781bf"}.get(color, color) for color in display.COLORS]

_RELIABILITY_COLORS = ("#bd1f01", "#ffa90e", "#3f90da")

Groups = tuple[Sequence[object], Array]  # the names, and for each row the place of its name, or -1


def groupings_of(subject: Subject) -> dict[str, Any]:
    return dict(_groupings(subject))


def _groupings(subject: Subject) -> Iterator[tuple[str, dict[str, Any]]]:
    diagnoses = [subject.diagnoses.get(name) for name in subject.pictures]
    divided = [diagnosis for diagnosis in diagnoses if diagnosis and len(diagnosis._island_names) > 1]
    if divided:
        question = "Each color is an island: a group that is drawn apart."
        islands = [islands_of(diagnosis) if diagnosis else None for diagnosis in diagnoses]
        grouping = _grouping("Island", question, "in no island", islands)
        for diagnosis, packed in zip(diagnoses, grouping["pictures"], strict=True):
            if diagnosis in divided and any(titles := diagnosis._digest.titles):
                named = zip(diagnosis._island_names, titles, strict=True)
                packed["titles"] = pack_json([f"{name}: {title}" if title else name for name, title in named])
        yield "island", grouping
    if classes := classes_of(subject):
        question = "Choose a class to see where its neighbors in the data are drawn."
        style = {"isGiven": True, "colors": subject.first.options.get("class_colors") or GROUP_COLORS}
        yield "class", _grouping("Class", question, "unlabeled", [classes] * len(subject.pictures), **style)
    for column, values in _metadata(divided).items():
        question = "A gap in the picture follows this column of the metadata."
        grouping = _grouping(column, question, "no value", [values] * len(subject.pictures), isGiven=True)
        yield f"metadata: {column}", grouping
    if subject.runs and subject.runs._null:
        question = "Is a point drawn worse (dubious) or better (reliable) than points of shuffled data are?"
        verdicts = [_reliability(subject.runs, setting) for setting in subject.pictures]
        style = {"colors": _RELIABILITY_COLORS, "rankedBy": "order_r"}
        yield "reliability", _grouping("Reliability", question, "not scored", verdicts, **style)


def _grouping(title: str, question: str, none: str, pictures: list[Groups | None], **more: Any) -> dict[str, Any]:
    """One that `isGiven` by the user keeps its colors under any selection.

    One that is `rankedBy` a measure has its worst group first, which is drawn on top, counted and listed.
    """
    packed = {id(groups): groups for groups in pictures if groups}
    parts = {key: pack_groups(groups) for key, groups in packed.items()}
    in_pictures = [parts.get(id(groups)) for groups in pictures]
    return {"title": title, "question": question, "none": none, "colors": GROUP_COLORS, "pictures": in_pictures} | more


def pack_groups(groups: Groups) -> dict[str, Any]:
    """On the page, codes count from 1, and a point of no group has 0."""
    names, codes = groups
    return {"names": pack_json(list(map(str, names))), "codes": pack_counts(codes.astype(np.int64) + 1)}


def islands_of(diagnosis: Diagnosis) -> Groups:
    codes, names = diagnosis._groupings()["island"]
    return names, diagnosis.analysis._readout.on_rows(codes, blank=-1)


def classes_of(subject: Subject) -> Groups | None:
    first = subject.first
    if not subject.has_classes or not (labels := first._readout.row_labels):
        return None
    of_reference = np.full(reference_rows(first), -1)
    if len(of_reference):
        of_reference[first._readout.neighbor_rows] = first._readout.reference_codes
    return labels.classes, np.append(labels.codes, of_reference)


def _metadata(diagnoses: Sequence[Diagnosis]) -> dict[str, Groups]:
    """Only the columns that a diagnosis names. No other leaves the user's machine in a page."""
    return {
        column: (labels.classes, diagnosis.analysis._readout.on_rows(labels.codes, blank=-1))
        for diagnosis in diagnoses
        for column, labels in diagnosis._digest.metadata.items()
    }


def _reliability(runs: Runs, setting: str) -> Groups | None:
    if setting not in runs._null:
        return None
    return RELIABILITIES, (runs.reliability(setting)[:, None] == np.array(RELIABILITIES)) @ [1, 2, 3] - 1
