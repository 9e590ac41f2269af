"""Settings side by side, with their seed noise."""

from typing import Any

import numpy as np

from corank._core.errors import InputError
from corank._core.printable import printable
from corank._results import display
from corank._results.runs import Runs
from corank.plot._canvas import as_typed, one_axes, open_frame, set_title
from corank.plot._legends import Place, add_legend


def runs(r: Runs, name: str | None = None, k: int | None = None, *, legend: Place = "auto", ax: Any = None) -> Any:
    """A dot for each run, by how well it keeps neighbors and the layout, or by one measure. The best are filled."""
    if not isinstance(r, Runs):
        raise InputError(f"Expected the result of corank.sweep or corank.compare_runs; got a {type(r).__name__}.")
    series: dict[str, tuple[str, int | None]]
    if name is None and k is None:
        series = {f"{aim}: share kept of the {own:,} nearest": ("qnx", own) for aim, own in r._aims().items()}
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
