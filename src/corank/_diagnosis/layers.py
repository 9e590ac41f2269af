"""What lies between points that are drawn side by side: more of the data, or empty space.

Any flat picture of a thick cloud lays far points on each other, but there the way between them is filled.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from corank._core.types import Array, Floats
from corank._diagnosis.groups import NO_GROUP, evenly, members_of
from corank._diagnosis.regions import Map
from corank._diagnosis.scene import Scene

_FEWEST_POINTS, _POINTS_FOR_A_PROBE = 100, 5
_FEWEST_PROBES, _MOST_PROBES = 20, 160  # of a group, and in all
_PARTNERS, _SEARCHED, _NEAREST = 7, 1000, 8
_PROBES_AT_ONCE = 20
_FAR = 1.8  # times a point's distance to its neighbors. Between nearer points, chance leaves holes.


@dataclass(frozen=True)
class Layers:
    probe_of: Array  # for each point: the probe that is drawn nearest to it, or NO_GROUP
    pairs: Array  # for each probe: its point, and the drawn neighbor with the emptiest way to it
    emptiness: Floats  # how many times farther the middle of that way is from the data than its ends are


def find_layers(scene: Scene, groups: Array, spread: Map = map) -> Layers:
    """Each group is probed on its own, since two groups on each other are a fault of another kind."""
    probe_of, tasks, count = np.full(scene.n, NO_GROUP), [], 0
    for members in members_of(groups):
        if len(members) >= _FEWEST_POINTS:
            wanted = max(_FEWEST_PROBES, _MOST_PROBES * len(members) // scene.n)
            places, probes = scene.picture[members], evenly(members, min(wanted, len(members) // _POINTS_FOR_A_PROBE))
            probe_of[members] = count + KDTree(scene.picture[probes]).query(places)[1]
            drawn = scene.drawn[probes, :_PARTNERS]
            own = np.column_stack([probes, np.where(groups[drawn] == groups[probes, None], drawn, probes[:, None])])
            searched, count = evenly(members, _SEARCHED), count + len(probes)
            tasks += [(each, searched) for each in np.split(own, range(_PROBES_AT_ONCE, len(own), _PROBES_AT_ONCE))]
    found = [(np.zeros((0, 2), int), np.zeros(0)), *spread(lambda task: _probed(scene, *task), tasks)]
    return Layers(probe_of, *map(np.concatenate, zip(*found, strict=True)))


def _probed(scene: Scene, points: Array, searched: Array) -> tuple[Array, Floats]:
    """Each row of `points` is a probe and its drawn neighbors."""
    squares = np.square(scene.graph.lengths(points.ravel(), searched)).reshape(*points.shape, -1)
    # Whether an end is among the searched points must not matter.
    squares[np.broadcast_to((points[:, :, None] == searched).any(axis=1, keepdims=True), squares.shape)] = np.inf
    own = np.arange(len(points))
    apart = np.square(scene.graph.lengths(points[:, 0], points[:, 1:].ravel())).reshape(len(own), len(own), -1)[
        own, own
    ]
    # This is the length of a triangle's median, which needs no coordinates.
    to_middles = (squares[:, :1] + squares[:, 1:]) / 2 - apart[:, :, None] / 4
    ends, middles = (
        np.partition(each, _NEAREST, axis=2)[:, :, :_NEAREST].mean(axis=2) for each in (squares, to_middles)
    )
    # In a cloud with no hollow, the middle is at least as dense as the geometric mean of the ends.
    emptiness = np.sqrt(np.maximum(middles, 0) / np.maximum(np.sqrt(ends[:, :1] * ends[:, 1:]), np.finfo(float).tiny))
    emptiness *= apart > np.square(_FAR * scene.graph.radii[points[:, :1]])
    return np.column_stack([points[:, 0], points[own, 1 + emptiness.argmax(axis=1)]]), emptiness.max(axis=1)
