"""Scores against k, and class by class."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from corank._core.errors import InputError
from corank._core.printable import printable
from corank._measures.table import MEASURES
from corank._results import display
from corank._results.analysis import Analysis
from corank._results.values import Curve
from corank.plot._canvas import Result, analyses_of, as_typed, documented_axes, one_axes, open_frame, set_title
from corank.plot._legends import Place, add_legend

_AXIS_NAMES = {
    "qnx": r"$Q_\mathrm{NX}(k)$",
    "rnx": r"$R_\mathrm{NX}(k)$",
    "bnx": r"$B_\mathrm{NX}(k)$",
    "lcmc": "LCMC",
}
# Seven styles beside ten colors, so that a pair comes again only after seventy curves.
_DASHES = ((), (4, 1.6), (5, 1.4, 1.2, 1.4), (2, 2), (9, 2), (5, 1.2, 1, 1.2, 1, 1.2), (3, 4))
_MARKERS = "osD^vP"
_CLASS_AXIS_NAMES = {
    "roc_auc": "ROC AUC",
    "pr_auc": "precision-recall AUC",
    "neighborhood_hit": "neighborhood hit",
}
_MOST_CLASSES = 60
_MOST_CURVES_BESIDE_A_LEGEND = 4


@documented_axes
def curves(result: Result, name: str = "rnx", *, legend: Place = "auto", ax: Any = None) -> Any:
    """Draw a measure against k on a log axis, with a line for each embedding and one for chance.

    The vertical axis runs from chance to perfect, so that a weak result looks weak. Estimates get 95% bands.

    Parameters
    ----------
    name
        The name of a measure whose `has_curve` is true.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.curves(corank.compare(data, {"sepals": data[:, :2], "petals": data[:, 2:]}))
    """
    analyses = analyses_of(result)
    found = [analysis.curve(name) for analysis in analyses.values()]
    names = {"xlabel": "neighborhood size $k$", "ylabel": _AXIS_NAMES.get(name, name)}
    return _draw_curves(analyses, found, display.curve_range(MEASURES[name], found), legend, ax, **names)


@documented_axes
def recall(result: Result, k: int | None = None, *, legend: Place = "auto", ax: Any = None) -> Any:
    """Draw the share of real neighbors that a search of each embedding finds, against its number of candidates.

    Parameters
    ----------
    k
        How many real neighbors are sought. None means the smallest `local_k`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.recall(corank.analyze(data, data[:, :2]), k=10)
    """
    analyses = analyses_of(result)
    k = min(analysis.local_k[0] for analysis in analyses.values()) if k is None else k
    found = [analysis.recall_curve(k) for analysis in analyses.values()]
    last = max(k + 1, *(curve.k_max for curve in found))
    axes = {"xlabel": "candidates", "ylabel": f"recall of the {k} nearest", "xlim": (k, last)}
    return _draw_curves(analyses, found, (0, 1), legend, ax, **axes)


def _draw_curves(
    analyses: Mapping[str, Analysis],
    found: list[Curve],
    limits: tuple[float, float],
    legend: Place,
    ax: Any,
    **axes: Any,
) -> Any:
    crowded = len(found) > _MOST_CURVES_BESIDE_A_LEGEND
    ax = one_axes(ax, (7.4 if crowded else 5.6, 4.0))
    handles, labels = [], []
    styles = zip(cycle(display.COLORS), cycle(_DASHES), cycle(_MARKERS))
    for (title, analysis), curve, (color, dashes, marker) in zip(analyses.items(), found, styles, strict=False):
        k = display.drawn_k(curve)
        handles += ax.plot(k, curve.values[k], color=color, dashes=dashes, marker=marker * (len(k) == 1), linewidth=1.8)
        if band := curve.band and display.band_along(MEASURES[curve.name], curve, k):
            ax.fill_between(band.k, band.low, band.high, color=color, alpha=0.25, linewidth=0)
        has_area = curve.name == "rnx" and analysis._readout.plan.has_every_k
        labels.append(f"{title} (area {analysis.auc_log_rnx():.3f})" if has_area else title)
    k = display.drawn_k(longest := max(found, key=lambda curve: curve.k_max))
    handles += ax.plot(k, longest.chance[k], color="0.35", linestyle=":", linewidth=1.2)

    low, high = limits
    ax.set(xscale="log", xlim=(1, max(2, k[-1])), ylim=(low - 0.02 * (high - low), high + 0.02 * (high - low)))
    ax.set(**axes)
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter() if k[-1] >= 10 else StrMethodFormatter("{x:.0f}"))
    ax.grid(color="0.92")
    open_frame(ax)
    set_title(ax, next(iter(analyses.values())), "With 95% bands" * any(curve.band for curve in found))
    add_legend(ax, handles, [*labels, "chance"], legend, "beside" if crowded else "best")
    return ax


@documented_axes
def by_label(
    a: Result, name: str | None = None, k: int | None = None, *, legend: Place = "auto", ax: Any = None
) -> Any:
    """Draw each class's mean of a measure in each embedding, and in the data if it is measured there too.

    It needs `labels`. Of more than 60 classes, the largest are drawn.

    Parameters
    ----------
    name
        The name of a measure that has per-point values. None means `roc_auc`, or `neighborhood_hit` if `k` is given
        or the analysis does not have every k.
    k
        One of `local_k`, for a measure that takes a k. None means the smallest.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.by_label(corank.analyze(data, data[:, :2], labels=species))
    """
    analyses = analyses_of(a)
    first = next(iter(analyses.values()))
    usual = "roc_auc" if first._readout.plan.has_every_k and k is None else "neighborhood_hit"
    measure = first._readout.measure(name := name or usual)
    if not measure.per_point:
        having = ", ".join(each.name for each in MEASURES.values() if each.per_point)
        raise InputError(f"{name} has no value for each class. These have: {having}.")
    k = first._readout.resolve_k(measure, k, first.local_k)
    tables = [analysis.by_label(k) for analysis in analyses.values()]
    shown = np.sort(np.argsort(-tables[0]["size"].to_numpy(), kind="stable")[:_MOST_CLASSES])
    sizes, rows = tables[0]["size"].to_numpy(), np.arange(len(shown))
    ax = one_axes(ax, (6.4, 1.3 + 0.27 * len(shown)))

    in_data = name if measure._is_of_data else measure._in_data
    columns = [tables[0][in_data]] if in_data else []
    columns += [] if measure._is_of_data else [table[name] for table in tables]
    series, chance = np.array(columns)[:, shown], first._readout.chance_by_class(measure, k)[shown]
    ax.hlines(rows, np.fmin.reduce(series), np.fmax.reduce(series), color="0.8", zorder=1)
    keys = []
    if in_data:
        keys.append((ax.scatter(series[0], rows, 70, facecolor="white", edgecolor="0.15", zorder=2), "data"))
    for values, title, color, marker in zip(series[len(keys) :], analyses, cycle(display.COLORS), cycle(_MARKERS)):
        keys.append((ax.scatter(values, rows, 26, color=color, marker=marker, zorder=3), title))
    if not np.isnan(chance).all():
        keys.append((ax.scatter(chance, rows, 90, color="0.35", marker="|", linewidth=1), "chance"))

    names = [printable(f"{label} ({size:,})") for label, size in zip(tables[0].index[shown], sizes[shown], strict=True)]
    ax.set_yticks(rows, names)
    for tick in ax.get_yticklabels():
        as_typed(tick, tick.get_text())
    ends = np.append([*series, chance], [np.nan if measure.best is None else measure.best])
    low, high = (pick(ends[np.isfinite(ends)].tolist(), default=0) for pick in (min, max))
    margin = 0.04 * (high - low or 1)
    ax.set(xlim=(low - margin, high + margin), ylim=(len(rows) - 0.4, -0.6))
    ax.set_xlabel((_CLASS_AXIS_NAMES | _AXIS_NAMES).get(name, name) + (f" at $k$ = {k}" if k else ""))
    ax.set_ylabel(
        "class (size)" if len(shown) == len(sizes) else f"the {len(shown)} largest of {len(sizes):,} classes (size)"
    )
    ax.grid(axis="x", color="0.92")
    ax.set_axisbelow(True)
    open_frame(ax)
    set_title(ax, first)
    add_legend(ax, [handle for handle, _ in keys], [title for _, title in keys], legend, "beside")
    return ax
