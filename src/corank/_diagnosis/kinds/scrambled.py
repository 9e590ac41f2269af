"""Points that are drawn side by side are hardly more alike than any two."""

from collections.abc import Iterator

import numpy as np

from corank._core.types import Array
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.groups import evenly
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.names import percent

# Heavy tails make distances vary as if there were fewer dimensions, and in more the gain is lost in chance.
_DIMENSIONS = 5, 80
_HARDLY_ANY, _SAMPLED = 0.1, 1000


def find(evidence: Evidence, is_explained: Array) -> Iterator[Fault]:
    # A flat projection of a Gaussian in d dimensions gains about half of √(2/d) over chance. Half of that is asked for.
    least = 0.5 + 0.25 * np.sqrt(2 / np.clip(evidence.agreement.dimension, *_DIMENSIONS))
    scene, points = evidence.scene, np.arange(evidence.scene.n)
    some, by_chance = evenly(points, _SAMPLED), scene.graph.k / (scene.n - 1)
    kept = (scene.drawn[some, :, None] == scene.real[some, None]).any(axis=2).mean()
    # Groups that lie on each other also come close to chance, but each keeps its own neighbors.
    if evidence.agreement.share < least and kept - by_chance < _HARDLY_ANY:
        text = (
            "Points drawn side by side are hardly alike: they are nearer in the data than the same points paired at "
            f"random only {percent(evidence.agreement.share)} of the time, where chance gives 50%."
        )
        figures = {"share_nearer_than_random": evidence.agreement.share, "least_asked": float(least)}
        yield Fault(text, evidence.names.islands, points, 1.0, figures, {"all points": points})


KIND = Kind(
    "scrambled",
    "The picture keeps next to nothing",
    ("neighbors", "clusters"),
    "Check that the rows of the data and the picture are in the same order, and that the metric is the method's.",
    10,
    find,
)
