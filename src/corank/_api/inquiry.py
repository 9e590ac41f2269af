"""The questions that a diagnosis answers later: whether two groups are apart, and why."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corank._api.ranked_data import RankedData, on_rows
from corank._api.stages.check import Request
from corank._core.errors import InputError
from corank._core.labels import Labels
from corank._core.options import Options
from corank._core.selection import Selection, Selector
from corank._core.types import Array
from corank._diagnosis.gaps import as_gap, judge_sets
from corank._diagnosis.graph import Graph, Nearest, repeated_rows
from corank._diagnosis.groups import evenly, members_of
from corank._diagnosis.names import in_words
from corank._explaining.explain import explain
from corank._explaining.metadata import Cause, causes
from corank._explaining.naming import examples_of, names_of
from corank._explaining.sources import Sources
from corank._results.diagnosis import Diagnosis
from corank._results.digest import Digest
from corank._results.explanation import Explanation
from corank._results.gap import Gap
from corank._results.text import shortened

_REAL = ("separate", "touching")
_MOST_GAPS_WITH_CAUSES, _MOST_GAPS_EXPLAINED, _ROWS_OF_A_TABLE = 60, 8, 8
_MOST_ISLANDS_WITH_EXAMPLES, _LONGEST_TEXT, _MOST_VALUES = 100, 120, 40
_ROWS_CHECKED = 50
_FEWEST_POINTS = 10  # Any few points may be picked to look like part of a group.


@dataclass(frozen=True)
class Inquiry:
    """What a diagnosis keeps of its input while it is in memory."""

    data: RankedData
    graph: Graph
    sources: Sources

    def causes(self, diagnosis: Diagnosis) -> list[tuple[Gap, Cause]]:
        """Find the real gaps that follow a column of the metadata, those between the largest islands first."""
        if self.sources.metadata is None:
            return []
        members = members_of(diagnosis._arrays["islands"])
        real = [each for each in _main_gaps(diagnosis) if each[0].verdict in _REAL][:_MOST_GAPS_WITH_CAUSES]
        found = causes(self.sources, [(members[a], members[b]) for _, a, b in real])
        return [(gap, cause) for (gap, _, _), cause in zip(real, found, strict=True) if cause]

    def titles(self, diagnosis: Diagnosis) -> tuple[str, ...]:
        """Name each island from the texts or the metadata, unless it has its classes' name."""
        titles = names_of(self.sources, members_of(diagnosis._arrays["islands"]))
        return tuple(
            title * name.startswith("island ") for title, name in zip(titles, diagnosis._island_names, strict=True)
        )

    def digest(self, diagnosis: Diagnosis) -> Digest:
        sources, members = self.sources, members_of(diagnosis._arrays["islands"])
        examples = [self._shown(rows) for rows in examples_of(sources, members[:_MOST_ISLANDS_WITH_EXAMPLES])]
        examples += [()] * (len(members) - len(examples))
        caused = self.causes(diagnosis)
        main = sorted(_main_gaps(diagnosis), key=lambda each: all(each[0] is not gap for gap, _ in caused))
        explanations = {
            gap.names: _shortened(explain(sources, members[a], members[b], gap.names, gap.verdict, gap.text))
            for gap, a, b in main[:_MOST_GAPS_EXPLAINED]
        }
        named = {cause.column for _, cause in caused}
        metadata = {
            str(column.name): Labels(column.codes.astype(np.int32) - 1, tuple(map(column.value, range(1, count))))
            for column in sources.columns
            if str(column.name) in named and (count := int(column.codes.max()) + 1) <= _MOST_VALUES
        }
        return Digest(diagnosis._saved_digest.titles, tuple(examples), explanations, metadata)

    def _shown(self, rows: Array) -> tuple[Any, ...]:
        if (texts := self.sources.point_texts) is not None:
            own = texts[self.sources.kept.searchsorted(rows)]
            return tuple(shortened(text, _LONGEST_TEXT) for text in own)
        names = (rows if self.sources.index is None else self.sources.index[rows]).tolist()
        return tuple(name if isinstance(name, int | str) else str(name) for name in names)


def _main_gaps(diagnosis: Diagnosis) -> list[tuple[Gap, int, int]]:
    """List each gap with its islands, those between the largest first."""
    gaps = [(gap, a, b) for gap, (a, b, *_) in zip(diagnosis._gaps, diagnosis._arrays["gaps"].tolist(), strict=True)]
    return sorted(gaps, key=lambda each: -min(each[0].sizes))


def _shortened(explanation: Explanation) -> Explanation:
    """Keep no metadata but what the gap follows, and only the first rows of the other tables."""
    tables = dict(explanation._tables)
    if "metadata" in tables:
        tables["metadata"] = tables["metadata"][tables["metadata"]["follows"]]
    if "words" in tables:
        tables["words"] = tables["words"].groupby("side", sort=False).head(_ROWS_OF_A_TABLE)
    if "features" in tables:
        tables["features"] = tables["features"].head(_ROWS_OF_A_TABLE)
    return replace(explanation, _tables=tables)


def cause_notes(found: list[tuple[Gap, Cause]]) -> list[str]:
    """Give each column a line, with the gaps that follow it."""
    notes = []
    for column in list(dict.fromkeys(cause.column for _, cause in found))[:3]:
        (gap, cause), *others = (each for each in found if each[1].column == column)
        more = f" So {'does 1 more' if len(others) == 1 else f'do {len(others):,} more'}." if others else ""
        a, b = map(in_words, gap.names)
        notes.append(f"The gap between {a} and {b} is real, and {cause.text}.{more}")
    return notes


def gap_between(data: RankedData, graph: Graph, one: Selection, other: Selection) -> Gap:
    sides = [np.unique(graph.point_of[each.points]) for each in (one, other)]
    # A repeated row that both have is dealt to each in turn.
    shared = np.intersect1d(sides[0], sides[1], assume_unique=True)
    sides = [np.setdiff1d(own, shared[turn::2], assume_unique=True) for turn, own in enumerate(sides)]
    if not all(map(len, sides)):
        raise InputError(f"One of {one.name} and {other.name} only repeats a row of the other, so there is no gap.")
    border, is_direct = judge_sets(graph, sides[0], sides[1], data.spread)
    gap = as_gap(border, is_direct, (one.name, other.name), (len(one.points), len(other.points)))
    few = min(one, other, key=lambda each: len(each.points))
    if len(few.points) < _FEWEST_POINTS and gap.verdict != "separate":
        text = f"There are too few points to judge by: {in_words(few.name)} has only {len(few.points)}."
        return replace(gap, verdict="unknown", text=text)
    return gap


def graph_without_a_picture(data: RankedData, nearest: Nearest) -> Graph:
    order = np.lexsort((nearest.radii, nearest.first))
    return Graph.of(data, nearest, order, repeated_rows(data, nearest, order))


def gap_in(diagnosis: Diagnosis, a: Any, b: Any, data: Any) -> Gap:
    one, other = _selector(diagnosis, a, b).pair(a, b)
    if gap := _known_gap(diagnosis, one, other):
        return gap
    inquiry = _inquiry(diagnosis, data)
    return gap_between(inquiry.data, inquiry.graph, one, other)


def explanation_in(diagnosis: Diagnosis, a: Any, b: Any, features: Any, data: Any) -> Explanation:
    selector, readout = _selector(diagnosis, a, b), diagnosis.analysis._readout
    if b is None:
        one = selector.one(a, "the group")
        other = Selection("all others", np.setdiff1d(np.arange(len(readout.kept_rows)), one.points, assume_unique=True))
        if not len(other.points):
            raise InputError(f"All points are in {one.name}, so there is nothing to compare it with.")
    else:
        one, other = selector.pair(a, b)
    gap, names = _known_gap(diagnosis, one, other), (one.name, other.name)
    if diagnosis._inquiry is None and data is None and gap:
        if features is not None:
            sources = Sources(kept=readout.kept_rows, n_rows=diagnosis.analysis.n, index=readout.index)
            return explain(sources, one.points, other.points, names, gap.verdict, gap.text, features)
        if stored := diagnosis._digest.explanations.get(gap.names):
            return stored
        if stored := diagnosis._digest.explanations.get(gap.names[::-1]):
            return stored._swapped()
    inquiry = _inquiry(diagnosis, data)
    gap = gap or gap_between(inquiry.data, inquiry.graph, one, other)
    return explain(inquiry.sources, one.points, other.points, names, gap.verdict, gap.text, features)


def _selector(diagnosis: Diagnosis, *groups: Any) -> Selector:
    """A name that an island and a class share means the class, unless two islands are asked about."""
    readout, groupings = diagnosis.analysis._readout, diagnosis._groupings()
    named = {
        kind: {name: (codes, code) for code, name in enumerate(names)} for kind, (codes, names) in groupings.items()
    }
    islands, classes = named["island"], named.get("class", {})
    numbered = {f"island {number}": each for number, each in enumerate(islands.values(), 1)}
    are_islands = all(isinstance(group, str) and group in islands for group in groups)
    both = classes | islands if are_islands else islands | classes
    return Selector(
        both | {name: own for name, own in numbered.items() if name not in both},
        readout.kept_rows,
        diagnosis.analysis.n,
        readout.index,
    )


def _known_gap(diagnosis: Diagnosis, one: Selection, other: Selection) -> Gap | None:
    """Find the gap that the diagnosis has judged, if the two are exactly its islands."""
    islands = diagnosis._arrays["islands"]
    pair = [int(islands[each.points[0]]) for each in (one, other)]
    if not all(
        np.array_equal(each.points, np.flatnonzero(islands == own))
        for each, own in zip((one, other), pair, strict=True)
    ):
        return None
    for gap, a, b in _main_gaps(diagnosis):
        if [a, b] == pair:
            return gap
        if [b, a] == pair:
            positions = -gap.positions[1], -gap.positions[0]
            return replace(gap, names=gap.names[::-1], sizes=gap.sizes[::-1], positions=positions)
    return None


def _inquiry(diagnosis: Diagnosis, given: Any) -> Inquiry:
    """Make it anew for a diagnosis that was loaded."""
    if diagnosis._inquiry is not None:
        return diagnosis._inquiry
    if given is None:
        raise InputError(
            "A saved diagnosis holds no data, so it answers only for the gaps between its islands, and explains only "
            "the main ones. For these groups, pass data= with the data that was diagnosed."
        )
    analysis, readout = diagnosis.analysis, diagnosis.analysis._readout
    if analysis.options["metric"].startswith("the function"):
        raise InputError("A saved diagnosis does not hold its metric's function. Call corank.between with that metric.")
    options = {name: analysis.options[name] for name in ("metric", "ties", "seed", "scale") if name in analysis.options}
    request = Request.check(given, {}, Options(**options, missing="drop"))
    inputs = request.inputs
    is_same = inputs.n_rows == diagnosis.analysis.n and bool(np.isin(readout.kept_rows, inputs.kept).all())
    if is_same:
        data = RankedData.of(on_rows(request, inputs.kept.searchsorted(readout.kept_rows)))
        nearest, some = data.nearest_in(analysis), evenly(np.arange(len(readout.kept_rows)), _ROWS_CHECKED)
        is_same = np.allclose(data.lengths(some, nearest.neighbors[some, 0]).diagonal(), nearest.first[some], rtol=1e-3)
    if not is_same:
        raise InputError("This is not the data that was diagnosed. Give the same rows and columns, in the same order.")
    return Inquiry(data, graph_without_a_picture(data, nearest), sources_of(data, readout.row_labels))


def sources_of(data: RankedData, labels: Labels | None, **more: Any) -> Sources:
    """The features are the data's own columns, unless `more` has others."""
    inputs = data.request.inputs
    has_columns = data.request.options.metric not in ("precomputed", "bits")
    own = {"features": inputs.sides[0].points, "feature_names": inputs.columns} if has_columns else {}
    shared = {"kept": inputs.kept, "n_rows": inputs.n_rows, "index": inputs.index, "lengths": data.lengths}
    return Sources(**shared | own | more, labels=labels)
