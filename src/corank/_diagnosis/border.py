"""The test of a gap: does the data thin out between two sets of points, or is their border a cut like any other?

It takes two figures, since each is blind somewhere. The thinning counts links, of which a cut curve has too few to
judge by. The separation measures the empty stretch, which many dimensions blur.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from corank._core.types import Array, Floats
from corank._diagnosis.graph import Graph
from corank._diagnosis.groups import evenly
from corank._diagnosis.thresholds import CLEARLY, FEW_POINTS, ORDINARY, SEPARATION, SMALLEST_GROUP, THIN, UNLINKED, WIDE
from corank._results.gap import Estimate

_WINDOW, _ANCHORS, _CANDIDATES = 40, 3, 40
_FEWEST_STEPS, _MOST_STEPS, _ENOUGH_POINTS = 3, 8, 500
_SMOOTHING_STEPS = 4
_DEPTHS = np.array([0.3, 0.4, 0.5])  # of the cuts inside, as shares of the points that the steps reach
_SEARCHED = 2000
_OF_AN_EVEN_SPREAD = 12**0.5


@dataclass(frozen=True)
class Border:
    verdict: str
    figures: dict[str, Estimate]
    positions: tuple[Floats, Floats]  # of each side's points at the border, along the way from the first to the second
    links: Array  # some pairs of neighbors across it
    is_reversed: bool = False  # The second set is the smaller.

    @property
    def is_real(self) -> bool:
        return self.verdict in ("separate", "touching")

    @property
    def is_narrow(self) -> bool:
        """Whether the two touch so closely that one of the figures is that of a continuum."""
        return self.verdict == "touching" and any(_is_ordinary(self.figures["separation"], self.figures["thinning"]))

    def reversed(self) -> "Border":
        return Border(
            self.verdict,
            self.figures,
            (-self.positions[1], -self.positions[0]),
            self.links[:, ::-1],
            not self.is_reversed,
        )


def border_between(graph: Graph, one: Array, other: Array) -> Border:
    """Test two sets that share no point. Their order changes no figure."""
    if (len(one), one[0]) > (len(other), other[0]):
        return border_between(graph, other, one).reversed()
    side = np.zeros(graph.n, np.int8)
    side[one], side[other] = 1, 2
    places, slots = np.nonzero(side[graph.neighbors[one]] == 2)
    pairs = np.column_stack([one[places], graph.neighbors[one[places], slots]])
    mutual = pairs[graph.is_mutual[one[places], slots]]
    links = mutual if len(mutual) else pairs
    if len(one) < SMALLEST_GROUP:
        return _of_a_few(graph, one, len(pairs) / (len(one) * graph.k), links)

    ends = links.T if len(links) else _closest_pair(graph, one, other)
    reach = max(_ENOUGH_POINTS, 2 * len(one))
    inward = [_inward(graph, side, np.unique(own), reach) for own in ends]
    thinning = _thinning(graph, side, inward, mutual, len(one) + len(other))
    separation, positions = _separation(graph, [_most_linked(own) for own in ends], inward, (one, other))

    is_ordinary = _is_ordinary(separation, thinning)
    if separation.low > WIDE or thinning.high < THIN or not any(is_ordinary):
        verdict = "separate" if not len(links) or _is_unlinked(separation, thinning) else "touching"
    else:
        leans_to_a_gap = graph.n < FEW_POINTS and thinning.value < THIN and separation.low > _OF_AN_EVEN_SPREAD
        verdict = "continuous" if all(is_ordinary) and len(mutual) and not leans_to_a_gap else "unknown"
    return Border(verdict, {"separation": separation, "thinning": thinning}, positions, links)


def _is_ordinary(separation: Estimate, thinning: Estimate) -> tuple[bool, bool]:
    """Tell of each figure whether chance gives a continuum the like."""
    return separation.high < SEPARATION, thinning.high >= ORDINARY


def _is_unlinked(separation: Estimate, thinning: Estimate) -> bool:
    """The more that points fill the way between two groups, the fewer links make them touch.

    A group with fewer points than neighbors must have links, however far it is from the next.
    """
    if separation.low > SEPARATION:
        return thinning.value <= UNLINKED or separation.low > 2 * WIDE
    return thinning.value <= UNLINKED / 5 and not any(_is_ordinary(separation, thinning))


def _of_a_few(graph: Graph, points: Array, share_across: float, links: Array) -> Border:
    """A few rows have no spread and no inside. If they are much repeated, their place among the others still tells."""
    isolation, verdict = graph.isolation[points], "unknown"
    if graph.copies[points].sum() >= SMALLEST_GROUP:
        if isolation.min() >= graph.outlier_isolation or not share_across:
            verdict = "separate"
        elif isolation.max() <= CLEARLY and share_across >= 0.5:
            verdict = "continuous"
    figure = Estimate(float(np.median(isolation)), float(isolation.min()), float(isolation.max()))
    return Border(verdict, {"isolation": figure}, (np.zeros(0), np.zeros(0)), links)


def _closest_pair(graph: Graph, one: Array, other: Array) -> Array:
    """Step back and forth to the nearest of the other set, which soon ends where the two come close."""
    sides, ends = (evenly(one, _SEARCHED), evenly(other, _SEARCHED)), [evenly(one, 8), other[:0]]
    for turn in (1, 0, 1):
        ends[turn] = sides[turn][[graph.lengths(ends[1 - turn], sides[turn]).min(axis=0).argmin()]]
    return np.array(ends)


def _most_linked(ends: Array) -> Array:
    points, counts = np.unique(ends, return_counts=True)
    return points[np.argsort(-counts, kind="stable")[:_CANDIDATES]]


def _inward(graph: Graph, side: Array, start: Array, reach: int) -> Array:
    """List the points of a side that are a few steps from its border, the nearest first."""
    own = side[start[0]]
    steps, levels = np.zeros(graph.n, np.float32), [start]
    steps[start] = 1
    while len(levels[-1]) and len(levels) < _MOST_STEPS:
        if len(levels) >= _FEWEST_STEPS and sum(map(len, levels)) >= reach:
            break
        found = graph.neighbors[levels[-1]].ravel()
        levels.append(np.unique(found[(side[found] == own) & (steps[found] == 0)]))
        steps[levels[-1]] = len(levels)
    points = np.concatenate(levels)
    around = graph.neighbors[points]
    steps[around[(side[around] == own) & (steps[around] == 0)]] = len(levels) + 1
    # In many dimensions all points are two or three steps in. Their neighbors' steps tell them apart.
    counts = np.count_nonzero(side[around], axis=1) + 1
    for _ in range(_SMOOTHING_STEPS):
        steps[points] = (steps[around].sum(axis=1) + steps[points]) / counts
    return points[np.argsort(steps[points], kind="stable")]


def _thinning(graph: Graph, side: Array, inward: list[Array], mutual: Array, size: int) -> Estimate:
    """Set the mutual links across the border against those across a parallel cut inside the thinner side.

    Each link counts by the inverse of its length, since points have as many neighbors where the data is sparse.
    """
    across = (2 / graph.radii[mutual].sum(axis=1)).sum()
    inside, points = min(_cut_inside(graph, side, own) for own in inward)
    if not inside:
        return Estimate(float(across > 0), 0.0, np.inf)
    # The points at a cut vary as a Poisson count, and a method tears at the thinnest of all the places that it has.
    count, chance = across / inside * points, 0.025 / max(1, size / points)
    low, high = gammaincinv(count, 0.025) if count else 0, gammaincinv(count + 1, 1 - chance)
    return Estimate(float(across / inside), float(low / points), float(high / points))


def _cut_inside(graph: Graph, side: Array, inward: Array) -> tuple[float, float]:
    """Give the links across a typical cut, and about how many points hold them."""
    depth = np.full(graph.n, graph.n, np.int32)
    depth[inward] = np.arange(len(inward))
    sizes = np.ceil(_DEPTHS * len(inward)).astype(int)
    outer = inward[: sizes[-1]]
    around = graph.neighbors[outer]
    is_link = graph.is_mutual[outer] & (side[around] == side[inward[0]])
    weights, depths = is_link * 2 / (graph.radii[outer, None] + graph.radii[around]), depth[around]
    cuts = sorted(((weights[:size] * (depths[:size] >= size)).sum(axis=1) for size in sizes), key=np.sum)
    held = cuts[len(cuts) // 2]
    return (float(held.sum()), float(1 / np.square(held / held.sum()).sum())) if held.any() else (0.0, 0.0)


def _separation(
    graph: Graph, candidates: list[Array], inward: list[Array], sides: tuple[Array, Array]
) -> tuple[Estimate, tuple[Floats, Floats]]:
    """Around the closest pairs across the border: the distance between the two sides, over their spread along it."""
    pools = [
        np.union1d(near, evenly(own, _WINDOW)) if len(near) < _WINDOW else near
        for near, own in zip(inward, sides, strict=True)
    ]
    across, found = graph.lengths(*candidates), []
    for _ in range(min(_ANCHORS, *across.shape)):
        i, j = np.unravel_index(across.argmin(), across.shape)
        across[i], across[:, j] = np.inf, np.inf
        anchor = np.array([candidates[0][i], candidates[1][j]])
        a, b = (
            pool[np.argsort(np.square(graph.lengths(anchor, pool)).sum(axis=0), kind="stable")[:_WINDOW]]
            for pool in pools
        )
        both = np.concatenate([a, b])
        squares = np.square(graph.lengths(both, both))
        left, right = _along(squares, len(a)), -_along(squares[::-1, ::-1], len(b))
        spread = max((left.std() + right.std()) / 2, 1e-6 * (right.mean() - left.mean()), np.finfo(float).tiny)
        found.append((max(0.0, float((right.mean() - left.mean()) / spread)), (left / spread, right / spread)))
    value, positions = sorted(found, key=lambda each: each[0])[len(found) // 2]
    # For an even spread, this is about two standard errors.
    margin = float(np.exp(0.5 * np.sqrt(1 / len(a) + 1 / len(b))))
    return Estimate(value, value / margin, value * margin), positions


def _along(squares: Floats, count: int) -> Floats:
    """Place the first `count` points on the line from their mean to that of the rest, from squared distances alone.

    Each point is left out of its own mean, which in many dimensions would lean toward it.
    """
    own, across, others = squares[:count, :count].sum(axis=1), squares[:count, count:], count - 1
    spread, other_spread = (own.sum() - 2 * own) / (2 * others**2), squares[count:, count:].mean() / 2
    to_own, to_other = own / others - spread, across.mean(axis=1) - other_spread
    between = (across.sum() - across.sum(axis=1)) / (others * across.shape[1]) - spread - other_spread
    return (to_own - to_other) / (2 * np.sqrt(np.maximum(between, 1e-12 * squares.mean() + np.finfo(float).tiny)))
