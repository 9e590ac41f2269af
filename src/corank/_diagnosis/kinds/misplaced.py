"""Points are drawn in one place, while their neighbors are in another."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from corank._core.errors import counted
from corank._core.types import Array
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.groups import commonest, evenly, sizes_of
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.names import in_a_list, in_words, percent
from corank._diagnosis.thresholds import (
    CLEARLY,
    MISPLACED_DISTANCE,
    NEARLY_ALL,
    SMALLEST_GROUP,
    STRAY_SHARE,
    VISIBLE_GAP,
)

_FEWEST_AMONG_OTHERS = 4  # Any picture has a point or two astray among the rest.
_MOST_LINKS = 80


def find(evidence: Evidence, is_explained: Array) -> Iterator[Fault]:
    scene = evidence.scene
    is_far = _far_from_neighbors(evidence)
    is_flung = is_far & (scene.drawn_lengths[:, :SMALLEST_GROUP].max(axis=1) > 4 * VISIBLE_GAP)
    is_flung &= (sizes_of(evidence.islands) >= SMALLEST_GROUP)[evidence.islands]  # or else it is a repeated row
    if is_flung.any():
        yield _flung(evidence, np.flatnonzero(is_flung))

    # Across a false gap, or where groups overlap, neighbors are far for that reason alone.
    is_misplaced = is_far & ~is_explained
    left = np.flatnonzero(evidence.has_left)
    usual, share = commonest(evidence.homes[scene.real[left]])
    is_at_the_edge = (evidence.islands[scene.drawn[left]] == usual[:, None]).any(axis=1)
    is_misplaced[left[(usual == evidence.homes[left]) & (share >= NEARLY_ALL) & ~is_at_the_edge]] = True
    points = np.flatnonzero(is_misplaced & ~is_flung & ~evidence.is_outlier)
    if len(points) >= _FEWEST_AMONG_OTHERS and not is_explained.all():
        yield _among_others(evidence, points)


def _far_from_neighbors(evidence: Evidence) -> Array:
    """This needs no groups, so it sees within an island too."""
    scene = evidence.scene
    # Only a point that has lost nearly all its neighbors can be far from them, and the very nearest tell cheaply.
    offsets = scene.picture[scene.real[:, :3]] - scene.picture[:, None]
    far = np.flatnonzero(np.linalg.norm(offsets, axis=2).max(axis=1) > VISIBLE_GAP)
    around = scene.picture[scene.real[far]]
    middle = np.median(around, axis=1)
    scatter = np.quantile(np.linalg.norm(around - middle[:, None], axis=2), NEARLY_ALL, axis=1)
    away = np.linalg.norm(scene.picture[far] - middle, axis=1)
    is_far = np.zeros(scene.n, bool)
    # A point at the rim of the data is drawn away from its neighbors by right.
    is_far[far] = (away > np.maximum(MISPLACED_DISTANCE * scatter, VISIBLE_GAP)) & (
        scene.graph.isolation[far] <= CLEARLY**2
    )
    return is_far


def _flung(evidence: Evidence, points: Array) -> Fault:
    count, homes = int(evidence.scene.graph.copies[points].sum()), _names(evidence, evidence.scene.real[points])
    are, belong = ("is", "it belongs") if count == 1 else ("are", "they belong")
    text = (
        f"{counted(count, 'point')} {are} drawn far from all others, but in the data {belong} with {in_a_list(homes)}."
    )
    return _fault(evidence, points, text, homes, {}, is_minor=False)


def _among_others(evidence: Evidence, points: Array) -> Fault:
    scene, count = evidence.scene, int(evidence.scene.graph.copies[points].sum())
    hosts, homes = (evidence.names.of_each(neighbors[points]).tolist() for neighbors in (scene.drawn, scene.real))
    (host, home), most = Counter(zip(hosts, homes, strict=True)).most_common(1)[0]
    kept = float((scene.drawn[points, :, None] == scene.real[points, None]).any(axis=2).mean())
    route = (
        f"are drawn in the wrong part of {in_words(host)}"
        if host == home
        else f"are drawn among {in_words(host)} but belong with {in_words(home)}"
    )
    if most >= NEARLY_ALL * len(points):
        text = f"{count:,} points {route}: {percent(1 - kept)} of their neighbors are drawn elsewhere."
    elif most > 2:
        text = f"{count:,} points are drawn far from their neighbors; {most:,} of them {route}."
    else:
        text = (
            f"{count:,} points of {in_a_list(_names(evidence, scene.real[points]))} are drawn far from their neighbors."
        )
    groups = list(dict.fromkeys([host, home, *homes, *hosts]))
    figures = {"on_the_main_route": most, "share_of_neighbors_kept": kept}
    return _fault(evidence, points, text, groups, figures, is_minor=count < STRAY_SHARE * len(scene.graph.point_of))


def _names(evidence: Evidence, neighbors: Array) -> list[str]:
    return [name for name, _ in Counter(evidence.names.of_each(neighbors).tolist()).most_common()]


def _fault(
    evidence: Evidence, points: Array, text: str, groups: list[str], figures: dict[str, float], *, is_minor: bool
) -> Fault:
    some, count = evenly(points, _MOST_LINKS), int(evidence.scene.graph.copies[points].sum())
    links = np.column_stack([some, evidence.scene.real[some, 0]])
    return Fault(
        text, groups, points, 1.0, {"points": count} | figures, {"misplaced": points}, links, is_minor=is_minor
    )


KIND = Kind(
    "misplaced",
    "Points are drawn far from their neighbors",
    ("clusters",),
    "Do not judge these points by where they are drawn. Another seed, or corank.draw, moves most of them home.",
    70,
    find,
    "each point's nearest in the data",
)
