"""The diagrams that were computed, as `corank.plot` draws them."""

import base64
from collections.abc import Iterable, Iterator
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
        having = {name: each for name, each in subject.pictures.items() if extra in each._readout.plan.extra}
        if having:
            yield Diagram(title, reading, dict(zip(having, images(function, having.values(), *arguments), strict=True)))
    if len(subject.pictures) == 1:
        for name, diagnosis in subject.diagnoses.items():
            if len(diagnosis.pairs()):
                yield Diagram(*_OF_PAIRS, {name: images("pairs", [diagnosis])[0]})


def images(function: str, results: Iterable[Any], *arguments: Any) -> list[str]:
    """What this function of `corank.plot` draws of each result, on one scale of colors, as URLs that hold a PNG."""
    from matplotlib.collections import QuadMesh

    from corank import plot
    from corank.plot._canvas import as_image

    axes = [getattr(plot, function)(result, *arguments) for result in results]
    meshes = [mesh for ax in axes for mesh in ax.findobj(QuadMesh)]
    limits = [limit for mesh in meshes for limit in mesh.get_clim()]
    for mesh in meshes:
        mesh.set_clim(min(limits), max(limits))
    pngs = (as_image(ax, "png", dpi=_DOTS_PER_INCH) for ax in axes)
    return [f"data:image/png;base64,{base64.b64encode(png).decode()}" for png in pngs]
