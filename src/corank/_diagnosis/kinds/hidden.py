"""Points that are far from all others in the data are drawn as if they had company."""

from collections.abc import Iterator

import numpy as np

from corank._core.errors import counted
from corank._core.types import Array
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.groups import sizes_of
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.names import in_a_list, times
from corank._diagnosis.thresholds import CLEARLY, OUTLIER_DISTANCE, SEVERE, STRAY_SHARE


def find(evidence: Evidence, is_explained: Array) -> Iterator[Fault]:
    scene, graph, points = evidence.scene, evidence.scene.graph, np.flatnonzero(evidence.is_outlier)
    drawn = scene.drawn_lengths
    usual = np.median(drawn[scene.real[points]].mean(axis=2), axis=1) + 1e-12
    # A few that are far from the rest may be drawn within it. One that is far from all may be drawn in a knot.
    is_among = OUTLIER_DISTANCE * drawn[points].mean(axis=1) / usual < graph.isolation[points]
    alone = graph.first[points] / graph.usual_radii[points]
    in_a_knot = (alone >= graph.outlier_isolation) & (OUTLIER_DISTANCE * drawn[points, 0] / usual < alone)
    points = points[is_among | in_a_knot]
    if not len(points):
        return
    count, factor = int(graph.copies[points].sum()), float(np.median(graph.isolation[points]))
    sizes, hosts = sizes_of(evidence.islands), sizes_of(evidence.islands[points])
    knots = np.flatnonzero(2 * hosts > sizes[: len(hosts)])
    groups = [evidence.names.islands[each] for each in (knots if len(knots) else np.flatnonzero(hosts)).tolist()]
    where = f"together, as {in_a_list(groups)}" if len(knots) else f"inside {in_a_list(groups)}"
    belong, they = ("belongs", "it is") if count == 1 else ("belong", "they are")
    text = (
        f"{counted(count, 'point')} {belong} to no group, yet {they} drawn {where}. In the data {they} "
        f"{times(factor)} as far from others as is usual there."
    )
    figures = {"points": count, "isolation": factor}
    # The rim of any noisy group has a few rows just past the threshold.
    share, is_mild = count / len(graph.point_of), factor < CLEARLY**2 * graph.outlier_isolation
    if share < STRAY_SHARE and is_mild and not len(knots):
        return
    strength = min(1, SEVERE * factor / graph.outlier_isolation)
    is_minor = share < STRAY_SHARE * (10 if is_mild else 1) and not len(knots)
    yield Fault(text, groups, points, strength, figures, {"far from all others": points}, is_minor=is_minor)


KIND = Kind(
    "hidden",
    "Outliers are drawn as members of a group",
    ("clusters",),
    "Look at these rows in the data, and mark them or leave them out. t-SNE and UMAP give every point neighbors.",
    60,
    find,
)
