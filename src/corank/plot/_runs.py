"""Settings side by side, with their seed noise."""

from typing import Any

import numpy as np

from corank._core.errors import InputError
from corank._core.printable import printable
from corank._results import display
from corank._results.runs import Runs
from corank.plot._canvas import as_typed, documented_axes, one_axes, open_frame, set_title
from corank.plot._legends import Place, add_legend


@documented_axes
def runs(r: Runs, name: str | None = None, k: int | None = None, *, legend: Place = "auto", ax: Any = None) -> Any:
    """Draw a dot for each run of each setting, by how well it keeps neighbors and the layout, or by one measure.

    The dots of the best setting are filled, and so are those of any that the noise of the seeds cannot tell from it.

    Parameters
    ----------
    r
        The result of `corank.sweep` or `corank.compare_runs`.
    name, k
        One measure to draw, and its neighborhood size. By default that is `qnx`, at the sizes that the advice uses.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.runs(corank.compare_runs(data, {"sepals": [data[:, :2]], "petals": [data[:, 2:]]}))
    """
    if not isinstance(r, Runs):
        raise InputError(f"Expected the result of corank.sweep or corank.compare_runs; got a {type(r).__name__}.")
    series: dict[str, tuple[str, int | None]]
    if name is None and k is None:
        series = {f"{aim}: share kept of the {size:,} nearest": ("qnx", size) for aim, size in r._aims().items()}
    else:
        series = {(name or "qnx") + f" at k = {k}" * (k is not None): (name or "qnx", k)}
    ax, handles = one_axes(ax, (6.4, 1.5 + 0.45 * len(r.settings))), []
    for number, measure in enumerate(series.values()):
        color, best, offset = display.COLORS[number], r.best(*measure), 0.26 * (number - (len(series) - 1) / 2)
        for row, setting in enumerate(r.settings):
            scores = r.scores(setting, *measure)
            ax.plot([scores.min(), scores.max()], [row + offset] * 2, color=color, linewidth=1, zorder=1)
            face = color if setting in best else "white"
            ax.scatter(
                scores, np.full(len(scores), row + offset), 30, facecolor=face, edgecolor=color, marker="os"[number]
            )
        handles.append(ax.scatter([], [], 30, color=color, marker="os"[number]))
    ax.set_yticks(range(len(r.settings)), list(map(printable, r.settings)))
    for tick, setting in zip(ax.get_yticklabels(), r.settings, strict=True):
        as_typed(tick, setting)
    ax.set(ylim=(len(r.settings) - 0.5, -0.5), xlabel="one dot a run; filled if within seed noise of the best")
    ax.grid(axis="x", color="0.92")
    ax.set_axisbelow(True)
    open_frame(ax)
    set_title(ax, r.analysis(r.settings[0]))
    add_legend(ax, handles, list(series), legend, "below")
    return ax
