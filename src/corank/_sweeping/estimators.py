"""Estimators as their libraries really make them, which is not always as scikit-learn's rules ask."""

import inspect
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from corank._core.errors import InputError, first_few

_SEED_NAMES = ("random_state", "seed")


def is_estimator(method: Any) -> bool:
    return hasattr(method, "get_params") and not isinstance(method, type)


def is_seed(name: str) -> bool:
    return name.rpartition("__")[2] in _SEED_NAMES


def steps_of(estimator: Any) -> list[Any]:
    """Those of a pipeline, in order. Any other estimator is its own only step."""
    if not hasattr(estimator, "steps"):
        return [estimator]
    return [each for _, step in estimator.steps if is_estimator(step) for each in steps_of(step)]


def arguments_of(estimator: Any) -> dict[str, Any]:
    """All that it was made with."""
    hidden = {name: holder[name] for name, holder in _hidden_arguments(estimator).items()}
    return hidden | estimator.get_params(deep=False)


def configured(method: Any, setting: Mapping[str, Any], seed: int) -> Any:
    """An unfitted copy, with the setting and the seed."""
    estimator = _unfitted(method)
    # A step is replaced before its own parameters are set.
    for path in sorted(setting, key=lambda path: path.count("__")):
        _assign(estimator, path, _unfitted(setting[path]) if is_estimator(setting[path]) else setting[path])
    for part in _parts(estimator).values():
        for name in filter(is_seed, arguments_of(part)):
            _assign(part, name, seed)
    return estimator


def constructed_again(estimator: Any) -> Any:
    """A copy whose constructors have just run, since some act on their arguments. PaCMAP's sets a global seed."""
    estimator = deepcopy(estimator)
    for part in _parts(estimator).values():
        hidden = _hidden_state(part)
        part.__init__(**part.get_params(deep=False))
        vars(part).update(hidden)
    return estimator


def needs_labels(estimator: Any) -> bool:
    """Whether a step cannot be fitted without them, as linear discriminant analysis cannot."""
    targets = (_parameters_of(getattr(step, "fit", None)).get("y") for step in steps_of(estimator))
    return any(each is not None and each.default is each.empty for each in targets)


def takes_labels(estimator: Any) -> bool:
    return "y" in _parameters_of(getattr(estimator, "fit_transform", None) or estimator.fit)


def settings_for_labels(estimator: Any) -> list[str]:
    """Those that were changed from their defaults but act only on labels, as UMAP's `target_weight` does."""
    return [
        name
        for step in steps_of(estimator)
        for name, parameter in _parameters_of(type(step)).items()
        if name.startswith("target_") and getattr(step, name, parameter.default) != parameter.default
    ]


def _parameters_of(function: Any) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters if function else {}


def _parts(estimator: Any) -> dict[str, Any]:
    """It and the estimators inside it, by the prefix of their parameters."""
    return {"": estimator} | {path: each for path, each in estimator.get_params().items() if is_estimator(each)}


def _unfitted(estimator: Any) -> Any:
    from sklearn.base import clone

    copy = deepcopy(clone(estimator))  # a frozen estimator is its own clone
    originals = _parts(estimator)
    for path, part in _parts(copy).items():
        vars(part).update({name: deepcopy(getattr(originals[path], name)) for name in _hidden_state(part)})
    return copy


def _hidden_state(estimator: Any) -> dict[str, Any]:
    """Where a constructor's `**kwargs` went, which `clone` drops: into a dict, or to a parent's constructor."""
    if all(each.kind is not each.VAR_KEYWORD for each in _parameters_of(type(estimator)).values()):
        return {}
    of_parents = {
        name for parent in type(estimator).__mro__[1:] for name in _parameters_of(vars(parent).get("__init__"))
    }
    declared = estimator.get_params(deep=False)
    return {
        name: value
        for name, value in vars(estimator).items()
        if name not in declared and not name.endswith("_") and (name in of_parents or isinstance(value, dict))
    }


def _hidden_arguments(estimator: Any) -> dict[str, dict[str, Any]]:
    """The dict that holds each of them."""
    state = _hidden_state(estimator)
    in_dicts = {name: each for each in state.values() if isinstance(each, dict) for name in each}
    return in_dicts | {name: vars(estimator) for name, each in state.items() if not isinstance(each, dict)}


def _assign(estimator: Any, path: str, value: Any) -> None:
    """Some estimators' `set_params` takes any name, and passes over some that they do have."""
    prefix, _, name = path.rpartition("__")
    part = _parts(estimator).get(prefix)
    if part is not None and name in (hidden := _hidden_arguments(part)):
        hidden[name][name] = value
    elif part is not None and name in part.get_params(deep=False):
        setattr(part, name, value)
    elif path in estimator.get_params():
        estimator.set_params(**{path: value})
    else:
        known = [each for each in {*estimator.get_params(), *arguments_of(estimator)} if not is_seed(each)]
        raise InputError(
            f"Invalid parameter {path!r} for {type(estimator).__name__}. It has: {first_few(sorted(known), 50)}."
        )
