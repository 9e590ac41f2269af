"""One fit: a method, a setting and a seed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from corank._core.arrays import as_points
from corank._core.checks import as_several, check_whole
from corank._core.containers import is_sparse
from corank._core.errors import InputError
from corank._core.types import Array

MOST_FITS = 1000


def is_estimator(method: Any) -> bool:
    return hasattr(method, "get_params") and not isinstance(method, type)


@dataclass(frozen=True, eq=False)
class Fit:
    method: Any  # an estimator that has its setting and seed, or a function
    name: str  # of the setting
    setting: Mapping[str, Any]
    seed: int
    is_null: bool = False

    def __call__(self, data: Any, n: int) -> Array | str:
        """The embedding, or why there is none."""
        try:
            points = as_points(self._embed(data), "its result", "euclidean")
            points = points.toarray() if is_sparse(points) else np.array(points)
            if len(points) != n or not np.isfinite(points).all():
                raise InputError(f"its result should have {n:,} rows of finite numbers.")
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return points

    def _embed(self, data: Any) -> Any:
        from sklearn.base import clone

        data = data.copy() if hasattr(data, "copy") else data  # some methods write to their input
        if not is_estimator(self.method):
            return self.method(data, seed=self.seed, **self.setting)
        estimator = clone(self.method)
        if hasattr(estimator, "fit_transform"):
            return estimator.fit_transform(data)
        fitted = estimator.fit(data)  # openTSNE gives the embedding itself
        return fitted if isinstance(fitted, np.ndarray) else fitted.embedding_


def settings_of(grid: Any) -> dict[str, dict[str, Any]]:
    """By name, in the grid's own order. It maps parameters to values, or is a list of such maps."""
    grids = [grid or {}] if grid is None or isinstance(grid, Mapping) else as_several(grid)
    if not grids or not all(isinstance(each, Mapping) for each in grids):
        raise InputError('The grid must map parameters to their values, as in {"perplexity": [5, 30]}.')
    settings: dict[str, dict[str, Any]] = {}
    for each in grids:
        choices = {
            name: [values] if isinstance(values, Mapping) else as_several(values) for name, values in each.items()
        }
        if empty := [name for name, values in choices.items() if not values]:
            raise InputError(f"The grid has no value for {empty[0]}. Give at least one.")
        for values in product(*choices.values()):
            setting = dict(zip(choices, values, strict=True))
            name = (
                ", ".join(f"{key}={getattr(value, '__name__', value)}" for key, value in setting.items()) or "default"
            )
            if name in settings:
                raise InputError(f"The grid has {name} twice. Give each setting once.")
            settings[name] = setting
            _check_count(len(settings))
    return settings


def seeds_of(seeds: Any, first: int) -> list[int]:
    if not isinstance(seeds, Iterable):
        return list(range(first, first + check_whole(seeds, "seeds", 1, MOST_FITS)))
    chosen = [check_whole(seed, "Each of seeds", 0) for seed in seeds]
    if not chosen or len(set(chosen)) < len(chosen):
        raise InputError("seeds must be a count, or a list of different whole numbers.")
    return chosen


def fits_of(method: Any, settings: Mapping[str, Mapping[str, Any]], seeds: list[int], null: bool) -> list[Fit]:
    """With `null`, each setting has one more, of shuffled data."""
    if isinstance(method, type) or not (is_estimator(method) or callable(method)):
        raise InputError("The method must be an estimator such as TSNE(), or a function f(data, seed=..., **setting).")
    runs = [(seed, False) for seed in seeds] + [(seeds[0], True)] * null
    _check_count(len(settings) * len(runs))
    return [
        Fit(_configured(method, setting, seed), name, setting, seed, is_null)
        for name, setting in settings.items()
        for seed, is_null in runs
    ]


def _check_count(count: int) -> None:
    if count > MOST_FITS:
        raise InputError(f"A sweep is limited to {MOST_FITS:,} fits. Give fewer settings or seeds.")


def _configured(method: Any, setting: Mapping[str, Any], seed: int) -> Any:
    from sklearn.base import clone

    if any(name == "seed" or name.endswith("random_state") for name in setting):
        raise InputError("Seeds are no setting. Leave them out of the grid, and give them as seeds.")
    if not is_estimator(method):
        return method
    try:
        estimator = clone(clone(method).set_params(**setting))
    except ValueError as error:
        raise InputError(str(error)) from error
    seeded = [name for name in estimator.get_params() if name.rpartition("__")[2] in ("random_state", "seed")]
    return estimator.set_params(**dict.fromkeys(seeded, seed))


def with_shuffled_columns(points: Any, seed: int) -> Any:
    """Each column keeps its values, and no structure is left between them. Sparse data stays sparse."""
    random = np.random.default_rng(seed)
    if not is_sparse(points):
        return random.permuted(points, axis=0)
    entries = points.tocoo()
    order = np.argsort(entries.col, kind="stable")
    counts = np.unique(entries.col, return_counts=True)[1]
    rows = np.concatenate(
        [entries.row[:0], *(random.choice(points.shape[0], count, replace=False) for count in counts)]
    )
    return type(points)((entries.data[order], (rows.astype(entries.row.dtype), entries.col[order])), shape=points.shape)
