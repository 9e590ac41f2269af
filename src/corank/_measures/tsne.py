"""t-SNE's cost of any embedding, over all pairs and at the zoom where it is least.

One sweep finds each point's bandwidth. A second sums the joint probabilities in narrow bins of drawn distance, from
which the cost follows at any zoom.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from corank._core.errors import InputError
from corank._core.inputs import Inputs, Side
from corank._core.options import Options
from corank._core.types import Array, Floats
from corank._measures.demands import check_symmetric
from corank._measures.measure import UP_FROM_ZERO, Measure, Spaces, Strips, Survey, of_survey

PERPLEXITY = 30

_NEAREST_FOR_A_GUESS = 400
_CLOSE_ENOUGH, _MOST_STEPS = 1e-7, 100  # for the entropy
_LOWEST_EXPONENT = -60.0  # a lower one changes no sum, and is slow
_STEEPEST = 2.0**27  # over the nearest squared distance, which is good to nine digits
_SHORTEST = 1e-70  # of the longest distance. Below it, squares and rates leave the range of a float.
# A bin is a drawn distance's exponent and its next 7 bits, from 2^-100 up to 2^10.
_BIN_SHIFT, _FIRST_BIN, _N_BINS = 45, (1023 - 100) << 7, 110 << 7


def _weights(excess: Floats, rates: Floats) -> Floats:
    exponents = excess * -rates
    return np.exp(np.maximum(exponents, _LOWEST_EXPONENT, out=exponents), out=exponents)


def _solve(excess: Floats, rates: Floats, steepest: Floats) -> tuple[Floats, Floats]:
    """The rate at which each row's weights have the perplexity, by Newton's steps inside a bracket; and their sum."""
    rates, totals, rows = np.minimum(rates, steepest), np.empty(len(rates)), np.arange(len(rates))
    low, high = np.zeros(len(rates)), np.full(len(rates), np.inf)
    for step in range(_MOST_STEPS):
        rate = rates[rows]
        weights = _weights(excess, rate[:, None])
        totals[rows] = total = weights.sum(axis=1)
        capped = np.minimum(excess, -_LOWEST_EXPONENT / rate[:, None])
        weights *= capped
        mean, square = rate * weights.sum(axis=1) / total, rate * (rate * np.vecdot(weights, capped)) / total
        surplus = np.log(total / PERPLEXITY) + mean
        is_open = (np.abs(surplus) > _CLOSE_ENOUGH) & ((surplus < 0) | (rate < steepest[rows]))
        if not is_open.any() or step == _MOST_STEPS - 1:
            break
        low[rows], high[rows] = np.where(surplus > 0, rate, low[rows]), np.where(surplus < 0, rate, high[rows])
        with np.errstate(divide="ignore", invalid="ignore"):
            guess = rate * np.exp(np.clip(surplus / np.maximum(square - mean * mean, 0), -8, 8))
            is_inside = (low[rows] < guess) & (guess < high[rows])
            guess = np.where(is_inside, guess, np.sqrt(low[rows]) * np.sqrt(high[rows]))
        if not is_open.all():
            rows, excess = rows[is_open], excess[is_open]
        rates[rows] = np.minimum(guess[is_open], steepest[rows])
    return rates, totals


def _bandwidths(strips: Strips) -> Floats:
    """For each point: its nearest squared distance, the rate at which weights fall from there, and their sum."""
    found = []
    for queries, (lengths,) in strips:
        lengths[np.arange(len(queries)), queries] = np.inf
        count = min(_NEAREST_FOR_A_GUESS, lengths.shape[1] - 1)
        near = np.sort(np.partition(lengths, count, axis=1)[:, :count], axis=1)
        if ((near > 0) & (near < _SHORTEST)).any():
            found.append(np.full((len(queries), 3), np.nan))
            continue
        nearest = near[:, 0] ** 2
        near, excess = (np.square(each) - nearest[:, None] for each in (near, lengths))
        # With 30 or more tied for nearest, no rate is steep enough, and those share the weight.
        steepest = _STEEPEST / np.maximum(nearest, _SHORTEST**2)
        rates, _ = _solve(near, 3 / np.maximum(near[:, PERPLEXITY - 1], 1 / steepest), steepest)
        found.append(np.column_stack([nearest, *_solve(excess, rates, steepest)]))
    return np.concatenate(found)


def _joint_sums(bandwidths: Floats, strips: Strips) -> Floats:
    """For each bin: its pairs, their drawn distances, their p, and p times distance. One more column has p log p."""
    nearest, rates, totals = np.ascontiguousarray(bandwidths.T)
    shares, sums = 1 / (totals * len(totals)), np.zeros((4, _N_BINS + 1))
    for queries, (data, embedding) in strips:
        # Each pair is taken once, from its earlier point, with the p of both directions.
        own, later, repeats = queries[:, None], slice(queries[0], None), np.tril_indices(len(queries))
        squares, drawn = np.square(data[:, later]), np.ascontiguousarray(embedding[:, later])
        p, back = (_weights(np.maximum(squares - nearest[at], 0), rates[at]) * shares[at] for at in (own, later))
        p += back
        bins = np.clip((drawn.view(np.int64) >> _BIN_SHIFT) - _FIRST_BIN, 0, _N_BINS - 1)
        p[repeats], bins[repeats] = 1, _N_BINS
        for row, weights in zip(sums, (None, drawn.ravel(), p.ravel(), (p * drawn).ravel()), strict=True):
            row[:_N_BINS] += np.bincount(bins.ravel(), weights, _N_BINS + 1)[:_N_BINS]
        sums[0, _N_BINS] += np.vecdot(p, np.log(p)).sum()
    return sums[None]


def _least_cost(sums: Floats) -> float:
    from scipy.optimize import minimize_scalar

    plogp, (counts, lengths, p, weighted) = sums[0, _N_BINS], sums[:, :_N_BINS]
    if math.isnan(plogp) or lengths[0] or counts[-1]:  # the distances span too many powers of ten
        return math.nan
    used = counts > 0
    counts, p, of_pairs, of_p = counts[used], p[used], lengths[used] / counts[used], weighted[used] / p[used]

    def cost(log_zoom: float) -> float:
        zoom = math.exp(log_zoom)
        return float(plogp + p @ np.log1p((zoom * of_p) ** 2) + np.log(counts @ (1 / (1 + (zoom * of_pairs) ** 2))))

    # The cost may have several dips, or fall all the way to either end.
    grid = np.arange(-12, 12 - math.log(of_pairs[of_pairs > 0].min(initial=1)), 0.25)
    best = min(grid, key=cost)
    return max(0.0, minimize_scalar(cost, bounds=(best - 0.25, best + 0.25), method="bounded").fun)


def _costs(spaces: Spaces, sides: Sequence[Side], options: Options) -> Iterator[dict[str, Array]]:
    bandwidths = spaces.over_all_lengths(_bandwidths, [0], "t-SNE's bandwidths")
    for number in range(1, len(sides)):
        sums = spaces.over_all_lengths(partial(_joint_sums, bandwidths), [0, number], "t-SNE's cost")
        yield {"tsne_kl": np.array(_least_cost(sums.sum(axis=0)))}


def _check(name: str, inputs: Inputs, options: Options) -> None:
    if (n := len(inputs.kept)) < PERPLEXITY + 2:
        raise InputError(
            f"{name} is at perplexity {PERPLEXITY}, which takes {PERPLEXITY + 2} points, and this input has {n}. "
            "Leave it out."
        )
    check_symmetric(name, inputs, options)


ROWS = [
    Measure("tsne_kl", "What would t-SNE say that this picture costs, at its best zoom?",
            UP_FROM_ZERO, "lower", "none", ("extra",),
            of_survey(Survey("tsne_kl", _check, _costs, sweeps=2, nanoseconds=8.0), "tsne_kl",
                      method=lambda record: f"at perplexity {PERPLEXITY} and the best scale")),
]  # fmt: skip
