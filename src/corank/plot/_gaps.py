"""The evidence about two groups: how much they mix, and what lies between them."""

import textwrap
from typing import Any

import numpy as np

from corank._core.errors import InputError
from corank._core.types import Floats
from corank._results.diagnosis import Diagnosis
from corank._results.gap import Gap
from corank.plot._canvas import as_typed, documented_axes, one_axes, open_frame, set_title
from corank.plot._legends import Place, add_legend
from corank.plot._naming import COLORS, HALO, checked, short

_MOST_PAIRS_NAMED, _TITLE_WIDTH, _BINS = 8, 80, 16


@documented_axes
def between(g: Gap, *, legend: Place = "auto", ax: Any = None) -> Any:
    """Draw how the points at a border spread along the way from one group to the other.

    A real gap leaves the middle empty. A cut through a continuum does not.

    Parameters
    ----------
    g
        The result of `corank.between` or `Diagnosis.between`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.between(corank.between(data, species == 1, species == 2))
    """
    if not isinstance(g, Gap):
        raise InputError(f"Expected the result of corank.between; got a {type(g).__name__}.")
    ax = one_axes(ax, (6.4, 4.0))
    as_typed(ax.set_title("", fontsize="small", loc="left"), *textwrap.wrap(g.text, _TITLE_WIDTH))
    if not all(map(len, g.positions)):
        ax.set_axis_off()
        return ax
    edges, colors = np.histogram_bin_edges(np.concatenate(g.positions), _BINS), COLORS[:2]
    counts, _, bars = ax.hist(g.positions, edges, stacked=True, color=colors, rwidth=0.94)
    for side, color, depth in zip(g.positions, colors, (0.04, 0.09), strict=True):
        ax.plot(side, np.full(len(side), -depth * counts.max()), "|", color=color)
    ax.set(xlabel="position along the way between them, in standard deviations", ylabel="points at the border")
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= counts.max() and tick.is_integer()])
    open_frame(ax)
    # Between groups that meet only by way of others, the border is one on that way.
    names = map(short, g.names) if g.is_direct else ("one side of a border on the way", "its other side")
    add_legend(ax, [stack[0] for stack in bars], list(names), legend, "below")
    return ax


@documented_axes
def pairs(d: Diagnosis, *, legend: Place = "auto", ax: Any = None) -> Any:
    """Draw how much each two groups mix in the picture, against how much they mix in the data.

    Mixing runs from 0 for groups that are apart to 1 for groups that are shuffled. A faithful picture keeps every
    pair on the diagonal.

    Parameters
    ----------
    d
        The result of `corank.diagnose`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.pairs(corank.diagnose(data, data[:, :2], species))
    """
    table, ax = checked(d).pairs(), one_axes(ax, (5.6, 5.2))
    ax.plot([0, 1], [0, 1], color="0.75", linewidth=1, zorder=1)
    styles = {"": ("no finding", "0.55"), "split": ("split", COLORS[0]), "merged": ("merged", COLORS[2])}
    handles, labels = [], []
    for (finding, kind), rows in table.groupby(["finding", "kind"]):
        label, color = styles[finding]
        marker = "o" if kind == "island" else "s"
        handles.append(
            ax.scatter(
                rows["mixing_in_data"],
                rows["mixing_in_picture"],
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
                path_effects=HALO,
            )
            as_typed(label, f"{short(row.first)} / {short(row.second)}")
            taken.append(spot)
    ax.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), aspect="equal")
    ax.set(xlabel="mixing in the data (0 is apart, 1 is shuffled)", ylabel="mixing in the picture")
    open_frame(ax)
    set_title(ax, d.analysis, "" if handles else "No two groups touch in either space")
    if handles:
        add_legend(ax, handles, labels, legend, "below")
    return ax
