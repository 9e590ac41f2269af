"""Which engine runs a plan. Compiling takes many seconds, so it happens only when the work will repay it."""

import importlib.util
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from corank._core.checks import check_choice
from corank._core.errors import InputError, warn
from corank._core.options import ENGINES
from corank._core.plan import Plan
from corank._engines.array.job import RANKING_COST, ArrayJob
from corank._engines.exact_job import ExactJob
from corank._engines.scheduling.blas import single_threaded_blas

_SECONDS_TO_LOAD, _SECONDS_TO_COMPILE = 1.0, 12.0
_MOST_PAIRS_FOR_ARRAY_LENGTHS = 3500**2


@dataclass
class _Process:
    """What this process has learned."""

    array_seconds: float = 0.0  # that the compiled engine would have saved
    has_compiled_code: bool = False
    numba_fault: str | None = None
    has_warned: bool = False


_process = _Process()


def choose_job(
    engine: str, plan: Plan, pairs: int, n_spaces: int, threads: int, make: Callable[[type[ExactJob]], ExactJob]
) -> ExactJob:
    """`make` readies the plan for an engine. `pairs` are those of one space."""
    if engine == "auto":
        engine = check_choice(os.environ.get("CORANK_ENGINE") or "auto", "CORANK_ENGINE", ENGINES)
    if engine == "array":
        return make(ArrayJob)
    if engine == "compiled":
        may_load = may_compile = True
    elif plan.needs.lengths:
        # Sums of distances differ between the engines in their last bits, so the same call always gets the same one.
        may_load = may_compile = pairs > _MOST_PAIRS_FOR_ARRAY_LENGTHS
    else:
        saving = _process.array_seconds + 1e-9 * RANKING_COST * pairs * n_spaces / threads
        may_load, may_compile = _process.has_compiled_code or saving > _SECONDS_TO_LOAD, saving > _SECONDS_TO_COMPILE
    if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
        _refuse_if_asked_for(engine, "NUMBA_DISABLE_JIT is set")
    elif _has_numba() and may_load and (job := _compiled(make, pairs // plan.n, may_compile)):
        return job
    elif fault := _process.numba_fault:
        _refuse_if_asked_for(engine, fault)
        if not _process.has_warned:
            _process.has_warned = True
            warn(
                f"The compiled engine cannot run: {fault}. The numbers are the same, but large jobs are slower. "
                "Install the Numba that corank's constraints.txt names.",
                RuntimeWarning,
            )
    return make(ArrayJob)


def _refuse_if_asked_for(engine: str, fault: str) -> None:
    if engine == "compiled":
        raise InputError(f'The compiled engine cannot run: {fault}. Pass engine="array".')


def _has_numba() -> bool:
    try:
        if not importlib.util.find_spec("numba"):
            _process.numba_fault = "Numba is not installed"
    except ImportError as error:
        _process.numba_fault = str(error)
    return not _process.numba_fault


def _compiled(make: Callable[[type[ExactJob]], ExactJob], n_queries: int, may_compile: bool) -> ExactJob | None:
    """None if its kernels are not on disk and may not be compiled, or if Numba fails."""
    try:
        from corank._engines.compiled.cache import NotCachedError, only_from_disk
        from corank._engines.compiled.job import CompiledJob

        try:
            with only_from_disk(not may_compile):
                job = _rehearsed(make(CompiledJob), n_queries)
        except NotCachedError:
            return None
    except (InputError, MemoryError):
        raise
    except Exception as error:
        _rehearsed(make(ArrayJob), n_queries)  # raises too, if the fault is in the user's own metric
        _process.numba_fault = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        return None
    _process.has_compiled_code = True
    return job


def _rehearsed(job: ExactJob, n_queries: int) -> ExactJob:
    with single_threaded_blas():
        job.rehearse(n_queries)
    return job


@contextmanager
def counting_time(job: ExactJob) -> Iterator[None]:
    """Many small jobs repay compiling as one large job does."""
    started = time.perf_counter()
    yield
    if isinstance(job, ArrayJob):
        _process.array_seconds += time.perf_counter() - started
