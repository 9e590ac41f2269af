"""The quality gate, for a test or a pipeline."""

import os
from collections.abc import Collection, Mapping
from typing import Any

from corank._api.gating.earlier import Earlier, analyses_of, without_baseline
from corank._api.gating.judging import judge
from corank._api.gating.limits import Limits
from corank._core.errors import InputError
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.gate import Gate


def gate(
    result: Analysis | Comparison | Diagnosis,
    fail_under: Mapping[str, float] | None = None,
    against: Analysis | Comparison | Diagnosis | str | os.PathLike[str] | None = None,
    max_drop: Mapping[str, float] | None = None,
    per_label: bool = False,
    max_dropped: float | None = None,
) -> Gate:
    """Hold each embedding's scores to limits, and say which it misses.

    A score that is undefined misses its limit. An estimate meets it only if its whole 95% interval does.

    Parameters
    ----------
    result
        The result of `analyze`, `compare` or `diagnose`. The PCA baseline of a comparison is not judged.
    fail_under
        The worst value that each score may have, as in ``{"qnx@10": 0.7, "recall@10:40": 0.9}``. A name without
        ``@k`` is judged at each `local_k`. For stress and the like, worse means higher.
    against
        An earlier result of the same data, or the file that it was saved to.
    max_drop
        How much worse each score may be than in `against`, as in ``{"qnx@10": 0.02}``.
    per_label
        Whether to hold each class to the limits as well. Unlabeled rows count as one more class.
    max_dropped
        The largest share of the rows that ``missing="drop"`` may have left out. None is 0.01.

    Returns
    -------
    Gate
        It has `passed` and the `checks`, and is true only if all of those passed.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import make_blobs
    >>> data, labels = make_blobs(200, n_features=5, random_state=0)
    >>> result = corank.analyze(data, data[:, :2], labels=labels)
    >>> corank.gate(result, fail_under={"trustworthiness": 0.7}).passed
    True
    >>> [check.measure for check in corank.gate(result, {"qnx@10": 0.9}).failures]
    ['qnx']
    """
    analyses = without_baseline(analyses_of(result, "result"))
    floors, drops = _pairs(fail_under, "fail_under"), _pairs(max_drop, "max_drop")
    if not (limits := Limits.of(floors, drops, per_label, max_dropped, has_earlier=against is not None)):
        raise InputError('A gate needs a limit, as in fail_under={"qnx@10": 0.7}.')
    earlier = {}
    for name, saved in ({} if against is None else Earlier.for_each(against, analyses)).items():
        analysis = analyses[name]
        saved.check_terms(analysis.n, analysis.options, limits.at(analysis.local_k))
        earlier[name] = saved.beside(analysis)
    return judge(analyses, limits, earlier, *_dropped(analyses.values()))


def _dropped(analyses: Collection[Analysis]) -> tuple[int, int]:
    """How many of how many rows were left out, in the embedding or reference set that lost the largest share."""
    sets = [(each.n_ranked, each.n) for each in analyses]
    sets += [(each.n_reference, each.options["reference_rows"]) for each in analyses if each.n_reference]
    kept, rows = min(sets, key=lambda counts: counts[0] / counts[1])
    return rows - kept, rows


def _pairs(limits: Any, option: str) -> list[tuple[Any, Any]]:
    if not isinstance(limits, Mapping | None):
        raise InputError(f'{option} maps scores to their limits, as in {{"qnx@10": 0.7}}; got {limits!r}.')
    return list((limits or {}).items())
