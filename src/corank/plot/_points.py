"""The embedding itself, colored by a measure or by class, and one point's neighbors on it."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D

from corank._core.checks import check_choice, check_whole
from corank._core.errors import InputError
from corank._core.printable import printable
from corank._core.sphere import unit_vectors
from corank._core.types import Floats
from corank._measures.table import find_measure
from corank._results import display
from corank._results.analysis import Analysis
from corank.plot._canvas import Result, analyses_of, axes_of, documented_panels, panels
from corank.plot._legends import Place, add_legend

_BY_CLASS = ("label", "labels", "class")
_MARKERS = "o^s"
_MOST_POINTS_AS_VECTORS = 5000


def plane_of(analysis: Analysis, dimensions: tuple[int, int]) -> Floats:
    if analysis.embedding is None:
        raise InputError("This embedding was precomputed or sparse, or is bits, so it has no coordinates to draw.")
    if analysis.options["embedding_metric"] == "haversine":
        # umap-learn does not wrap its angles, so they are drawn as longitude and latitude.
        plane, kept = np.full((analysis.n, 2), np.nan), analysis._readout.kept_rows
        x, y, height = unit_vectors(analysis.embedding[kept]).T
        plane[kept] = np.column_stack([np.arctan2(y, x), np.arcsin(height)])
        return plane
    return _plane(analysis.embedding, dimensions)


def _plane(points: Floats, dimensions: tuple[int, int]) -> Floats:
    """Pick the two coordinates to draw. A single one is drawn against the row number."""
    if points.shape[1] == 1:
        return np.column_stack([points, np.arange(len(points))])
    return points[:, [check_whole(each, "Each of dimensions", 0, points.shape[1] - 1) for each in dimensions]]


def frame_picture(ax: Any, analysis: Analysis, dimensions: tuple[int, int]) -> None:
    """Name the axes of a picture, and draw the reference set behind it if there is one."""
    assert analysis.embedding is not None
    if (others := analysis.reference_embedding) is not None:
        draw_dots(ax, _plane(others, dimensions), len(others), color=display.BACKGROUND, zorder=0.5)
    width = analysis.embedding.shape[1]
    names = [f"dimension {dimension + 1}" + (f" of {width}" if width > 2 else "") for dimension in dimensions]
    if given := analysis.options.get("axis_names"):
        names = [printable(given[dimension]).replace("$", r"\$") for dimension in dimensions[:width]]
    names = ["longitude", "latitude"] if analysis.options["embedding_metric"] == "haversine" else names
    ax.set(xlabel=names[0], ylabel=names[1] if width > 1 else "row", xticks=[], yticks=[])
    if width > 1:
        ax.set_aspect("equal", adjustable="datalim")
    ax.spines[:].set_color("0.7")


def draw_dots(ax: Any, points: Floats, n: int, **style: Any) -> Any:
    size = float(np.clip(14_000 / n, 0.6, 26))
    return ax.scatter(*points.T, **{"s": size, "linewidths": 0, "rasterized": n > _MOST_POINTS_AS_VECTORS} | style)


@documented_panels
def scatter(
    a: Result,
    name: str = "trustworthiness",
    k: int | None = None,
    *,
    scale: str = "measure",
    dimensions: tuple[int, int] = (0, 1),
    legend: Place = "auto",
    ax: Any = None,
) -> Any:
    """Draw the embedding, colored by a per-point measure with the worst points on top, or colored by class.

    Parameters
    ----------
    name
        The name of a measure that has per-point values, or "label" for the classes.
    k
        One of `local_k`, for a measure that takes a k. None means the smallest.
    scale
        "measure" colors by the measure's own range, so that figures can be compared. "fitted" stretches another
        palette over the values in this figure.

    Returns
    -------
    matplotlib.axes.Axes or numpy.ndarray
        The axes that were drawn on. A comparison or runs get an array, with one panel for each embedding.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.scatter(corank.analyze(data, data[:, :2]), "continuity")
    """
    check_choice(scale, "scale", ("measure", "fitted"))
    analyses = list(analyses_of(a).values())
    planes = [plane_of(analysis, dimensions) for analysis in analyses]
    if name in _BY_CLASS:
        return _scatter_classes(a, planes, dimensions, legend, ax)
    measure = find_measure(name)
    k = analyses[0].local_k[0] if k is None and measure.takes_k else k
    values = [analysis.local(name, k) for analysis in analyses]
    every_value = np.concatenate(values)
    lowest = float(np.nanmin(every_value))
    label = name + (f" at $k$ = {k}" if measure.takes_k else "")
    if scale == "fitted":
        norm, palette = Normalize(lowest, float(np.nanmax(every_value))), "inferno"
        label += "\n(fitted scale: colors compare only within this plot)"
    else:
        # A measure without bounds has no scale of its own.
        reach = np.nanmax(np.abs(every_value))
        norm = Normalize(*np.nan_to_num(display.color_range(measure), neginf=-reach, posinf=reach))
        palette = "viridis" if measure.direction else "coolwarm"
    # The palest end of a sequential palette vanishes on white.
    colors = ListedColormap(colormaps[palette](np.linspace(0, 1 if palette == "coolwarm" else 0.9, 256)))

    drawn = panels(a, ax)
    for (analysis, panel), plane, scores in zip(drawn, planes, values, strict=True):
        scored = np.flatnonzero(~np.isnan(scores))
        if len(scored) < analysis.n_ranked:
            draw_dots(panel, plane[np.isnan(scores)], analysis.n, color=display.BACKGROUND)
        order = scored[np.argsort(display.badness(measure, scores[scored]), kind="stable")]
        dots = draw_dots(panel, plane[order], len(order), c=scores[order], cmap=colors, norm=norm)
        frame_picture(panel, analysis, dimensions)
    below = norm.vmin is not None and lowest < norm.vmin
    bar = panel.figure.colorbar(dots, ax=[panel for _, panel in drawn], extend="min" if below else "neither", aspect=28)
    bar.set_label(label, fontsize="small" if scale == "fitted" else None)
    bar.outline.set_visible(False)
    return axes_of(a, drawn)


def _scatter_classes(a: Result, planes: list[Floats], dimensions: tuple[int, int], legend: Place, ax: Any) -> Any:
    first = next(iter(analyses_of(a).values()))
    labels = first._readout.row_labels
    if labels is None:
        raise InputError("Coloring by class needs classes. Pass labels= to analyze.")
    sizes = np.bincount(labels.codes + 1)[1:]
    given_colors = first.options.get("class_colors")
    palette, most = given_colors or display.COLORS, len(display.COLORS) * len(_MARKERS)
    named = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), most)])
    largest = np.arange(len(sizes)) if given_colors else named
    slots = np.full(len(labels.classes) + 1, -1)
    slots[largest] = np.arange(len(largest))
    shuffled = np.random.default_rng(0).permutation(first.n)  # so that no class hides the others
    turn, color = np.divmod(slots[labels.codes][shuffled], len(palette))

    drawn = panels(a, ax, margin=1.2 + 1.2 * (len(named) > 16))
    for (analysis, panel), plane in zip(drawn, planes, strict=True):
        draw_dots(panel, plane[shuffled[turn < 0]], analysis.n, color=display.BACKGROUND)
        for number in range(turn.max() + 1):
            colors = np.array(palette)[color[turn == number]]
            draw_dots(panel, plane[shuffled[turn == number]], analysis.n, c=colors, marker=_MARKERS[number])
        frame_picture(panel, analysis, dimensions)
    keys = [
        (palette[slots[code] % len(palette)], _MARKERS[slots[code] // len(palette)], labels.classes[code])
        for code in named
    ]
    if (slots[labels.codes[first._readout.kept_rows]] < 0).any():
        keys.append((display.BACKGROUND, "o", "other" if len(largest) < np.count_nonzero(sizes) else "unlabeled"))
    handles = [Line2D([], [], color=color, marker=marker, linestyle="") for color, marker, _ in keys]
    add_legend(panel, handles, [label for *_, label in keys], legend, "beside", handletextpad=0.2, columnspacing=0.6)
    return axes_of(a, drawn)


@documented_panels
def neighbors(
    a: Result,
    point: int,
    k: int | None = None,
    *,
    dimensions: tuple[int, int] = (0, 1),
    legend: Place = "auto",
    ax: Any = None,
) -> Any:
    """Draw one row's kept, false and missing neighbors, with a line to each missing one.

    Parameters
    ----------
    point
        The number of a row that was scored.
    k
        The neighborhood size, as for `Analysis.neighbors`.

    Returns
    -------
    matplotlib.axes.Axes or numpy.ndarray
        The axes that were drawn on. A comparison or runs get an array, with one panel for each embedding.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> ax = corank.plot.neighbors(corank.analyze(data, data[:, :2]), point=70, k=10)
    """
    analyses = analyses_of(a).values()
    contents = [(plane_of(analysis, dimensions), analysis.neighbors(point, k)) for analysis in analyses]
    if any(analysis.n_reference and analysis.reference_embedding is None for analysis in analyses):
        raise InputError("A reference set's coordinates are kept only up to three columns, so it cannot be drawn.")
    drawn = panels(a, ax, margin=0.6)
    for (analysis, panel), (plane, found) in zip(drawn, contents, strict=True):
        if analysis.reference_embedding is None:
            draw_dots(panel, others := plane, analysis.n, color=display.BACKGROUND)
        else:
            others = _plane(analysis.reference_embedding, dimensions)
        lines = [np.array([plane[point], others[other]]) for other in found.missing]
        panel.add_collection(
            LineCollection(lines, colors=display.NEIGHBOR_COLORS["missing"], linewidths=0.6, alpha=0.6)
        )
        handles, labels = [], []
        for (kind, color), marker in zip(display.NEIGHBOR_COLORS.items(), "oX^", strict=True):
            rows = getattr(found, kind)
            handles.append(
                panel.scatter(
                    *others[rows].T,
                    s=30,
                    color=color,
                    marker=marker,
                    edgecolor="white",
                    linewidths=0.4,
                    zorder=3,
                )
            )
            labels.append(f"{len(rows)} {kind}: {display.NEIGHBOR_MEANINGS[kind]}")
        handles.append(
            panel.scatter(*plane[point], s=110, color="black", marker="*", edgecolor="white", linewidths=0.5, zorder=4)
        )
        frame_picture(panel, analysis, dimensions)
        labels.append(f"row {point}, k = {found.k}")
        add_legend(
            panel, handles, labels, legend, "below", ncols=2, fontsize="x-small", handletextpad=0.1, columnspacing=0.8
        )
    return axes_of(a, drawn)
