"""One measure at a time, each by the cheapest path. Options are `analyze`'s, where they apply."""

from typing import Any

from corank._api.index_ties import TIE_SENSITIVE
from corank._api.stages.check import Request
from corank._api.stages.plan import plan, plan_of, plan_survey
from corank._api.stages.read_out import origin_of, read_out
from corank._api.stages.run import run
from corank._core.checks import check_choice, check_whole
from corank._core.errors import InputError
from corank._core.options import Options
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


def _at_k(name: str, data: Any, embedding: Any, k: int, options: dict[str, Any]) -> Analysis:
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


def trustworthiness(data: Any, embedding: Any, *, k: int, **options: Any) -> float:
    """Whether points drawn together are really neighbors: 1 is perfect, and chance is near 0.5."""
    return _at_k("trustworthiness", data, embedding, k, options).trustworthiness()


def continuity(data: Any, embedding: Any, *, k: int, **options: Any) -> float:
    """Whether real neighbors are still drawn together: 1 is perfect, and chance is near 0.5."""
    return _at_k("continuity", data, embedding, k, options).continuity()


def qnx(data: Any, embedding: Any, *, k: int, **options: Any) -> float:
    """The share of each point's k nearest neighbors that is kept."""
    return _at_k("qnx", data, embedding, k, options).qnx()


def rnx(data: Any, embedding: Any, *, k: int, **options: Any) -> float:
    """`qnx`, rescaled so that chance is 0 and perfect is 1."""
    return _at_k("rnx", data, embedding, k, options).rnx()


def lcmc(data: Any, embedding: Any, *, k: int, **options: Any) -> float:
    """`qnx`, less its chance level."""
    return _at_k("lcmc", data, embedding, k, options).lcmc()


def mrre_false(data: Any, embedding: Any, *, k: int, **options: Any) -> float:
    """1 minus the mean relative rank error of each point's k nearest in the embedding."""
    return _at_k("mrre_false", data, embedding, k, options).mrre_false()


def mrre_missing(data: Any, embedding: Any, *, k: int, **options: Any) -> float:
    """1 minus the mean relative rank error of each point's k nearest in the data."""
    return _at_k("mrre_missing", data, embedding, k, options).mrre_missing()


def density_preservation(data: Any, embedding: Any, *, k: int, method: str = "pearson", **options: Any) -> float:
    """The correlation, "pearson" or "spearman", of the logs of each point's mean distance to its k nearest."""
    check_choice(method, "method", ("pearson", "spearman"))
    return _at_k("density_preservation", data, embedding, k, options).density_preservation(method=method).value


def auc_log_rnx(data: Any, embedding: Any, **options: Any) -> float:
    """The mean of `rnx` over all k, weighted by 1 / k: 1 is perfect, and chance is 0."""
    request = Request.check(data, {"embedding": embedding}, Options.of(options))
    if reason := ruled_out("auc_log_rnx", plan_of(request, ())):
        raise InputError(reason)
    work = plan(request, (*tallies_of(["auc_log_rnx", *TIE_SENSITIVE]), neighbors.swayed))
    return read_out(run(work))[0].auc_log_rnx()


def roc_auc(embedding: Any, labels: Any, **options: Any) -> LabelScore:
    """How well each point's class is retrieved in one space, whose metric is `metric`."""
    return _retrieval("roc_auc", embedding, labels, options)


def pr_auc(embedding: Any, labels: Any, **options: Any) -> LabelScore:
    """The Davis-Goadrich precision-recall area of each point's class in one space, whose metric is `metric`."""
    return _retrieval("pr_auc", embedding, labels, options)


def _retrieval(name: str, embedding: Any, labels: Any, options: dict[str, Any]) -> LabelScore:
    if "embedding_metric" in options and "metric" not in options:  # there is one space, so either name will do
        options["metric"] = options.pop("embedding_metric")
    checked = Options.of(options, labels=labels, embedding_metric="euclidean", extra=name)
    request = Request.check(embedding, {}, checked, data_argument="embedding")
    [record] = run(plan(request, tallies_of([name]))).records
    return label_score(record, origin_of(request, record.plan), name)


def _whole_set_request(name: str, data: Any, embedding: Any, options: dict[str, Any]) -> Request:
    checked = Options.of(options, labels=None, local_k=None, max_k=None, n_queries=None, extra=name)
    return Request.check(data, {"embedding": embedding}, checked)


def _survey(request: Request, survey: Survey) -> dict[str, Array]:
    return run(plan_survey(request, survey)).records[0].arrays


def _persistence(dimension: int, data: Any, embedding: Any, options: dict[str, Any]) -> Persistence:
    request = _whole_set_request(f"topological_h{dimension}", data, embedding, options)
    return persistence_from(_survey(request, (topology.H0, topology.H1)[dimension]), dimension, request.inputs.kept)


def topological_h0(data: Any, embedding: Any, **options: Any) -> Persistence:
    """The bottleneck distance between the spaces' minimum spanning trees. Lower is better."""
    return _persistence(0, data, embedding, options)


def topological_h1(data: Any, embedding: Any, *, landmarks: int | None = None, **options: Any) -> Persistence:
    """The bottleneck distance between the spaces' loops. Lower is better. Past 2,000 points, give `landmarks`."""
    return _persistence(1, data, embedding, options | {"landmarks": landmarks})


def steadiness_cohesiveness(
    data: Any,
    embedding: Any,
    *,
    seed: int = 0,
    k: int | None = None,
    iterations: int = clusters.ITERATIONS,
    **options: Any,
) -> ClusterScores:
    """Whether drawn clusters are real, and real ones are drawn whole. `k` is the root of n unless given."""
    request = _whole_set_request("steadiness", data, embedding, options | {"seed": seed})
    k = None if k is None else check_whole(k, "k", 1, request.n - 1)
    arrays = _survey(request, clusters.survey(k, check_whole(iterations, "iterations", 1)))
    origin = origin_of(request, plan_of(request, ()))
    per_point: list[Array] = [origin.spread(arrays[f"{name}.per_point"]) for name in ("steadiness", "cohesiveness")]
    return ClusterScores(float(arrays["steadiness"]), float(arrays["cohesiveness"]), *per_point)
