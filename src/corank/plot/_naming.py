"""Names on the figures of a diagnosis."""

from typing import Any

import numpy as np
from matplotlib import patheffects

from corank._core.errors import InputError
from corank._core.types import Floats
from corank._results import display
from corank._results.diagnosis import Diagnosis

COLORS = [color for color in display.COLORS if color != "#94a4a2"]  # That one is too like the background.
HALO = [patheffects.withStroke(linewidth=2.5, foreground="white")]
_LONGEST_NAME = 26


def checked(diagnosis: Any) -> Diagnosis:
    if not isinstance(diagnosis, Diagnosis):
        raise InputError(f"Expected the result of corank.diagnose; got a {type(diagnosis).__name__}.")
    return diagnosis


def short(name: str) -> str:
    """Cut out the middle, since a number at the end may be all that tells two names apart."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 13]}…{name[-12:]}"


def free_spot(points: Floats, taken: list[Floats], everything: Floats) -> Floats:
    """The point nearest to the middle of these that is clear of other text."""
    spots = points[np.argsort(np.linalg.norm(points - np.median(points, axis=0), axis=1))]
    room = np.ptp(everything, axis=0).max() * np.array([0.09, 0.04])
    is_clear = np.all(
        [np.ones(len(spots), bool), *((abs(spots - other) > room).any(axis=1) for other in taken)], axis=0
    )
    taken.append(spots[is_clear.argmax()] if is_clear.any() else spots[0] + [0, room[1] * 1.2])
    return taken[-1]
