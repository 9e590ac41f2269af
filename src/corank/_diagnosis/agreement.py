"""Whether a picture knows anything of its data."""

from dataclasses import dataclass

import numpy as np

from corank._core.types import Array
from corank._diagnosis.groups import evenly, members_of
from corank._diagnosis.scene import Scene

_PARTNERS, _PAIRS = 8, 120


@dataclass(frozen=True)
class Agreement:
    share: float  # how often two pairs of drawn neighbors are nearer in the data than with their partners swapped
    dimension: float  # of a Gaussian whose distances vary as little as the data's

    @classmethod
    def of(cls, scene: Scene) -> "Agreement":
        """A picture that mixes batches is right if it is right within them."""
        batches, some = scene.batches, evenly(np.arange(scene.n), _PAIRS)
        groupings = [0 * batches, batches + 1] if batches.any() else [batches]
        squares = np.square(scene.graph.lengths(some, some))[np.triu_indices(len(some), 1)]
        dimension = 2 / max(np.var(squares / squares.mean()), 1e-3) if squares.any() else 0
        return cls(max(_share_within(scene, groups) for groups in groupings), float(dimension))


def _share_within(scene: Scene, groups: Array) -> float:
    """Swapping partners cancels what makes a point near to all others, or far from all."""
    wins, cases = _PAIRS / 20, _PAIRS / 10  # A few pairs say no more than chance.
    for members in members_of(groups):
        for slot in range(min(_PARTNERS, scene.graph.k)):
            own = members[groups[scene.drawn[members, slot]] == groups[members]]
            stride = min(_PARTNERS, 1 + len(own) // _PAIRS)
            own = evenly(own[slot % stride :: stride], -(-_PAIRS * len(members) // scene.n))
            if len(own) > 1:
                squares = np.square(scene.graph.lengths(own, scene.drawn[own, slot]))
                gains = squares + squares.T - squares.diagonal() - squares.diagonal()[:, None]
                wins += (np.sign(gains[np.triu_indices(len(own), 1)]).mean() + 1) / 2 * len(own)
                cases += len(own)
    return float(wins / cases)
