"""Legends that keep clear of the data, and can be moved."""

from collections.abc import Sequence
from typing import Any

from matplotlib.legend import Legend

from corank._core.checks import check_choice
from corank._core.printable import printable
from corank.plot._canvas import as_typed

Place = str | bool  # "auto", "beside", "below", one of Matplotlib's, such as "lower left", or False for none

_ROWS_BESIDE = 16
_MOST_ROOM = 0.7  # the share of the axes that a legend outside them may take
_ZERO_WIDTH_SPACE = "\u200b"


def add_legend(
    ax: Any, handles: Sequence[Any], labels: Sequence[object], place: Place, usual: str, **style: Any
) -> None:
    """`usual` is the place for "auto". If it is inside and covers a line there, the legend goes outside.

    A label that is a list has several lines.
    """
    lines = [label if isinstance(label, list) else [label] for label in labels]
    _label(ax, handles, lines)
    if place is False:
        return
    place = check_choice("auto" if place is True else place, "legend", ("auto", "beside", "below", *Legend.codes))

    def draw(**options: Any) -> Any:
        drawn = ax.legend(handles, ["-"] * len(lines), **{"fontsize": "small", "frameon": False} | options | style)
        for text, entry in zip(drawn.get_texts(), lines, strict=True):
            as_typed(text, *entry)
        return drawn

    chosen = usual if place == "auto" else place
    if chosen in Legend.codes:
        drawn = draw(loc=chosen)
        if place != "auto" or not _covers_a_line(ax, drawn):
            return
        size, room = drawn.get_window_extent(), ax.get_window_extent()
        chosen = "beside" if size.width / room.width <= size.height / room.height else "below"

    if chosen == "beside":
        drawn = draw(loc="center left", bbox_to_anchor=(1, 0.5), ncols=-(-len(lines) // _ROWS_BESIDE))
    else:
        drawn = draw(loc="upper center", bbox_to_anchor=(0.5, 0))
        columns = int(ax.get_window_extent().width // (1.1 * drawn.get_window_extent().width))
        under_axis = ax.xaxis.get_tightbbox()
        depth = (ax.get_window_extent().y0 - under_axis.y0) * 72 / ax.figure.dpi if under_axis else 0
        pad = 0.2 + depth / drawn.get_texts()[0].get_fontsize()
        drawn = draw(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=pad, ncols=max(1, columns))
    if ax.figure.get_layout_engine() is None:
        _make_room(ax, drawn)


def _label(ax: Any, handles: Sequence[Any], lines: list[list[object]]) -> None:
    """So that a later `ax.legend()` has the same entries. It would typeset math, and hide a leading underscore."""
    for handle, entry in zip(handles, lines, strict=True):
        text = "\n".join(map(printable, entry)).replace("$", r"\$")
        handle.set_label(_ZERO_WIDTH_SPACE * text.startswith("_") + text)
        if handle.axes is None:
            ax.add_artist(handle).set_in_layout(False)


def _covers_a_line(ax: Any, legend: Any) -> bool:
    # Laid out without the legend, which may be too large for that to succeed.
    legend.set_in_layout(False)
    ax.figure.draw_without_rendering()
    legend.set_in_layout(True)
    box, room = legend.get_window_extent(), ax.get_window_extent()
    for line in ax.lines:
        path = line.get_transform().transform_path(line.get_path())
        is_joined = line.get_linestyle() != "None"
        if box.count_contains(path.vertices) or (is_joined and path.intersects_bbox(box, filled=False)):
            return True
    return bool(box.width > room.width or box.height > room.height)


def _make_room(ax: Any, legend: Any) -> None:
    """Without a layout engine, a legend outside the axes would be cut off, or cover other axes."""
    box, room, slot = legend.get_window_extent(), ax.get_window_extent(), ax.get_position(original=True)
    if box.x0 >= room.x1:
        narrower = min(_MOST_ROOM, (box.x1 - room.x1) / room.width) * slot.width
        ax.set_position([slot.x0, slot.y0, slot.width - narrower, slot.height])
    else:
        lower = min(_MOST_ROOM, (room.y0 - box.y0) / room.height) * slot.height
        ax.set_position([slot.x0, slot.y0 + lower, slot.width, slot.height - lower])
    ax.set_in_layout(True)  # which set_position turns off, though tight_layout may follow
