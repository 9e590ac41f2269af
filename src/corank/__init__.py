"""How far to trust a t-SNE, UMAP or PCA picture: every measure at every k, from one exact pass.

>>> analysis = corank.analyze(data, embedding)
>>> print(analysis)
"""

import importlib
from typing import TYPE_CHECKING, Any

from corank._errors import InputError, InputWarning, TiesWarning
from corank._version import __version__

if TYPE_CHECKING:
    from corank import plot, sneer
    from corank._analyze import analyze, compare
    from corank._anndata.scoring import analyze_anndata
    from corank._measures.table import MEASURES, Measure, max_k
    from corank._report.page import report
    from corank._results.analysis import Analysis
    from corank._results.comparison import Comparison
    from corank._results.storage import load
    from corank._results.values import (
        Band,
        ClusterScores,
        Curve,
        Density,
        Difference,
        Histogram,
        Interval,
        LabelScore,
        Neighbors,
        Persistence,
    )
    from corank._scorer import scorer
    from corank._shortcuts import (
        auc_log_rnx,
        continuity,
        density_preservation,
        lcmc,
        mrre_false,
        mrre_missing,
        pr_auc,
        qnx,
        rnx,
        roc_auc,
        steadiness_cohesiveness,
        topological_h0,
        topological_h1,
        trustworthiness,
    )

__all__ = [
    "MEASURES", "Analysis", "Band", "ClusterScores", "Comparison", "Curve", "Density", "Difference", "Histogram",
    "InputError", "InputWarning", "Interval", "LabelScore", "Measure", "Neighbors", "Persistence", "TiesWarning",
    "__version__", "analyze", "analyze_anndata", "auc_log_rnx", "compare", "continuity", "density_preservation",
    "lcmc", "load", "max_k", "mrre_false", "mrre_missing", "plot", "pr_auc", "qnx", "report", "rnx", "roc_auc",
    "scorer", "sneer", "steadiness_cohesiveness", "topological_h0", "topological_h1", "trustworthiness",
]  # fmt: skip

# Names load on first use, so that `corank --help` need not import NumPy and Numba.
_HOMES = {
    "_analyze": ("analyze", "compare"),
    "_anndata.scoring": ("analyze_anndata",),
    "_measures.table": ("MEASURES", "Measure", "max_k"),
    "_report.page": ("report",),
    "_results.analysis": ("Analysis",),
    "_results.comparison": ("Comparison",),
    "_results.storage": ("load",),
    "_scorer": ("scorer",),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'corank' has no attribute {name!r}")
    if name in ("plot", "sneer"):
        return importlib.import_module(f"corank.{name}")
    usual = "_results.values" if name[0].isupper() else "_shortcuts"
    home = next((module for module, names in _HOMES.items() if name in names), usual)
    globals()[name] = getattr(importlib.import_module(f"corank.{home}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
