"""What the page's scripts draw. Every point is in it; values, texts and neighbors give way to a limit on weight."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from corank._core.errors import first_few
from corank._core.types import Array
from corank._report import colorings, groupings
from corank._report.curves import curves_of
from corank._report.findings import drawing_of
from corank._report.gaps import GAP_WORDS, Gaps, gap_payload
from corank._report.packing import Packed, digest, pack_array, pack_counts, pack_json, weight
from corank._report.subject import Subject, reference_rows
from corank._results import display
from corank._results.analysis import Analysis

MOST_BYTES = 54_000_000

# Each is a share of the bytes that are still free. Neighbors get the rest.
_SHARE_FOR_VALUES, _SHARE_FOR_A_TEXT = 0.4, 0.55
_ROWS_TO_WEIGH_BY = 4000
_MOST_POINTS_UNROUNDED = 200_000
_STEPS_ACROSS = 2**16


@dataclass(frozen=True)
class Payload:
    content: dict[str, Any]  # JSON, with `Packed` parts. A point is known by its row in the input
    left_out: list[str]  # in sentences


def build_payload(
    subject: Subject, gaps: Mapping[str, Gaps], hover: Sequence[str] | None, quoted_k: Iterable[int], is_widget: bool
) -> Payload:
    first, left_out = subject.first, []
    content: dict[str, Any] = {
        "isWidget": is_widget,
        "isMended": subject.is_mended,
        "n": first.n,
        "nReference": reference_rows(first),
        "nDrawn": first.n_ranked,
        "localK": subject.local_k,
        "scored": pack_counts(np.isin(np.arange(first.n), subject.queries)),
        "pictures": [_picture(subject, name, gaps.get(name)) for name in subject.pictures],
        "groupings": groupings.groupings_of(subject),
        "curves": curves_of(subject, quoted_k),
        "colors": {
            "series": display.COLORS,
            "groups": groupings.GROUP_COLORS,
            "background": display.BACKGROUND,
            **display.NEIGHBOR_COLORS,
        },
        "gapWords": GAP_WORDS,
        "meanings": display.NEIGHBOR_MEANINGS,
    }
    if first.n + reference_rows(first) > _MOST_POINTS_UNROUNDED:
        left_out.append(f"Positions are rounded to {_STEPS_ACROSS:,} steps across the bulk of a picture.")

    def free_bytes() -> int:
        return MOST_BYTES - weight(content)

    content["scales"], columns = colorings.by_measure(subject, _SHARE_FOR_VALUES * free_bytes())
    if columns:
        left_out.append(f"Points cannot be colored by {first_few(columns, 12)}.")

    worst = np.array(colorings.worst_rows(content["scales"]), int)
    shuffled = np.random.default_rng(0).permutation(first.n)
    by_priority = np.concatenate([worst, shuffled[~np.isin(shuffled, worst)]])

    def add(name: str, called: str, pack: Callable[[Array], dict[str, Any]], rows: Array, share: float) -> None:
        content[name], count = _as_many_as_fit(pack, rows, len(worst), share * free_bytes())
        content[name]["isWhole"] = count == len(rows)
        if count < len(rows):
            left_out.append(
                f"{called} are here for {count:,} of {len(rows):,} points: the worst, and others chosen at random."
            )

    for name, called, texts in (("ids", "Identifiers", first._readout.index), ("hover", "Hover texts", hover)):
        if texts is not None:
            as_array = np.fromiter(map(str, texts), object, first.n)
            add(name, called, partial(_texts, as_array), by_priority, _SHARE_FOR_A_TEXT)
    scored = by_priority[np.isin(by_priority, subject.queries)]
    add("neighbors", "Lists of neighbors", partial(_neighbors, subject), scored, 1)
    measure, is_one_place = next(iter(content["scales"])), len(subject.pictures) == 1 or subject.is_mended
    content["opening"] = {
        "picture": list(subject.pictures).index(subject.main),
        "measure": measure,
        "coloring": "island" if is_one_place and "island" in content["groupings"] else measure,
        "k": subject.k,
        "curve": "rnx" if "rnx" in content["curves"] else next(iter(content["curves"])),
    }
    content["digest"] = digest(content)
    return Payload(content, left_out)


def _as_many_as_fit(
    pack: Callable[[Array], dict[str, Any]], rows: Array, fewest: int, most_bytes: float
) -> tuple[dict[str, Any], int]:
    """What `pack` gives for as many of the first rows as fit, and their number."""
    count, fewest = len(rows), max(1, fewest)
    if count > _ROWS_TO_WEIGH_BY:
        # A few rows compress less well than many, so all are tried unless they are far too heavy.
        estimate = weight(pack(np.sort(rows[-_ROWS_TO_WEIGH_BY:]))) / _ROWS_TO_WEIGH_BY
        if estimate * count > 2 * most_bytes:
            count = max(fewest, int(0.95 * most_bytes / estimate))
    while True:
        chosen = np.sort(rows[:count])
        packed = pack(chosen) | {"steps": pack_counts(np.diff(chosen, prepend=0))}
        if weight(packed) <= most_bytes or count <= fewest:
            return packed, count
        count = max(fewest, int(0.95 * count * most_bytes / weight(packed)))


def _texts(texts: Array, rows: Array) -> dict[str, Any]:
    return {"texts": pack_json(texts[rows].tolist())}


def _neighbors(subject: Subject, rows: Array) -> dict[str, Any]:
    depth = min(analysis._readout.plan.neighbors_kept for analysis in subject.analyses)

    def lists_of(analysis: Analysis) -> dict[str, Packed]:
        slots, lists = analysis.queries.searchsorted(rows), analysis._readout.neighbor_lists
        # On the page, the rows of a reference set follow the new points.
        kept = analysis._readout.neighbor_rows + (analysis.n if analysis.n_reference else 0)
        return {
            "real": pack_counts(kept[lists.in_data[slots, :depth]]),
            "drawn": pack_counts(kept[lists.in_embedding[slots, :depth]]),
            "ranksInData": pack_counts(lists.ranks_in_data[slots, :depth]),
            "ranksInPicture": pack_counts(lists.ranks_in_embedding[slots, :depth]),
        }

    return {"depth": depth, "lists": list(map(lists_of, subject.analyses))}


def _picture(subject: Subject, name: str, gaps: Gaps | None) -> dict[str, Any]:
    diagnosis = subject.diagnoses.get(name)
    return {
        "name": name,
        "lookup": subject.lookup(name),
        "plane": _plane(subject.pictures[name]),
        "findings": [drawing_of(diagnosis, finding) for finding in diagnosis.findings] if diagnosis else [],
        **(gap_payload(diagnosis, gaps) if diagnosis and gaps else {"gaps": []}),
    }


def _plane(analysis: Analysis) -> list[Packed] | None:
    """x and y, with NaN in dropped rows."""
    if analysis.embedding is None:
        return None
    points, others = analysis.embedding[:, :2], analysis.reference_embedding
    if analysis.n_reference:
        points = np.vstack(
            [points, np.full((reference_rows(analysis), 2), np.nan) if others is None else others[:, :2]]
        )
    # Centered and scaled, or float32 would lose a layout that lies far from the origin.
    points = points / (np.nanmax(np.abs(points)) or 1)
    points = points - np.nanmedian(points, axis=0)
    points = points / (np.nanmax(np.abs(points)) or 1)
    if points.shape[1] == 1:
        points = np.column_stack([points, np.linspace(0, np.nanmax(points) - np.nanmin(points) or 1, len(points))])
    if len(points) > _MOST_POINTS_UNROUNDED:
        bulk = np.ptp(np.nanquantile(points, [0.001, 0.999], axis=0), axis=0).max()
        points = np.rint(points * (_STEPS_ACROSS / max(bulk, 1e-30)))
    return [pack_array(axis, "f4") for axis in points.T]
