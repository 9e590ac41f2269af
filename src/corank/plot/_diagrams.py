"""Diagrams of pairs and of persistence."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.ticker import StrMethodFormatter

from corank._core.errors import counted
from corank._core.types import Floats
from corank._results import display, text
from corank._results.analysis import Analysis
from corank._results.values import Histogram, Persistence
from corank.plot._canvas import Result, analyses_of, axes_of, documented_panels, one_axes, open_frame, panels
from corank.plot._legends import Place, add_legend


def _heat_maps(
    a: Result, ax: Any, found: list[Histogram], shades: list[Floats], label: str
) -> list[tuple[Analysis, Any]]:
    positive = np.concatenate([shade[shade > 0] for shade in shades])
    norm = LogNorm(positive.min(), max(positive.max(), 2 * positive.min()))
    drawn = panels(a, ax, margin=1.4)
    for (_, panel), histogram, shade in zip(drawn, found, shades, strict=True):
        edges = histogram.data_edges, histogram.embedding_edges
        mesh = panel.pcolormesh(*edges, np.ma.masked_equal(shade.T, 0), norm=norm, cmap="viridis_r", rasterized=True)
    panel.figure.colorbar(mesh, ax=[panel for _, panel in drawn], label=label, aspect=28).outline.set_visible(False)
    return drawn


@documented_panels
def coranking(a: Result, *, ax: Any = None) -> Any:
    """Draw the co-ranking matrix on log axes, as a multiple of chance. It needs `extra="coranking"`.

    A perfect embedding has all pairs on the diagonal. Missing neighbors lie above it, and false ones below.

    Returns
    -------
    matplotlib.axes.Axes or numpy.ndarray
        The axes that were drawn on. A comparison or runs get an array, with one panel for each embedding.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.coranking(corank.analyze(data, data[:, :2], extra="coranking"))
    """
    analyses = analyses_of(a).values()
    found = [analysis.coranking() for analysis in analyses]
    widths, first = np.diff(found[0].data_edges), next(iter(analyses))
    by_chance = np.outer(widths, widths) * len(first.queries) / (first.n_ranked - 1)
    drawn = _heat_maps(
        a, ax, found, [histogram.counts / by_chance for histogram in found], "pairs, as a multiple of chance"
    )
    for analysis, panel in drawn:
        ends = (1, analysis.n_ranked)
        panel.plot(ends, ends, color="white", linewidth=0.7, linestyle="--")
        panel.set(
            xscale="log",
            yscale="log",
            xlim=ends,
            ylim=ends,
            xlabel="rank in the data",
            ylabel="rank in the embedding",
        )
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        for place, label, sides in (
            ((0.03, 0.97), "missing neighbors", ("left", "top")),
            ((0.97, 0.03), "false neighbors", ("right", "bottom")),
        ):
            box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 2}
            panel.text(*place, label, transform=panel.transAxes, ha=sides[0], va=sides[1], fontsize="small", bbox=box)
    return axes_of(a, drawn)


@documented_panels
def shepard(a: Result, *, ax: Any = None) -> Any:
    """Draw distances in the embedding against those in the data, in bins. It needs `extra="shepard"`.

    An embedding that keeps distances to scale has all pairs on one straight line through the origin.

    Returns
    -------
    matplotlib.axes.Axes or numpy.ndarray
        The axes that were drawn on. A comparison or runs get an array, with one panel for each embedding.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.shepard(corank.analyze(data, data[:, :2], extra="shepard"))
    """
    found = [analysis.shepard() for analysis in analyses_of(a).values()]
    drawn = _heat_maps(a, ax, found, [histogram.counts for histogram in found], "ordered pairs of points")
    for _, panel in drawn:
        panel.set(xlabel="distance in the data", ylabel="distance in the embedding")
        open_frame(panel)
    return axes_of(a, drawn)


@documented_panels
def persistence(
    result: Persistence | Result, dimension: int | None = None, *, legend: Place = "auto", ax: Any = None
) -> Any:
    """Draw both spaces' loops as a persistence diagram (H1), or their spanning trees' edges by length (H0).

    Parameters
    ----------
    result
        What `topological_h0` or `topological_h1` returned, or any result that collected one of them through `extra`.
    dimension
        0 or 1 chooses the diagram of a result that has both. None means 1 if that was collected, and otherwise 0.

    Returns
    -------
    matplotlib.axes.Axes or numpy.ndarray
        The axes that were drawn on. A comparison or runs get an array, with one panel for each embedding.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.persistence(corank.topological_h0(data, data[:, :2]))
    """
    if isinstance(result, Persistence):
        return _draw_persistence(result, one_axes(ax, (4.6, 4.2)), legend)
    analyses = analyses_of(result).values()
    if dimension is None:
        dimension = int("topological_h1" in next(iter(analyses)).options["extra"])
    found = [analysis.persistence(dimension) for analysis in analyses]
    drawn = panels(result, ax, margin=0.4)
    for (_, panel), diagrams in zip(drawn, found, strict=True):
        _draw_persistence(diagrams, panel, legend)
    return axes_of(result, drawn)


def _draw_persistence(found: Persistence, ax: Any, legend: Place) -> Any:
    diagrams = found.data_diagram, found.embedding_diagram
    styles: list[dict[str, Any]] = [
        {"marker": "o", "markersize": 5.5, "markeredgewidth": 0.7, "color": "0.2", "markerfacecolor": "none"},
        {"marker": "D", "markersize": 3.5, "color": display.COLORS[0]},
    ]
    top = 1.08 * (max(diagram[:, 1].max(initial=0) for diagram in diagrams) or 1)
    handles = []
    for diagram, style in zip(diagrams, styles, strict=True):
        if found.dimension == 0:
            lengths = np.sort(diagram[:, 1])[::-1]
            handles += ax.plot(np.arange(1, len(lengths) + 1), lengths, linewidth=1.3, markevery=slice(0, 9), **style)
        else:
            handles += ax.plot(*diagram.T, linestyle="", **style)
    if found.dimension == 0:
        ax.set(
            xscale="log",
            ylim=(0, top),
            xlabel="spanning-tree edges, longest first",
            ylabel="length / diameter",
        )
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        labels = ["data", "embedding"]
    else:
        ax.plot([0, top], [0, top], color="0.6", linewidth=0.8, zorder=0)
        ax.set(xlim=(-0.02 * top, top), ylim=(0, top), xlabel="birth / diameter", ylabel="death / diameter")
        labels = [
            f"{name}: {counted(len(each), 'loop')}" for name, each in zip(("data", "embedding"), diagrams, strict=True)
        ]
    title = f"H{found.dimension} bottleneck distance {text.number(found.value)}"
    if found.landmarks is not None:
        title += f"\nfrom {len(found.landmarks):,} landmarks"
    open_frame(ax)
    usual = "lower right" if found.dimension else "upper right"
    add_legend(ax, handles, labels, legend, usual, title=title, title_fontsize="small")
    return ax
