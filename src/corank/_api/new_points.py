"""What a reference set adds to the record of new points: its own arrays, and how novel each new point is."""

from dataclasses import replace
from functools import cache

import numpy as np

from corank._core import shim
from corank._core.inputs import Inputs, Side
from corank._core.record import Record
from corank._core.types import Array, Floats
from corank._engines.scheduling.blas import single_threaded_blas
from corank._engines.scheduling.workspace import Workspace
from corank._engines.spaces.base import Space
from corank._engines.spaces.lengths import lengths_between
from corank._measures import novelty

# The sample is as large as about a second allows.
_FEWEST_SAMPLED, _MOST_SAMPLED, _NANOSECONDS_FOR_THE_SAMPLE = 200, 1000, 1e9
_NANOSECONDS_PER_COLUMN = 0.2
_NEIGHBORS_FOR_A_RIM, _MOST_SAMPLED_FOR_A_RIM, _MOST_LANDMARKS = 20, 300, 1000


def apart(record: Record, inputs: Inputs) -> Record:
    """A space has the reference set's rows first, and a record keeps those under names of their own."""
    if not inputs.reference:
        return record
    codes, first, arrays = record.codes, record.plan.first_point, {"reference.kept": inputs.reference.kept}
    if codes is not None:
        codes, arrays["reference.codes"] = codes[first:], codes[:first]
    return replace(record, codes=codes, arrays=record.arrays | arrays)


def completed(records: list[Record], inputs: Inputs, data: Space, seed: int) -> list[Record]:
    """Complete the record of each embedding."""
    records = [
        _with_picture(apart(record, inputs), side) for record, side in zip(records, inputs.sides[1:], strict=True)
    ]
    # Precomputed distances and inner products say nothing of the reference set's spacing.
    if inputs.sides[0].metric in ("precomputed", "dot") or "data.radii" not in records[0].arrays:
        return records
    return _with_novelty(records, inputs.sides, data, np.random.default_rng(seed))


def _with_picture(record: Record, side: Side) -> Record:
    """Keep where the reference set is drawn, if the embedding is a picture."""
    is_picture = isinstance(side.points, np.ndarray) and side.points.shape[1] <= 3
    drawn = side.coordinates(slice(record.plan.first_point)) if is_picture else None
    return record if drawn is None else replace(record, arrays=record.arrays | {"reference.coordinates": drawn})


def _with_novelty(records: list[Record], sides: list[Side], data: Space, random: np.random.Generator) -> list[Record]:
    """Set the new points against a sample of the reference set's own points."""
    n, k = records[0].plan.first_point, records[0].plan.local_k[0]
    affordable = _NANOSECONDS_FOR_THE_SAMPLE / (n * _NANOSECONDS_PER_COLUMN * min(sides[0].points.shape[1], 1000))
    sample = random.choice(n, min(n, int(np.clip(affordable, _FEWEST_SAMPLED, _MOST_SAMPLED))), replace=False)
    neighbors, lengths = _nearest(data, sample, k)
    radii = np.array([row.mean() if len(row) else np.nan for row in lengths])
    if not len(usable := np.flatnonzero(np.isfinite(radii))):
        return records
    spacing = np.median(radii[usable])
    limit, old = novelty.novelty_limit(radii[usable] / spacing), usable[:_MOST_SAMPLED_FOR_A_RIM]
    of_new = records[0].arrays["data.radii"][:, 0] / spacing
    # Far points are counted already, and would hide what happens to the others.
    new = random.permutation(np.flatnonzero(of_new <= limit))[:_MOST_SAMPLED_FOR_A_RIM]

    def lengths_to(rows: Array) -> Floats:
        with single_threaded_blas():
            return lengths_between(data, np.append(rows, n + records[0].queries[new]), rows, may_round=True) / spacing

    @cache
    def landmarks() -> novelty.Landmarks | None:
        n_columns = sides[0].points.shape[1] * (8 if sides[0].metric == "bits" else 1)
        return novelty.landmarks_among(random.choice(n, min(n, _MOST_LANDMARKS), replace=False), n_columns, lengths_to)

    def with_rim(record: Record, side: Side) -> Record:
        arrays = record.arrays | {"data.novelty": of_new, "data.novelty_limit": np.array(limit)}
        if len(new) and {"reference.coordinates", "data.neighbors"} <= arrays.keys():
            picture, most = arrays["reference.coordinates"], min(k, _NEIGHBORS_FOR_A_RIM)
            drawn = np.asarray(side.points[n + record.queries[new]], np.float64)
            arrays["embedding.rim"] = novelty.rim(
                picture,
                novelty.Points(drawn, of_new[new], arrays["data.neighbors"][new, :most]),
                novelty.Points(picture[sample[old]], radii[old] / spacing, [neighbors[row][:most] for row in old]),
                landmarks,
            )
        return replace(record, arrays=arrays)

    return list(map(with_rim, records, sides[1:]))


def _nearest(space: Space, points: Array, k: int) -> tuple[list[Array], list[Floats]]:
    """Find the k nearest of some reference points in the reference set, and the distances to those.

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
