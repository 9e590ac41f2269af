"""The array engine gives the same ranks wherever it runs.

CORANK_TEST_DEVICES names real devices to test, as in "torch:cpu" or "torch:cuda cupy:cuda". Without it, these tests
use array-api-strict's pretend device, whose arrays refuse to mix with the host's.
"""

import os
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import array_api_strict
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import corank
from corank._core import shim
from corank._core.devices import Place, find_place, is_on_device
from corank._engines.array import device_job
from corank._engines.array.counting import Slots
from corank._engines.array.job import ArrayJob
from corank._measures.table import tallies_of
from support import KINDS, allow_ties, awkward, blobs

pytestmark = [allow_ties, pytest.mark.filterwarnings("ignore:.*square and symmetric")]

DEVICES = os.environ.get("CORANK_TEST_DEVICES", "pretend").split()
OF_THE_PASS = [name for name, row in corank.MEASURES.items() if row._formula.tallies] + ["coranking", "shepard"]
OF_LENGTHS = {name for each in tallies_of(OF_THE_PASS) if each.needs.lengths for name in each.outputs}
DATA, EMBEDDING, LABELS = blobs(150)


@pytest.fixture(params=DEVICES)
def there(request):
    """The place, and what runs `analyze` there on host arrays."""
    if request.param == "pretend":
        place, options = Place(array_api_strict, array_api_strict.Device("device1")), {"engine": "auto"}
    else:
        place = find_place(request.param, [])
        options = {"device": request.param} if "cpu" in request.param else {"engine": "auto"}

    def analyze(data, embedding, **more):
        if "reference" in more:
            more["reference"] = tuple(map(place.take_in, more["reference"]))
        return corank.analyze(place.take_in(data), place.take_in(embedding), **options, **more)

    return SimpleNamespace(place=place, analyze=analyze, options=options)


@pytest.fixture
def heights(monkeypatch):
    """Of the blocks that were ranked on a device."""
    seen, rank = [], ArrayJob.rank

    def noting(job, queries, *rest):
        seen.extend([len(queries)] * (job.xp is not np))
        return rank(job, queries, *rest)

    monkeypatch.setattr(ArrayJob, "rank", noting)
    return seen


def assert_as_on_the_host(there, data, embedding, **options):
    one, other = corank.analyze(data, embedding, **options), there.analyze(data, embedding, **options)
    assert one._record.arrays.keys() == other._record.arrays.keys()
    for name, array in one._record.arrays.items():
        if name.endswith((".radii", ".retrieval")):  # a GPU adds their terms in another order
            assert_allclose(other._record.arrays[name], array, rtol=1e-12, err_msg=name)
        elif name.endswith(".totals"):
            assert_array_equal(other._record.arrays[name][..., :4], array[..., :4])
        elif name.partition(".")[2] not in OF_LENGTHS and array.dtype.kind != "f":
            assert_array_equal(other._record.arrays[name], array, err_msg=name, strict=True)
    assert_allclose(other.summary()["value"], one.summary()["value"], rtol=1e-9, atol=1e-11)
    assert_allclose(other.points(), one.points(), rtol=1e-9, atol=1e-11)


def test_every_measure_of_the_pass(there, heights):
    assert_as_on_the_host(there, DATA, EMBEDDING, labels=LABELS, extra=OF_THE_PASS, local_k=[5, 120])
    assert sum(heights) == 150


@pytest.mark.parametrize("max_k", [None, 2])
@pytest.mark.parametrize(("number", "kind"), list(enumerate(KINDS)))
def test_tied_offset_and_extreme_data(there, number, kind, max_k):
    data, embedding = awkward(kind, 230, 9, number), awkward(KINDS[number - 2], 230, 2, number + 1)
    data[np.ptp(data, axis=1) == 0, 0] = 3
    metrics = ["euclidean", "cosine", "correlation", "dot"]
    for turn, metric in enumerate(metrics if DEVICES != ["pretend"] else [metrics[number % 4]]):
        ties = ("fair", "index", "random")[(number // 4 + turn) % 3]
        assert_as_on_the_host(there, data, embedding, metric=metric, ties=ties, max_k=max_k)


@pytest.mark.skipif(not any("cuda" in name for name in DEVICES), reason="It needs a GPU to be quick.")
@pytest.mark.parametrize("kind", ["clean", "duplicates", "tenths", "offset"])
@pytest.mark.parametrize("options", [{"max_k": 20}, {"max_k": 400, "local_k": 400}, {}])
def test_long_rows(there, kind, options):
    data = awkward(kind, 200_003, 50, 0)
    assert_as_on_the_host(there, data, data[:, :2], n_queries=40, **options)


def test_narrow_types_dropped_rows_and_new_points(there):
    data = DATA.astype(np.float32)
    data[7] = np.nan
    assert_as_on_the_host(there, data, np.rint(9 * EMBEDDING).astype(np.int16), missing="drop", metric="cosine")
    assert_as_on_the_host(there, DATA[:9], EMBEDDING[:9], reference=(DATA[9:], EMBEDDING[9:]), extra="stress")
    with pytest.raises(corank.InputError, match="NaN, infinite or masked values in 1 of its rows: 7"):
        there.analyze(data, EMBEDDING)


def test_measures_of_the_whole_set_and_a_diagnosis(there):
    assert_as_on_the_host(there, DATA, EMBEDDING, extra=["topological_h0", "steadiness"])
    found = corank.diagnose(there.place.take_in(DATA), there.place.take_in(EMBEDDING), LABELS, **there.options)
    assert str(found) == str(corank.diagnose(DATA, EMBEDDING, LABELS))


@pytest.mark.parametrize("width", [1, 2, 7, 40, 600])
def test_counting_under_limits(there, width):
    random = np.random.default_rng(width)
    values, limits = (random.integers(-50, 50, size=(5, size)).astype(float) for size in (2500, width))
    values[:, 3], limits[0, 0] = -np.inf, np.inf
    counts = Slots.of(there.place.xp, there.place.take_in(values), there.place.take_in(limits)).count_below()
    assert_array_equal(shim.to_host(counts), (values[:, None, :] < limits[:, :, None]).sum(axis=2))


def test_all_work_is_done_with_the_device_made_current(there, monkeypatch):
    """CuPy needs that on any GPU but the first."""
    current, outside, working_on = [], [], shim.working_on

    @contextmanager
    def noting(device):
        with working_on(device):
            current.append(device)
            yield
            current.pop()

    def watched(function):
        def call(*arguments, **options):
            if there.place.device not in current and any(map(is_on_device, arguments)):
                outside.append(function)
            return function(*arguments, **options)

        return call

    monkeypatch.setattr(shim, "working_on", noting)
    for name in ("isfinite", "astype", "take", "sum", "abs", "max"):
        monkeypatch.setattr(there.place.xp, name, watched(getattr(there.place.xp, name)))
    data = np.vstack([np.full(10, np.nan), DATA[1:]])
    there.analyze(data, np.rint(99 * EMBEDDING).astype(np.int16), missing="drop", extra="spearman_r")
    assert outside == []


def test_under_max_k_no_whole_row_is_sorted(there, monkeypatch):
    widths, sort = [], shim.sort_rows
    monkeypatch.setattr(shim, "sort_rows", lambda xp, rows: widths.append(rows.shape[1]) or sort(xp, rows))
    there.analyze(*blobs(600)[:2], max_k=5)
    assert max(widths, default=0) <= 10


def test_a_block_that_does_not_fit_is_halved(there, heights, monkeypatch):
    rank, steps = ArrayJob.rank, []

    def within_memory(job, queries, *rest):
        if job.xp is not np and len(queries) > room:
            raise MemoryError
        return rank(job, queries, *rest)

    monkeypatch.setattr(ArrayJob, "rank", within_memory)
    room = 40
    assert_as_on_the_host(there, DATA, EMBEDDING, progress=lambda done, total: steps.append(done))
    assert (max(heights), sum(heights), steps[-1]) == (37, 150, 150)
    room = 0
    with pytest.raises(MemoryError, match="even one query among 150 points"):
        there.analyze(DATA, EMBEDDING)


@pytest.mark.skipif(not any("cuda" in name for name in DEVICES), reason="It fills a GPU's memory.")
def test_really_running_out_of_memory(there, heights, monkeypatch):
    data = awkward("clean", 1_000_000, 8, 0)
    expected = there.analyze(data, data[:, :2], max_k=5, n_queries=30_000).qnx()
    heights.clear()
    monkeypatch.setattr(device_job.DeviceJob, "block_height", lambda job, queries: queries)
    assert there.analyze(data, data[:, :2], max_k=5, n_queries=30_000).qnx() == expected
    assert heights[0] == 30_000 > heights[-1]


def test_blocks_follow_the_free_memory_and_stop_at_an_interrupt(there, heights, monkeypatch):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(device_job, "_free_bytes", lambda xp, device: 400_000)
    with pytest.raises(KeyboardInterrupt):
        there.analyze(DATA, EMBEDDING, progress=interrupt)
    assert heights == [10]


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        (sparse.csr_array(DATA), {}, "data is sparse"),
        (DATA, {"metric": "cityblock"}, "data has another metric"),
        (DATA, {"approximate": True}, "exact scores alone"),
    ],
)
def test_other_input_runs_on_the_cpu_with_a_message(there, heights, data, options, reason):
    with pytest.warns(corank.InputWarning, match=f"runs on the CPU, because .*{reason}"):
        found = corank.analyze(data, there.place.take_in(EMBEDDING), **there.options, **options)
    assert not heights
    assert found.qnx() == corank.analyze(data, there.place.take_in(EMBEDDING), device="cpu", **options).qnx()


@pytest.mark.parametrize(
    ("device", "message"),
    [
        ("cuda:99", 'device "cuda:99" is not there'),
        ("cupy:cuda:99", 'device "cupy:cuda:99" is not there: cupy'),
        ("mps", "no float64"),
        ("tpu", "Unknown device 'tpu'"),
    ],
)
def test_a_device_that_is_not_there_is_named(device, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(DATA, EMBEDDING, device=device)


def test_a_library_that_is_not_installed_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(corank.InputError, match="cupy is not installed"):
        corank.analyze(DATA, EMBEDDING, device="cupy:cuda")
