"""Each measure against k, at the sizes worth drawing."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from corank._core.types import Floats
from corank._report.packing import in_units, pack_json
from corank._report.subject import Subject
from corank._results import display


def curves_of(subject: Subject, quoted_k: Iterable[int]) -> dict[str, Any]:
    """They pass through `quoted_k`, so that a figure in the text can be found on its curve."""
    curves, quoted_k = {}, [*quoted_k, *subject.local_k]
    for measure in dict.fromkeys(measure for measure, _ in subject.scored if measure.has_curve):
        found = [analysis.curve(measure.name) for analysis in subject.analyses]
        shortest = min(found, key=lambda curve: curve.k_max)
        k = np.union1d(display.drawn_k(shortest), quoted_k)
        k = k[k <= shortest.k_max]
        curves[measure.name] = pack_json(
            {
                "question": measure.question,
                "better": measure.direction,
                "k": k.tolist(),
                "chance": _listed(shortest.chance[k]),
                "range": _listed(np.array(display.curve_range(measure, found))),
                "values": [_listed(curve.values[k]) for curve in found],
                "bands": [
                    (band := curve.band)
                    and list(zip(band.k.tolist(), _listed(band.low), _listed(band.high), strict=True))
                    for curve in found
                ],
            }
        )
    return curves


def _listed(values: Floats) -> list[int | None]:
    return [int(units) if math.isfinite(units) else None for units in in_units(values).tolist()]
