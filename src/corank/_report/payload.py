"""What the report's script draws, as JSON with arrays in base64."""

import base64
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from corank._core.types import Array, Floats
from corank._measures import readout
from corank._measures.table import MEASURES
from corank._results import display
from corank._results.analysis import Analysis
from corank._results.tables import column_name

MOST_POINTS_DRAWN = 20_000

_MOST_BYTES = 16_000_000
_FEWEST_POINTS_DRAWN = 200
_SHARE_FOR_THE_WORST = 0.1


def _packed(array: Array, dtype: str) -> dict[str, str]:
    return {
        "type": dtype,
        "base64": base64.b64encode(np.ascontiguousarray(array, f"<{dtype}").tobytes()).decode(),
    }


def _listed(values: Array) -> list[float | None]:
    return [None if math.isnan(value) else round(value, 6) for value in values.tolist()]


def build_payload(analyses: Mapping[str, Analysis], hover: Sequence[str] | None) -> dict[str, Any]:
    scores = [
        {
            (measure.name, k): analysis.local(measure.name, k)
            for measure, k in readout.available(analysis._record)
            if measure.per_point
        }
        for analysis in analyses.values()
    ]
    curves, count = _curves(analyses), MOST_POINTS_DRAWN
    while True:
        points = _points(analyses, scores, hover, count)
        size = len(json.dumps(points))
        if size <= _MOST_BYTES or count == _FEWEST_POINTS_DRAWN:
            return points | {"curves": curves}
        count = max(_FEWEST_POINTS_DRAWN, int(min(count, points["nScored"]) * 0.85 * _MOST_BYTES / size))


def _curves(analyses: Mapping[str, Analysis]) -> dict[str, Any]:
    record, written = next(iter(analyses.values()))._record, {}
    for measure in MEASURES.values():
        if measure.has_curve and not readout.unmet_need(record, measure):
            found = [analysis.curve(measure.name) for analysis in analyses.values()]
            k = display.drawn_k(found[0])
            written[measure.name] = {
                "question": measure.question,
                "k": k.tolist(),
                "chance": _listed(found[0].chance[k]),
                "range": _listed(np.array(display.curve_range(measure, found))),
                "values": [_listed(curve.values[k]) for curve in found],
                "bands": [
                    curve.band and [_listed(part) for part in (curve.band.k, curve.band.low, curve.band.high)]
                    for curve in found
                ],
            }
    return written


def _sample(queries: Array, scores: list[dict[tuple[str, Any], Floats]], count: int) -> Array:
    """Places among the queries: the worst by every measure in every embedding, and others at random."""
    if len(queries) <= count:
        return np.arange(len(queries))
    columns = [display.badness(MEASURES[name], values[queries]) for own in scores for (name, _), values in own.items()]
    each = max(1, int(_SHARE_FOR_THE_WORST * count / len(columns)), min(20, count // (2 * len(columns))))
    worst = np.unique([np.argsort(-column, kind="stable")[:each] for column in columns])
    others = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(queries)), worst))
    return np.sort(np.concatenate([worst, others[: max(0, count - len(worst))]]))


def _points(
    analyses: Mapping[str, Analysis],
    scores: list[dict[tuple[str, Any], Floats]],
    hover: Sequence[str] | None,
    count: int,
) -> dict[str, Any]:
    """Points are numbered for the page: first the scored ones that it draws, then unscored ones, then neighbors."""
    first = next(iter(analyses.values()))
    record, origin = first._record, first._origin
    places = _sample(first.queries, scores, count)
    scored = first.queries[places]
    unscored = np.random.default_rng(0).permutation(np.setdiff1d(origin.kept, first.queries))[
        : max(0, count - len(scored))
    ]
    drawn = np.concatenate([scored, unscored])
    real = origin.kept[record.arrays["data.neighbors"][places]]
    shown = [origin.kept[analysis._record.arrays["embedding.neighbors"][places]] for analysis in analyses.values()]
    rows = np.concatenate([drawn, np.setdiff1d([real, *shown], drawn)])
    page_number = np.zeros(first.n, np.int32)
    page_number[rows] = np.arange(len(rows))
    labels = origin.labels(record)
    return {
        "nScored": len(scored),
        "nDrawn": len(drawn),
        "rows": _packed(rows, "i4"),
        "ids": None if origin.index is None else list(map(str, origin.index[rows])),
        "hover": hover and [hover[row] for row in rows],
        "classes": labels and list(map(str, labels.classes)),
        "codes": labels and _packed(labels.codes[rows], "i4"),
        "localK": list(first.local_k),
        "nNeighbors": real.shape[1],
        "realNeighbors": _packed(page_number[real], "i4"),
        "measures": {
            name: {
                "question": MEASURES[name].question,
                "takesK": MEASURES[name].takes_k,
                "signed": MEASURES[name].direction is None,
                "worse": 1 if MEASURES[name].direction == "lower" else -1,
                "range": display.color_range(MEASURES[name]),
            }
            for name, _ in scores[0]
        },
        "colors": {"series": display.COLORS, "background": display.BACKGROUND, **display.NEIGHBOR_COLORS},
        "meanings": display.NEIGHBOR_MEANINGS,
        "embeddings": [
            {
                "name": name,
                "dimensions": 0 if analysis.embedding is None else analysis.embedding.shape[1],
                "plane": _plane(analysis, rows),
                "neighbors": _packed(page_number[neighbors], "i4"),
                "ranksInData": _packed(analysis._record.arrays["embedding.ranks_in_data"][places], "i4"),
                "ranksInEmbedding": _packed(analysis._record.arrays["embedding.ranks_in_embedding"][places], "i4"),
                "scores": {column_name(*key): _packed(values[scored], "f4") for key, values in own.items()},
            }
            for (name, analysis), neighbors, own in zip(analyses.items(), shown, scores, strict=True)
        ],
    }


def _plane(analysis: Analysis, rows: Array) -> list[dict[str, str]] | None:
    if analysis.embedding is None:
        return None
    # Centered and scaled, or float32 would lose a layout that lies far from the origin.
    points = analysis.embedding[rows, :2]
    points = points - np.median(points, axis=0)
    points = points / (np.abs(points).max() or 1)
    return [_packed(points[:, 0], "f4"), _packed(points[:, 1] if points.shape[1] > 1 else rows, "f4")]
