"""What a finding draws: its groups, and links of the data that the picture stretches."""

import itertools
from typing import Any

import numpy as np

from corank._core.types import Array
from corank._report.groupings import GROUP_COLORS, pack_groups
from corank._results.diagnosis import Diagnosis
from corank._results.findings import Finding

_MOST_GROUPS = 29
_MOST_LINKS = 240
_LINKS_OF_A_MISPLACED_POINT = 3


def drawing_of(diagnosis: Diagnosis, finding: Finding) -> dict[str, Any]:
    names, codes = _groups(diagnosis, finding)
    links, _ = _links(diagnosis, finding)
    return {
        "title": finding.kind.capitalize(),
        "text": finding.text,
        **pack_groups((names, codes - 1)),
        "marks": _marks_for(diagnosis, names),
        "links": links.tolist(),
    }


def _marks_for(diagnosis: Diagnosis, names: list[str]) -> list[int]:
    """For each name, its place among the page's marks. A class or an island keeps its own, if that color is free."""
    usual = {name: place for _, known in diagnosis._groupings().values() for place, name in enumerate(known)}
    count, places = len(GROUP_COLORS), {}
    for name in names:
        if name in usual and all((usual[name] - place) % count for place in places.values()):
            places[name] = usual[name]
    # Colors that are not in use come first, and then all colors in further shapes.
    taken = {place % count for place in places.values()}
    free = (place for place in itertools.count() if place not in taken and place not in places.values())
    return [places[name] if name in places else next(free) for name in names]


def _groups(diagnosis: Diagnosis, finding: Finding) -> tuple[list[str], Array]:
    """The names, and for each row the place of its name counting from 1, or else 0."""
    kept, groupings = diagnosis.analysis._origin.kept, diagnosis._groupings()
    codes, shown = np.zeros(diagnosis.analysis.n, int), []
    # An island is named after its main class, so the kind of finding says which of the two is meant.
    order = ("class", "island") if finding.kind == "merged" else ("island", "class")
    candidates = [groupings[kind] for kind in order if kind in groupings]
    for name in finding.groups[:_MOST_GROUPS] if finding.kind != "misplaced" else ():
        rows = next((kept[groups == names.index(name)] for groups, names in candidates if name in names), kept[:0])
        own = rows[np.isin(rows, finding.rows)]
        # A size or a distance is also held against groups that are not at fault.
        rows = own if len(own) or finding.kind not in ("size", "distance") else rows
        if len(rows):
            shown.append(name)
            codes[rows] = len(shown)
    if len(rest := finding.rows[codes[finding.rows] == 0]):
        shown.append("others of this finding" if shown else "points of this finding")
        codes[rest] = len(shown)
    return shown, codes


def _links(diagnosis: Diagnosis, finding: Finding) -> tuple[Array, str]:
    kept = diagnosis.analysis._origin.kept
    bridges = kept[diagnosis._arrays["bridges"]]
    bridges = bridges[np.isin(bridges, finding.rows).all(axis=1)]
    if finding.kind == "split" and len(bridges) and "specks" not in finding.evidence:
        return bridges, "neighbors in the data, across the false gap"
    if finding.kind not in ("split", "misplaced"):
        return bridges[:0], ""
    count = _LINKS_OF_A_MISPLACED_POINT if finding.kind == "misplaced" else 1
    some = finding.rows[:: -(-len(finding.rows) * count // _MOST_LINKS)]
    nearest = kept[diagnosis.analysis._record.arrays["data.neighbors"][kept.searchsorted(some), :count]]
    return np.column_stack([some.repeat(count), nearest.ravel()]), "some links to their nearest in the data"
