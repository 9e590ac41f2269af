"""The front door: one pass for one embedding, or for several."""

from collections.abc import Mapping
from typing import Any, Unpack

from corank._api.baseline import run_with_baseline
from corank._api.stages.check import Request
from corank._api.stages.plan import plan
from corank._api.stages.read_out import read_out
from corank._api.stages.run import run
from corank._core.docstrings import documented
from corank._core.errors import InputError
from corank._core.options import AnalyzeOptions, Options
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison


@documented()
def analyze(data: Any, embedding: Any, **options: Unpack[AnalyzeOptions]) -> Analysis:
    """Score an embedding by the neighborhood measures, at every k, from one pass over the points.

    It ranks every point's neighbors in both spaces, and keeps only what the measures need. An exact pass takes up to
    n² time, but no n² memory. For large data, see `max_k`, `n_queries` and `approximate`.

    Returns
    -------
    Analysis
        Print it for a summary, or read any score, curve or per-point value from it.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> result = corank.analyze(data, data[:, 2:], labels=species)
    >>> round(result.trustworthiness(k=10), 2), round(result.roc_auc().mean, 2)
    (0.94, 0.96)
    """
    request = Request.check(data, {"embedding": embedding}, Options.of(options))
    return read_out(run(plan(request)))[0]


@documented()
def compare(
    data: Any, embeddings: Mapping[str, Any], *, baseline: str | None = None, **options: Unpack[AnalyzeOptions]
) -> Comparison:
    """Score several embeddings on the same queries, ranking the data once.

    Parameters
    ----------
    embeddings
        It maps a name to each embedding.
    baseline
        "pca" adds the plain PCA of the data, which any embedding ought to beat.

    Returns
    -------
    Comparison
        Each embedding's analysis by its name, and how they differ.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_wine
    >>> data = load_wine().data
    >>> list(corank.compare(data, {"first two": data[:, :2]}, baseline="pca"))
    ['first two', 'pca']
    """
    if not isinstance(embeddings, Mapping) or not embeddings or not all(isinstance(name, str) for name in embeddings):
        raise InputError('embeddings must map names, as text, to embeddings, as in {"pca": first, "umap": second}.')
    arguments = {f"embedding {name!r}": points for name, points in embeddings.items()}
    request = Request.check(data, arguments, Options.of(options), names=list(embeddings))
    return Comparison(run_with_baseline(request, list(embeddings), baseline))
