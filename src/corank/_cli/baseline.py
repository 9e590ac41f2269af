"""The saved result of --against, which must be of the same data, measured in the same way."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from corank._core.errors import InputError, first_few
from corank._core.origin import Origin
from corank._core.types import Array
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison, as_mapping
from corank._results.diagnosis import Diagnosis
from corank._results.loading import load

# Rounding, as in a CSV, reorders a few near-ties, and an approximate search misses a few neighbors.
_AGREEMENT, _AGREEMENT_OF_ESTIMATES = 0.999, 0.9
_MOST_POINTS_COMPARED = 20_000


def load_baselines(path: Path, names: Sequence[str]) -> dict[str, Analysis]:
    """For each embedding: the only one that was saved, or else the one of its name."""
    result = load(path)
    if not isinstance(result, Analysis | Comparison | Diagnosis):
        raise InputError(f"{path} holds a sweep or a table. --against takes a file from corank score --save.")
    saved = as_mapping(result.analysis if isinstance(result, Diagnosis) else result)
    if len(saved) == 1:
        return dict.fromkeys(names, next(iter(saved.values())))
    if lacking := [name for name in names if name not in saved]:
        raise InputError(f"{path} has no embedding named {first_few(lacking)}. It has {first_few(saved, 12)}.")
    return {name: saved[name] for name in names}


def check_same_terms(saved: Analysis, origin: Origin, path: Path) -> None:
    """What can be told before the pass."""
    sizes = [(each.n_rows, each.options.get("reference_rows")) for each in (saved._origin, origin)]
    if sizes[0] != sizes[1]:
        then, now = (f"{rows:,} rows" + (f" against {reference:,}" if reference else "") for rows, reference in sizes)
        raise InputError(
            f"{path} is of other data: it has {then}, and this has {now}. Save a new result to compare with."
        )
    for option, what in (("metric", "metric"), ("embedding_metric", "embedding metric"), ("ties", "order of ties")):
        if saved.options[option] != origin.options[option]:
            raise InputError(
                f"{path} was scored with another {what}: {saved.options[option]}, and this with "
                f"{origin.options[option]}. Use the same, or save a new result to compare with."
            )


def check_same_data(saved: Analysis, analysis: Analysis, path: Path) -> None:
    """The data is the same if its points have the same neighbors, as far as both results ranked those."""
    shared = np.intersect1d(saved.queries, analysis.queries)
    if len(shared) * 10 < min(len(saved.queries), len(analysis.queries)):
        raise InputError(f"{path} was scored on other rows. Pass the same --queries and --seed as for that.")
    shared = shared[:: -(-len(shared) // _MOST_POINTS_COMPARED)]
    ranked = np.intersect1d(_ranked_rows(saved), _ranked_rows(analysis))
    lists = [_neighbors(each, shared) for each in (saved, analysis)]
    is_ranked = [np.isin(own, ranked) for own in lists]
    depth = np.minimum(*(own.sum(axis=1, keepdims=True) for own in is_ranked))
    # Each row's nearest among the points that both ranked, as numbers that tell the rows apart.
    first, second = (
        (own + np.arange(len(own))[:, None] * (ranked.max(initial=0) + 1))[known & (known.cumsum(axis=1) <= depth)]
        for own, known in zip(lists, is_ranked, strict=True)
    )
    agreement = float(np.isin(first, second).mean()) if len(first) else 0.0
    if agreement < (_AGREEMENT_OF_ESTIMATES if saved.approximate or analysis.approximate else _AGREEMENT):
        raise InputError(
            f"{path} is of other data, or of its rows in another order: only {agreement:.1%} of the neighbors in the "
            "data are the same. Save a new result to compare with."
        )


def _ranked_rows(analysis: Analysis) -> Array:
    return analysis._record.arrays.get("reference.kept", analysis._origin.kept)


def _neighbors(analysis: Analysis, rows: Array) -> Array:
    return _ranked_rows(analysis)[analysis._record.arrays["data.neighbors"][analysis.queries.searchsorted(rows)]]
