"""One measure at a time, by the cheapest path. For two or more, one call of `analyze` is cheaper."""

from collections.abc import Mapping
from typing import Any, Unpack

from corank._api.index_ties import TIE_SENSITIVE
from corank._api.stages.check import Request
from corank._api.stages.plan import plan, plan_of, plan_survey
from corank._api.stages.read_out import origin_of, read_out
from corank._api.stages.run import run
from corank._core.checks import check_choice, check_whole
from corank._core.docstrings import documented
from corank._core.errors import InputError
from corank._core.options import (
    DataOptions,
    DeviceOptions,
    GraphOptions,
    Options,
    PairOptions,
    RankOptions,
    ReferenceOptions,
    RunOptions,
    SampleOptions,
    ScaleOptions,
    TieOptions,
)
from corank._core.types import Array
from corank._measures import clusters, neighbors, topology
from corank._measures.limits import ruled_out
from corank._measures.measure import Survey
from corank._measures.table import MEASURES, check_k, tallies_of
from corank._results.analysis import Analysis
from corank._results.per_point import label_score, persistence_from
from corank._results.values import ClusterScores, LabelScore, Persistence

# For a measure that starts from one space's neighbors, the one whose sway by ties it shares.
_WATCHED = {"mrre_false": "trustworthiness", "mrre_missing": "continuity", "rnx": "qnx", "lcmc": "qnx"}


class AtEveryKOptions(RankOptions, SampleOptions, ReferenceOptions):
    """A measure of all k needs exact ranks, though perhaps of only some points."""


class AtOneKOptions(AtEveryKOptions, GraphOptions):
    """A measure at one k can also be estimated from approximate neighbors."""


class RetrievalOptions(DataOptions, ScaleOptions, SampleOptions, RunOptions, DeviceOptions):
    """Retrieval is of one space, and equally distant points are retrieved together."""


class WholeSetOptions(PairOptions, RunOptions):
    """A measure of the whole set uses every point, on the CPU."""


class ClusterOptions(WholeSetOptions, TieOptions):
    """Clusters are grown at random, along ranked neighbors."""


def _at_k(name: str, data: Any, embedding: Any, k: int, options: Mapping[str, Any]) -> Analysis:
    request = Request.check(data, {"embedding": embedding}, Options.of(options, local_k=None, extra=()))
    k = check_k(name, k, request.n)
    if request.options.max_k is not None:
        check_whole(k, "k", 1, check_whole(request.options.max_k, "max_k", 1), ", which is max_k")
    request = request.with_options(local_k=k, max_k=k)
    if request.options.approximate:  # The audit looks at the usual measures.
        work = plan(request)
    elif one_way := MEASURES[name]._formula.alone:
        watched = _WATCHED.get(name, name) if k <= request.n // 2 else "qnx"
        work = plan(request, (*one_way, neighbors.swayed), [watched])
    else:
        work = plan(request, tallies_of([name]), watched=())
    return read_out(run(work))[0]


@documented()
def trustworthiness(data: Any, embedding: Any, *, k: int, **options: Unpack[AtOneKOptions]) -> float:
    """Tell whether points that are drawn together are really neighbors.

    Each false neighbor costs as much as its rank in the data lies past k, so near misses are forgiven.

    Parameters
    ----------
    k
        The neighborhood size, from 1 to n // 2 for n points.

    Returns
    -------
    float
        The score runs from 0 to 1, where 1 is perfect and chance is near 0.5.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.trustworthiness(data, data[:, :2], k=10), 2)
    0.92
    """
    return _at_k("trustworthiness", data, embedding, k, options).trustworthiness()


@documented()
def continuity(data: Any, embedding: Any, *, k: int, **options: Unpack[AtOneKOptions]) -> float:
    """Tell whether real neighbors are still drawn together.

    Each missing neighbor costs as much as its rank in the embedding lies past k, so near misses are forgiven.

    Parameters
    ----------
    k
        The neighborhood size, from 1 to n // 2 for n points.

    Returns
    -------
    float
        The score runs from 0 to 1, where 1 is perfect and chance is near 0.5.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.continuity(data, data[:, :2], k=10), 2)
    0.97
    """
    return _at_k("continuity", data, embedding, k, options).continuity()


@documented()
def qnx(data: Any, embedding: Any, *, k: int, **options: Unpack[AtOneKOptions]) -> float:
    """Give the share of a point's k nearest neighbors that the embedding keeps.

    Parameters
    ----------
    k
        The neighborhood size, from 1 to n - 1 for n points.

    Returns
    -------
    float
        The mean share runs from 0 to 1, and chance is k / (n - 1).

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.qnx(data, data[:, :2], k=10), 2)
    0.58
    """
    return _at_k("qnx", data, embedding, k, options).qnx()


@documented()
def rnx(data: Any, embedding: Any, *, k: int, **options: Unpack[AtOneKOptions]) -> float:
    """Give the share of neighbors that is kept, rescaled so that chance is 0 and perfect is 1.

    Parameters
    ----------
    k
        The neighborhood size, from 1 to n - 2 for n points.

    Returns
    -------
    float
        The score is ((n - 1) qnx - k) / (n - 1 - k), which is negative below chance.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.rnx(data, data[:, :2], k=10), 2)
    0.55
    """
    return _at_k("rnx", data, embedding, k, options).rnx()


@documented()
def lcmc(data: Any, embedding: Any, *, k: int, **options: Unpack[AtOneKOptions]) -> float:
    """Give the local continuity meta-criterion, which is `qnx` less its chance level.

    Parameters
    ----------
    k
        The neighborhood size, from 1 to n - 1 for n points.

    Returns
    -------
    float
        Chance is 0, and a perfect embedding scores 1 - k / (n - 1).

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.lcmc(data, data[:, :2], k=10), 2)
    0.51
    """
    return _at_k("lcmc", data, embedding, k, options).lcmc()


@documented()
def mrre_false(data: Any, embedding: Any, *, k: int, **options: Unpack[AtOneKOptions]) -> float:
    """Tell whether a point's k nearest in the embedding have the same ranks in the data.

    The score is 1 minus their mean relative rank error, in which the nearest weigh most.

    Parameters
    ----------
    k
        The neighborhood size, from 1 to n - 1 for n points.

    Returns
    -------
    float
        A perfect embedding scores 1, and chance is near 0.5.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.mrre_false(data, data[:, :2], k=10), 2)
    0.9
    """
    return _at_k("mrre_false", data, embedding, k, options).mrre_false()


@documented()
def mrre_missing(data: Any, embedding: Any, *, k: int, **options: Unpack[AtOneKOptions]) -> float:
    """Tell whether a point's k nearest in the data keep their ranks in the embedding.

    The score is 1 minus their mean relative rank error, in which the nearest weigh most.

    Parameters
    ----------
    k
        The neighborhood size, from 1 to n - 1 for n points.

    Returns
    -------
    float
        A perfect embedding scores 1, and chance is near 0.5.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.mrre_missing(data, data[:, :2], k=10), 2)
    0.96
    """
    return _at_k("mrre_missing", data, embedding, k, options).mrre_missing()


@documented()
def density_preservation(
    data: Any, embedding: Any, *, k: int, method: str = "pearson", **options: Unpack[AtOneKOptions]
) -> float:
    """Tell whether dense regions are drawn dense, and sparse ones sparse.

    A point's radius is its mean distance to its k nearest. The score correlates the logs of the radii in the two
    spaces, without the points whose radius is zero.

    Parameters
    ----------
    k
        The neighborhood size, from 1 to n - 1 for n points.
    method
        The correlation, which is "pearson" or "spearman".

    Returns
    -------
    float
        The correlation runs from -1 to 1, where higher is better and chance is 0.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.density_preservation(data, data[:, :2], k=10), 2)
    0.68
    """
    check_choice(method, "method", ("pearson", "spearman"))
    return _at_k("density_preservation", data, embedding, k, options).density_preservation(method=method).value


@documented()
def auc_log_rnx(data: Any, embedding: Any, **options: Unpack[AtEveryKOptions]) -> float:
    """Tell whether neighborhoods of all sizes are kept, by the area under `rnx` on a log axis of k.

    That is the mean of `rnx` over all k, weighted by 1 / k.

    Returns
    -------
    float
        A perfect embedding scores 1, and chance is 0.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.auc_log_rnx(data, data[:, :2]), 2)
    0.5
    """
    request = Request.check(data, {"embedding": embedding}, Options.of(options))
    if reason := ruled_out("auc_log_rnx", plan_of(request, ())):
        raise InputError(reason)
    work = plan(request, (*tallies_of(["auc_log_rnx", *TIE_SENSITIVE]), neighbors.swayed))
    return read_out(run(work))[0].auc_log_rnx()


@documented()
def roc_auc(embedding: Any, labels: Any, **options: Unpack[RetrievalOptions]) -> LabelScore:
    """Tell how often a point's classmate is nearer than a point of another class, in one space.

    This is the area under each point's ROC curve, in which a tie counts half. An embedding that scores above its
    data shows the classes as cleaner than they are.

    Parameters
    ----------
    embedding
        The points, one a row. They may be an embedding, or the data as a baseline for it.
    metric
        The metric of those points, as for `analyze`.
    scale
        "standard" gives each column mean 0 and variance 1. "none" and None leave the columns as they are.

    Returns
    -------
    LabelScore
        The area overall, by class and by point. It runs from 0 to 1, and chance is 0.5.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.roc_auc(data[:, :2], species).mean, 2)
    0.8
    """
    return _retrieval("roc_auc", embedding, labels, options)


@documented()
def pr_auc(embedding: Any, labels: Any, **options: Unpack[RetrievalOptions]) -> LabelScore:
    """Give the area under each point's precision-recall curve for finding its classmates, in one space.

    It says more than `roc_auc` about rare classes. It interpolates by the rule of Davis and Goadrich, and so differs
    from scikit-learn's average precision.

    Parameters
    ----------
    embedding
        The points, one a row. They may be an embedding, or the data as a baseline for it.
    metric
        The metric of those points, as for `analyze`.
    scale
        "standard" gives each column mean 0 and variance 1. "none" and None leave the columns as they are.

    Returns
    -------
    LabelScore
        The area overall, by class and by point. It runs from 0 to 1, and chance is about the class's share.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.pr_auc(data[:, :2], species).mean, 2)
    0.67
    """
    return _retrieval("pr_auc", embedding, labels, options)


def _retrieval(name: str, embedding: Any, labels: Any, options: Mapping[str, Any]) -> LabelScore:
    if "embedding_metric" in options and "metric" not in options:  # There is one space, so either name will do.
        options = {"metric" if option == "embedding_metric" else option: value for option, value in options.items()}
    checked = Options.of(options, labels=labels, embedding_metric="euclidean", extra=name)
    request = Request.check(embedding, {}, checked, data_argument="embedding")
    [record] = run(plan(request, tallies_of([name]))).records
    return label_score(record, origin_of(request, record.plan), name)


def _whole_set_request(name: str, data: Any, embedding: Any, options: Mapping[str, Any]) -> Request:
    checked = Options.of(options, labels=None, local_k=None, max_k=None, n_queries=None, extra=name)
    return Request.check(data, {"embedding": embedding}, checked)


def _survey(request: Request, survey: Survey) -> dict[str, Array]:
    return run(plan_survey(request, survey)).records[0].arrays


def _persistence(dimension: int, data: Any, embedding: Any, options: Mapping[str, Any]) -> Persistence:
    request = _whole_set_request(f"topological_h{dimension}", data, embedding, options)
    return persistence_from(_survey(request, (topology.H0, topology.H1)[dimension]), dimension, request.inputs.kept)


@documented()
def topological_h0(data: Any, embedding: Any, **options: Unpack[WholeSetOptions]) -> Persistence:
    """Tell how much the gaps between groups have changed.

    The score is the bottleneck distance between the edge lengths of the two spaces' minimum spanning trees, each in
    units of its space's diameter. It needs finite, symmetric distances.

    Returns
    -------
    Persistence
        The diagrams, and their distance as `value`. That runs from 0 to 0.5, and lower is better.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> round(corank.topological_h0(data, data[:, :2]).value, 2)
    0.09
    """
    return _persistence(0, data, embedding, options)


@documented()
def topological_h1(
    data: Any, embedding: Any, *, landmarks: int | None = None, **options: Unpack[PairOptions]
) -> Persistence:
    """Tell how much loops have been cut or invented. It needs the "topology" extra.

    The score is the bottleneck distance between the two spaces' Vietoris-Rips H1 diagrams, each in units of its
    space's diameter. It needs finite, symmetric distances.

    Returns
    -------
    Persistence
        The diagrams, and their distance as `value`. That runs from 0 to 0.5, and lower is better.

    Examples
    --------
    >>> import corank, numpy as np
    >>> angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    >>> ring = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> round(corank.topological_h1(ring, angles[:, None]).value, 2)
    0.41
    """
    return _persistence(1, data, embedding, {**options, "landmarks": landmarks})


@documented()
def steadiness_cohesiveness(
    data: Any,
    embedding: Any,
    *,
    k: int | None = None,
    iterations: int = clusters.ITERATIONS,
    **options: Unpack[ClusterOptions],
) -> ClusterScores:
    """Tell whether drawn clusters are real, and whether real clusters are drawn whole.

    Each round grows a cluster by a random walk in one space, and cuts it up by k-means in the other. Both spaces
    must therefore be coordinates, and the scores depend on `seed`.

    Parameters
    ----------
    k
        How many nearest neighbors decide whether two points are similar. None means the square root of n.
    iterations
        The number of rounds for each score.
    seed
        The seed of the random walks and of k-means.

    Returns
    -------
    ClusterScores
        Both scores, which run from 0 to 1 where higher is better, and their per-point values.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> scores = corank.steadiness_cohesiveness(data, data, iterations=10)
    >>> scores.steadiness, scores.cohesiveness
    (1.0, 1.0)
    """
    request = _whole_set_request("steadiness", data, embedding, options)
    k = None if k is None else check_whole(k, "k", 1, request.n - 1)
    arrays = _survey(request, clusters.survey(k, check_whole(iterations, "iterations", 1)))
    origin = origin_of(request, plan_of(request, ()))
    per_point: list[Array] = [origin.spread(arrays[f"{name}.per_point"]) for name in ("steadiness", "cohesiveness")]
    return ClusterScores(float(arrays["steadiness"]), float(arrays["cohesiveness"]), *per_point)
