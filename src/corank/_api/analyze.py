"""The front door: one pass for one embedding, or for several."""

import inspect
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from corank._api.request import Request
from corank._api.run import run
from corank._core.errors import InputError, noting_warnings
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
    return _analyze_each(data, {"embedding": embedding}, Options.of(options), ["embedding"])[0]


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


def compare(data: Any, embeddings: Mapping[str, Any], **options: Any) -> Comparison:
    """Score several embeddings, by name, on the same queries, ranking the data once. Options are `analyze`'s."""
    if not isinstance(embeddings, Mapping) or not embeddings or not all(isinstance(name, str) for name in embeddings):
        raise InputError('embeddings must map names, as text, to embeddings, as in {"pca": first, "umap": second}.')
    arguments = {f"embedding {name!r}": points for name, points in embeddings.items()}
    analyses = _analyze_each(data, arguments, Options.of(options), list(embeddings))
    return Comparison(dict(zip(embeddings, analyses, strict=True)))


def _analyze_each(data: Any, embeddings: dict[str, Any], options: Options, names: list[str]) -> list[Analysis]:
    with noting_warnings() as input_warnings:
        request = Request.check(data, embeddings, options, names=names)
    return run(request, input_warnings)
