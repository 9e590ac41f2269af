"""Tallies of the distances themselves. Each kernel takes rows of lengths, as the array code of its tally does."""

import math

import numpy as np

from corank._core.types import Array, Floats
from corank._engines.compiled.jit import kernel, summing_kernel
from corank._measures.diagrams import SHEPARD_BINS, SHEPARD_NUDGE, SHEPARD_RANGE
from corank._measures.distances import N_MOMENTS
from corank._measures.kernel_density import N_POWERS
from corank._measures.measure import NEGLIGIBLE_SPREAD

_VALUES_IN_CACHE = 1024


@summing_kernel
def write_moments(data: Floats, embedding: Floats, columns: Array, out: Floats) -> None:
    """Two passes, because one would lose half the digits of a small stress."""
    for row in range(len(data)):
        d, e, query = data[row], embedding[row], columns[row]
        sum_d = sum_e = squares_d = squares_e = products = 0.0
        for j in range(len(d)):
            sum_d += d[j]
            sum_e += e[j]
            squares_d += d[j] * d[j]
            squares_e += e[j] * e[j]
            products += d[j] * e[j]
        others = len(d) - 1
        mean_d, mean_e, scale = sum_d / others, sum_e / others, products / squares_e if squares_e else 0.0
        residual = spread_d = spread_e = covariation = 0.0
        for start, stop in ((0, query), (query + 1, len(d))):
            part_d, part_e = d[start:stop], e[start:stop]
            for j in range(len(part_d)):
                miss, off_d, off_e = part_d[j] - scale * part_e[j], part_d[j] - mean_d, part_e[j] - mean_e
                residual += miss * miss
                spread_d += off_d * off_d
                spread_e += off_e * off_e
                covariation += off_d * off_e
        moments = (mean_d, mean_e, squares_d, squares_e, scale, residual, spread_d, spread_e, covariation)
        for slot in range(N_MOMENTS):
            out[row, slot] = moments[slot]


@kernel
def add_shepard_counts(data: Floats, embedding: Floats, counts: Array) -> None:
    last, per_bin = SHEPARD_BINS - 1.0, SHEPARD_BINS / SHEPARD_RANGE
    for row in range(len(data)):
        for j in range(data.shape[1]):
            d, e = data[row, j] * per_bin + SHEPARD_NUDGE, embedding[row, j] * per_bin + SHEPARD_NUDGE
            counts[np.uint32(min(d, last)), np.uint32(min(e, last))] += 1
        counts[0, 0] -= 1  # the query's distance to itself


@summing_kernel
def write_sammon_sums(data: Floats, embedding: Floats, scale: float, out: Floats) -> None:
    for row in range(len(data)):
        misses = total = 0.0
        for j in range(data.shape[1]):
            d, e = data[row, j], embedding[row, j]
            miss = d - (scale * e if e > 0 else 0.0)
            misses += miss * (miss / d) if d > 0 else 0.0
            total += d
        out[row, 0], out[row, 1] = misses, total


@summing_kernel
def write_silhouettes(
    lengths: Floats, members: Array, starts: Array, own_codes: Array, counts_itself: bool, out: Floats
) -> None:
    """`members` lists the columns class by class, each from its place in `starts`."""
    for row in range(len(lengths)):
        own, within, nearest = lengths[row], math.inf, math.inf
        for code in range(len(starts) - 1):
            columns, total = members[starts[code] : starts[code + 1]], 0.0
            for i in range(len(columns)):
                total += own[columns[i]]
            if code == own_codes[row]:
                within = total / (len(columns) - counts_itself) if len(columns) > counts_itself else math.inf
            elif len(columns):
                nearest = min(nearest, total / len(columns))
        larger = max(within, nearest)
        width = (nearest - within) / larger if larger > 0 and within < math.inf else 0.0
        out[row] = width if own_codes[row] >= 0 else math.nan


@summing_kernel
def add_power_sums(lengths: Floats, out: Floats) -> None:
    """`out` starts with each row's longest. Four powers at a time keep the processor busier than its cache."""
    bases, powers = np.empty(_VALUES_IN_CACHE), np.empty(_VALUES_IN_CACHE)
    for row in range(len(lengths)):
        longest = out[row, 0] if out[row, 0] > 0 else 1.0
        for start in range(0, lengths.shape[1], _VALUES_IN_CACHE):
            part = lengths[row, start : start + _VALUES_IN_CACHE]
            for j in range(len(part)):
                share = part[j] / longest
                bases[j], powers[j] = 0.5 - share * share, 1.0
            for done in range(0, N_POWERS, 4):
                first = second = third = fourth = 0.0
                for j in range(len(part)):
                    base = bases[j]
                    one = powers[j] * base
                    two = one * base
                    three = two * base
                    powers[j] = four = three * base
                    first, second, third, fourth = first + one, second + two, third + three, fourth + four
                for step, total in enumerate((first, second, third, fourth)):
                    out[row, done + step + 1] += total


@summing_kernel
def _center(values: Floats) -> float:
    """Tell their spread, or NaN if it is only rounding."""
    total = spread = 0.0
    for t in range(len(values)):
        total += values[t]
    mean = total / len(values)
    for t in range(len(values)):
        values[t] -= mean
        spread += values[t] * values[t]
    return math.sqrt(spread) if math.sqrt(spread) > NEGLIGIBLE_SPREAD * total else math.nan


@summing_kernel
def write_order_correlations(lengths: Floats, order: Array, in_embedding: Array, count: int, out: Floats) -> None:
    real, ordered = np.empty(count), np.empty(lengths.shape[1])
    drawn = ordered[1 : count + 1]
    for row in range(len(lengths)):
        for t in range(len(ordered)):
            ordered[t] = lengths[row, np.uint32(order[row, t])]
        for t in range(count):
            real[t] = ordered[np.uint32(in_embedding[row, t + 1])]
        spread_real, spread_drawn, covariation = _center(real), _center(drawn), 0.0
        for t in range(count):
            covariation += real[t] * drawn[t]
        out[row] = covariation / spread_real / spread_drawn
