"""Each measure against k, at the sizes worth drawing."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from corank._core.types import Array, Floats
from corank._report import rounding
from corank._report.packing import in_units, pack_json
from corank._report.subject import Subject
from corank._report.titles import is_main, title_of
from corank._results import display
from corank._results.values import Band


def curves_of(subject: Subject, quoted_k: Iterable[int]) -> dict[str, Any]:
    """They pass through `quoted_k`, so that a figure in the text can be found on its curve."""
    curves, quoted_k = {}, [*quoted_k, *subject.local_k]
    for measure in dict.fromkeys(measure for measure, _ in subject.scored if measure.has_curve):
        found = [analysis.curve(measure.name) for analysis in subject.analyses]
        shortest = min(found, key=lambda curve: curve.k_max)
        k = np.union1d(display.drawn_k(shortest), quoted_k)
        k = k[k <= shortest.k_max]
        bands = [display.band_along(measure, curve, k) for curve in found]
        decimals = [_decimals(band, k) for band in bands]
        drawn = {
            "question": measure.question,
            "better": measure.direction,
            "k": k.tolist(),
            "chance": _listed(shortest.chance[k]),
            "range": _listed(np.array(display.curve_range(measure, found))),
            "values": [_listed(curve.values[k]) for curve in found],
            "estimates": [
                list(map(rounding.rounded, curve.values[k], places)) if places else None
                for curve, places in zip(found, decimals, strict=True)
            ],
            "bands": [
                band and list(zip(band.k.tolist(), _listed(band.low), _listed(band.high), strict=True))
                for band in bands
            ],
        }
        curves[measure.name] = {"title": title_of(measure), "isMain": is_main(measure), "part": pack_json(drawn)}
    return curves


def _decimals(band: Band | None, k: Array) -> list[int] | None:
    if band is None:
        return None
    return list(map(rounding.decimals_for, np.interp(k, band.k, (band.high - band.low) / 2)))


def _listed(values: Floats) -> list[int | None]:
    return [int(units) if math.isfinite(units) else None for units in in_units(values).tolist()]
