"""What a reader knows of an input beside its numbers, and the other ways in which that input could be read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from corank._core.metrics import Metric
from corank._core.types import Array


@dataclass(frozen=True)
class Reading:
    """Another way to read one input, on a sample of its rows."""

    told: str  # as in "without 'batch'"
    points: Any
    metric: Metric
    remedy: str  # how to choose between this reading and the input as it is. Empty if the user has chosen.
    # When to ask: if the picture fits it clearly better; likewise, but mainly by the nearest neighbors that are kept,
    # since a reading with less noise raises any picture's trustworthiness; if it moves the score either way; if it
    # leaves the picture at chance; or whatever the scores are.
    asks_if: Literal["better", "keeps more", "moves", "nothing is left", "always"] = "better"
    margin: float = 0.15  # "clearly better" keeps this share more neighbors, or loses this share less trust


@dataclass(frozen=True)
class Source:
    """The default is a plain array."""

    columns: Mapping[int, str | None] = field(default_factory=dict)  # the scored ones, by their numbers from 1
    is_table: bool = False  # in which columns that are no features may stand beside those that are
    is_chosen: bool = False  # whether the user said which columns to score
    flag: str | None = None  # that chooses the columns of a file
    identifiers: Mapping[str, Any] = field(default_factory=dict)  # the cells of such columns of a frame, by name
    index: Any = None  # that names the rows of an array
    rows: Array | None = None  # the input's own number of each row, if they were put in another order
    others: Callable[[Array], Iterable[Reading]] | None = None  # further readings of these rows
    as_it_is: str = "as it is given"  # what a question calls the reading that would be scored
