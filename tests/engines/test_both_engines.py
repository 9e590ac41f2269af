"""Both engines give the same tallies, keep the block interface, and are chosen well."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import corank
import twin
from corank._api.stages.check import Request
from corank._api.stages.plan import plan, plan_of
from corank._api.stages.run import run
from corank._core.options import Options
from corank._core.plan import Depth, Merge, Needs, tally
from support import EXTRAS, KINDS, allow_ties, awkward, blobs, on_both_engines

pytestmark = [allow_ties, pytest.mark.filterwarnings("ignore::corank.InputWarning")]

OF_THE_PASS = [name for name in EXTRAS if corank.MEASURES[name]._formula.tallies] + ["coranking", "shepard"]
DATA, EMBEDDING, LABELS = blobs(150)


@settings(max_examples=120)
@given(
    st.sampled_from(KINDS),
    st.sampled_from(KINDS),
    st.integers(6, 200),
    st.sampled_from([3, 12]),
    st.sampled_from(["euclidean", "cosine", "correlation", "sqeuclidean"]),
    st.sampled_from(["fair", "index", "random"]),
    st.sampled_from([{"extra": OF_THE_PASS}, {"max_k": 2}, {"n_queries": 5}]),
    st.booleans(),
    st.integers(0, 1000),
)
@example("tenths", "duplicates", 300, 12, "euclidean", "index", {"extra": OF_THE_PASS}, False, 1)  # pairs are binned
def test_the_engines_agree(data_kind, embedding_kind, n, columns, metric, ties, options, is_sparse, seed):
    data, embedding = awkward(data_kind, n, columns, seed), awkward(embedding_kind, n, 2 + seed % 2 * 7, seed + 1)
    data[np.ptp(data, axis=1) == 0, 0] = 3
    options = options | {"labels": [row % 4 or None for row in range(n)], "metric": metric, "ties": ties, "seed": seed}
    one, other = (
        corank.analyze(sparse.csr_array(data) if is_sparse else data, embedding, engine=engine, **options)
        for engine in ("array", "compiled")
    )
    assert one._record.arrays.keys() == other._record.arrays.keys()
    of_lengths = {
        name
        for row in corank.MEASURES.values()
        for each in row._formula.tallies
        if each.needs.lengths
        for name in each.outputs
    }
    for name, array in one._record.arrays.items():
        if name.partition(".")[2] not in of_lengths:
            assert_array_equal(array, other._record.arrays[name], err_msg=name, strict=True)
    for row, value in zip(one.summary().itertuples(), other.summary()["value"], strict=True):
        # From far away, all points are almost equally far, and order_r correlates their last digits.
        tolerance = 1e-4 if row.measure == "order_r" and embedding_kind != "clean" else 1e-12
        assert_allclose(row.value, value, rtol=1e-12, atol=tolerance, err_msg=row.measure)


def collected(new_tally, **options):
    request = Request.check(DATA, {"map": EMBEDDING}, Options(**options))
    [record] = run(plan(request, [*plan_of(request).tallies, new_tally])).records
    return record.arrays[f"embedding.{new_tally.name}"]


@on_both_engines
def test_a_new_tally_gets_every_rank_that_it_declares_and_may_sum_floats():
    @tally(Needs(in_embedding=Depth.ALL), products=Merge.SUM)
    def products(block):
        return block.xp.sum(block.in_embedding * block.xp.arange(block.plan.n) / 7)

    r, s = (twin.ranks(twin.distances(points)) for points in (DATA, EMBEDDING))
    assert collected(products) == pytest.approx((r * s).sum() / 7, rel=1e-12)
    assert collected(products, n_jobs=1) == collected(products, n_jobs=5)


@on_both_engines
@pytest.mark.parametrize("need", ["order", "tied", "in_data", "lengths", "data_lengths", "codes"])
def test_reading_an_undeclared_need_raises(need):
    reader = tally(Needs(in_embedding=Depth.KEPT), read=Merge.ROWS)(lambda block: block.in_embedding)
    assert collected(reader, labels=LABELS, extra="stress").shape == (150, 21)
    with pytest.raises(RuntimeError, match="not among its needs"):
        collected(replace(reader, compute=lambda block: getattr(block, need)), labels=LABELS, extra="stress")


SCORE = """
import sys, time, warnings, numpy, corank
time.perf_counter = float  # The clock stands still, or a busy machine would make the work look worth compiling for.
warnings.simplefilter("always")
points = numpy.random.default_rng(0).normal(size=({n}, 50))
for n in ({n}, 50):
    area = corank.analyze(points[:n], points[:n, :2], n_jobs=1).auc_log_rnx()
print(area, "numba" in sys.modules)
"""


def process(program, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "CORANK_ENGINE"} | variables
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(
    ("before", "variables", "n", "imports_numba", "warnings"),
    [
        ("", {}, 500, False, 0),
        ("", {}, 3300, True, 0),  # worth loading, but not worth compiling
        ("", {"NUMBA_DISABLE_JIT": "1"}, 500, False, 0),
        ("import sys; sys.modules['numba'] = None", {}, 500, True, 1),
        ("import numba.core.caching as old; del old.IndexDataCacheFile", {}, 3300, True, 1),
    ],
    ids=["small", "middling", "switched off", "missing", "changed"],
)
def test_nothing_is_compiled_that_would_not_repay_it_or_cannot_be(
    before, variables, n, imports_numba, warnings, tmp_path
):
    done = process(before + SCORE.format(n=n), tmp_path, NUMBA_CACHE_DIR=str(tmp_path), **variables)
    points = np.random.default_rng(0).normal(size=(n, 50))
    assert done.stdout.split() == [str(corank.auc_log_rnx(points[:50], points[:50, :2])), str(imports_numba)]
    assert done.stderr.count("The compiled engine cannot run") == warnings
    assert not list(tmp_path.iterdir())


def test_an_engine_that_is_not_there_is_refused(monkeypatch):
    with pytest.raises(corank.InputError, match="auto, array, compiled"):
        corank.analyze(DATA, EMBEDDING, engine="gpu")
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    with pytest.raises(corank.InputError, match=r'NUMBA_DISABLE_JIT is set\. Pass engine="array"'):
        corank.analyze(DATA, EMBEDDING, engine="compiled")
    assert corank.analyze(DATA, EMBEDDING, engine="array").qnx() > 0


ONE_KERNEL = """
import numpy as np
from corank._engines.compiled.tallies.coranking import add_coranking_counts as kernel
counts = np.zeros((1, 1), np.int64)
kernel(np.zeros((1, 10), np.int32), np.zeros(10, np.uint8), counts)
print(counts.item(), "loaded" if kernel.stats.cache_hits else "compiled")
"""
# Permissions would not stop root.
READ_ONLY = """
import sys
def refuse(event, arguments):
    if event == "os.mkdir" or (event == "open" and "w" in str(arguments[1])):
        raise PermissionError(30, "Read-only file system")
sys.addaudithook(refuse)
"""


def test_the_cache_is_used_when_read_only_and_renewed_when_damaged_or_stale(tmp_path):
    copy = shutil.copytree(
        Path(corank.__file__).parent, tmp_path / "corank", ignore=shutil.ignore_patterns("__pycache__")
    )

    def outcome(before=""):
        count, how = process(before + ONE_KERNEL, tmp_path, NUMBA_CACHE_DIR="").stdout.split()
        assert count == "9"
        return how

    assert [outcome(READ_ONLY), outcome(), outcome(READ_ONLY)] == ["compiled", "compiled", "loaded"]
    for ending, damage in (
        ("nbi", lambda content: content[:20]),
        ("nbc", lambda content: content.replace(b"ELF", b"ELK")),
    ):
        [file] = copy.rglob(f"*.{ending}")
        if damage(file.read_bytes()) != file.read_bytes():  # machine code is marked so on Linux
            file.write_bytes(damage(file.read_bytes()))
            assert outcome() == "compiled"
    assert outcome() == "loaded"
    with (copy / "_engines" / "compiled" / "vectors.py").open("a") as other_file:
        other_file.write("# changed\n")
    assert outcome() == "compiled"
