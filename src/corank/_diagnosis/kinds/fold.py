"""Far parts of one stretch of the data lie on each other, as when a sphere is pressed flat."""

from collections.abc import Iterator

import numpy as np

from corank._core.types import Array
from corank._diagnosis.evidence import Evidence
from corank._diagnosis.groups import evenly
from corank._diagnosis.kind import Fault, Kind
from corank._diagnosis.names import in_a_list, percent, times
from corank._diagnosis.thresholds import FOLD_SPARSITY, FOLDED_SHARE

_FEWEST_PROBES, _MOST_DIMENSIONS, _SAMPLED = 3, 12, 50


def find(evidence: Evidence, is_explained: Array) -> Iterator[Fault]:
    scene, layers = evidence.scene, evidence.layers
    is_folded = layers.emptiness >= FOLD_SPARSITY ** (1 / min(_MOST_DIMENSIONS, scene.graph.dimension))
    pieces = evidence.pieces[layers.pairs[:, 0]]
    is_folded &= (np.bincount(pieces, is_folded) >= np.maximum(_FEWEST_PROBES, FOLDED_SHARE * np.bincount(pieces)))[
        pieces
    ]
    if not is_folded.any():
        return
    points, pairs = (
        np.flatnonzero(np.append(is_folded, False)[layers.probe_of]),
        evenly(layers.pairs[is_folded], _SAMPLED),
    )
    factor = float(np.median(scene.graph.lengths(*pairs.T).diagonal() / scene.graph.radii[pairs].mean(axis=1)))
    share, groups = (
        len(points) / scene.n,
        [evidence.names.islands[each] for each in np.unique(evidence.islands[points])],
    )
    where = f" in {in_a_list(groups)}" if len(evidence.names.islands) > 1 else ""
    text = (
        f"Far parts of the data lie on each other{where}, at {percent(share)} of the points: some that are drawn side "
        f"by side are {times(factor)} as far apart as neighbors, with empty space between."
    )
    figures = {"share_folded": share, "distance_over_neighbors": factor}
    yield Fault(text, groups, points, min(1, 0.4 + share), figures, {"where layers overlap": points})


KIND = Kind(
    "fold",
    "Far parts of the data are drawn on each other",
    ("clusters",),
    "Use a method that unfolds, such as t-SNE, UMAP or corank.draw, or look at a third dimension.",
    50,
    find,
)
