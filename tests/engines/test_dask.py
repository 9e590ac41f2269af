"""A real cluster of two worker processes on loopback."""

import subprocess
import sys
import time
from unittest.mock import patch

import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy import sparse

import corank
from corank._engines.compiled.ranking import in_cells
from support import PASS_EXTRAS, assert_identical, awkward, blobs

DATA, EMBEDDING, LABELS = blobs(3000, 20)
FEWER = DATA[:1000]
PATIENCE = 300  # in seconds, which only a failure uses up


@pytest.fixture(scope="module")
def running_client():
    cluster = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def workers():
    processes = []
    yield processes
    kill(processes, len(processes))


def start_worker(client, workers):
    """Without Dask's nanny, which on a busy machine does not always replace a worker that was killed."""
    flags = "--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"
    workers.append(subprocess.Popen([sys.executable, "-m", "dask", "worker", client.scheduler.address, *flags]))


def kill(workers, count):
    for _ in range(count):
        with workers.pop() as process:
            process.kill()


@pytest.fixture
def client(running_client, workers):
    while len(workers) < 2:
        start_worker(running_client, workers)
    running_client.wait_for_workers(2, timeout=PATIENCE)
    yield running_client
    deadline = time.monotonic() + PATIENCE
    while running_client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) or any(
        running_client.run(lambda dask_worker: len(dask_worker.data)).values()
    ):
        assert time.monotonic() < deadline, "Work was left on the cluster."
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (FEWER, {"extra": "stress", "n_queries": 200, "engine": "array"}),
        (FEWER, {"extra": (*PASS_EXTRAS, "topological_h0")}),
        (DATA, {"max_k": 20, "ties": "random"}),
        (DATA, {"approximate": True}),
        (sparse.csr_array(DATA), {"metric": "cosine", "n_queries": 300}),
        (FEWER, {"metric": lambda a, b: abs(a - b).max(), "n_queries": 20}),
    ],
)
def test_results_equal_those_of_threads(client, data, options):
    n = data.shape[0]
    embeddings, labels = {"a": EMBEDDING[:n], "b": DATA[:n, :9]}, LABELS[:n]
    there, here = (corank.compare(data, embeddings, labels=labels, client=where, **options) for where in (client, None))
    for name in embeddings:
        assert_identical(there[name], here[name])


def test_cells_are_skipped_on_the_cluster_too(client):
    data = awkward("clean", 6000, 20, 0) + 10 * awkward("clean", 30, 20, 1)[np.arange(6000) % 30]
    with patch.object(in_cells, "visit", wraps=in_cells.visit) as visits:
        here = corank.analyze(data, data[:, :2], max_k=10)
    assert visits.called
    assert_identical(corank.analyze(data, data[:, :2], max_k=10, client=client), here)


def test_an_interrupted_run_leaves_the_client_usable(client):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        corank.analyze(DATA, EMBEDDING, client=client, progress=interrupt)
    assert client.submit(sum, [1, 2]).result() == 3


def test_an_error_on_a_worker_reaches_the_caller(client):
    with pytest.raises(corank.InputError, match="gives -1"):
        corank.analyze(DATA[:50], EMBEDDING[:50], metric=lambda a, b: -1, client=client)


def test_one_worker_and_then_the_last_are_killed_in_mid_run(client, workers):
    calls = []

    def kill_in_turn(done, total):
        calls.append(done)
        if len(calls) in (1, 6):
            kill(workers, 1)
        if not workers:
            start_worker(client, workers)

    there = corank.analyze(DATA, EMBEDDING, client=client, progress=kill_in_turn)
    assert_identical(there, corank.analyze(DATA, EMBEDDING))
    assert calls[5] < 2000, "Too little was left for the work to be shipped again."
    assert calls[-1] == 3000


def test_an_adaptive_cluster_without_workers_and_a_client_that_is_not_the_default():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False, "protocol": "tcp"}
    with LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster:
        cluster.adapt(minimum=0, maximum=2, interval="100ms")
        with Client(cluster, set_as_default=False) as client:
            there = corank.analyze(DATA[:500], EMBEDDING[:500], client=client)
    assert_identical(there, corank.analyze(DATA[:500], EMBEDDING[:500]))
