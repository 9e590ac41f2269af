"""The data's own clusters within each island, so that two laid on each other show even without labels."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from corank._core.types import Array, Floats
from corank._diagnosis.scene import Scene, commonest, joined, largest_first, members_of, sizes_of
from corank._diagnosis.seams import mutual_links, seam_between

_BOTTLENECK = 0.6  # a link this much thinner than a cut through a cluster keeps it apart
_MOST_LINKS_OUTSIDE = 0.3  # with more, a set of points is no cluster at all
_SMOOTHING_STEPS = 12


def find_parts(scene: Scene, islands: Array) -> Array:
    """From each point's climb to where the data is densest, join clusters along their strongest links."""
    n, inside = scene.n, islands[scene.pairs[0]] == islands[scene.pairs[1]]
    first, second, weights = (each[inside] for each in scene.pairs)
    radii = np.where(islands[scene.real] == islands[:, None], scene.radii[scene.real], np.inf)
    is_denser = radii < scene.radii[:, None]
    climbers = np.flatnonzero(is_denser.any(axis=1))
    parts = joined(n, climbers, scene.real[climbers, is_denser[climbers].argmax(axis=1)])
    widest = np.zeros(n)  # of the clusters that each point has been in, so that one wrong join starts no landslide
    while True:
        parts = largest_first(_settled(scene, islands, parts))
        count, is_inner = int(parts.max()) + 1, parts[first] == parts[second]
        a, b = parts[first[~is_inner]], parts[second[~is_inner]]
        between = coo_array((weights[~is_inner], (a, b)), (count, count)).tocsr()
        between = between + between.T
        inner = first[is_inner], second[is_inner], weights[is_inner]
        widths = np.maximum(_widths(scene, parts, *inner), np.bincount(parts, widest) / sizes_of(parts))
        outside, strongest, partners = (
            between.sum(axis=1),
            between.max(axis=1).toarray().ravel(),
            between.argmax(axis=1),
        )
        is_loose = outside > _MOST_LINKS_OUTSIDE * (outside + 2 * np.bincount(parts[inner[0]], inner[2], count))
        is_loose |= sizes_of(parts) < scene.smallest_group
        joining = np.flatnonzero((strongest > 0) & (is_loose | (strongest >= _BOTTLENECK * widths)))
        if not len(joining):
            return _without_seams(scene, parts)
        widest, parts = widths[parts], joined(count, joining, partners[joining])[parts]


def _without_seams(scene: Scene, parts: Array) -> Array:
    """Along a curve, chance alone leaves thin places. The slower test of a seam passes over most."""
    members = members_of(parts)
    seams = [(a, b) for a, b, links in mutual_links(scene, parts) if seam_between(scene, members[a], members[b], links)]
    return joined(len(members), *np.reshape(seams, (-1, 2)).T)[parts]


def _settled(scene: Scene, islands: Array, parts: Array) -> Array:
    """A point goes where most of its neighbors are, if that is in its island."""
    usual, share = commonest(parts[scene.real])
    island_of = np.zeros(parts.max() + 1, np.int64)
    island_of[parts] = islands
    return np.where((share > 0.5) & (island_of[usual] == islands), usual, parts)


def _widths(scene: Scene, parts: Array, first: Array, second: Array, weights: Any) -> Floats:
    """The links across the thinnest of a few cuts that halve each cluster: as drawn, and along its own graph."""
    starts = np.append(0, np.bincount(first, minlength=scene.n).cumsum()).astype(second.dtype)  # pairs come sorted
    upper = csr_array((weights.astype(np.float64), second, starts), (scene.n, scene.n))
    noise = np.random.default_rng(scene.seed).normal(size=scene.n)[scene.points]
    degrees, sizes = upper.sum(axis=0) + upper.sum(axis=1) + 1, sizes_of(parts)
    cuts = []
    for values in (*scene.picture.T[:2], noise):
        for _ in range(_SMOOTHING_STEPS):
            values = (upper @ values + upper.T @ values + values) / degrees
        is_upper = values > values[np.lexsort((values, parts))][sizes.cumsum() - (sizes + 1) // 2][parts]
        is_cut = is_upper[first] != is_upper[second]
        cuts.append(np.bincount(parts[first[is_cut]], weights[is_cut], len(sizes)))
    return np.min(cuts, axis=0)
