"""How far to trust a t-SNE, UMAP or PCA picture: in words, and by neighborhood measures at every k.

>>> print(corank.diagnose(data, embedding))
>>> print(corank.analyze(data, embedding))
"""

import importlib
from typing import TYPE_CHECKING, Any

from corank._core.errors import InputError, InputWarning, TiesWarning
from corank._version import __version__

if TYPE_CHECKING:
    from corank import plot, sneer
    from corank._api.analyze import analyze, compare
    from corank._api.anndata import analyze_anndata, diagnose_anndata
    from corank._api.diagnose import diagnose
    from corank._api.papers import cite, table
    from corank._api.scorer import scorer
    from corank._api.shortcuts import (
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
    from corank._api.sweep import compare_runs, sweep
    from corank._measures.measure import Measure
    from corank._measures.table import MEASURES, max_k
    from corank._report.page import report
    from corank._results.analysis import Analysis
    from corank._results.comparison import Comparison
    from corank._results.diagnosis import Diagnosis
    from corank._results.findings import Claim, Finding
    from corank._results.loading import load
    from corank._results.paper_table import Table
    from corank._results.runs import Failure, Runs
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

__all__ = [
    "MEASURES", "Analysis", "Band", "Claim", "ClusterScores", "Comparison", "Curve", "Density", "Diagnosis",
    "Difference", "Failure", "Finding", "Histogram", "InputError", "InputWarning", "Interval", "LabelScore", "Measure",
    "Neighbors", "Persistence", "Runs", "Table", "TiesWarning", "__version__", "analyze", "analyze_anndata",
    "auc_log_rnx", "cite", "compare", "compare_runs", "continuity", "density_preservation", "diagnose",
    "diagnose_anndata", "lcmc", "load", "max_k", "mrre_false", "mrre_missing", "plot", "pr_auc", "qnx", "report", "rnx",
    "roc_auc", "scorer", "sneer", "steadiness_cohesiveness", "sweep", "table", "topological_h0", "topological_h1",
    "trustworthiness",
]  # fmt: skip

# Names load on first use, so that `corank --help` need not import NumPy.
_HOMES = {
    "_api.analyze": ("analyze", "compare"),
    "_api.anndata": ("analyze_anndata", "diagnose_anndata"),
    "_api.sweep": ("compare_runs", "sweep"),
    "_results.runs": ("Failure", "Runs"),
    "_api.diagnose": ("diagnose",),
    "_results.diagnosis": ("Diagnosis",),
    "_results.findings": ("Claim", "Finding"),
    "_measures.table": ("MEASURES", "max_k"),
    "_measures.measure": ("Measure",),
    "_report.page": ("report",),
    "_results.analysis": ("Analysis",),
    "_results.comparison": ("Comparison",),
    "_results.loading": ("load",),
    "_api.papers": ("cite", "table"),
    "_results.paper_table": ("Table",),
    "_api.scorer": ("scorer",),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'corank' has no attribute {name!r}")
    if name in ("plot", "sneer"):
        return importlib.import_module(f"corank.{name}")
    usual = "_results.values" if name[0].isupper() else "_api.shortcuts"
    home = next((module for module, names in _HOMES.items() if name in names), usual)
    globals()[name] = getattr(importlib.import_module(f"corank.{home}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
