"""From a saved file to the result that was saved."""

import os

from corank._core import saved
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.diagnosis import Diagnosis
from corank._results.paper_table import Table
from corank._results.runs import Runs


def load(path: str | os.PathLike[str]) -> Analysis | Comparison | Diagnosis | Runs | Table:
    """Read what a result's `save` wrote. Nothing in the file is ever run."""
    kind, results, annex = saved.read(path)
    analyses = {name: Analysis(*parts) for name, parts in results.items()}
    if kind == "Table":
        return Table._restored(analyses, annex.described)
    if kind == "Runs":
        return Runs._restored(analyses, *annex)
    if kind == "Diagnosis":
        return Diagnosis._restored(analyses["embedding"], *annex)
    return Comparison(analyses) if kind == "Comparison" else analyses["embedding"]
