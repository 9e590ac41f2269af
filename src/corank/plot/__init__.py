"""Figures for papers, on Matplotlib. Each function takes `ax=None` and returns the axes.

Given a `Comparison`, `curves`, `recall` and `by_label` draw all embeddings on one axes. The others draw a panel for
each, and take and return one axes for each.
"""

from corank.plot._diagrams import coranking, persistence, shepard
from corank.plot._explanation import explain
from corank.plot._findings import findings
from corank.plot._gaps import between, pairs
from corank.plot._points import neighbors, scatter
from corank.plot._runs import runs
from corank.plot._scores import by_label, curves, recall

__all__ = [
    "between",
    "by_label",
    "coranking",
    "curves",
    "explain",
    "findings",
    "neighbors",
    "pairs",
    "persistence",
    "recall",
    "runs",
    "scatter",
    "shepard",
]
