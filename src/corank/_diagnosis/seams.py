"""Whether two sets of points are one in the data: their border is a seam like any other, and no bottleneck.

Counting the links across it is not enough, as a cut through a curve severs few. So they are set against the links
across parallel cuts further inside, which holds in any number of dimensions.
"""

import numpy as np

from corank._core.types import Array
from corank._diagnosis.scene import Scene

_SEAM = 0.4  # seen from both sides
_SEAM_FROM_ONE_SIDE = 0.9  # as where a tail is cut from its body
_FEWEST_LINKS = 10
_NEAREST_ACROSS = 0.2
_STEPS = 10
_DEPTHS = (0.3, 0.4, 0.5)  # shares of the points that those steps reach
_MUTUAL = 2


def seam_between(scene: Scene, one: Array, other: Array, links: float) -> float | None:
    """The mutual links between two sets over those across a cut inside, or None if they are too few for a seam."""
    smaller, larger = sorted((one, other), key=len)
    if links < _FEWEST_LINKS:
        return None
    # So few points must have neighbors outside, whatever they are. Their very nearest need not be.
    nearest = scene.real[smaller, : max(1, len(smaller) // 2)]
    if len(smaller) < 2 * scene.k and np.isin(nearest, larger).mean() < _NEAREST_ACROSS:
        return None
    seam = links / max(1, _inner_cut(scene, smaller, larger))
    if seam >= _SEAM_FROM_ONE_SIDE:
        return seam
    return seam if seam >= _SEAM and links >= _SEAM * _inner_cut(scene, larger, smaller) else None


def _inner_cut(scene: Scene, own: Array, other: Array) -> float:
    """The mutual links across a typical cut through `own` that runs along its border with `other`."""
    # Vectors span all points, which spares picking out the graph's columns.
    rows = scene.graph[own]
    rows.data = rows.data.astype(np.float64)
    nearness, is_member = np.zeros((2, scene.n))
    is_member[own] = is_member[other] = nearness[other] = 1
    degrees = np.maximum(rows @ is_member, 1)
    for _ in range(_STEPS):
        nearness[own] = rows @ nearness / degrees
    nearest_first = np.argsort(-nearness[own], kind="stable")
    rows.data = (rows.data == _MUTUAL).astype(np.float64)
    is_before, cuts = np.zeros(scene.n), []
    is_before[other] = 1
    for size in np.ceil(np.count_nonzero(nearness[own]) * np.array(_DEPTHS)).astype(int):
        is_before[own[nearest_first[:size]]] = 1
        cuts.append((rows @ is_before)[nearest_first[size:]].sum())
    return float(np.median(cuts))


def mutual_neighbors(scene: Scene) -> tuple[Array, Array]:
    """Each pair once."""
    first, second, weights = scene.pairs
    chosen = np.flatnonzero(weights == _MUTUAL)
    return first[chosen], second[chosen]


def mutual_links(scene: Scene, groups: Array) -> list[tuple[int, int, int]]:
    """Each two groups that have mutual neighbors, the lower number first, and how many they have."""
    a, b = (groups[ends] for ends in mutual_neighbors(scene))
    (a, b), size = (a[a != b], b[a != b]), np.int64(groups.max()) + 1
    pairs, counts = np.unique(np.minimum(a, b) * size + np.maximum(a, b), return_counts=True)
    return list(zip((pairs // size).tolist(), (pairs % size).tolist(), counts.tolist(), strict=True))
