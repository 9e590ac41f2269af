"""The gaps between a picture's islands: where each is marked, its evidence, and what tells its two sides apart."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core.types import Floats
from corank._report.findings import marks_for, usual_marks
from corank._report.packing import pack_json
from corank._results.diagnosis import Diagnosis
from corank._results.explanation import Explanation
from corank._results.gap import FIGURES, Estimate, Gap

# What each word for a gap means, and how it is marked. `scripts/gaps.js` has the outlines of the signs.
GAP_WORDS = {
    "false": {"meaning": "one group in the data", "color": "#bd1f01", "sign": "cross"},
    "unknown": {"meaning": "cannot be told", "color": "#5c6670", "sign": "question"},
    "exaggerated": {"meaning": "they touch in the data", "color": "#a86400", "sign": "wave"},
    "real": {"meaning": "apart in the data too", "color": "#1a7f4b", "sign": "check"},
}

_FEW_GAPS, _MOST_GAPS = 30, 500
_BINS = 24


@dataclass(frozen=True)
class Gaps:
    listed: list[Any]  # rows of `Diagnosis.gaps`, the most worrying first
    counts: dict[str, int]  # of all of them, by their word

    @classmethod
    def of(cls, diagnosis: Diagnosis) -> "Gaps":
        table = diagnosis.gaps()
        counts = {word: count for word in GAP_WORDS if (count := int((table["gap"] == word).sum()))}
        return cls(list(table.head(_MOST_GAPS).itertuples()), counts)


def gap_payload(diagnosis: Diagnosis, gaps: Gaps) -> dict[str, Any]:
    """The marks are needed for the first picture, and the evidence only once a gap is chosen."""
    if not gaps.listed:
        return {"gaps": []}
    usual, judged = usual_marks(diagnosis), {gap.names: gap for gap in diagnosis._gaps}
    explanations = diagnosis._digest.explanations
    marked, evidence = [], []
    for row in gaps.listed:
        names = row.first, row.second
        marked.append(
            {
                "word": row.gap,
                "islands": [usual[name] + 1 for name in names],
                "ends": [row.first_row, row.second_row],
                # A line between islands that do not face each other crosses others, so it takes a reason.
                "isDrawn": row.is_adjacent or (row.gap in ("false", "unknown") and len(gaps.listed) <= _FEW_GAPS),
                "text": row.text,
            }
        )
        evidence.append({"marks": marks_for(names, usual), **_evidence(judged[names], explanations.get(names))})
    return {"gaps": marked, "evidence": pack_json(evidence)}


def _evidence(gap: Gap, explanation: Explanation | None) -> dict[str, Any]:
    figures = [[name.capitalize(), *_printed(figure), FIGURES[name]] for name, figure in gap.evidence.items()]
    shown: dict[str, Any] = {"counts": _counts(*gap.positions), "figures": figures, "isDirect": gap.is_direct}
    if explanation is None:
        note = "This page explains only the main gaps. In Python, the diagnosis's explain({!r}, {!r}) does this one."
        return shown | {"note": note.format(*gap.names), "tables": []}
    note = "" if gap.verdict in ("separate", "touching") else explanation._opening
    return shown | {"note": note, "tables": [table for table in _tables(explanation) if table["rows"]]}


def _printed(figure: Estimate) -> tuple[str, str]:
    """Its value and its interval."""
    if not math.isfinite(figure.high):
        return f"{figure.value:,.1f}", "no upper bound"
    decimals = 2 if figure.value < 1 else 1
    return f"{figure.value:,.{decimals}f}", f"{figure.low:,.{decimals}f} to {figure.high:,.{decimals}f}"


def _counts(*sides: Floats) -> list[list[int]]:
    """How many points of each side lie in each stretch of the way from one to the other."""
    finite = [side[np.isfinite(side)].astype(float) for side in sides]
    if not all(map(len, finite)):
        return []
    edges = np.histogram_bin_edges(np.concatenate(finite), _BINS)
    return [np.histogram(side, edges)[0].tolist() for side in finite]


def _tables(explanation: Explanation) -> Iterator[dict[str, Any]]:
    """Each has a `title`, `headings` and `rows`. Its first columns are `texts`, and the others are numbers."""
    names, words, examples = explanation.names, explanation.words, explanation.examples

    def table(title: str, headings: list[str], texts: int, rows: list[list[Any]]) -> dict[str, Any]:
        return {"title": title, "headings": headings, "texts": texts, "rows": [list(map(str, row)) for row in rows]}

    causes = [[row.Index, row.a, row.b] for row in explanation.metadata.itertuples() if row.follows]
    yield table("The gap follows this metadata", ["", *names], 3, causes)
    marking = [", ".join(map(str, words.index[words["side"] == side])) for side in names]
    yield table("Words that mark each side", [*names], 2, [marking] * any(marking))
    features = [
        [
            f"column {row.Index}" if isinstance(row.Index, int) else row.Index,
            names[row.effect < 0],
            f"{abs(row.effect):,.1f}" if math.isfinite(row.effect) else "no overlap",
        ]
        for row in explanation.features.itertuples()
        if abs(row.effect) > 0
    ]
    yield table("Columns that differ most", ["Column", "Higher in", "By standard deviations"], 2, features)
    sides = (examples[examples["side"] == side] for side in names)
    typical = itertools.zip_longest(*(map(example_text, rows.get("text", rows.index)) for rows in sides), fillvalue="")
    yield table("Typical points", [*names], 2, list(map(list, typical)))


def example_text(example: object) -> str:
    return f"row {example}" if isinstance(example, int) else str(example)
