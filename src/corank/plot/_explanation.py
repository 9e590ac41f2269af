"""What tells two groups apart, as bars."""

import textwrap
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from corank._core.checks import check_choice, check_whole
from corank._core.errors import InputError
from corank._core.printable import printable
from corank._results import display
from corank._results.explanation import Explanation
from corank._results.text import shortened
from corank.plot._canvas import as_typed, open_frame

_PANELS = ("metadata", "words", "features")
_LONGEST_NAME = 28
_SIDE_COLORS, _FOLLOWED_COLOR = display.COLORS[:2], display.COLORS[3]


def explain(e: Explanation, show: str | None = None, *, most: int = 10, ax: Any = None) -> Any:
    """Draw what tells two groups apart, under a title that says whether their gap is real.

    Parameters
    ----------
    e : Explanation
        The result of `Diagnosis.explain`.
    show : {"metadata", "words", "features"}, optional
        The one table to draw. By default each that has rows gets a panel, as far as `ax` has axes for them.
    most : int
        The most bars in a panel.
    ax : Axes or sequence of Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the first panel. Their `figure` has the others.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.decomposition import PCA
    >>> iris = load_iris(as_frame=True)
    >>> diagnosis = corank.diagnose(iris.data, PCA(2).fit_transform(iris.data), iris.target_names[iris.target])
    >>> ax = corank.plot.explain(diagnosis.explain("setosa"))
    """
    if not isinstance(e, Explanation):
        raise InputError(f"Expected the result of a diagnosis's explain; got a {type(e).__name__}.")
    most = check_whole(most, "most", 1)
    wanted = _PANELS if show is None else [check_choice(show, "show", _PANELS)]
    if not (shown := [name for name in wanted if not e._table(name).empty]):
        raise InputError(f"This explanation has no {' or '.join(wanted)} to draw.")
    if ax is None:
        size = 1.2 + 4.2 * len(shown), 1.9 + 0.24 * min(most, max(len(e._table(name)) for name in shown))
        figure, axes = plt.subplots(1, len(shown), figsize=size, layout="constrained", squeeze=False)
        title, width = figure.suptitle("", fontsize="medium"), 12 + 48 * len(shown)
    else:
        axes = np.ravel(ax)
        title, width = axes[0].set_title("", fontsize="medium"), 56
    as_typed(title, *textwrap.wrap(f"{e.names[0]} against {e.names[1]}", width), *textwrap.wrap(e._opening, width))
    for name, panel in zip(shown, axes.flat, strict=False):
        {"metadata": _draw_metadata, "words": _draw_words, "features": _draw_features}[name](panel, e, most)
        open_frame(panel)
    return axes.flat[0]


def _draw_features(ax: Any, e: Explanation, most: int) -> None:
    table = e.features.dropna(subset="effect").head(most)
    effects = table["effect"].to_numpy()
    # A feature that is constant on each side has an infinite effect, and its bar runs to the edge.
    edge = 1.1 * (np.abs(effects).max(where=np.isfinite(effects), initial=0) or 1)
    _draw_sides(ax, table.index, effects.clip(-edge, edge), edge)
    _label(ax, "Effect, in standard deviations", f"← higher in {_short(e.names[1])}   |   in {_short(e.names[0])} →")


def _draw_words(ax: Any, e: Explanation, most: int) -> None:
    table = e.words.sort_values("strength", ascending=False, kind="stable").head(most)
    leads = 100 * (table["share_a"] - table["share_b"]).to_numpy()
    _draw_sides(ax, table.index, leads, 1.1 * np.abs(leads).max())
    _label(ax, "Difference in % of texts with the word", f"← marks {_short(e.names[1])}   |   {_short(e.names[0])} →")


def _draw_metadata(ax: Any, e: Explanation, most: int) -> None:
    table = e.metadata.head(most)
    names = [_short(name) + f" ({note})" * bool(note) for name, note in table["note"].items()]
    _draw_bars(ax, names, table["strength"], np.where(table["follows"], _FOLLOWED_COLOR, display.BACKGROUND))
    ax.set_xlim(0, 1)
    _label(ax, "Strength beyond chance", "in color where the groups follow it")


def _draw_sides(ax: Any, names: Any, values: Any, edge: float) -> None:
    _draw_bars(ax, list(map(_short, names)), values, np.where(values > 0, *_SIDE_COLORS))
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_xlim(-edge, edge)


def _draw_bars(ax: Any, names: list[str], values: Any, colors: Any) -> None:
    places = np.arange(len(names))
    ax.barh(places, values, color=colors, height=0.7)
    ax.set_yticks(places, list(map(printable, names)))
    ax.set_ylim(max(len(names), 4) - 0.5, -0.5)
    for tick in ax.get_yticklabels():
        as_typed(tick, tick.get_text())


def _label(ax: Any, *lines: str) -> None:
    as_typed(ax.set_xlabel("", fontsize="small"), *lines)


def _short(name: object) -> str:
    return shortened(name, _LONGEST_NAME)
