"""The quality measures of the R package sneer, under its names, on corank's engine."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corank._api import shortcuts
from corank._api.analyze import analyze
from corank._core.arrays import as_points
from corank._core.checks import as_several, check_choice
from corank._core.containers import is_sparse
from corank._core.docstrings import documented
from corank._core.errors import InputError
from corank._core.precomputed import as_distances
from corank._core.types import Floats
from corank._measures.neighborhoods import log_area, rnx_from_qnx
from corank._measures.table import check_k

__all__ = ["AucResult", "EmbedResult", "embed", "nbr_pres", "pr_auc_embed", "rnx_auc_embed", "roc_auc_embed"]

_log = logging.getLogger(__name__)

_QUALITY_MEASURES = ("rocauc", "prauc", "rnxauc")
_BOTH_PRECOMPUTED: dict[str, Any] = {"metric": "precomputed", "embedding_metric": "precomputed"}

_documented = documented(
    dm="The distances between the points, as a square matrix or in SciPy's condensed form.",
    din="The distances in the data, as a square matrix or in SciPy's condensed form.",
    dout="The distances in the embedding, in either form.",
    count_self="Whether a point is its own first neighbor, as it is in sneer. That neighbor is always kept, which "
    "lifts every score.",
)


@dataclass(frozen=True)
class AucResult:
    """The mean area under a curve. `roc_auc_embed` and `pr_auc_embed` make it.

    Attributes
    ----------
    av_auc
        The mean over all points.
    label_av
        The mean of each class, by its label.

    Examples
    --------
    >>> import corank
    >>> from scipy.spatial.distance import pdist
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.sneer.roc_auc_embed(pdist(data), species).label_av[1], 2)
    0.91
    """

    av_auc: float
    label_av: Mapping[Any, float]


@dataclass(frozen=True, eq=False)
class EmbedResult:
    """An embedding with its scores. `embed` makes it, and leaves as None whatever was not asked for.

    Attributes
    ----------
    coords
        The embedding, with a row for each point.
    av_roc_auc, av_pr_auc
        The embedding's `roc_auc` and `pr_auc`.
    av_rnx_auc
        Its `auc_log_rnx`, in which a point is not its own neighbor.
    dx, dy
        The square matrices of Euclidean distances in the data and in the embedding.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.decomposition import PCA
    >>> data, species = load_iris(return_X_y=True)
    >>> result = corank.sneer.embed(data, estimator=PCA(2), ret="dy")
    >>> result.coords.shape, result.dy.shape, result.dx
    ((150, 2), (150, 150), None)
    """

    coords: Floats = field(repr=False)
    av_roc_auc: float | None = None
    av_pr_auc: float | None = None
    av_rnx_auc: float | None = None
    dx: Floats | None = field(default=None, repr=False)
    dy: Floats | None = field(default=None, repr=False)


@_documented
def roc_auc_embed(dm: Any, labels: Any) -> AucResult:
    """Give the mean area under the ROC curve for finding each point's classmates, as `corank.roc_auc` does.

    A class of one point is left out, where sneer scores it as 0.

    Returns
    -------
    AucResult
        The areas run from 0 to 1, and chance is 0.5.

    Examples
    --------
    >>> import corank
    >>> from scipy.spatial.distance import pdist
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.sneer.roc_auc_embed(pdist(data), species).av_auc, 2)
    0.93
    """
    score = shortcuts.roc_auc(dm, labels, metric="precomputed")
    return AucResult(score.mean, score.per_label)


@_documented
def pr_auc_embed(dm: Any, labels: Any) -> AucResult:
    """Give the mean precision-recall area for finding each point's classmates, as `corank.pr_auc` does.

    A class of one point is left out, where sneer scores it as 0.

    Returns
    -------
    AucResult
        The areas run from 0 to 1, and chance is about the class's share of the points.

    Examples
    --------
    >>> import corank
    >>> from scipy.spatial.distance import pdist
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.sneer.pr_auc_embed(pdist(data), species).av_auc, 2)
    0.88
    """
    score = shortcuts.pr_auc(dm, labels, metric="precomputed")
    return AucResult(score.mean, score.per_label)


@_documented
def nbr_pres(din: Any, dout: Any, k: int, *, count_self: bool = False) -> Floats:
    """Give the share of each point's k nearest neighbors that the embedding keeps.

    Parameters
    ----------
    k
        The neighborhood size, from 1 to n - 1.

    Returns
    -------
    numpy.ndarray
        One share for each point. Without `count_self`, these are the per-point values of `qnx`.

    Examples
    --------
    >>> import corank
    >>> from scipy.spatial.distance import pdist
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> corank.sneer.nbr_pres(pdist(data), pdist(data[:, :2]), k=10).shape
    (150,)
    """
    data = as_distances(din, "din")
    others = check_k("qnx", k, data.n) - count_self
    depth = max(others, 1)
    kept = others * analyze(din, dout, local_k=depth, max_k=depth, **_BOTH_PRECOMPUTED).local("qnx")
    return (np.rint(kept) + count_self) / k


@_documented
def rnx_auc_embed(din: Any, dout: Any, *, count_self: bool = False) -> float:
    """Give the area under the R_NX curve on a log axis, as `corank.auc_log_rnx` does.

    Returns
    -------
    float
        A perfect embedding scores 1. Chance is 0, or above that with `count_self`.

    Examples
    --------
    >>> import corank
    >>> from scipy.spatial.distance import pdist
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.sneer.rnx_auc_embed(pdist(data), pdist(data[:, :2])), 2)
    0.49
    """
    analysis = analyze(din, dout, **_BOTH_PRECOMPUTED)
    if not count_self:
        return analysis.auc_log_rnx()
    k = np.arange(1, analysis.n - 1)
    kept = (k - 1) * np.nan_to_num(analysis.curve("qnx").values[k - 1])
    return log_area(rnx_from_qnx((1 + kept) / k, analysis.n, k))


@_documented
def embed(
    data: Any,
    labels: Any = None,
    *,
    estimator: Any = None,
    quality_measures: str | Iterable[str] = (),
    ret: str | Iterable[str] = (),
) -> EmbedResult:
    """Fit an embedding, score it, and log the scores at the INFO level.

    Parameters
    ----------
    estimator
        Anything that has `fit_transform`. None means scikit-learn's t-SNE, with a fixed seed.
    quality_measures
        Any of "rocauc", "prauc" and "rnxauc", or a prefix that fits only one. The first two need `labels`.
    ret
        Any of "dx" and "dy", which are the square distance matrices of the data and of the embedding.

    Returns
    -------
    EmbedResult
        The coordinates, and whatever else was asked for.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.decomposition import PCA
    >>> data, species = load_iris(return_X_y=True)
    >>> result = corank.sneer.embed(data, species, estimator=PCA(2), quality_measures="roc")
    >>> round(result.av_roc_auc, 2)
    0.93
    """
    wanted = {_complete(prefix) for prefix in as_several(quality_measures)}
    returned = {check_choice(name, "ret", ("dx", "dy")) for name in as_several(ret)}
    if labels is None and wanted - {"rnxauc"}:
        raise InputError("rocauc and prauc need labels.")
    points = as_points(data, "data", "euclidean")
    if estimator is None:
        from sklearn.manifold import TSNE

        start = "random" if is_sparse(points) or points.shape[1] < 2 else "pca"
        estimator = TSNE(perplexity=min(30, (points.shape[0] - 1) / 3), init=start, random_state=0)
    coords = as_points(estimator.fit_transform(data), "The estimator's output", "euclidean")
    found: dict[str, Any] = {}
    if wanted:
        analysis = analyze(data, coords, labels=labels if wanted - {"rnxauc"} else None)
        for name, key, measure in zip(
            _QUALITY_MEASURES,
            ("av_roc_auc", "av_pr_auc", "av_rnx_auc"),
            ("roc_auc", "pr_auc", "auc_log_rnx"),
            strict=True,
        ):
            if name in wanted:
                found[key] = analysis.score(measure)
                _log.info("%s = %.4f", key, found[key])
    found |= {name: _distance_matrix(points if name == "dx" else coords) for name in returned}
    return EmbedResult(coords, **found)


def _complete(prefix: str) -> str:
    matches = [name for name in _QUALITY_MEASURES if isinstance(prefix, str) and name.startswith(prefix.lower())]
    if len(matches) > 1:
        raise InputError(f"The quality measure {prefix!r} is ambiguous: it could be {' or '.join(matches)}.")
    return check_choice(matches[0] if matches else prefix, "quality measure", _QUALITY_MEASURES)


def _distance_matrix(points: Any) -> Floats:
    from scipy.spatial.distance import pdist, squareform
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(points) if is_sparse(points) else squareform(pdist(points))
