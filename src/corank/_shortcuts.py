"""One measure at a time, each by the cheapest path. Options are `analyze`'s, where they apply."""

from dataclasses import replace
from typing import Any

from corank import _cautions as cautions
from corank import _pass
from corank._input.options import check_choice, check_whole
from corank._measures.record import Record
from corank._measures.table import check_k
from corank._request import Options, Request
from corank._results.analysis import Analysis
from corank._results.origin import persistence_from
from corank._results.values import ClusterScores, LabelScore, Persistence
from corank._tallies.one_way import DATA, EMBEDDING
from corank._types import Array

_NOT_FOR_THE_WHOLE_SET = ("labels", "local_k", "max_k", "n_queries", "extra")

# For each measure: the space whose nearest neighbors it starts from, and the measure whose sway by ties it shares.
_ONE_WAY = {
    "trustworthiness": (EMBEDDING, "trustworthiness"),
    "mrre_false": (EMBEDDING, "trustworthiness"),
    "continuity": (DATA, "continuity"),
    "mrre_missing": (DATA, "continuity"),
    "qnx": (DATA, "qnx"),
    "rnx": (DATA, "qnx"),
    "lcmc": (DATA, "qnx"),
}


def _at_k(name: str, data: Any, embedding: Any, k: int, options: dict[str, Any]) -> Analysis:
    request = Request.check(data, {"embedding": embedding}, Options.of(options, without=("local_k", "extra")))
    k = check_k(name, k, request.n)
    if request.options.max_k is not None:
        check_whole(k, "k", 1, check_whole(request.options.max_k, "max_k", 1), ", which is max_k")
    request = replace(request, options=replace(request.options, local_k=k, max_k=k))
    if name not in _ONE_WAY:
        return _pass.run(request, watched=())[0]
    source, watched = _ONE_WAY[name]
    return _pass.run(request, watched=[watched if k <= request.n // 2 else "qnx"], source=source)[0]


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
    return _pass.run(Request.check(data, {"embedding": embedding}, Options.of(options)))[0].auc_log_rnx()


def roc_auc(embedding: Any, labels: Any, **options: Any) -> LabelScore:
    """How well each point's class is retrieved in one space, whose metric is `metric`."""
    return _retrieval("roc_auc", embedding, labels, options)


def pr_auc(embedding: Any, labels: Any, **options: Any) -> LabelScore:
    """The Davis-Goadrich precision-recall area of each point's class in one space, whose metric is `metric`."""
    return _retrieval("pr_auc", embedding, labels, options)


def _retrieval(name: str, embedding: Any, labels: Any, options: dict[str, Any]) -> LabelScore:
    if "embedding_metric" in options and "metric" not in options:  # there is one space, so either name will do
        options["metric"] = options.pop("embedding_metric")
    checked = replace(Options.of(options, without=("embedding_metric", "extra")), labels=labels)
    request = Request.check(embedding, {}, checked, data_argument="embedding")
    request = replace(request, extra=frozenset({name}))
    job, queries = _pass.prepare(request)
    cautions.warn_if_classes_are_missed(request.inputs.labels, queries)
    [tallies] = job.run(queries, request.scheduler)
    record = Record(job.plan, queries, job.codes, tallies.arrays("embedding."))
    return request.origin(job.plan).label_score(record, name)


def _whole_set_request(name: str, data: Any, embedding: Any, options: dict[str, Any]) -> Request:
    checked = replace(Options.of(options, without=_NOT_FOR_THE_WHOLE_SET), extra=name)
    request = Request.check(data, {"embedding": embedding}, checked)
    _pass.check_whole_set_measures(request)
    return request


def _whole_set(request: Request, **settings: int) -> dict[str, Array]:
    spaces = request.spaces()
    cautions.warn_if_long(spaces, request, None, 0)
    return _pass.whole_set_results(request, spaces, **settings)[0]


def _persistence(dimension: int, data: Any, embedding: Any, options: dict[str, Any]) -> Persistence:
    request = _whole_set_request(f"topological_h{dimension}", data, embedding, options)
    return persistence_from(_whole_set(request), dimension, request.inputs.kept)


def topological_h0(data: Any, embedding: Any, **options: Any) -> Persistence:
    """The bottleneck distance between the spaces' minimum spanning trees. Lower is better."""
    return _persistence(0, data, embedding, options)


def topological_h1(data: Any, embedding: Any, *, landmarks: int | None = None, **options: Any) -> Persistence:
    """The bottleneck distance between the spaces' loops. Lower is better. Past 2,000 points, give `landmarks`."""
    return _persistence(1, data, embedding, options | {"landmarks": landmarks})


def steadiness_cohesiveness(
    data: Any, embedding: Any, *, seed: int = 0, k: int | None = None, iterations: int = 150, **options: Any
) -> ClusterScores:
    """Whether drawn clusters are real, and real ones are drawn whole. `k` is the root of n unless given."""
    request = _whole_set_request("steadiness", data, embedding, options | {"seed": seed})
    settings = {"iterations": check_whole(iterations, "iterations", 1)}
    if k is not None:
        settings["k"] = check_whole(k, "k", 1, request.n - 1)
    arrays = _whole_set(request, **settings)
    origin = request.origin(request.plan(with_bands=False))
    per_point: list[Array] = [origin.spread(arrays[f"{name}.per_point"]) for name in ("steadiness", "cohesiveness")]
    return ClusterScores(float(arrays["steadiness"]), float(arrays["cohesiveness"]), *per_point)
