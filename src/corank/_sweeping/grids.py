"""From methods, grids and seeds to the list of fits."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from corank._core.checks import as_several, check_whole
from corank._core.errors import InputError
from corank._core.labels import UNLABELED, Labels
from corank._sweeping.estimators import configured, is_estimator, is_seed, needs_labels, settings_for_labels
from corank._sweeping.fits import Fit, Targets

MOST_FITS = 1000


def fits_of(method: Any, grid: Any, seeds: Sequence[int], null: bool) -> list[Fit]:
    """With `null`, each setting has one more, of shuffled data."""
    runs = [(seed, False) for seed in seeds] + [(seeds[0], True)] * null
    settings = [
        (method_name, own, name, setting)
        for method_name, (own, own_grid) in _methods_of(method, grid).items()
        for name, setting in _settings_of(own_grid).items()
    ]
    _check_count(len(settings) * len(runs))
    return [
        Fit(
            configured(own, setting, seed) if is_estimator(own) else own,
            ": ".join(filter(None, (method_name, name))) or "default",
            setting,
            seed,
            is_null,
            method_name,
        )
        for method_name, own, name, setting in settings
        for seed, is_null in runs
    ]


def seeds_of(seeds: Any, first: int) -> list[int]:
    if not isinstance(seeds, Iterable):
        return list(range(first, first + check_whole(seeds, "seeds", 1, MOST_FITS)))
    chosen = [check_whole(seed, "Each of seeds", 0) for seed in seeds]
    if not chosen or len(set(chosen)) < len(chosen):
        raise InputError("seeds must be a count, or a list of different whole numbers.")
    return chosen


def with_labels(fits: Sequence[Fit], labels: Labels | None, supervised: bool | None) -> list[Fit]:
    """The fits with the labels that they are to get. Unless `supervised` says so, they get none."""
    if supervised not in (None, True, False):
        raise InputError(f"supervised must be True, False or None; got {supervised!r}.")
    if supervised and labels is None:
        raise InputError("supervised=True fits the method with the labels. Pass labels= as well.")
    for fit in fits:
        if not is_estimator(fit.method):
            _check_call(fit, bool(supervised))
        elif supervised is None and (reason := _why_labels_matter(fit)):
            raise InputError(
                f"{reason}, and labels= alone only scores the runs. Pass supervised=True to fit with the labels, or "
                "supervised=False to fit without."
            )
    if labels is None or not supervised:
        return list(fits)
    is_labeled = labels.codes != UNLABELED
    # Numbers keep their values, which a method may take as a scale. For UMAP too, -1 is "unlabeled".
    are_numbers = is_labeled.all() and all(isinstance(each, int | float) for each in labels.classes)
    targets = Targets(np.array(labels.classes)[labels.codes] if are_numbers else labels.codes, is_labeled)
    return [replace(fit, targets=targets) for fit in fits]


def _why_labels_matter(fit: Fit) -> str | None:
    if needs_labels(fit.method):
        return "The method cannot be fitted without labels"
    in_grid = [name for name in fit.setting if name.rpartition("__")[2].startswith("target_")]
    return next((f"{name} acts only on labels" for name in [*in_grid, *settings_for_labels(fit.method)]), None)


def _check_call(fit: Fit, supervised: bool) -> None:
    keywords = ["seed", *["labels"] * supervised, *fit.setting]
    try:
        inspect.signature(fit.method).bind(None, **dict.fromkeys(keywords))
    except TypeError as error:
        call = ", ".join(f"{name}=..." for name in keywords)
        raise InputError(f"The function is called as f(data, {call}), which it cannot be: {error}.") from error


def _methods_of(method: Any, grid: Any) -> dict[str, tuple[Any, Any]]:
    """Each method with its grid, by name. A lone one has no name."""
    if not isinstance(method, Mapping):
        methods = {"": (method, grid)}
    elif grid is None and method and all(name and isinstance(name, str) for name in method):
        methods = {name: each if isinstance(each, tuple) else (each, None) for name, each in method.items()}
    else:
        raise InputError(
            "Several methods are given by name, each with its own grid or none, as in "
            '{"PCA": PCA(2), "t-SNE": (TSNE(), {"perplexity": [10, 50]})}.'
        )
    for each in methods.values():
        if len(each) != 2 or isinstance(each[0], type) or not (is_estimator(each[0]) or callable(each[0])):
            raise InputError(
                "The method must be an estimator such as TSNE(), or a function f(data, seed=..., **setting)."
            )
    return methods


def _settings_of(grid: Any) -> dict[str, dict[str, Any]]:
    """By name, in the grid's own order. It maps parameters to values, or is a list of such maps."""
    grids = [grid or {}] if grid is None or isinstance(grid, Mapping) else as_several(grid)
    if not grids or not all(isinstance(each, Mapping) for each in grids):
        raise InputError('The grid must map parameters to their values, as in {"perplexity": [5, 30]}.')
    settings: dict[str, dict[str, Any]] = {}
    for each in grids:
        if any(map(is_seed, each)):
            raise InputError("Seeds are no setting. Leave them out of the grid, and give them as seeds.")
        choices = {
            name: [values] if isinstance(values, Mapping) else as_several(values) for name, values in each.items()
        }
        if empty := [name for name, values in choices.items() if not values]:
            raise InputError(f"The grid has no value for {empty[0]}. Give at least one.")
        for values in product(*choices.values()):
            setting = dict(zip(choices, values, strict=True))
            name = ", ".join(f"{key}={getattr(value, '__name__', value)}" for key, value in setting.items())
            if name in settings:
                raise InputError(f"The grid has {name or 'the default'} twice. Give each setting once.")
            settings[name] = setting
            _check_count(len(settings))
    return settings


def _check_count(count: int) -> None:
    if count > MOST_FITS:
        raise InputError(f"A sweep is limited to {MOST_FITS:,} fits. Give fewer settings or seeds.")
