"""From a saved file to the result that was saved."""

import os

from corank._core import saved
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison


def load(path: str | os.PathLike[str]) -> Analysis | Comparison:
    """Read what `Analysis.save` or `Comparison.save` wrote. Nothing in the file is ever run."""
    kind, results = saved.read(path)
    analyses = {name: Analysis(*parts) for name, parts in results.items()}
    return Comparison(analyses) if kind == "Comparison" else analyses["embedding"]
