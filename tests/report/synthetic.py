"""A large result without the long pass."""

from dataclasses import replace

import numpy as np

import corank


def with_every_point_scored(analysis):
    """A sample's values, dealt out to all rows. Neighbors are drawn at random, so that they compress no better.

    Sums over the sample stay as they are, so the overall scores mean nothing.
    """
    record, random = analysis._record, np.random.default_rng(0)
    count, dealt = len(record.queries), random.integers(len(record.queries), size=record.n)
    arrays = {name: array[dealt] if array.shape[:1] == (count,) else array for name, array in record.arrays.items()}
    for name in ("data.neighbors", "embedding.neighbors"):
        arrays[name] = random.integers(record.n, size=arrays[name].shape, dtype=np.int32)
    return corank.Analysis(replace(record, queries=np.arange(record.n), arrays=arrays), analysis._origin)
