"""From a saved file to the result that was saved."""

import os

from corank._core import saved
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.drawing import Drawing
from corank._results.explanation import Explanation
from corank._results.gap import Gap
from corank._results.gate import Gate
from corank._results.paper_table import Table
from corank._results.runs import Runs


def load(
    path: str | os.PathLike[str],
) -> Analysis | Comparison | Diagnosis | Drawing | Explanation | Gap | Gate | Runs | Table:
    """Read what a result's `save` wrote. Nothing in the file is ever run.

    Parameters
    ----------
    path
        A file of this release or of any earlier one.

    Returns
    -------
    object
        The result, of the class that was saved.

    Examples
    --------
    >>> import corank, numpy as np, tempfile
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     corank.analyze(data, data[:, :2]).save(f"{folder}/scores.corank")
    ...     result = corank.load(f"{folder}/scores.corank")
    >>> round(result.qnx(), 2)
    0.65
    """
    kind, results, annex = saved.read(path)
    analyses = {name: Analysis(*parts) for name, parts in results.items()}
    match kind:
        case "Table":
            return Table._restored(analyses, annex.described)
        case "Runs":
            return Runs._restored(analyses, *annex)
        case "Diagnosis":
            return Diagnosis._restored(analyses["embedding"], *annex)
        case "Drawing":
            return Drawing._restored(analyses, *annex)
        case "Gap":
            return Gap._restored(annex.described, (annex.arrays["a"], annex.arrays["b"]))
        case "Gate":
            return Gate._restored(annex.described)
        case "Explanation":
            return Explanation._restored(*annex)
        case "Comparison":
            return Comparison(analyses)
    return analyses["embedding"]
