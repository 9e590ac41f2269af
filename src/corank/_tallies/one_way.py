"""Half of the pass, for a single measure that looks from only one space into the other."""

from dataclasses import dataclass

import numpy as np

from corank._ranking import select
from corank._ranking.order import Ranker
from corank._scheduling.workspace import Workspace
from corank._tallies.job import Job
from corank._tallies.store import Tallies
from corank._types import Array

DATA, EMBEDDING = 0, 1


@dataclass(frozen=True)
class OneWayJob(Job):
    """Finds the nearest in the space `source`, and their ranks in the other.

    The kept pairs and that direction's penalties come out as in the whole pass. The other direction's do not,
    so these tallies never leave the function that asked for one number.
    """

    source: int = EMBEDDING

    def __call__(self, queries: Array, workspace: Workspace) -> list[Tallies]:
        depth, target = self.plan.depth, 1 - self.source
        tallies = [Tallies(len(queries)) for _ in self.spaces]
        streams = self.strips(queries, workspace, tallies)
        rankers = [Ranker(workspace, role, salt) for role, salt in zip(("data", "embedding"), self.salts, strict=True)]
        for strip in streams:
            distances = list(strip)
            nearest = select.nearest(distances[self.source], depth, rankers[self.source])
            self.tally_ties(nearest, tallies[self.source])
            ties = tallies[target].per_query("ties", (), np.int64)
            found = select.ranks_of(distances[target], nearest.points, rankers[target], ties)
            tallies[target].per_query("near_tie", (), np.bool_)[:] = ties > 0

            # The way back is known only for the pairs that are kept. The others get a rank just past the depth.
            back = np.full(found.shape, depth + 1, np.int32)
            rows, places = np.nonzero(found <= depth)
            back[rows, found[rows, places]] = places
            in_embedding, in_data = (found, back) if self.source == DATA else (back, found)
            self.tally_ranks(in_embedding, in_data, tallies[EMBEDDING])
        return tallies
