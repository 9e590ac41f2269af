"""What a result remembers of the call that made it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._input.labels import Labels
from corank._measures import readout
from corank._measures.record import Record
from corank._measures.table import Measure
from corank._results.values import LabelScore, Persistence
from corank._types import Array, Floats


@dataclass(frozen=True)
class Origin:
    n_rows: int
    kept: Array  # the input's row number of each point that was ranked
    index: Any  # a pandas index, or None for 0..n-1
    classes: tuple[Any, ...]
    options: dict[str, Any]
    version: str
    warnings: tuple[str, ...] = ()
    embedding: Floats | None = None  # of the kept rows

    def spread(self, values: Array, points: Array | slice = slice(None), blank: Any = np.nan) -> Array:
        """Values of some points, on the input's own rows."""
        rows = np.full((self.n_rows, *values.shape[1:]), blank)
        rows[self.kept[points]] = values
        return rows

    def labels(self, record: Record) -> Labels | None:
        return None if record.codes is None else Labels(self.spread(record.codes, blank=-1), self.classes)

    def per_point(self, record: Record, measure: Measure, k: int | None) -> Floats:
        points = record.queries if readout.is_estimate(record, measure) else slice(None)
        return self.spread(readout.local(record, measure, k), points)

    def label_score(self, record: Record, name: str) -> LabelScore:
        measure = readout.collected(record, name)
        assert record.codes is not None
        values, codes = readout.local(record, measure, None), record.codes[record.queries]
        means = class_means(values, codes, len(self.classes))
        return LabelScore(
            mean=readout.score(record, measure, None),
            per_label={self.classes[code]: float(means[code]) for code in np.unique(record.codes) if code >= 0},
            per_point=self.per_point(record, measure, None),
            chance=readout.chance(record, measure, None),
            n_undefined=int(np.count_nonzero(np.isnan(values) & (codes >= 0))),
            n_unlabeled=int(np.count_nonzero(codes < 0)),
            sampled=record.is_sampled,
        )


def class_means(values: Floats, codes: Array, n_classes: int) -> Floats:
    known = (codes >= 0) & ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(codes[known], values[known], n_classes) / np.bincount(codes[known], minlength=n_classes)


def persistence_from(arrays: dict[str, Array], dimension: int, kept: Array) -> Persistence:
    name = f"topological_h{dimension}"
    points = arrays.get(f"{name}.points", kept)
    landmarks = kept[points] if len(points) < len(kept) else None
    return Persistence(float(arrays[name]), dimension, arrays[f"{name}.data"], arrays[f"{name}.embedding"], landmarks)
