"""What a finding draws: its named sets of points, and its links. Nothing here knows a kind of finding."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from corank._report.groupings import GROUP_COLORS, pack_groups
from corank._results.diagnosis import Diagnosis
from corank._results.findings import Finding, Mark

_MOST_LINKS = 240


def drawing_of(diagnosis: Diagnosis, finding: Finding) -> dict[str, Any]:
    marks, codes = list(finding.marks), np.full(diagnosis.analysis.n, -1)
    # Where sets overlap, the smaller stays in sight.
    for place in sorted(range(len(marks)), key=lambda place: -len(marks[place].rows)):
        codes[marks[place].rows] = place
    if len(rest := finding.rows[codes[finding.rows] < 0]):
        codes[rest] = len(marks)
        marks.append(Mark("others of this finding", rest))
    names = [mark.name for mark in marks]
    return {
        "title": finding.title,
        "text": finding.text,
        **pack_groups((names, codes)),
        "marks": marks_for(names, usual_marks(diagnosis)),
        "links": finding.links[:: 1 + len(finding.links) // (_MOST_LINKS + 1)].tolist(),
        "linksMean": finding.links_mean,
    }


def usual_marks(diagnosis: Diagnosis) -> dict[str, int]:
    """The place among the page's marks of each class and island. The page opens with the colors of the islands."""
    groupings = reversed(diagnosis._groupings().values())
    return {name: place for _, names in groupings for place, name in enumerate(names)}


def marks_for(names: Sequence[str], usual: dict[str, int]) -> list[int]:
    """A mark for each name, in colors that differ while there are any. It is the usual one if that color is free."""
    count = len(GROUP_COLORS)
    kept: dict[int, int] = {}
    for number, name in enumerate(names):
        if name in usual and all((usual[name] - place) % count for place in kept.values()):
            kept[number] = usual[name]
    taken = {*kept.values(), *(place % count for place in kept.values())}
    free = (place for place in itertools.count() if place not in taken)
    return [kept[number] if number in kept else next(free) for number in range(len(names))]
