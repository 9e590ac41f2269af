"""Axes, legends and titles, with the user's text drawn as typed."""

import io
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from corank._core.errors import InputError
from corank._core.printable import printable
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison, as_mapping

Result = Analysis | Comparison

_PANELS_PER_ROW = 3
_LEGEND_ROWS = 16


def one_axes(ax: Any, size: tuple[float, float] = (5.6, 4.0)) -> Any:
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def panels(result: Result, ax: Any, margin: float = 1.2) -> list[tuple[Analysis, Any]]:
    """Each analysis with its axes, titled if there are several. `margin` is the inches beside them for a key."""
    analyses = as_mapping(result)
    if ax is None:
        columns = min(len(analyses), _PANELS_PER_ROW)
        rows = -(-len(analyses) // columns)
        figure = plt.figure(figsize=(4.0 * columns + margin, 4.0 * rows), layout="constrained")
        axes = [figure.add_subplot(rows, columns, number + 1) for number in range(len(analyses))]
    else:
        axes = list(np.ravel(ax))
        if len(axes) != len(analyses):
            raise InputError(f"ax has {len(axes)} axes, but there are {len(analyses)} embeddings to draw.")
    for (name, analysis), own in zip(analyses.items(), axes, strict=True):
        title = [name] * isinstance(result, Comparison) + [sampled_note(analysis)] * analysis.sampled
        if title:
            as_typed(own.set_title("", fontsize="medium"), *title)
    return list(zip(analyses.values(), axes, strict=True))


def axes_of(result: Result, drawn: list[tuple[Analysis, Any]]) -> Any:
    return np.array([ax for _, ax in drawn]) if isinstance(result, Comparison) else drawn[0][1]


def sampled_note(analysis: Analysis) -> str:
    return f"{len(analysis.queries):,} sampled queries of {analysis.n_ranked:,}"


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(FT2Font(path).get_charmap())


@cache
def _family_with(character: int) -> str | None:
    fonts = sorted(
        font_manager.fontManager.ttflist,
        key=lambda font: ("Sans" not in font.name, font.weight != 400, font.name),
    )
    return next(
        (font.name for font in fonts if "Last Resort" not in font.name and character in _characters(font.fname)),
        None,
    )


def as_typed(text: Text, *lines: object) -> None:
    """Set text with no math or TeX, adding an installed font for each character that its own lacks."""
    content = "\n".join(map(printable, lines))
    text.set(text=content, parse_math=False, usetex=False)
    lacking = {ord(character) for character in content if not character.isascii()}
    if lacking := lacking and lacking - _characters(str(font_manager.findfont(text.get_fontproperties()))):
        text.set_fontfamily([*text.get_fontfamily(), *dict.fromkeys(filter(None, map(_family_with, sorted(lacking))))])


def legend(ax: Any, handles: Sequence[Any], labels: Sequence[object], *, beside: bool = False, **options: Any) -> None:
    if beside:
        options |= {
            "loc": "center left",
            "bbox_to_anchor": (1, 0.5),
            "ncols": -(-len(labels) // _LEGEND_ROWS),
        }
    # Matplotlib would hide a label that starts with an underscore, so the texts are set afterwards.
    drawn = ax.legend(handles, ["-"] * len(labels), **{"fontsize": "small", "frameon": False} | options)
    for text, label in zip(drawn.get_texts(), labels, strict=True):
        as_typed(text, label)


def open_frame(ax: Any) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def can_save_as(ending: str) -> bool:
    return ending in FigureCanvasBase.get_supported_filetypes()


def as_image(ax: Any, ending: str, dpi: int = 200) -> bytes:
    """And close its figure."""
    image = io.BytesIO()
    ax.figure.savefig(image, format=ending, dpi=dpi)
    plt.close(ax.figure)
    return image.getvalue()
