"""Scorers for scikit-learn's searches and cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._analyze import analyze
from corank._errors import InputError
from corank._input.options import DEFAULT_K, check_whole
from corank._measures.table import MEASURES, find_measure
from corank._request import Options


def scorer(name: str, *, k: int | None = None, **options: Any) -> "Scorer":
    """A measure for `scoring=`. Higher is always better: measures such as stress are negated.

    An estimator without `transform`, such as TSNE, is fitted afresh to the rows being scored.
    Label measures take their classes from `y`. Other options are `analyze`'s.
    """
    # A search turns an error in scoring into NaN, so whatever can be checked is checked here.
    measure = find_measure(name)
    if measure.direction is None:
        raise InputError(f"{name} cannot rank candidates: neither higher nor lower is better.")
    if k is not None and not measure.takes_k:
        raise InputError(f"{name} takes no k; got {k!r}.")
    Options.of(options, without=("labels", "local_k", "max_k", "extra")).check_alone()
    return Scorer(name, None if k is None else check_whole(k, "k", 1), {"progress": False} | options)


@dataclass(frozen=True)
class Scorer:
    name: str
    k: int | None
    options: dict[str, Any]

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        measure = MEASURES[self.name]
        data, embedding = _data(estimator, X), _embed(estimator, X)
        if hasattr(embedding, "to_numpy"):  # its rows are those of X, whatever index the estimator gave it
            embedding = embedding.to_numpy()
        k = self.k or min(DEFAULT_K, max(1, embedding.shape[0] // 2))
        analysis = analyze(
            data,
            embedding,
            labels=np.asarray(y) if "labels" in measure.needs and y is not None else None,
            local_k=k,
            max_k=None if "every_k" in measure.needs else k,
            extra=self.name,
            **self.options,
        )
        value = analysis.score(self.name)
        return -value if measure.direction == "lower" else value


def _data(estimator: Any, X: Any) -> Any:
    """X itself, so that all candidates answer to the same data. Raw texts become vectors by the first step."""
    is_text = len(getattr(X, "shape", (0,))) == 1 and isinstance(next(iter(X)), str)
    return estimator[0].transform(X) if is_text and hasattr(estimator, "steps") else X


def _embed(estimator: Any, X: Any) -> Any:
    from sklearn.base import clone

    if hasattr(estimator, "transform"):
        return estimator.transform(X)
    if hasattr(estimator, "steps"):
        return _embed(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X)
    if not hasattr(estimator, "fit_transform"):
        raise InputError(
            f"{type(estimator).__name__} has neither transform nor fit_transform, so it makes no embedding."
        )
    return clone(estimator).fit_transform(X)
