"""Scores against k, and class by class."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from corank._core.checks import check_choice
from corank._core.printable import printable
from corank._measures import readout
from corank._measures.table import MEASURES
from corank._results import display
from corank._results.comparison import Comparison, as_mapping
from corank.plot._canvas import Result, as_typed, legend, one_axes, open_frame, sampled_note

_AXIS_NAMES = {
    "qnx": r"$Q_\mathrm{NX}(k)$",
    "rnx": r"$R_\mathrm{NX}(k)$",
    "bnx": r"$B_\mathrm{NX}(k)$",
    "lcmc": "LCMC",
}
_LINE_STYLES = ("-", "--", "-.")
_MARKERS = "osD^vP"
_CLASS_MEASURES = {
    "roc_auc": "ROC AUC",
    "pr_auc": "precision-recall AUC",
    "neighborhood_hit": "neighborhood hit",
}
_MOST_CLASSES = 60
_MOST_CURVES_BESIDE_A_LEGEND = 4


def curves(result: Result, name: str = "rnx", *, ax: Any = None) -> Any:
    """A measure against k, on an axis from chance to perfect. Sampled results get 95% bands."""
    analyses = as_mapping(result)
    found = [analysis.curve(name) for analysis in analyses.values()]
    crowded = len(found) > _MOST_CURVES_BESIDE_A_LEGEND
    ax, k = one_axes(ax, (7.4 if crowded else 5.6, 4.0)), display.drawn_k(found[0])
    handles, labels = [], []
    for number, ((title, analysis), curve) in enumerate(zip(analyses.items(), found, strict=True)):
        turn, color = divmod(number, len(display.COLORS))
        style = {"color": display.COLORS[color], "marker": "o" if len(k) == 1 else ""}
        handles += ax.plot(k, curve.values[k], linestyle=_LINE_STYLES[turn % 3], linewidth=1.8, **style)
        if curve.band:
            ax.fill_between(
                curve.band.k, curve.band.low, curve.band.high, color=style["color"], alpha=0.25, linewidth=0
            )
        has_area = name == "rnx" and analysis._record.plan.has_every_k
        labels.append(f"{title} (area {analysis.auc_log_rnx():.3f})" if has_area else title)
    handles += ax.plot(k, found[0].chance[k], color="0.35", linestyle=":", linewidth=1.2)

    low, high = display.curve_range(MEASURES[name], found)
    ax.set(xscale="log", xlim=(1, max(2, k[-1])), ylim=(low - 0.02 * (high - low), high + 0.02 * (high - low)))
    ax.set(xlabel="neighborhood size $k$", ylabel=_AXIS_NAMES.get(name, name))
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter() if k[-1] >= 10 else StrMethodFormatter("{x:.0f}"))
    ax.grid(color="0.92")
    open_frame(ax)
    if found[0].sampled:
        ax.set_title(f"{sampled_note(next(iter(analyses.values())))}, with 95% bands", fontsize="medium")
    legend(ax, handles, [*labels, "chance"], beside=crowded)
    return ax


def by_label(a: Result, name: str | None = None, k: int | None = None, *, ax: Any = None) -> Any:
    """How well each class holds in the data and in each embedding: "roc_auc", "pr_auc" or "neighborhood_hit"."""
    analyses = as_mapping(a)
    first = next(iter(analyses.values()))
    usual = "roc_auc" if first._record.plan.has_every_k and k is None else "neighborhood_hit"
    name = check_choice(name or usual, "measure", _CLASS_MEASURES)
    k = readout.resolve_k(first._record, readout.collected(first._record, name), k, first.local_k)
    tables = [analysis.by_label(k) for analysis in analyses.values()]
    shown = np.sort(np.argsort(-tables[0]["size"].to_numpy(), kind="stable")[:_MOST_CLASSES])
    sizes, rows = tables[0]["size"].to_numpy(), np.arange(len(shown))
    ax = one_axes(ax, (6.4, 1.3 + 0.27 * len(shown)))

    others = first.n_ranked - 1 if name == "neighborhood_hit" else sizes.sum() - 1
    chance = np.full(len(shown), 0.5) if name == "roc_auc" else (sizes[shown] - 1) / others
    series = np.array([tables[0][f"{name}_data"], *(table[name] for table in tables)])[:, shown]
    ax.hlines(rows, np.fmin.reduce(series), np.fmax.reduce(series), color="0.8", zorder=1)
    handles = [ax.scatter(series[0], rows, 70, facecolor="white", edgecolor="0.15", zorder=2)]
    for values, color, marker in zip(series[1:], cycle(display.COLORS), cycle(_MARKERS)):
        handles.append(ax.scatter(values, rows, 26, color=color, marker=marker, zorder=3))
    handles.append(ax.scatter(chance, rows, 90, color="0.35", marker="|", linewidth=1))

    names = [printable(f"{label} ({size:,})") for label, size in zip(tables[0].index[shown], sizes[shown], strict=True)]
    ax.set_yticks(rows, names)
    for tick in ax.get_yticklabels():
        as_typed(tick, tick.get_text())
    ax.set(xlim=(min(np.nanmin(series), chance.min()) - 0.03, 1.03), ylim=(len(rows) - 0.4, -0.6))
    ax.set_xlabel(_CLASS_MEASURES[name] + (f" at $k$ = {k}" if k else ""))
    ax.set_ylabel(
        "class (size)" if len(shown) == len(sizes) else f"the {len(shown)} largest of {len(sizes):,} classes (size)"
    )
    ax.grid(axis="x", color="0.92")
    ax.set_axisbelow(True)
    open_frame(ax)
    if first.sampled:
        ax.set_title(sampled_note(first), fontsize="medium")
    legend(
        ax,
        handles,
        ["data", *(analyses if isinstance(a, Comparison) else ["embedding"]), "chance"],
        beside=True,
    )
    return ax
