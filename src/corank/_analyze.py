"""The front door: one pass for one embedding, or for several."""

from collections.abc import Iterable, Mapping
from typing import Any

from corank import _pass
from corank._errors import InputError, noting_warnings
from corank._request import Options, Request
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._scheduling.progress import Progress
from corank._spaces.choose import Metric


def analyze(
    data: Any,
    embedding: Any,
    *,
    labels: Any = None,
    local_k: int | Iterable[int] | None = None,
    metric: Metric = "euclidean",
    embedding_metric: Metric = "euclidean",
    ties: str = "index",
    max_k: int | None = None,
    n_queries: int | None = None,
    extra: str | Iterable[str] = (),
    landmarks: int | None = None,
    missing: str = "raise",
    seed: int = 0,
    n_jobs: int = -1,
    client: Any = None,
    progress: Progress = None,
) -> Analysis:
    """Rank every point's neighbors in both spaces, once, and keep what every measure at every k needs.

    Parameters
    ----------
    data, embedding
        One row a point: arrays, lists, frames, sparse matrices or CPU tensors.
    labels
        A class for each point. None, NaN and NA mean unlabeled.
    local_k
        Where per-point values are kept. None is 20, or n // 2 or `max_k` if that is smaller.
    metric, embedding_metric
        A SciPy name, a function of two rows, or "precomputed".
    ties
        "index" gives a tie to the lower row number; "random" breaks it by `seed`.
    max_k
        Stop the curves here, which is faster.
    n_queries
        Score this many sampled points, each against all points.
    extra
        What is collected only on request: measure names, "coranking" and "shepard".
    landmarks
        The number of well-spread points that "topological_h1" uses, which it needs past 2,000 points.
    missing
        "drop" leaves out rows that cannot be ranked. Per-point results keep all rows.
    seed
        Decides the sampled queries, random ties, and the clusters of steadiness and cohesiveness.
    n_jobs
        Threads. -1 is every core that the process may use. Results do not depend on it.
    client
        A `dask.distributed.Client` to run on instead of threads.
    progress
        None shows a bar for long work in a terminal or notebook. Or a bool, or a function of (done, total).
    """
    options = {name: value for name, value in locals().items() if name not in ("data", "embedding")}
    return analyze_each(data, {"embedding": embedding}, Options(**options))[0]


def compare(data: Any, embeddings: Mapping[str, Any], **options: Any) -> Comparison:
    """Score several embeddings, by name, on the same queries, ranking the data once. Options are `analyze`'s."""
    if not isinstance(embeddings, Mapping) or not embeddings or not all(isinstance(name, str) for name in embeddings):
        raise InputError('embeddings must map names, as text, to embeddings, as in {"pca": first, "umap": second}.')
    arguments = {f"embedding {name!r}": points for name, points in embeddings.items()}
    return Comparison(dict(zip(embeddings, analyze_each(data, arguments, Options.of(options)), strict=True)))


def analyze_each(data: Any, embeddings: dict[str, Any], options: Options) -> list[Analysis]:
    with noting_warnings() as input_warnings:
        request = Request.check(data, embeddings, options)
    return _pass.run(request, input_warnings)
