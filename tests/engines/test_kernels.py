"""The vector kernels on their own, at the edges of their vectors, tiles and buckets, and on other processors."""

import os
import platform
import subprocess
import sys

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from corank._core.types import read_only
from corank._engines.compiled import vectors
from corank._engines.compiled.ranking import networks, runs
from corank._engines.compiled.spaces import panels
from corank._engines.compiled.spaces.direct import _write_sums
from corank._engines.compiled.spaces.in_order import values_in_order
from corank._engines.compiled.tallies import ranks
from corank._measures.rank_sums import area_weights
from support import ROOT


def mostly(value, others, share, random):
    return np.where(random.random(len(others)) < share, value, others)


ROWS = {
    "even": lambda n, random: random.random(n),
    "rising": lambda n, random: np.arange(n) / 7,
    "falling": lambda n, random: np.arange(n)[::-1] / 7,
    "periodic": lambda n, random: np.arange(n) % 8 + random.random(n) / 100,
    "heavy tail": lambda n, random: random.pareto(0.5, n),
    "far from zero": lambda n, random: 1e9 + random.random(n),
    "few values": lambda n, random: random.integers(40, size=n) / 10,
    "buckets just full": lambda n, random: random.permutation(n) // 33 + random.random(n) * 1e-12,
    "one value": lambda n, random: np.full(n, 0.3),
    "mostly one value": lambda n, random: mostly(1.0, 2 * random.random(n), 0.99, random),
    "last bits": lambda n, random: 1 + random.integers(5, size=n) * 2.0**-52,
    "clusters in clusters": lambda n, random: random.integers(3, size=(n, 3)) @ [1, 1e-6, 1e-12],
    "all magnitudes": lambda n, random: 10.0 ** random.uniform(-320, 308, n),
    "subnormal": lambda n, random: random.integers(50, size=n) * 5e-324,
    "mostly infinite": lambda n, random: mostly(np.inf, random.random(n), 0.7, random),
    "around zero": lambda n, random: mostly(random.choice([0.0, -0.0], n), random.normal(size=n) * 1e-16, 0.5, random),
}
# Runs of 5 are sorted by insertion and of 96 by counting. Vectors hold up to 16 items and 64 flags, and chunks 256.
# Rows get 128 to 1,280 samples, more buckets at 288 or 480, and another position bit past each power of two.
LENGTHS = [1, 2, 5, 6, 63, 64, 65, 96, 97, 111, 112, 113, 129, 130, 144, 256, 257, 271, 272, 273, 287, 288]
LENGTHS += [479, 480, 1279, 1280, 1281, 4096, 4097]


def laid_end_to_end(kind, lengths):
    random = np.random.default_rng(0)
    rows = [ROWS[kind](n, random) for n in lengths]
    for row in rows:
        row[random.integers(len(row))] = -np.inf
    values, starts = np.concatenate(rows), np.cumsum([0, *lengths])
    return values, starts, np.empty(len(values), np.uint32), np.empty(len(values), np.uint8), np.empty(len(rows), int)


def assert_sorted_and_flagged(rows, gap, relative_gap):
    all_values, starts, order, close, flags = rows
    for row, span in enumerate(map(slice, starts, starts[1:])):
        assert_array_equal(order[span], np.argsort(all_values[span], kind="stable"))
        values = np.sort(all_values[span])
        with np.errstate(invalid="ignore"):
            expected = (values[1:] == values[:-1]) | (np.diff(values) <= gap + relative_gap * values[1:])
        assert_array_equal(close[span], [False, *expected])
        assert flags[row] == expected.sum()


@pytest.mark.parametrize("kind", ROWS)
@pytest.mark.parametrize(("gap", "relative_gap"), [(0.0, 0.0), (1e-13, 0.0), (1e-5, 0.0), (1e-9, 1e-4), (0.3, 0.0)])
def test_rows_are_sorted_and_close_values_flagged(kind, gap, relative_gap):
    if kind == "mostly infinite":
        relative_gap = 0.0  # only exact spaces have infinite distances
    rows = laid_end_to_end(kind, [*LENGTHS, 20_000])
    runs.sort_rows(rows, np.full(len(LENGTHS) + 1, gap), relative_gap, rows[2], runs.scratch_for(20_000))
    assert_sorted_and_flagged(rows, gap, relative_gap)


@pytest.mark.parametrize("kind", ROWS)
def test_runs_are_sorted_anew_when_their_values_change(kind):
    rows, scratch = laid_end_to_end(kind, LENGTHS), runs.scratch_for(LENGTHS[-1])
    values, starts, order, close, flags = rows
    order[:] = np.concatenate([np.random.default_rng(n).permutation(n) for n in LENGTHS])
    close[:], flags[:] = True, np.diff(starts) - 1
    close[starts[:-1]] = False
    runs.sort_rows(rows, np.zeros(len(LENGTHS)), 0.0, order[:0], scratch)
    assert_sorted_and_flagged((values, starts, order, close, flags), 0.0, 0.0)


@pytest.mark.parametrize("n", [97, 143, 144, 239, 240, 289, 481, 1280, 300_000])
@pytest.mark.parametrize("kind", ["even", "few values", "mostly one value", "all magnitudes"])
def test_sorting_stays_inside_its_arrays(kind, n):
    fences = []

    def fenced(array):
        if isinstance(array, int):
            return array
        if isinstance(array, tuple):
            return type(array)(*map(fenced, array))
        room = np.full(len(array) + 128, 77, array.dtype)
        room[64:-64] = array
        fences.extend([room[:64], room[-64:]])
        return room[64:-64]

    rows = tuple(map(fenced, laid_end_to_end(kind, [n])))
    runs.sort_rows(rows, np.zeros(1), 0.0, rows[2], fenced(runs.scratch_for(n)))
    assert_sorted_and_flagged(rows, 0.0, 0.0)
    assert all((fence == 77).all() for fence in fences)


def test_buckets_of_every_load_are_sorted():
    """The fullest bucket of a vector takes each load in each lane. Past its slots, a bucket only keeps its room."""
    random, lanes, slots = np.random.default_rng(0), networks.LANES, networks.SLOTS
    fullest = np.arange(slots + 3).repeat(lanes)[:, None]
    loads = random.integers(fullest + 1, size=(len(fullest), lanes))
    loads = np.where(np.tile(np.eye(lanes), (slots + 3, 1)), fullest, loads).ravel().astype(np.uint32)
    table, out = random.integers(2**32, size=(slots, len(loads)), dtype=np.uint32), np.zeros(loads.sum() + slots, "u4")
    sort = numba.njit(lambda table, loads, room, out: networks.sort_buckets(table, len(loads), loads, room, out))
    sort(table, loads, np.empty(slots * lanes, np.uint32), out)
    for column, load, stop in zip(table.T, loads, loads.cumsum(), strict=True):
        assert_array_equal(out[stop - load : stop][:slots], np.sort(column[:load]))


@pytest.mark.parametrize("n", [3, 15, 16, 17, 127, 128, 129, 255, 256, 257, 70_001])
def test_areas_are_summed_without_overflow_or_rounding(n):
    weights, places = ranks.in_two_parts(area_weights(n)), np.arange(n, dtype=np.int32)
    whole_weights = [(int(high) << 27) + int(low) for high, low in weights.T]
    shuffled = np.random.default_rng(n).permutation(places)
    in_embedding, in_data = np.array([places + 1, places, shuffled]), np.array([places, places - 1, shuffled[::-1]])
    areas = np.empty(3)
    ranks.rnx_areas(in_embedding, in_data, weights, areas)
    for area, signs in zip(areas, (in_embedding > places).astype(int) - (in_data < places), strict=True):
        assert area == 1 - sum(int(sign) * weight for sign, weight in zip(signs, whole_weights, strict=True)) / 2**56


def plain_sums(term, first, second):
    total = 0.0
    for a, b in zip(first.T.astype(float), second.T.astype(float), strict=True):
        total = total + ((a - b) ** 2 if term == panels.SQUARED_DIFFERENCES else a * b)
    return 1 - total if term == panels.ONE_MINUS_PRODUCTS else total


@pytest.mark.parametrize("columns", [1, 7, 8, 9, 248, 249, 600])
@pytest.mark.parametrize(
    ("term", "dtype", "tolerance"),
    [
        (panels.SQUARED_DIFFERENCES, np.float64, 0),
        (panels.ONE_MINUS_PRODUCTS, np.float64, 0),
        (panels.FUSED_PRODUCTS, np.float64, 1e-11),
        (panels.FUSED_PRODUCTS, np.float32, 1e-3),
    ],
)
def test_tiles_fill_their_range_and_no_more(term, dtype, tolerance, columns):
    points = np.random.default_rng(columns).normal(size=(131, columns)).astype(dtype)
    own, theirs, norms = points, points, np.empty(0)
    if term == panels.FUSED_PRODUCTS:
        norms = np.arange(131) / 4
        own = np.column_stack([points, np.full(131, 0.5), norms[::-1]]).astype(dtype)
        theirs = np.column_stack([points, norms, np.ones(131)])
    packed = np.empty(panels.shape(*own.shape, dtype), dtype)
    panels.pack(read_only(points), np.zeros(columns), 1.0, norms, packed)
    sums = np.array([plain_sums(term, point[None], theirs) for point in own[:13]])
    piece = 250 if term == panels.FUSED_PRODUCTS else columns
    for rows in (1, 5, 6, 7, 13):
        for start, stop in ((0, 131), (0, 64), (31, 33), (33, 128), (130, 131)):
            out, expected = np.full((2, 14, 131), -7, dtype)
            expected[:rows, start:stop] = sums[:rows, start:stop]
            panels.sum_pairs(term, piece, own[:rows], read_only(packed), 0, start, stop, out)
            assert_allclose(out, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("angular", [False, True])
def test_single_pairs_round_as_the_plain_loop(dtype, angular):
    random, term = np.random.default_rng(0), panels.ONE_MINUS_PRODUCTS if angular else panels.SQUARED_DIFFERENCES
    for columns in (1, 7, 8, 9, 50):
        points = random.normal(size=(20, columns)).astype(dtype)
        for count in (0, 1, 7, 8, 9, 17):
            (first, second), out = random.integers(20, size=(2, count)), np.full(count + 1, -7.0)
            _write_sums(read_only(points), angular, first, second, out[:count])
            out[:count] = 1 - out[:count] if angular else out[:count]
            assert_array_equal(out, [*plain_sums(term, points[first], points[second]), -7])


def test_a_row_in_any_order_rounds_as_the_plain_loop():
    write = numba.njit(lambda *given: values_in_order(given[0], *given[1:4], given[4], len(given[4]), given[5]))
    random = np.random.default_rng(0)
    for angular, term in enumerate([panels.SQUARED_DIFFERENCES, panels.ONE_MINUS_PRODUCTS]):
        for columns in range(1, 9):
            for n in (3, 15, 16, 17, 32, 100):
                points, order = random.normal(size=(n, columns)), random.permutation(n).astype(np.uint32)
                out = np.full(n + 2, -7.0)
                write(points, columns, angular, 2, order, out[1:-1])
                assert_array_equal(out, [-7, *plain_sums(term, points[2:3], points[order]), -7])


DIGEST = """
import hashlib, warnings
import corank
from support import awkward
warnings.simplefilter("ignore")
digest, labels = hashlib.sha256(), [row % 5 or None for row in range(701)]
for kind, columns in [("clean", 20), ("tenths", 300), ("tight clusters", 9), ("binary", 40)]:
    for max_k in (None, 10):
        result = corank.analyze(awkward(kind, 701, columns, 0), awkward(kind, 701, 2, 1), labels=labels, max_k=max_k)
        digest.update(result.curve("mrre_false").values.tobytes() + result.points().to_numpy(float).tobytes())
print(corank._engines.compiled.vectors.VECTOR_BYTES, digest.hexdigest())
"""


def test_narrower_vectors_give_the_same_results(tmp_path):
    """The generic processor also takes its products from BLAS."""
    processors = {vectors.VECTOR_BYTES: {}, 16: {"NUMBA_CPU_NAME": "generic"}}
    if vectors.HAS_AVX512 and platform.machine() == "x86_64":
        processors[32] = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}
    running = {
        width: subprocess.Popen(
            [sys.executable, "-c", DIGEST],
            cwd=ROOT / "tests",
            env=os.environ | settings | ({"NUMBA_CACHE_DIR": str(tmp_path / str(width))} if settings else {}),
            stdout=subprocess.PIPE,
            text=True,
        )
        for width, settings in processors.items()
    }
    printed = [process.communicate()[0].split() for process in running.values()]
    assert printed == [[str(width), printed[0][1]] for width in running]
