"""What a result remembers of the call that made it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core.labels import Labels
from corank._core.record import Record
from corank._core.types import Array, Floats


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
