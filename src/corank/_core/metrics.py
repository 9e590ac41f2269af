"""The names of metrics."""

from collections.abc import Callable
from typing import Any, TypeAlias

from corank._core.checks import check_choice
from corank._core.errors import InputError

Metric: TypeAlias = str | Callable[..., float]


class DefaultMetric(str):
    """A metric that the user did not name, so that input which suggests another may be questioned."""


DEFAULT_METRIC = DefaultMetric("euclidean")
ANGULAR_METRICS = ("cosine", "correlation")
GEOMETRIC_METRICS = ("euclidean", "sqeuclidean", *ANGULAR_METRICS)
TUNED_METRICS = (*GEOMETRIC_METRICS, "dot", "bits")  # that the engines compute themselves
BOOLEAN_METRICS = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
FITTED_METRICS = ("mahalanobis", "seuclidean")
_OTHER_METRICS = ("braycurtis", "canberra", "chebyshev", "cityblock", "hamming", "jensenshannon", "minkowski")
SCIPY_METRICS = tuple(sorted((*BOOLEAN_METRICS, *FITTED_METRICS, *_OTHER_METRICS)))
METRIC_ALIASES = {"l1": "cityblock", "l2": "euclidean", "manhattan": "cityblock", "matching": "hamming"}


def check_metric(metric: Any, option: str) -> Metric:
    if callable(metric):
        return metric
    if isinstance(metric, str):
        metric = METRIC_ALIASES.get(metric.lower(), metric.lower())
    if metric == "angular":
        raise InputError(
            f'corank has no angular metric. Pass {option}="cosine", which ranks neighbors in the same order.'
        )
    return check_choice(metric, option, (*TUNED_METRICS, "haversine", "precomputed", *SCIPY_METRICS))
