"""Read-outs that need both a record and its origin, to put values back on the input's own rows."""

import numpy as np

from corank._core.origin import Origin
from corank._core.record import Record
from corank._core.types import Array, Floats
from corank._measures import novelty, readout
from corank._measures.measure import Measure
from corank._results.values import LabelScore, Novelty, Persistence


def per_point(record: Record, origin: Origin, measure: Measure, k: int | None) -> Floats:
    points = record.queries if readout.is_estimate(record, measure) else slice(None)
    return origin.spread(readout.local(record, measure, k), points)


def label_score(record: Record, origin: Origin, name: str) -> LabelScore:
    measure = readout.collected(record, name)
    assert record.codes is not None
    values, codes = readout.local(record, measure, None), record.codes[record.queries]
    means = class_means(values, codes, len(origin.classes))
    return LabelScore(
        mean=readout.score(record, measure, None),
        per_label={origin.classes[code]: float(means[code]) for code in np.unique(record.codes) if code >= 0},
        per_point=per_point(record, origin, measure, None),
        chance=readout.chance(record, measure, None),
        n_undefined=int(np.count_nonzero(np.isnan(values) & (codes >= 0))),
        n_unlabeled=int(np.count_nonzero(codes < 0)),
        sampled=record.is_sampled,
    )


def novelty_of(record: Record, origin: Origin) -> Novelty | None:
    if (values := record.arrays.get("data.novelty")) is None:
        return None
    values, limit = origin.spread(values, record.queries), float(record.arrays["data.novelty_limit"])
    rim = record.arrays.get("embedding.rim")
    shares = (np.nan, np.nan, False) if rim is None else (float(rim[0]), float(rim[1]), novelty.is_false_rim(rim))
    return Novelty(values, record.plan.local_k[0], limit, np.flatnonzero(values > limit), *shares)


def class_means(values: Array, codes: Array, n_classes: int) -> Floats:
    known = (codes >= 0) & ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(codes[known], values[known], n_classes) / np.bincount(codes[known], minlength=n_classes)


def persistence_from(arrays: dict[str, Array], dimension: int, kept: Array) -> Persistence:
    name = f"topological_h{dimension}"
    points = arrays.get(f"{name}.points", kept)
    landmarks = kept[points] if len(points) < len(kept) else None
    return Persistence(float(arrays[name]), dimension, arrays[f"{name}.data"], arrays[f"{name}.embedding"], landmarks)
