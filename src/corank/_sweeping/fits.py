"""One fit: a method, a setting and a seed."""

import inspect
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corank._core.arrays import as_points
from corank._core.containers import is_sparse
from corank._core.errors import InputError
from corank._core.types import Array
from corank._sweeping.estimators import (
    arguments_of,
    constructed_again,
    is_estimator,
    needs_labels,
    steps_of,
    takes_labels,
)

# Some methods keep their seed in a global variable, so fits on the threads of one process take turns.
_TURN = threading.RLock()


@dataclass(frozen=True)
class Targets:
    """The labels that a supervised fit gets."""

    values: Array
    is_labeled: Array


@dataclass(frozen=True, eq=False)
class Fit:
    method: Any  # an estimator that has its setting and seed, or a function
    name: str  # of the setting
    setting: Mapping[str, Any]
    seed: int
    is_null: bool = False
    method_name: str = ""  # in a sweep of several
    targets: Targets | None = field(default=None, repr=False)

    def __call__(self, data: Any, n: int) -> Array | str:
        """The embedding, or why there is none."""
        try:
            with _TURN:
                points = as_points(self._embed(data), "its result", "euclidean")
            points = points.toarray() if is_sparse(points) else np.array(points)
            if len(points) != n or not np.isfinite(points).all(axis=1).any():
                raise InputError(f"its result should have {n:,} rows of finite numbers.")
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return points

    def arguments(self) -> list[dict[str, Any]]:
        """Of each step, defaults included."""
        if is_estimator(self.method):
            return list(map(arguments_of, steps_of(self.method)))
        parameters = inspect.signature(self.method).parameters.values()
        return [{each.name: each.default for each in parameters if each.default is not each.empty} | {**self.setting}]

    def _embed(self, data: Any) -> Any:
        data = data.copy() if hasattr(data, "copy") else data  # some methods write to their input
        targets = self.targets
        if not is_estimator(self.method):
            labels = {"labels": targets.values.copy()} if targets else {}
            return self.method(data, seed=self.seed, **labels, **self.setting)
        estimator = constructed_again(self.method)
        if targets and needs_labels(estimator) and not targets.is_labeled.all():
            return estimator.fit(data[targets.is_labeled], targets.values[targets.is_labeled]).transform(data)
        y = {"y": targets.values.copy()} if targets and takes_labels(estimator) else {}
        if hasattr(estimator, "fit_transform"):
            return estimator.fit_transform(data, **y)
        fitted = estimator.fit(data, **y)  # openTSNE gives the embedding itself
        return fitted if isinstance(fitted, np.ndarray) else fitted.embedding_
