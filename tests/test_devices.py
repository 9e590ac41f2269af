"""The array engine gives the same tallies wherever it runs."""

import array_api_strict
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

import corank
from corank._api.request import Request
from corank._core.options import Options
from corank._engines.array.job import ArrayJob
from corank._engines.scheduling.scheduler import Scheduler
from support import EXTRAS, allow_ties, blobs

pytestmark = [allow_ties, pytest.mark.filterwarnings("ignore::corank.InputWarning")]

OF_THE_PASS = [name for name in EXTRAS if corank.MEASURES[name]._formula.tallies] + ["coranking", "shepard"]
DATA, EMBEDDING, LABELS = blobs(150)


@pytest.mark.parametrize("device", ["CPU_DEVICE", "device1"])
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (DATA, {}),
        (np.rint(2 * DATA) / 10, {"ties": "random", "metric": "cosine"}),
        (sparse.csr_array(np.rint(DATA) / 10), {}),
        (cdist(DATA, DATA), {"metric": "precomputed"}),
    ],
)
def test_the_array_engine_needs_only_the_standard(data, options, device):
    elsewhere = type("Elsewhere", (ArrayJob,), {"xp": array_api_strict, "device": array_api_strict.Device(device)})
    request = Request.check(data, {"map": EMBEDDING}, Options(labels=LABELS, extra=OF_THE_PASS, **options))
    here, there = (
        job.of(request.plan(), request.inputs.sides, request.codes, request.options.tie_seed, False).run(
            np.arange(150), Scheduler(1)
        )
        for job in (ArrayJob, elsewhere)
    )
    for own, other in zip(here, there, strict=True):
        for name, array in own.items():
            assert_allclose(other[name], array, rtol=1e-12, err_msg=name)
