"""The diagrams that were computed, as `corank.plot` draws them."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from corank._report.subject import Subject

_DOTS_PER_INCH = 110

# By its name in `extra`: the title, how to read it, and the function with its arguments.
_OF_AN_ANALYSIS: dict[str, tuple[str, str, str, tuple[int, ...]]] = {
    "coranking": (
        "Co-ranking matrix",
        "Each pair of points, by its rank in the data and in the picture. A faithful picture keeps to the diagonal.",
        "coranking",
        (),
    ),
    "shepard": (
        "Shepard diagram",
        "Each pair of points, by its distance in the data and in the picture. A faithful picture gives a thin line.",
        "shepard",
        (),
    ),
    "topological_h0": (
        "Persistence of gaps",
        "The gaps between groups, widest first. In a faithful picture, they are as wide as in the data.",
        "persistence",
        (0,),
    ),
    "topological_h1": (
        "Persistence of loops",
        "A mark far above the diagonal is a clear loop. A faithful picture has the data's loops, and no others.",
        "persistence",
        (1,),
    ),
}
_OF_PAIRS = "Mixing of groups", "Two groups above the diagonal are drawn more mixed than they are; below it, less."


@dataclass(frozen=True)
class Diagram:
    title: str
    reading: str
    images: dict[str, str]  # for each picture


def diagrams_of(subject: Subject) -> Iterator[Diagram]:
    for extra, (title, reading, function, arguments) in _OF_AN_ANALYSIS.items():
        having = {name: each for name, each in subject.pictures.items() if extra in each._record.plan.extra}
        if having:
            yield Diagram(title, reading, {name: image(function, each, *arguments) for name, each in having.items()})
    if len(subject.pictures) == 1:
        for name, diagnosis in subject.diagnoses.items():
            if len(diagnosis.pairs()):
                yield Diagram(*_OF_PAIRS, {name: image("pairs", diagnosis)})


def image(function: str, *arguments: Any) -> str:
    """What this function of `corank.plot` draws, as a URL that holds a PNG."""
    from corank import plot
    from corank.plot._canvas import as_image

    png = as_image(getattr(plot, function)(*arguments), "png", dpi=_DOTS_PER_INCH)
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
