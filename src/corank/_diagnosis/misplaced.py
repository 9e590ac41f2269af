"""Points that are drawn in one place, while their neighbors are in another."""

from collections import Counter

import numpy as np

from corank._core.types import Array
from corank._diagnosis.names import Names, percent, sentence
from corank._diagnosis.scene import NO_GROUP, Scene, commonest, members_of, sizes_of
from corank._results.findings import Finding, severity

_NEARLY_ALL = 0.8  # of a point's neighbors
_FAR = 6  # times the radius that holds nearly all of its neighbors in the picture
_FEWEST_POINTS = 4
_LEAST_SHARE_OF_A_CLASS = 0.03  # classes that touch trade a few points by chance
_SHARE_FOR_A_FINDING_OF_ITS_OWN = 0.35


def _fits_in(scene: Scene, groups: Array, homes: Array) -> Array:
    """Whether a point is as close to its neighbors as its home's points are. An outlier belongs nowhere."""
    quartiles = np.array(
        [np.quantile(scene.radii[own], [0.25, 0.75]) if len(own) else [0, 0] for own in members_of(groups)]
    )
    return scene.radii <= (quartiles[:, 1] + 4 * np.diff(quartiles)[:, 0])[homes]


def _in_another_region(scene: Scene, regions: Array, homes: Array) -> Array:
    usual, share = commonest(homes[scene.real])
    is_elsewhere = (usual != regions) & (usual == homes) & (share >= _NEARLY_ALL)
    is_at_the_edge = (regions[scene.drawn] == usual[:, None]).any(axis=1)
    return is_elsewhere & ~is_at_the_edge & _fits_in(scene, homes, usual)


def _far_from_neighbors(scene: Scene) -> Array:
    """This needs no groups, so it sees within an island too."""
    middle = np.column_stack([np.median(column[scene.real], axis=1) for column in scene.picture.T.copy()])
    away = np.linalg.norm(scene.picture - middle, axis=1)
    far = np.flatnonzero(away > 2 * scene.drawn_lengths[:, -1])
    around = np.linalg.norm(scene.picture[scene.real[far]] - middle[far, None], axis=2)
    far = far[away[far] > _FAR * np.quantile(around, _NEARLY_ALL, axis=1)]
    is_far = np.zeros(scene.n, bool)
    is_far[far] = scene.radii[far] <= 1.5 * np.quantile(scene.radii[scene.real[far]], _NEARLY_ALL, axis=1)
    return is_far


def _among_another_class(scene: Scene) -> Array:
    classes = scene.classes
    (real, real_share), (drawn, drawn_share) = (commonest(classes[each]) for each in (scene.real, scene.drawn))
    is_among = (real == classes) & (drawn != classes) & (np.minimum(real_share, drawn_share) >= _NEARLY_ALL)
    is_among &= (classes != NO_GROUP) & (drawn != NO_GROUP)
    _, pair, counts = np.unique(
        np.column_stack([classes, drawn])[is_among], axis=0, return_inverse=True, return_counts=True
    )
    enough = np.maximum(_FEWEST_POINTS, _LEAST_SHARE_OF_A_CLASS * sizes_of(classes)[classes[is_among]])
    is_among[is_among] = counts[pair.ravel()] >= enough
    return is_among


def find_misplaced(scene: Scene, regions: Array, homes: Array, is_split: Array) -> Array:
    """A mask. `regions` are the islands with false gaps closed, and `homes` those that neighbors vote for."""
    is_misplaced = _in_another_region(scene, regions, homes)
    # Across a false gap, neighbors are far for that reason alone.
    is_torn = is_split & (commonest(regions[scene.real])[0] == regions)
    others = _far_from_neighbors(scene)
    if scene.classes.max() != NO_GROUP:
        others |= _among_another_class(scene)
    return is_misplaced | (others & ~is_torn)


def misplaced_findings(scene: Scene, is_misplaced: Array, names: Names) -> list[Finding]:
    """A finding for each route that many points take, and one for all that are scattered."""
    points = np.flatnonzero(is_misplaced)
    if len(points) < _FEWEST_POINTS:
        return []
    hosts, homes = (names.of_each(neighbors[points]) for neighbors in (scene.drawn, scene.real))
    routes = Counter(zip(hosts.tolist(), homes.tolist(), strict=True))
    main = [
        route
        for route, count in routes.most_common()
        if count >= max(_FEWEST_POINTS, _SHARE_FOR_A_FINDING_OF_ITS_OWN * len(points))
    ]
    on_route = [(hosts == host) & (homes == home) for host, home in main]
    rest = ~np.any([np.zeros(len(points), bool), *on_route], axis=0)
    # Points of one group that are strewn about are one fault, and so are a few stragglers beside a route.
    if len(main) < 2 or len({home for _, home in main}) == 1 or rest.sum() >= _FEWEST_POINTS:
        on_route = [np.ones(len(points), bool)]
    return [_finding(scene, points[chosen], hosts[chosen], homes[chosen], names) for chosen in on_route]


def _finding(scene: Scene, points: Array, hosts: Array, homes: Array, names: Names) -> Finding:
    (host, home), most = Counter(zip(hosts.tolist(), homes.tolist(), strict=True)).most_common(1)[0]
    shared = float((scene.drawn[points, :, None] == scene.real[points, None]).any(axis=2).mean())
    where, whence = names.in_words(host), names.in_words(home)
    route = (
        f"are drawn in the wrong part of {where}"
        if host == home
        else f"are drawn among {where} but belong with {whence}"
    )
    if most >= _NEARLY_ALL * len(points):
        text = f"{len(points):,} points {route}: {percent(1 - shared)} of their neighbors are drawn elsewhere."
    elif most > 2:
        text = f"{len(points):,} points are drawn far from their neighbors; {most:,} of them {route}."
    else:
        of_groups = names.in_a_list([name for name, _ in Counter(homes.tolist()).most_common()])
        text = f"{len(points):,} points of {of_groups} are drawn far from their neighbors."
    groups = tuple(dict.fromkeys([host, home, *homes.tolist(), *hosts.tolist()]))
    evidence = {"points": len(points), "on_the_main_route": most, "share_of_neighbors_kept": shared}
    return Finding("misplaced", groups, points, severity(1.0, len(points) / scene.n), sentence(text), evidence)
