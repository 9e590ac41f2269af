"""After a pass over new points, set them against a sample of the reference set's own points."""

from dataclasses import replace

import numpy as np

from corank._core import shim
from corank._core.inputs import Side
from corank._core.types import Array, Floats
from corank._engines.job import Job
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space
from corank._measures import novelty
from corank._results.analysis import Analysis

# The sample is as large as about a second allows.
_FEWEST_SAMPLED, _MOST_SAMPLED, _NANOSECONDS_FOR_THE_SAMPLE = 200, 1000, 1e9
_NANOSECONDS_PER_COLUMN = 0.2
_NEIGHBORS_FOR_A_RIM, _MOST_SAMPLED_FOR_A_RIM = 20, 300


def with_novelty(analyses: list[Analysis], data: Side, job: Job, seed: int) -> list[Analysis]:
    """Precomputed distances and inner products say nothing of the reference set's spacing."""
    first = analyses[0]._record
    if not job.plan.n_new or data.metric in ("precomputed", "dot") or "data.radii" not in first.arrays:
        return analyses
    n, random = job.plan.first_point, np.random.default_rng(seed)
    affordable = _NANOSECONDS_FOR_THE_SAMPLE / (n * _NANOSECONDS_PER_COLUMN * min(data.points.shape[1], 1000))
    sample = random.choice(n, min(n, int(np.clip(affordable, _FEWEST_SAMPLED, _MOST_SAMPLED))), replace=False)
    k = job.plan.local_k[0]
    neighbors, lengths = _nearest(job.spaces[0], sample, k)
    radii = np.array([own.mean() if len(own) else np.nan for own in lengths])
    if not len(usable := np.flatnonzero(np.isfinite(radii))):
        return analyses
    spacing = np.median(radii[usable])
    limit, own = novelty.novelty_limit(radii[usable] / spacing), usable[:_MOST_SAMPLED_FOR_A_RIM]
    of_new = first.arrays["data.radii"][:, 0] / spacing
    # Far points are counted already, and would hide what happens to the others.
    new = random.permutation(np.flatnonzero(of_new <= limit))[:_MOST_SAMPLED_FOR_A_RIM]

    def completed(analysis: Analysis) -> Analysis:
        record, drawn = analysis._record, analysis._origin.embedding
        arrays = record.arrays | {"data.novelty": of_new, "data.novelty_limit": np.array(limit)}
        if drawn is not None and len(new) and {"reference.coordinates", "data.neighbors"} <= arrays.keys():
            picture, most = arrays["reference.coordinates"], min(k, _NEIGHBORS_FOR_A_RIM)
            arrays["embedding.rim"] = novelty.rim(
                picture,
                novelty.Points(drawn[record.queries[new]], of_new[new], arrays["data.neighbors"][new, :most]),
                novelty.Points(picture[sample[own]], radii[own] / spacing, [neighbors[each][:most] for each in own]),
            )
        return replace(analysis, _record=replace(record, arrays=arrays))

    return list(map(completed, analyses))


def _nearest(space: Space, points: Array, k: int) -> tuple[list[Array], list[Floats]]:
    """Of reference points: their k nearest in the reference set, and the distances to those.

    A point's copies are passed over, since a new point that is like it in every other way would have none.
    """
    workspace, height, neighbors, lengths = Workspace(), space.block_height(len(points)), [], []
    with single_threaded_blas():
        for start in range(0, len(points), height):
            block = space.distances(points[start : start + height], workspace)
            # The last column stands for a new point.
            for row, values in enumerate(shim.to_host(block.values)[:, :-1]):
                near = _candidates(space, values, float(block.absolute_gaps[row]), k)
                rows, columns = (shim.like(space.xp, block.values, each) for each in (np.full(len(near), row), near))
                exact = shim.to_host(block.exact(rows, columns))
                order = np.argsort(exact, kind="stable")
                order = order[exact[order] > space.rounding][:k]
                neighbors.append(near[order])
                lengths.append(space.lengths(exact[order]))
    return neighbors, lengths


def _candidates(space: Space, values: Array, gap: float, k: int) -> Array:
    """The points that may be a copy of the query or among the next k, given that the values are rounded."""
    last = min(int(np.count_nonzero(values <= gap + space.rounding)) + k, len(values)) - 1
    reach = (float(np.partition(values, last)[last]) + gap) * (1 + 2 * space.relative_gap)
    return np.flatnonzero((values <= np.float64(max(reach, gap))) & (values > -np.inf))
