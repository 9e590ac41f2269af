"""What a kind of finding declares, and what its rule gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from corank._core.types import Array
from corank._diagnosis.evidence import Evidence


@dataclass(frozen=True)
class Fault:
    """A finding, in the points of the scene."""

    text: str
    groups: Sequence[str]
    points: Array  # that are at fault
    strength: float  # from 0 to 1. Near its threshold it is under a half, so that chance turns no "yes" into a "no".
    figures: Mapping[str, float]
    marks: Mapping[str, Array]  # by name: the sets to draw, each in its own color
    links: Array = field(default_factory=lambda: np.zeros((0, 2), int))  # pairs of points to join by lines
    affected: int | None = None  # how many rows count toward its severity, if not all of `points`
    is_minor: bool = False  # It is too small to change its claim's verdict.


@dataclass(frozen=True)
class Kind:
    """A module in `kinds/` that defines one as KIND is all that a new kind of finding needs."""

    name: str
    title: str
    claims: tuple[str, ...]  # that it bears on
    remedy: str
    turn: int  # Rules run in this order, and each is told which points the earlier ones have explained.
    find: Callable[[Evidence, Array], Iterable[Fault]]
    links_mean: str = ""
