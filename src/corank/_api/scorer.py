"""Scorers for scikit-learn's searches and cross-validation."""

import re
import uuid
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Unpack

import numpy as np

from corank._api.analyze import analyze
from corank._core.checks import DEFAULT_K, check_whole
from corank._core.containers import as_numbers, is_from, is_sparse
from corank._core.docstrings import documented
from corank._core.errors import InputError
from corank._core.metrics import check_metric
from corank._core.options import ApproximateOptions, LandmarkOptions, Options, RankOptions, SampleOptions
from corank._measures.table import MEASURES, find_measure

_RELATIVE_NOISE = 1e-5
_WHOLE_VOCABULARY = {"max_features": None, "min_df": 1, "max_df": 1.0}


class ScorerOptions(RankOptions, SampleOptions, ApproximateOptions, LandmarkOptions):
    """A scorer meets other rows at each call, so it takes no option that describes particular rows."""


@documented()
def scorer(name: str, *, k: int | None = None, vectorizer: Any = None, **options: Unpack[ScorerOptions]) -> "Scorer":
    """Make a scorer of one measure, for `scoring=` in scikit-learn's searches and cross-validation.

    The held-out rows are scored among themselves, so the scorer cannot see where they land among the training rows.
    For that, call `analyze` with `reference`. An estimator without `transform`, such as TSNE, is fitted afresh to
    the rows being scored. Measures of classes take their labels from `y`.

    Parameters
    ----------
    name
        The name of a measure in `corank.MEASURES` for which higher or lower is better.
    k
        The neighborhood size, for a measure that takes one. None means 20, or half the rows if that is smaller.
    vectorizer
        What turns raw texts into the vectors that every candidate is judged against. None means the pipeline's first
        step, with its whole vocabulary.
    progress
        True shows a bar, and a function is called with (done, total). Unless it is given, nothing is shown.

    Returns
    -------
    callable
        A function of (estimator, X, y) for which higher is always better. Measures such as stress are negated.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.decomposition import PCA
    >>> from sklearn.model_selection import GridSearchCV
    >>> search = GridSearchCV(PCA(), {"n_components": [1, 2]}, scoring=corank.scorer("qnx", k=5), cv=2)
    >>> search.fit(load_iris().data).best_params_
    {'n_components': 2}
    """
    # A search turns an error in scoring into NaN, so whatever can be checked is checked here.
    measure = find_measure(name)
    if measure.direction is None:
        raise InputError(f"{name} cannot rank candidates: neither higher nor lower is better.")
    if k is not None and not measure.takes_k:
        raise InputError(f"{name} takes no k; got {k!r}.")
    Options.of(options, labels=None, local_k=None, max_k=None, extra=()).checked()
    return Scorer(name, None if k is None else check_whole(k, "k", 1), {"progress": False, **options}, vectorizer)


@dataclass(frozen=True)
class Scorer:
    name: str
    k: int | None
    options: dict[str, Any]
    vectorizer: Any = None
    # A search sends copies to its workers, which this lets recognize each other.
    _token: str = field(default_factory=lambda: uuid.uuid4().hex, repr=False, compare=False)

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        measure = MEASURES[self.name]
        if check_metric(self.options.get("metric", "euclidean"), "metric") == "precomputed":
            _check_same_points(X)
        data, embedding = self._data(estimator, X), _embed(estimator, X)
        if hasattr(embedding, "to_numpy"):  # its rows are those of X, whatever index the estimator gave it
            embedding = embedding.to_numpy()
        k = self.k or min(DEFAULT_K, max(1, embedding.shape[0] // 2))
        analysis = analyze(
            data,
            embedding,
            labels=_without_index(y) if "labels" in measure.needs and y is not None else None,
            local_k=k,
            max_k=None if "every_k" in measure.needs else k,
            extra=self.name,
            **self.options,
        )
        value = analysis.score(self.name)
        return -value if measure.direction == "lower" else value

    def _data(self, estimator: Any, X: Any) -> Any:
        """X itself, so that all candidates answer to the same data. Raw texts have to become vectors first."""
        from sklearn.base import clone

        if self.vectorizer is not None:
            return clone(self.vectorizer).fit_transform(X)
        is_text = len(getattr(X, "shape", (0,))) == 1 and isinstance(next(iter(X)), str)
        if not (is_text and hasattr(estimator, "steps")):
            return X
        # Against its own vectors, the candidate with the smallest vocabulary would win.
        first, settings = estimator[0], estimator[0].get_params()
        if is_vocabulary := settings.keys() >= _WHOLE_VOCABULARY.keys():
            first = clone(first).set_params(**_WHOLE_VOCABULARY)
        seen = _first_steps_seen_by(self._token)
        seen.add(re.sub(r" at 0x\w+", "", repr((type(first), first.get_params()))))
        if len(seen) > 1:
            raise InputError(
                "The candidates differ in their first step, whose vectors are what each is judged against, so the "
                "poorest vectors would win. Give all one reference, as with vectorizer=TfidfVectorizer()."
            )
        return first.fit_transform(X) if is_vocabulary else first.transform(X)


@lru_cache
def _first_steps_seen_by(token: str) -> set[str]:
    return set()


def _check_same_points(X: Any) -> None:
    """Cross-validation hands over the distances from held-out rows to training rows, which may look square."""
    if is_sparse(X) or (matrix := as_numbers(X, "X")).ndim != 2:
        return  # analyze has the message for these
    diagonal = matrix.diagonal()
    noise = _RELATIVE_NOISE * matrix.max(where=np.isfinite(matrix), initial=0)
    if len(matrix) != matrix.shape[1] or (np.isfinite(diagonal) & (diagonal > matrix.min(axis=1) + noise)).any():
        raise InputError(
            "With precomputed distances, cross-validation gives the scorer those from held-out rows to training "
            "rows, and ranks need those among the held-out rows. Fit and score on all rows, with "
            "cv=[(np.arange(n), np.arange(n))], or pass coordinates."
        )


def _without_index(y: Any) -> Any:
    return y.to_numpy() if is_from(y, "pandas", "Series", "DataFrame") else y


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
