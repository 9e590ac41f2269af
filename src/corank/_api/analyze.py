"""The front door: one pass for one embedding, or for several."""

import inspect
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from corank._api.baseline import run_with_baseline
from corank._api.stages.check import Request
from corank._api.stages.plan import plan
from corank._api.stages.read_out import read_out
from corank._api.stages.run import run
from corank._core.errors import InputError
from corank._core.options import Options
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison


def analyze(data: Any, embedding: Any, **options: Any) -> Analysis:
    """Rank every point's neighbors in both spaces, once, and keep what every measure at every k needs.

    Parameters
    ----------
    data, embedding
        One row a point: arrays, lists, frames, sparse matrices or tensors.
    """
    request = Request.check(data, {"embedding": embedding}, Options.of(options))
    return read_out(run(plan(request)))[0]


def _spell_out_options(function: Any) -> None:
    """For `help`, and for completion in a notebook."""
    signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
    options = [
        inspect.Parameter(each.name, keyword, default=each.default, annotation=each.type) for each in fields(Options)
    ]
    function.__signature__ = signature.replace(parameters=[*list(signature.parameters.values())[:-1], *options])
    meanings = (f"{each.name}\n    {each.metadata['meaning']}" for each in fields(Options))
    function.__doc__ = "\n".join([inspect.getdoc(function) or "", *meanings])


_spell_out_options(analyze)


def compare(data: Any, embeddings: Mapping[str, Any], *, baseline: str | None = None, **options: Any) -> Comparison:
    """Score several embeddings on the same queries, ranking the data once.

    Parameters
    ----------
    data
        The points, one a row.
    embeddings
        It maps a name to each embedding.
    baseline
        "pca" adds the plain PCA of the data, which any embedding ought to beat.
    **options
        Those of `analyze`.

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
