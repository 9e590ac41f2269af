"""A real cluster of two worker processes on loopback."""

import os
import signal
import time

import pytest
from distributed import Client, LocalCluster
from scipy import sparse

import corank
from support import PASS_EXTRAS, assert_identical, blobs

DATA, EMBEDDING, LABELS = blobs(3000, 20)


@pytest.fixture(scope="module")
def running_client():
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def client(running_client):
    running_client.wait_for_workers(2, timeout=60)
    yield running_client
    for _ in range(200):
        tasks = running_client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
        if not tasks and not any(running_client.run(lambda dask_worker: len(dask_worker.data)).values()):
            return
        time.sleep(0.05)
    pytest.fail("Work was left on the cluster.")


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (DATA, {"extra": "stress", "n_queries": 200, "engine": "array"}),
        (DATA, {"extra": (*PASS_EXTRAS, "topological_h0")}),
        (DATA, {"max_k": 20, "ties": "random"}),
        (DATA, {"approximate": True}),
        (sparse.csr_array(DATA), {"metric": "cosine", "n_queries": 300}),
        (DATA, {"metric": lambda a, b: abs(a - b).max(), "n_queries": 20}),
    ],
)
def test_results_equal_those_of_threads(client, data, options):
    embeddings = {"a": EMBEDDING, "b": DATA[:, :9]}
    there, here = (corank.compare(data, embeddings, labels=LABELS, client=where, **options) for where in (client, None))
    for name in embeddings:
        assert_identical(there[name], here[name])


@pytest.mark.parametrize("victims", [1, 2])
def test_workers_killed_in_mid_run(client, victims):
    doomed, calls = list(client.run(os.getpid).values())[:victims], []

    def kill_once(done, total):
        calls.append(done)
        while doomed:
            os.kill(doomed.pop(), signal.SIGKILL)

    assert_identical(
        corank.analyze(DATA, EMBEDDING, client=client, progress=kill_once), corank.analyze(DATA, EMBEDDING)
    )
    assert calls[0] < 1000
    assert calls[-1] == 3000


def test_an_interrupted_run_leaves_the_client_usable(client):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        corank.analyze(DATA, EMBEDDING, client=client, progress=interrupt)
    assert client.submit(sum, [1, 2]).result() == 3


def test_an_error_on_a_worker_reaches_the_caller(client):
    with pytest.raises(corank.InputError, match="gives -1"):
        corank.analyze(DATA[:50], EMBEDDING[:50], metric=lambda a, b: -1, client=client)


def test_an_adaptive_cluster_without_workers_and_a_client_that_is_not_the_default():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False, "protocol": "tcp"}
    with LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster:
        cluster.adapt(minimum=0, maximum=2, interval="100ms")
        with Client(cluster, set_as_default=False) as client:
            there = corank.analyze(DATA[:500], EMBEDDING[:500], client=client)
    assert_identical(there, corank.analyze(DATA[:500], EMBEDDING[:500]))
