"""A diagnosis: its faults on the picture, and how much its groups mix in each space."""

import re
import textwrap
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from corank._core.checks import check_whole
from corank._core.errors import InputError
from corank._core.types import Array, Floats
from corank._results import display
from corank._results.diagnosis import Diagnosis
from corank._results.findings import Finding
from corank.plot._canvas import as_typed, one_axes, open_frame, set_title
from corank.plot._legends import Place, add_legend
from corank.plot._points import draw_dots, frame_picture, plane_of

_MOST_FINDINGS, _MOST_ISLANDS_NAMED, _MOST_PAIRS_NAMED = 6, 16, 8
_LONGEST_NAME, _LEGEND_WIDTH = 26, 88
_MOST_TRAILS = 60
_COLORS = [color for color in display.COLORS if color != "#94a4a2"]  # that one is too like the background
_HALO = [patheffects.withStroke(linewidth=2.5, foreground="white")]


def _checked(diagnosis: Any) -> Diagnosis:
    if not isinstance(diagnosis, Diagnosis):
        raise InputError(f"Expected the result of corank.diagnose; got a {type(diagnosis).__name__}.")
    return diagnosis


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def findings(
    d: Diagnosis,
    *,
    most: int = _MOST_FINDINGS,
    dimensions: tuple[int, int] = (0, 1),
    legend: Place = "auto",
    ax: Any = None,
) -> Any:
    """The picture, with its worst findings colored, numbered and spelled out, and its false gaps bridged."""
    analysis, shown = _checked(d).analysis, d.findings[: check_whole(most, "most", 1)]
    kept, plane = analysis._origin.kept, plane_of(analysis, dimensions)
    texts = [
        textwrap.wrap(f"{number}. {each.kind.capitalize()}: {each.text}", _LEGEND_WIDTH)
        for number, each in enumerate(shown, 1)
    ]
    ax = one_axes(ax, (6.4, 5.2 + 0.17 * sum(map(len, texts))))
    draw_dots(ax, plane[kept], analysis.n, color=display.BACKGROUND)
    colors = [color for color, _ in zip(cycle(_COLORS), shown)]
    # The narrowest is drawn last, and so stays in sight.
    for finding, color in sorted(zip(shown, colors, strict=True), key=lambda each: -len(each[0].rows)):
        _draw_finding(ax, d, finding, plane, color)
    taken: list[Floats] = []
    for number, (finding, color) in enumerate(zip(shown, colors, strict=True), 1):
        # Beside its points, which it would otherwise hide if they are few.
        badge = {"boxstyle": "circle,pad=0.25", "facecolor": color, "edgecolor": "white"}
        pointer = {"arrowstyle": "-", "color": "0.15", "linewidth": 0.7, "shrinkA": 0, "shrinkB": 2}
        style = {"ha": "center", "va": "center", "color": "white", "weight": "bold", "fontsize": "small", "zorder": 6}
        spot = _free_spot(plane[finding.rows], taken, plane[kept])
        ax.annotate(str(number), spot, (16, 16), textcoords="offset points", bbox=badge, arrowprops=pointer, **style)
    _name_islands(ax, d, plane[kept], {name for finding in shown for name in finding.groups})
    frame_picture(ax, analysis, dimensions)
    if not shown:
        set_title(ax, analysis, "No fault was found")
        return ax
    set_title(ax, analysis, f"The worst {len(shown)} of {len(d.findings)} findings" * (len(d.findings) > len(shown)))
    handles = [
        Line2D([], [], color=color, marker="X" if each.kind == "misplaced" else "o", linestyle="")
        for each, color in zip(shown, colors, strict=True)
    ]
    add_legend(ax, handles, texts, legend, "below", ncols=1, handletextpad=0.3)
    return ax


def _draw_finding(ax: Any, d: Diagnosis, finding: Finding, plane: Floats, color: str) -> None:
    analysis, rows = d.analysis, finding.rows
    kept = analysis._origin.kept
    if finding.kind == "misplaced":
        some = rows[:: -(-len(rows) // _MOST_TRAILS)]
        nearest = kept[analysis._record.arrays["data.neighbors"][kept.searchsorted(some)]]
        trails = np.stack([plane[some], np.median(plane[nearest], axis=1)], axis=1)
        ax.add_collection(LineCollection(list(trails), colors=color, linewidths=0.5, linestyles=":", alpha=0.8))
        ax.scatter(
            *plane[rows].T, s=float(np.clip(2000 / len(rows), 4, 22)), color=color, marker="X", linewidths=0, zorder=4
        )
        return
    draw_dots(ax, plane[rows], analysis.n, color=color)
    if finding.kind == "split":
        pairs = kept[d._arrays["bridges"]]
        bridges = plane[pairs[np.isin(pairs[:, 0], rows)]]
        ax.add_collection(LineCollection(list(bridges), colors="0.15", linewidths=0.5, alpha=0.5, zorder=3))


def _free_spot(points: Floats, taken: list[Floats], everything: Floats) -> Floats:
    """The point nearest to the middle of these that is clear of other text."""
    spots = points[np.argsort(np.linalg.norm(points - np.median(points, axis=0), axis=1))]
    room = np.ptp(everything, axis=0).max() * np.array([0.09, 0.04])
    is_clear = np.all(
        [np.ones(len(spots), bool), *((abs(spots - other) > room).any(axis=1) for other in taken)], axis=0
    )
    taken.append(spots[is_clear.argmax()] if is_clear.any() else spots[0] + [0, room[1] * 1.2])
    return taken[-1]


def _name_islands(ax: Any, d: Diagnosis, plane: Floats, spoken_of: set[str]) -> None:
    """Classes stand in for a lone island, whose name would say nothing."""
    groupings = d._groupings()
    taken: list[Floats] = []
    groups, names = groupings["class" if len(d._island_names) == 1 and "class" in groupings else "island"]
    sizes: Array = np.bincount(groups + 1, minlength=len(names) + 1)[1:]
    for group in np.argsort(-sizes, kind="stable")[: _MOST_ISLANDS_NAMED * (len(names) > 1)]:
        if sizes[group]:
            spot = _free_spot(plane[groups == group], taken, plane)
            label = ax.annotate("", spot, ha="center", va="center", fontsize="x-small", path_effects=_HALO, zorder=5)
            name = names[group]
            as_typed(label, _short(name if name in spoken_of else re.sub(r" \(island \d+\)$", "", name)))


def pairs(d: Diagnosis, *, legend: Place = "auto", ax: Any = None) -> Any:
    """How mixed each two groups are in the data and in the picture. A faithful picture keeps them on the diagonal."""
    table, ax = _checked(d).pairs(), one_axes(ax, (5.6, 5.2))
    ax.plot([0, 1], [0, 1], color="0.75", linewidth=1, zorder=1)
    styles = {"": ("no finding", "0.55"), "split": ("split", _COLORS[0]), "merged": ("merged", _COLORS[2])}
    handles, labels = [], []
    for (finding, kind), own in table.groupby(["finding", "kind"]):
        label, color = styles[finding]
        marker = "o" if kind == "island" else "s"
        handles.append(
            ax.scatter(
                own["mixing_in_data"],
                own["mixing_in_picture"],
                24,
                facecolor=color if finding else "none",
                edgecolor=color,
                marker=marker,
                linewidths=0.8,
                alpha=0.85,
            )
        )
        labels.append(f"two {'islands' if kind == 'island' else 'classes'}: {label}")
    taken: list[Floats] = []
    for row in table[table["finding"] != ""].itertuples():
        spot = np.array([row.mixing_in_data, row.mixing_in_picture])
        if len(taken) < _MOST_PAIRS_NAMED and all((abs(spot - other) > [0.3, 0.035]).any() for other in taken):
            side = -1 if spot[0] > 0.6 else 1
            label = ax.annotate(
                "",
                spot,
                (5 * side, 3),
                textcoords="offset points",
                ha="right" if side < 0 else "left",
                fontsize="x-small",
                path_effects=_HALO,
            )
            as_typed(label, f"{_short(row.first)} / {_short(row.second)}")
            taken.append(spot)
    ax.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), aspect="equal")
    ax.set(xlabel="mixing in the data (0 is apart, 1 is shuffled)", ylabel="mixing in the picture")
    open_frame(ax)
    set_title(ax, d.analysis, "" if handles else "No two groups touch in either space")
    if handles:
        add_legend(ax, handles, labels, legend, "below")
    return ax
