"""The distances that a method works with, by which its runs are judged."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from corank._core.errors import InputError
from corank._core.metrics import FITTED_METRICS, Metric, check_metric
from corank._sweeping.estimators import arguments_of, constructed_again, is_estimator, steps_of
from corank._sweeping.fits import Fit

# What scikit-learn, umap-learn, openTSNE, PHATE, PaCMAP and TriMap call these.
_METRIC_NAMES = ("dissimilarity", "metric", "knn_dist", "distance")
_PARAMETER_NAMES = ("metric_params", "metric_kwds")
_SIMILARITY_NAMES = ("kernel", "affinity")
_SAME_ORDER = {"angular": "cosine", "precomputed_distance": "precomputed", "taxicab": "cityblock"}
_MINKOWSKI = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}
_FUNCTIONS_OF_EUCLIDEAN = ("linear", "rbf", "poly", "sigmoid", "nearest_neighbors")


def metric_of(fits: Sequence[Fit]) -> Metric:
    """The one that all of the fits measure the data by."""
    found = [next(filter(None, map(_metric_in, fit.arguments())), "euclidean") for fit in fits]
    return _only(found, "metric")


def embedding_metric_of(fits: Sequence[Fit]) -> Metric:
    """The one that all of the fits lay their points out by."""
    return _only([fit.arguments()[-1].get("output_metric", "euclidean") for fit in fits], "embedding_metric")


def preparation_of(fits: Sequence[Fit]) -> list[Any]:
    """The steps that every pipeline begins with before it reduces or measures anything, such as a scaler."""
    found = {}
    for fit in (fit for fit in fits if fit.seed == fits[0].seed):
        steps = steps_of(fit.method) if is_estimator(fit.method) else []
        is_method = [_metric_in(own) or "n_components" in own for own in map(arguments_of, steps[:-1])]
        first = steps[: [*map(bool, is_method), True].index(True)]
        found[repr(first)] = first
    if len(found) > 1:
        raise InputError(
            f"The runs prepare the data in different ways ({' and '.join(found)}), and all are judged against one. "
            'Pass scale="none" for the data as it is given, or scale="standard".'
        )
    return found.popitem()[1]


def prepared(steps: Sequence[Any], data: Any) -> Any:
    for step in steps:
        data = constructed_again(step).fit_transform(data.copy())
    return data


def _metric_in(arguments: Mapping[str, Any]) -> Any:
    """A name that corank lacks is spelled with its parameters, for the question. None if the step names no metric."""
    for name in _SIMILARITY_NAMES:
        if isinstance(kind := arguments.get(name), str) and kind not in _FUNCTIONS_OF_EUCLIDEAN:
            return kind if kind == "cosine" else f"{name}={kind}"
    # scikit-learn's MDS has had `metric=True`, and then `dissimilarity="deprecated"`.
    given = (arguments.get(name) for name in _METRIC_NAMES)
    metric = next((each for each in given if callable(each) or (isinstance(each, str) and each != "deprecated")), None)
    if metric is None:
        return None
    parameters = {key: value for name in _PARAMETER_NAMES for key, value in (arguments.get(name) or {}).items()}
    if metric == "minkowski":
        parameters = {"p": arguments.get("p") or 2} | parameters
        if len(parameters) == 1 and parameters["p"] in _MINKOWSKI:
            return _MINKOWSKI[parameters["p"]]
    # Libraries do not fit these to the data as SciPy does.
    if parameters or metric in FITTED_METRICS:
        return f"{getattr(metric, '__name__', metric)} with {parameters or 'parameters of its own'}"
    return _SAME_ORDER.get(metric, metric) if isinstance(metric, str) else metric


def _only(metrics: Sequence[Any], option: str) -> Metric:
    def named(metric: Any) -> Any:
        try:
            return check_metric(metric, option)
        except InputError:
            raise InputError(
                f"The method measures by {metric}, which corank does not have. Pass {option}= to say what to judge "
                "its runs by: a name, or a function of two rows."
            ) from None

    different = {getattr(each, "__name__", str(each)): each for each in map(named, metrics)}
    if len(different) > 1:
        raise InputError(
            f"The runs measure by {' and by '.join(different)}, and all are judged by one metric, which favors the "
            f"runs that use it. Pass {option}= to say which matters to you."
        )
    return different.popitem()[1]
