"""A diagnosis on its picture: the faults, and the verdict on each gap."""

import textwrap
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from corank._core.checks import check_whole
from corank._core.types import Array, Floats
from corank._results import display
from corank._results.diagnosis import Diagnosis
from corank._results.diagnosis_text import no_findings
from corank._results.drawing import Drawing
from corank._results.findings import Finding
from corank._results.runs import Runs
from corank.plot._canvas import as_typed, documented_panels, one_axes, set_title
from corank.plot._legends import Place, add_legend
from corank.plot._naming import COLORS, HALO, checked, free_spot, short
from corank.plot._points import draw_dots, frame_picture, plane_of
from corank.plot._side_by_side import side_by_side

_MOST_FINDINGS, _MOST_ISLANDS_NAMED, _LEGEND_WIDTH = 6, 16, 88
_FEW_POINTS = 0.03  # A finding of a smaller share is drawn in crosses, to be seen.
_SPARE_COLORS = ("#e377c2", "#2ca02c", "#1a237e", "#000000")
_GAP_STYLES: dict[str, tuple[str, str, str, Any]] = {
    "false": ("false gap", "#bd1f01", "X", "-"),
    "unknown": ("undecided gap", "0.35", "$?$", ":"),
    "exaggerated": ("real gap, but exaggerated", "#007c91", "D", "--"),
    "real": ("real gap", "#1b7837", "o", "-"),
}


@documented_panels
def findings(
    d: Diagnosis | Drawing | Runs,
    *,
    most: int = _MOST_FINDINGS,
    dimensions: tuple[int, int] = (0, 1),
    legend: Place = "auto",
    ax: Any = None,
) -> Any:
    """Draw the picture with a verdict on each gap, and its worst findings colored, numbered and spelled out.

    Parameters
    ----------
    d
        A diagnosis, a drawing or runs. A drawing that changed gets a panel for before and one for after, and runs
        get one for each setting.
    most
        How many findings to draw.

    Returns
    -------
    matplotlib.axes.Axes or numpy.ndarray
        The axes that were drawn on, as an array if there are several panels.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(400, 2))
    >>> torn = data + 6 * (data[:, :1] > 0)
    >>> ax = corank.plot.findings(corank.diagnose(data, torn))
    """
    if isinstance(d, Drawing | Runs):
        return side_by_side(d, partial(findings, most=most, dimensions=dimensions), legend, ax)
    analysis, shown = checked(d).analysis, d.findings[: check_whole(most, "most", 1)]
    kept, plane = analysis._readout.kept_rows, plane_of(analysis, dimensions)
    texts = [
        textwrap.wrap(f"{number}. {each.kind.capitalize()}: {each.text}", _LEGEND_WIDTH)
        for number, each in enumerate(shown, 1)
    ]
    ax = one_axes(ax, (6.4, 5.6 + 0.17 * sum(map(len, texts))))
    draw_dots(ax, plane[kept], analysis.n, color=display.BACKGROUND)
    taken: list[Floats] = []
    colors = list(islice(cycle(COLORS), len(shown)))
    # Further groups get colors that no finding has.
    palette = cycle([*COLORS[len(shown) :], *_SPARE_COLORS])
    # The narrowest is drawn last, and so stays in sight.
    for finding, color in sorted(zip(shown, colors, strict=True), key=lambda each: -len(each[0].rows)):
        _draw_finding(ax, d, finding, plane, color, palette)
    handles = [Line2D([], [], color=color, marker="o", linestyle="") for color in colors]
    for name, handle in _draw_gaps(ax, d, plane):
        handles.append(handle)
        texts.append([name])
    for number, (finding, color) in enumerate(zip(shown, colors, strict=True), 1):
        _draw_number(ax, number, free_spot(plane[finding.rows], taken, plane[kept]), color)
    _name_islands(ax, d, plane[kept])
    frame_picture(ax, analysis, dimensions)
    more = f"The worst {len(shown)} of {len(d.findings)} findings" * (len(d.findings) > len(shown))
    set_title(ax, analysis, more if shown else no_findings(d.claims))
    if handles:
        add_legend(ax, handles, texts, legend, "below", ncols=1, handletextpad=0.5)
    return ax


def _draw_finding(ax: Any, d: Diagnosis, finding: Finding, plane: Floats, color: str, palette: Iterator[str]) -> None:
    """Groups that share an island get colors of their own, since the picture does not tell them apart."""
    n, kept, seen = d.analysis.n, d.analysis._readout.kept_rows, set()
    colors = np.full(n, "", object)
    for mark in finding.marks:
        island = int(np.bincount(d._arrays["islands"][kept.searchsorted(mark.rows)]).argmax())
        colors[mark.rows] = next(palette) if island in seen else color
        seen.add(island)
    # No group is drawn wholly over another.
    rows = np.random.default_rng(0).permutation(finding.rows)
    is_few = len(rows) < _FEW_POINTS * n and len(finding.marks) == 1
    crosses = {"marker": "X", "s": float(np.clip(2000 / len(rows), 4, 26)), "zorder": 4} if is_few else {}
    draw_dots(ax, plane[rows], n, color=colors[rows].tolist(), **crosses)
    if len(finding.links):
        lines = list(plane[finding.links])
        ax.add_collection(
            LineCollection(lines, colors=color if is_few else "0.2", linewidths=0.4, alpha=0.35, zorder=3)
        )


def _draw_gaps(ax: Any, d: Diagnosis, plane: Floats) -> Iterator[tuple[str, Line2D]]:
    gaps = d.gaps().query("is_adjacent")
    size = float(np.clip(24 / max(1, len(gaps)) ** 0.4, 3, 8))
    for gap, (name, color, marker, line) in _GAP_STYLES.items():
        if len(ends := plane[gaps.loc[gaps["gap"] == gap, ["first_row", "second_row"]].to_numpy()]):
            ax.add_collection(LineCollection(list(ends), colors=color, linewidths=0.9, linestyles=line, label=name))
            style: dict[str, Any] = {"color": color, "marker": marker, "markeredgewidth": 0}
            ax.plot(*ends.mean(axis=1).T, linestyle="", markersize=size, path_effects=HALO, zorder=4.5, **style)
            yield name, Line2D([], [], linestyle=line, linewidth=0.9, markersize=7, **style)


def _draw_number(ax: Any, number: int, spot: Floats, color: str) -> None:
    """It stands beside its points, which it would otherwise hide if they are few."""
    badge = {"boxstyle": "circle,pad=0.25", "facecolor": color, "edgecolor": "white"}
    pointer = {"arrowstyle": "-", "color": "0.15", "linewidth": 0.7, "shrinkA": 0, "shrinkB": 2}
    style = {"ha": "center", "va": "center", "color": "white", "weight": "bold", "fontsize": "small", "zorder": 6}
    ax.annotate(str(number), spot, (16, 16), textcoords="offset points", bbox=badge, arrowprops=pointer, **style)


def _name_islands(ax: Any, d: Diagnosis, plane: Floats) -> None:
    """Classes stand in for a lone island, whose name would say nothing."""
    groupings = d._groupings()
    taken: list[Floats] = []
    groups, names = groupings["class" if len(d._island_names) == 1 and "class" in groupings else "island"]
    sizes: Array = np.bincount(groups + 1, minlength=len(names) + 1)[1:]
    for group in np.argsort(-sizes, kind="stable")[: _MOST_ISLANDS_NAMED * (len(names) > 1)]:
        if sizes[group]:
            spot = free_spot(plane[groups == group], taken, plane)
            label = ax.annotate("", spot, ha="center", va="center", fontsize="x-small", path_effects=HALO, zorder=5)
            as_typed(label, short(names[group]))
