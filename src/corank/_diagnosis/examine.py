"""Run the tests in an order in which each fault is found once."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from corank._core.types import Array, Floats
from corank._diagnosis import claims
from corank._diagnosis.islands import find_islands
from corank._diagnosis.layout import MOST_GROUPS, Layout, distance_findings, size_findings
from corank._diagnosis.merged import Contacts, merged_classes, merged_parts, parted_classes
from corank._diagnosis.misplaced import find_misplaced, misplaced_findings
from corank._diagnosis.names import Names
from corank._diagnosis.parts import find_parts
from corank._diagnosis.scene import NO_GROUP, Scene, joined, members_of
from corank._diagnosis.seams import seam_between
from corank._diagnosis.specks import speck_findings
from corank._diagnosis.split import bridges, false_gaps, homes_of, regions_of, split_findings
from corank._results.analysis import Analysis
from corank._results.diagnosis import Diagnosis
from corank._results.findings import Finding

_FEWEST_POINTS_TO_LAY_OUT = 15, 30  # by the size of the input
_SHARE_OF_AN_ISLAND = 0.03  # with less, a class is no group of its own there


def examine(analysis: Analysis, k: int, looked_at: int, lengths: Callable[[Array, Array], Floats]) -> Diagnosis:
    """`k` is for the scores, and the tests look at `looked_at` neighbors."""
    scene = _scene(analysis, looked_at, lengths)
    islands = find_islands(scene)
    names = Names.of([str(each) for each in analysis._origin.classes], scene.classes, islands)

    homes = homes_of(scene, islands)
    gaps = false_gaps(scene, islands, homes)
    regions = regions_of(islands, gaps)
    split = split_findings(scene, islands, gaps, names)
    specks = speck_findings(scene, regions[islands], names)
    split = [*specks, *(finding for finding in split if not _mask(scene, specks)[finding.rows].all())]
    is_torn = _mask(scene, split)
    is_misplaced = find_misplaced(scene, regions[islands], regions[homes], is_torn)

    # Points that have left their island do not make its classes overlap with others.
    has_left = regions[homes] != regions[islands]
    staying = replace(scene, classes=np.where(has_left, NO_GROUP, scene.classes))
    contacts = {"island": Contacts.of(scene, islands)}
    faulty_pairs = {"island": [(gap.first, gap.second) for gap in gaps]}
    merged, notes = [], []
    if names.classes:
        contacts["class"], at_home = Contacts.of(scene, scene.classes), Contacts.of(staying, staying.classes)
        merged, notes = merged_classes(staying, at_home, names), parted_classes(scene, contacts["class"], names)
        faulty_pairs["class"] = list(
            map(tuple, np.column_stack([at_home.a, at_home.b])[at_home.merged(scene)].tolist())
        )
    merged += merged_parts(scene, find_parts(scene, islands), names, _mask(scene, merged) | is_misplaced | has_left)
    # Where groups overlap, many points are among the wrong ones for that reason alone.
    is_merged = _mask(scene, merged)
    is_misplaced &= ~(is_merged & (is_merged[scene.drawn].mean(axis=1) >= 0.5) & ~has_left)
    findings = [*split, *merged, *misplaced_findings(scene, is_misplaced, names)]

    layout = Layout.of(scene, *_groups_to_lay_out(scene, islands, names, is_misplaced)).without(is_torn)
    sound = layout.without(is_merged)
    findings += [*size_findings(scene, sound, names), *distance_findings(scene, sound, names)]
    findings.sort(key=lambda finding: -finding.severity)

    verdicts = {
        "neighbors": claims.neighbors_claim(analysis, k),
        "clusters": claims.clusters_claim(findings, len(names.islands), scene.n),
        "distances": claims.distances_claim(findings, layout),
        "sizes": claims.sizes_claim(findings, layout),
    }
    rows, places = analysis._origin.kept[scene.points], np.argsort(scene.points)
    tables = {
        "islands": islands[places].astype(np.int64),
        "bridges": scene.points[bridges(scene, islands, gaps)],
        **{f"pairs.{kind}": _pairs(own, set(faulty_pairs[kind])) for kind, own in contacts.items()},
        "size_factors": _by_point(scene, layout)[places],
    }
    in_rows = tuple(replace(finding, rows=np.sort(rows[finding.rows])) for finding in findings)
    return Diagnosis(analysis, k, verdicts, in_rows, tuple(notes), tuple(names.islands), tables)


def _scene(analysis: Analysis, k: int, lengths: Callable[[Array, Array], Floats]) -> Scene:
    record, picture = analysis._record, analysis._origin.embedding
    assert picture is not None
    # In a unit near its own size, where no square overflows.
    picture = picture / np.abs(picture).max()
    picture = picture - np.median(picture, axis=0)
    points = KDTree(picture, balanced_tree=False).indices
    places = np.argsort(points).astype(np.int32)
    drawn, real = (places[record.arrays[f"{space}.neighbors"][points, :k]] for space in ("embedding", "data"))
    radii = record.arrays["data.radii"][:, record.plan.local_k.index(k)]
    radii = np.minimum(radii, 2 * radii.max(where=np.isfinite(radii), initial=0))
    classes = np.full(record.n, NO_GROUP, np.int32) if record.codes is None else record.codes
    return Scene(
        points,
        picture[points] / np.abs(picture).max(),
        drawn,
        real,
        radii[points],
        np.minimum(record.arrays["data.nearest"], radii)[points],
        classes[points],
        lambda rows, columns: lengths(points[rows], points[columns]),
        analysis.options["seed"],
    )


def _mask(scene: Scene, findings: list[Finding]) -> Array:
    is_part = np.zeros(scene.n, bool)
    for finding in findings:
        is_part[finding.rows] = True
    return is_part


def _groups_to_lay_out(scene: Scene, islands: Array, names: Names, is_left_out: Array) -> tuple[list[str], list[Array]]:
    """Each island, or the classes in it, if the data keeps those apart. Pieces of one cluster may well be unrolled."""
    groups: list[tuple[str, Array]] = []
    fewest = int(np.clip(scene.n // 10, *_FEWEST_POINTS_TO_LAY_OUT))
    for name, members in list(zip(names.islands, members_of(islands), strict=True))[:MOST_GROUPS]:
        members = members[~is_left_out[members]]
        classes = [members[places] for places in members_of(scene.classes[members])]
        classes = [own for own in classes if len(own) >= max(fewest, _SHARE_OF_AN_ISLAND * len(members))]
        pairs = [(a, b) for a, b in combinations(range(len(classes)), 2) if _are_one(scene, classes[a], classes[b])]
        clusters = members_of(joined(len(classes), *np.reshape(pairs, (-1, 2)).T)) if classes else []
        if len(clusters) < 2:
            groups.append((name, members))
            continue
        for cluster in clusters:
            own = np.concatenate([classes[each] for each in cluster])
            main = [
                names.classes[scene.classes[each[0]]] for each in sorted((classes[each] for each in cluster), key=len)
            ]
            groups.append((" + ".join(main[::-1][:2]) + " + others" * (len(main) > 2), own))
    groups = sorted((each for each in groups if len(each[1]) >= fewest), key=lambda each: -len(each[1]))[:MOST_GROUPS]
    return [name for name, _ in groups], [members for _, members in groups]


def _are_one(scene: Scene, one: Array, other: Array) -> bool:
    return bool(seam_between(scene, one, other, (scene.graph[one][:, other] == 2).sum()))


def _by_point(scene: Scene, layout: Layout) -> Floats:
    factors = np.full(scene.n, np.nan)
    for members, factor in zip(layout.members, layout.size_factors, strict=True):
        factors[members] = factor
    return factors


def _pairs(contacts: Contacts, faulty: set[tuple[int, int]]) -> Floats:
    is_faulty = [pair in faulty for pair in zip(contacts.a.tolist(), contacts.b.tolist(), strict=True)]
    figures = contacts.in_data, contacts.in_picture, contacts.links_in_data, contacts.links_in_picture
    return np.column_stack([contacts.a, contacts.b, *figures, is_faulty]).astype(np.float64)
