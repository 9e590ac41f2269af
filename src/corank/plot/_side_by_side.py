"""Several diagnosed pictures in one figure: before and after, or one for each setting."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from corank._core.errors import InputError
from corank._results.diagnosis import Diagnosis
from corank._results.drawing import Drawing
from corank._results.runs import Runs
from corank.plot._canvas import as_typed
from corank.plot._legends import Place
from corank.plot._points import scatter

_PANELS_PER_ROW = 3
_INCHES = (6.4, 5.2)
_INCHES_PER_FINDING, _MOST_FINDINGS = 0.4, 6


def side_by_side(result: Drawing | Runs, draw: Callable[..., Any], legend: Place, ax: Any) -> Any:
    """Call `draw` for each picture. A new figure of a drawing with labels also gets a panel that they color."""
    pictures = result._pictures if isinstance(result, Drawing) else _of_runs(result)
    by_class = ax is None and isinstance(result, Drawing) and result.diagnosis.analysis.labels is not None
    axes = list(np.ravel(ax)) if ax is not None else _new_axes(len(pictures) + by_class, list(pictures.values()))
    if len(axes) != len(pictures) + by_class:
        raise InputError(f"ax has {len(axes)} axes, but there are {len(pictures)} pictures to draw.")
    for (name, diagnosis), panel in zip(pictures.items(), axes, strict=False):
        draw(diagnosis, legend=legend, ax=panel)
        lines = panel.get_title().splitlines()
        as_typed(panel.set_title("", fontsize="medium"), name, *lines)
    if by_class:
        scatter(result, "label", legend="below" if legend == "auto" else legend, ax=axes[-1])
        axes[-1].set_title("by class", fontsize="medium")
    return np.array(axes) if len(axes) > 1 else axes[0]


def _of_runs(runs: Runs) -> dict[str, Diagnosis]:
    runs.diagnosis()  # which says what it takes, if none was diagnosed
    return {
        name + " (chosen)" * (name == runs.choice): run.diagnosis
        for name, run in runs._best_runs.items()
        if run.diagnosis
    }


def _new_axes(count: int, diagnoses: list[Diagnosis]) -> list[Any]:
    columns, (width, height) = min(count, _PANELS_PER_ROW), _INCHES
    height += _INCHES_PER_FINDING * min(_MOST_FINDINGS, max(len(each.findings) for each in diagnoses))
    rows = -(-count // columns)
    figure = plt.figure(figsize=(width * columns, height * rows), layout="constrained")
    return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
