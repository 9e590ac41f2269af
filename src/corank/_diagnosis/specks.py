"""An island that is broken into specks too small to be islands, as by t-SNE at a low perplexity."""

import numpy as np

from corank._core.arrays import row_chunks
from corank._core.types import Array, Floats
from corank._diagnosis.names import Names, percent, sentence
from corank._diagnosis.scene import Scene, joined, members_of
from corank._results.findings import Finding, severity

_FEWEST_POINTS = 100
_CLOSEST = 3
_ROUND = 0.5  # the width of a neighborhood over its length. Along a curve, the closest are close for another reason
_CLUMPED = 0.74  # of how far the closest would be in an even scatter
_MOST_KEPT = 0.42  # of the neighbors. UMAP clumps a little too, but keeps the clumps beside their neighbors
_TWINS = 0.7  # the share of neighbors that replicates have in common
_EVEN_IN_THE_DATA, _MANY_DIMENSIONS = 0.24, 0.4  # the nearest's distance over the mean of the k nearest


def speck_findings(scene: Scene, regions: Array, names: Names) -> list[Finding]:
    """`regions` are the islands, with false gaps closed."""
    lengths = np.sort(scene.drawn_lengths, axis=1)
    variances = np.concatenate(
        [_variances(scene.picture[scene.drawn[chunk]]) for chunk in row_chunks(scene.n, 8 * scene.k)]
    )
    is_round = (variances[:, -2] > _ROUND**2 * variances[:, -1]) & (lengths[:, -1] > 0)
    even = np.sqrt((np.arange(1, _CLOSEST + 1) - 0.3) / (scene.k - 0.3)).mean()  # the medians for a plane
    broken, worst = [], 1.0
    for members in members_of(regions):
        own = members[is_round[members]]
        if len(own) >= max(_FEWEST_POINTS, len(members) / 2):
            closeness = float(np.median(lengths[own, :_CLOSEST].mean(axis=1) / lengths[own, -1]) / even)
            if (
                closeness <= _CLUMPED
                and _share_in_common(scene.drawn[own], scene.real[own]) < _MOST_KEPT
                and not _has_specks_in_the_data(scene, own)
            ):
                broken.append(members)
                worst = min(worst, closeness)
    return [_finding(scene, np.sort(np.concatenate(broken)), lengths, worst, names)] if broken else []


def _variances(places: Floats) -> Array:
    """Of each row's places, along their principal axes."""
    offsets = places - places[:, :1]
    offsets -= offsets.mean(axis=1, keepdims=True)
    return np.linalg.eigvalsh(offsets.transpose(0, 2, 1) @ offsets)


def _share_in_common(one: Array, other: Array) -> float:
    return float((one[:, :, None] == other[:, None]).any(axis=2).mean())


def _has_specks_in_the_data(scene: Scene, points: Array) -> bool:
    points = points[:: -(-len(points) // 1000)]
    nearness = np.median(scene.nearest[points] / np.maximum(scene.radii[points], np.finfo(float).tiny))
    in_common = _share_in_common(scene.real[points], scene.real[scene.real[points, 0]])
    return bool(nearness < _EVEN_IN_THE_DATA or (nearness > _MANY_DIMENSIONS and in_common >= _TWINS))


def _finding(scene: Scene, points: Array, lengths: Array, closeness: float, names: Names) -> Finding:
    owners, places = np.nonzero(scene.drawn_lengths[points] <= lengths[points, -1:] / 4)
    specks = joined(scene.n, points[owners], scene.drawn[points[owners], places])
    count = len(np.unique(specks[points]))
    across = float((specks[scene.real[points]] != specks[points, None]).mean())
    groups = tuple(names.islands[island] for island in np.unique(names.island_of[points]).tolist())
    what = (
        "the picture"
        if len(points) == scene.n
        else names.in_words(groups[0])
        if len(groups) == 1
        else "part of the picture"
    )
    text = (
        f"{what} is broken into {count:,} specks that the data does not have: {percent(across)} of their neighbors "
        "lie across a gap. A low perplexity or min_dist does that."
    )
    evidence = {"specks": count, "share_across": across, "closeness": closeness}
    return Finding(
        "split", groups, points, severity(min(1, 0.4 + across), len(points) / scene.n), sentence(text), evidence
    )
