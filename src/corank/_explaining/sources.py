"""What an explanation can draw on."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from corank._core.errors import InputError
from corank._core.labels import Labels
from corank._core.types import Array, Floats

if TYPE_CHECKING:
    import pandas as pd

    from corank._explaining.columns import Column
    from corank._explaining.words import Vocabulary


@dataclass(frozen=True, eq=False, kw_only=True)
class Sources:
    """Features, metadata, texts and labels each have a row for every input row, or for every point that was ranked.

    Groups are given to this package as positions among the ranked points.
    """

    kept: Array  # the input's row number of each ranked point
    n_rows: int
    index: Any = None
    features: Any = None
    feature_names: Sequence[Any] | None = None
    metadata: pd.DataFrame | None = None
    texts: Any = None
    lengths: Callable[[Array, Array], Floats] | None = None  # in the data, between two sets of ranked points
    labels: Labels | None = None
    derived: Collection[Any] = ()  # metadata columns that are known to be the labels, or a clustering of the data

    def rows_in(self, length: int, argument: str) -> Array:
        """The row of each ranked point, in a table of this length."""
        if length not in (self.n_rows, len(self.kept)):
            raise InputError(
                f"The data has {self.n_rows} rows but {argument} has {length}. Both need one row for each point."
            )
        return self.kept if length == self.n_rows else np.arange(length)

    @cached_property
    def columns(self) -> list[Column]:
        """The metadata of the ranked points, coded once for all the gaps that are asked about."""
        from corank._explaining.columns import coded

        if self.metadata is None:
            return []
        table = self.metadata.iloc[self.rows_in(len(self.metadata), "metadata")]
        labels = self.labels and self.labels.take(self.rows_in(len(self.labels.codes), "labels"))
        return [coded(name, values, labels, name in self.derived) for name, values in table.items()]

    @cached_property
    def point_texts(self) -> Array | None:
        """The text of each ranked point, which is empty where it is missing."""
        if self.texts is None:
            return None
        texts = np.fromiter((text.strip() if isinstance(text, str) else "" for text in self.texts), object)
        return texts[self.rows_in(len(texts), "texts")]

    @cached_property
    def vocabulary(self) -> Vocabulary | None:
        from corank._explaining.words import Vocabulary

        return None if self.point_texts is None else Vocabulary.of(self.point_texts)
