"""A row of the table of measures. It says all that any other part needs to know."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from corank._core.inputs import Inputs, Side
from corank._core.options import Options
from corank._core.plan import MOST_NEIGHBORS_KEPT, Depth, Needs, Tally
from corank._core.record import Record
from corank._core.types import Array, Floats

UP_TO_ONE, UP_FROM_ZERO = (-math.inf, 1), (0, math.inf)
# A spread this small beside the values themselves is rounding, and correlates with nothing.
NEGLIGIBLE_SPREAD = 1e-13

# A few queries at a time, with their distances to all points in each of some spaces, in about the longest.
Strips = Iterator[tuple[Array, list[Floats]]]
# Refuses an input before any long work, in the name of a measure.
Check = Callable[[str, Inputs, Options], None]


def constant(value: float) -> Callable[[Record, Any], Any]:
    return lambda record, k: np.full(np.shape(k), value)


def all_others(n: int) -> int:
    return n - 1


class Spaces(Protocol):
    """What an engine answers about the data, which is space 0, and each embedding."""

    @property
    def n(self) -> int: ...

    @property
    def local_k(self) -> tuple[int, ...]: ...

    @property
    def codes(self) -> Array:
        """Each point's class, from 0, or -1. Only for a measure that needs labels."""

    def nearest(self, k: int) -> list[Array]:
        """For each space, every point's k nearest."""

    def lengths(self, space: int, rows: Array, columns: Array) -> Floats:
        """Exact distances, in some unit."""

    def tree_lengths(self, space: int) -> tuple[Floats, float]:
        """The edges of a minimum spanning tree, and the longest distance of all."""

    def over_all_points(self, function: Callable[[Array], Array], height: int, description: str) -> Array:
        """The function's rows for blocks of points, end to end."""

    def over_all_lengths(self, function: Callable[[Strips], Array], spaces: Sequence[int], description: str) -> Array:
        """Likewise, from the strips of a few dozen blocks."""

    def fastest(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function, or a kernel that does the same."""


@dataclass(frozen=True, eq=False)
class Survey:
    """Work on the whole set, which no pass over independent queries can do. It uses every point, even in a sample."""

    name: str  # of an array that it gives
    check: Check
    compute: Callable[[Spaces, Sequence[Side], Options], Iterator[dict[str, Array]]]  # arrays for each embedding
    sweeps: float = 0  # about how often it visits every pair
    nanoseconds: float = 0  # what it adds to each visit


@dataclass(frozen=True)
class Formula:
    """The score is `curve` at k, else `overall`, else the mean of `local`."""

    tallies: tuple[Tally, ...] = ()
    survey: Survey | None = None
    largest_k: Callable[[int], int] | None = None  # from the number of points; None if there is no k
    curve: Callable[[Record, Any], Any] | None = None  # the score at each of k = 1, 2, ...
    local: Callable[[Record, Any], Any] | None = None  # a value for each query
    overall: Callable[[Record, Any, Any], float] | None = None  # the score from the chosen queries
    chance: Callable[[Record, Any], Any] = constant(np.nan)  # noqa: RUF009  (a function, not shared state)
    population: Callable[[Record], int] = lambda record: record.plan.n_points  # the points that have a local value
    has_interval: bool = True
    is_of_whole_set: bool = False  # as a survey's always is. New points against a reference set then have none.
    is_sampled: Callable[[Record], bool] = lambda record: False  # whether it draws a sample of its own
    method: Callable[[Record], str] = lambda record: ""  # what a paper should say of how it was computed
    alone: tuple[Tally, ...] = ()  # cheaper tallies that give this measure, and may spoil others

    @property
    def keys(self) -> list[str]:
        """What a record must have. A tally may gain outputs after its first, which older records lack."""
        return [f"embedding.{each.name}" for each in self.tallies] + ([self.survey.name] if self.survey else [])


def of_survey(survey: Survey, name: str, *, per_point: bool = False, **more: Any) -> Formula:
    return Formula(
        survey=survey,
        overall=lambda record, k, chosen: float(record.arrays[name]),
        local=(lambda record, k: record.arrays[f"{name}.per_point"]) if per_point else None,
        **more,
    )


def at_local_k(record: Record, name: str, k: int) -> Floats:
    """Of a tally with a column for each local_k."""
    return record.arrays[name][:, record.plan.local_k.index(k)]


def of_space(name: str, space: str) -> str:
    """The name of a measure that both spaces have."""
    return f"{name}_data" if space == "data" else name


def implied_needs(tallies: Iterable[Tally], stated: Iterable[str] = ()) -> tuple[str, ...]:
    needs, stated = Needs.union(each.needs for each in tallies), set(stated)
    implied = {"extra": False, "labels": needs.labels, "every_k": needs.deepest is Depth.ALL}
    return tuple(need for need, holds in implied.items() if holds or need in stated)


@dataclass(frozen=True)
class Measure:
    """What a measure asks, and how to read it. `corank.MEASURES` maps each name to one.

    Attributes
    ----------
    name, question
        The name that `Analysis.score` and `extra` take, and the question that the measure answers.
    range
        The lowest and the highest score, either of which may be infinite.
    direction
        Whether "higher" or "lower" is better, or None if neither is.
    chance
        The score of a random embedding, in words.
    needs
        Any of "labels", "every_k", which rules out `max_k`, and "extra", which means that it must be asked for.
    family
        The name that stands for this measure and its kin in `extra`.

    Examples
    --------
    >>> import corank
    >>> measure = corank.MEASURES["stress"]
    >>> measure.direction, measure.needs
    ('lower', ('extra',))
    """

    name: str
    question: str
    range: tuple[float, float]
    direction: str | None  # whether "higher" or "lower" is better; None if neither is
    chance: str  # the score of a random embedding, in words
    needs: tuple[str, ...]  # of "labels", "every_k" (so no max_k) and "extra" (so named in extra=)
    _formula: Formula = field(repr=False, compare=False)
    _comes_with: tuple[str, ...] = field(default=(), repr=False)  # what naming it in extra= also collects, if it can
    _in_data: str | None = field(default=None, repr=False)  # the same measure of the data
    _is_of_data: bool = field(default=False, repr=False)
    family: str = field(default="", kw_only=True)  # in extra=, it stands for all of its measures

    def __post_init__(self) -> None:
        for tally in (*self._formula.tallies, *self._formula.alone):
            if Depth.KEPT in (tally.needs.order, tally.needs.in_embedding, tally.needs.in_data):
                raise ValueError(
                    f"The tally {tally.name} of {self.name} declares Depth.KEPT, which stops at {MOST_NEIGHBORS_KEPT} "
                    "neighbors whatever k is. Declare Depth.LOCAL_K."
                )
        object.__setattr__(self, "needs", implied_needs(self._formula.tallies, self.needs))

    @property
    def takes_k(self) -> bool:
        """Tell whether the score depends on a neighborhood size."""
        return self._formula.largest_k is not None

    @property
    def has_curve(self) -> bool:
        """Tell whether `Analysis.curve` gives the score at every k."""
        return self._formula.curve is not None

    @property
    def per_point(self) -> str | None:
        """Say how the per-point values make up the score, which is "mean", or None if there are none."""
        return "mean" if self._formula.local else None

    @property
    def best(self) -> float | None:
        """Return the better end of the range, or None if neither is better."""
        return None if self.direction is None else self.range[self.direction == "higher"]


def in_both_spaces(rows: Callable[[str], list[Measure]]) -> list[Measure]:
    """The rows for "embedding", and then those for "data", which get `_data` after their names."""
    of_embedding = [
        replace(row, _in_data=f"{row.name}_data", _comes_with=(f"{row.name}_data",)) for row in rows("embedding")
    ]
    of_data = [replace(row, name=f"{row.name}_data", _comes_with=(row.name,), _is_of_data=True) for row in rows("data")]
    return of_embedding + of_data
