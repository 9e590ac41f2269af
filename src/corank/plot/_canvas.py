"""Axes and titles, with the user's text drawn as typed."""

import io
from collections.abc import Mapping
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from corank._core.docstrings import documented
from corank._core.errors import InputError
from corank._core.printable import printable
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison, as_mapping
from corank._results.diagnosis import Diagnosis
from corank._results.drawing import Drawing
from corank._results.runs import Runs

Result = Analysis | Comparison | Diagnosis | Drawing | Runs

_PANELS_PER_ROW = 3

_RESULT = "An analysis, a comparison, a diagnosis, a drawing or runs. Of runs, the best of each setting is drawn."
_SHARED = {
    "a": _RESULT,
    "result": _RESULT,
    "dimensions": "Which two columns of the embedding to draw, counting from 0.",
    "legend": 'Where the key goes. It is "auto", "beside", "below", a Matplotlib location such as "lower left", or '
    "False for no key.",
}
documented_axes = documented(**_SHARED, ax="The axes to draw on. None makes a new figure.")
documented_panels = documented(**_SHARED, ax="The axes to draw on, one for each embedding. None makes a new figure.")


def analyses_of(result: Result) -> Mapping[str, Analysis]:
    """Give each analysis by its name. A sweep gives the best run of each setting."""
    if isinstance(result, Runs):
        return {setting: run.analysis for setting, run in result._best_runs.items()}
    result = result.diagnosis if isinstance(result, Drawing) else result
    return as_mapping(result.analysis if isinstance(result, Diagnosis) else result)


def one_axes(ax: Any, size: tuple[float, float] = (5.6, 4.0)) -> Any:
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def panels(result: Result, ax: Any, margin: float = 1.2) -> list[tuple[Analysis, Any]]:
    """Pair each analysis with its axes, titled if there are several. `margin` is the inches left for a key."""
    analyses = analyses_of(result)
    if ax is None:
        columns = min(len(analyses), _PANELS_PER_ROW)
        rows = -(-len(analyses) // columns)
        figure = plt.figure(figsize=(4.0 * columns + margin, 4.0 * rows), layout="constrained")
        axes = [figure.add_subplot(rows, columns, number + 1) for number in range(len(analyses))]
    else:
        axes = list(np.ravel(ax))
        if len(axes) != len(analyses):
            raise InputError(f"ax has {len(axes)} axes, but there are {len(analyses)} embeddings to draw.")
    for (name, analysis), panel in zip(analyses.items(), axes, strict=True):
        set_title(panel, analysis, *[name] * isinstance(result, Comparison | Runs))
    return list(zip(analyses.values(), axes, strict=True))


def axes_of(result: Result, drawn: list[tuple[Analysis, Any]]) -> Any:
    return np.array([ax for _, ax in drawn]) if isinstance(result, Comparison | Runs) else drawn[0][1]


def scoring_note(analysis: Analysis) -> str:
    """Say how an analysis was scored, unless that was exact and of all points."""
    if analysis.approximate:
        return "approximate scores"
    sample = f"{len(analysis.queries):,} sampled queries of {analysis.n_ranked:,}" if analysis.sampled else ""
    if analysis.n_reference:
        return f"{sample or f'{analysis.n_ranked:,}'} new against {analysis.n_reference:,} reference points"
    return sample


def set_title(ax: Any, analysis: Analysis, *lines: str) -> None:
    if lines := tuple(filter(None, (*lines, scoring_note(analysis)))):
        as_typed(ax.set_title("", fontsize="medium"), *lines)


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list outlives a font that was removed or damaged
        return frozenset()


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


def open_frame(ax: Any) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def can_save_as(ending: str) -> bool:
    return ending in FigureCanvasBase.get_supported_filetypes()


def as_image(ax: Any, ending: str, dpi: int = 200) -> bytes:
    """Render the figure of these axes, and close it."""
    image, figure = io.BytesIO(), np.ravel(ax)[0].figure
    figure.savefig(image, format=ending, dpi=dpi)
    plt.close(figure)
    return image.getvalue()
