import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import corank
from support import PASS_EXTRAS, assert_identical, blobs, on_both_engines

pytestmark = on_both_engines

DATA, EMBEDDING, LABELS = blobs(1500, 20)


def area(_=None):
    return corank.auc_log_rnx(DATA[:600], EMBEDDING[:600], n_jobs=2)


@pytest.mark.parametrize("options", [{"extra": PASS_EXTRAS}, {"max_k": 20}, {"n_queries": 200, "metric": "cosine"}])
def test_results_do_not_depend_on_threads(options, engine):
    n = 1500 if engine == "compiled" else 700  # A compiled block has several strips from 1,449 points on.
    data, embedding, labels = DATA[:n], EMBEDDING[:n], LABELS[:n]
    one, *others = (corank.analyze(data, embedding, labels=labels, n_jobs=jobs, **options) for jobs in (1, 2, 7, -1))
    for other in others:
        assert_identical(one, other)


def test_concurrent_calls_agree_and_leave_blas_as_it_was():
    expected, before = area(), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(area, range(8))) == [expected] * 8
    assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_calls_after_a_fork():
    expected = area()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(area).get(timeout=60) == expected


def test_progress_counts_up_to_the_queries(capsys):
    calls = []
    corank.analyze(DATA, EMBEDDING, n_queries=700, progress=lambda *call: calls.append(call))
    assert calls == sorted(set(calls))
    assert len(calls) > 1
    assert calls[-1] == (700, 700)
    assert capsys.readouterr().err == ""
    corank.analyze(DATA, EMBEDDING, progress=True)
    assert "1500/1500" in capsys.readouterr().err


def test_ctrl_c_abandons_the_work_and_leaves_no_thread(request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    before, calls = set(threading.enumerate()), []

    def metric(a, b):
        calls.append(threading.current_thread())
        if len(calls) == 20_000:
            signal.raise_signal(signal.SIGINT)
        return np.abs(a - b).sum()

    with pytest.raises(KeyboardInterrupt):
        corank.analyze(DATA, EMBEDDING, metric=metric, n_jobs=2, progress=True)
    assert calls[19_999] is not threading.main_thread()
    assert len(calls) < 1500**2 / 4
    assert set(threading.enumerate()) <= before
