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
from corank._core.errors import InputError
from corank._core.precomputed import as_distances
from corank._core.types import Floats
from corank._measures.neighborhoods import log_area, rnx_from_qnx
from corank._measures.table import check_k

__all__ = ["AucResult", "EmbedResult", "embed", "nbr_pres", "pr_auc_embed", "rnx_auc_embed", "roc_auc_embed"]

_log = logging.getLogger(__name__)

_QUALITY_MEASURES = ("rocauc", "prauc", "rnxauc")
_BOTH_PRECOMPUTED: dict[str, Any] = {"metric": "precomputed", "embedding_metric": "precomputed"}


@dataclass(frozen=True)
class AucResult:
    av_auc: float
    label_av: Mapping[Any, float]


@dataclass(frozen=True, eq=False)
class EmbedResult:
    """Whatever was not asked for is None."""

    coords: Floats = field(repr=False)
    av_roc_auc: float | None = None
    av_pr_auc: float | None = None
    av_rnx_auc: float | None = None
    dx: Floats | None = field(default=None, repr=False)
    dy: Floats | None = field(default=None, repr=False)


def roc_auc_embed(dm: Any, labels: Any) -> AucResult:
    """The mean ROC AUC of retrieving each point's class by the distance matrix `dm`."""
    score = shortcuts.roc_auc(dm, labels, metric="precomputed")
    return AucResult(score.mean, score.per_label)


def pr_auc_embed(dm: Any, labels: Any) -> AucResult:
    """The mean precision-recall area of retrieving each point's class by the distance matrix `dm`."""
    score = shortcuts.pr_auc(dm, labels, metric="precomputed")
    return AucResult(score.mean, score.per_label)


def nbr_pres(din: Any, dout: Any, k: int, *, count_self: bool = False) -> Floats:
    """The share of each point's k neighbors that is kept. With `count_self` it is its own first, as in sneer."""
    data = as_distances(din, "din")
    others = check_k("qnx", k, data.n) - count_self
    depth = max(others, 1)
    kept = others * analyze(din, dout, local_k=depth, max_k=depth, **_BOTH_PRECOMPUTED).local("qnx")
    return (np.rint(kept) + count_self) / k


def rnx_auc_embed(din: Any, dout: Any, *, count_self: bool = False) -> float:
    """The area under R_NX on a log axis. With `count_self` a point is its own first neighbor, as in sneer."""
    analysis = analyze(din, dout, **_BOTH_PRECOMPUTED)
    if not count_self:
        return analysis.auc_log_rnx()
    k = np.arange(1, analysis.n - 1)
    kept = (k - 1) * np.nan_to_num(analysis.curve("qnx").values[k - 1])
    return log_area(rnx_from_qnx((1 + kept) / k, analysis.n, k))


def embed(
    data: Any,
    labels: Any = None,
    *,
    estimator: Any = None,
    quality_measures: str | Iterable[str] = (),
    ret: str | Iterable[str] = (),
) -> EmbedResult:
    """Fit anything that has `fit_transform` (t-SNE by default), then score it and log the averages.

    `quality_measures` takes "rocauc", "prauc", "rnxauc" or an unambiguous prefix.
    `ret` takes "dx" and "dy", the square distance matrices of the data and the embedding.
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
