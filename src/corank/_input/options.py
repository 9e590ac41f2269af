"""Checks of single options. Each refusal gives the valid values."""

import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from corank._errors import InputError
from corank._scheduling.progress import Progress
from corank._scheduling.scheduler import Scheduler
from corank._spaces.choose import METRIC_ALIASES, SCIPY_METRICS, TUNED_METRICS, Metric

DEFAULT_K = 20


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_whole(value: Any, option: str, low: int, high: int | None = None, reason: str = "") -> int:
    if not _is_whole(value) or value < low or (high is not None and value > high):
        valid = f"of {low} or more" if high is None else f"from {low} to {high}"
        shown = value.item() if isinstance(value, np.generic) else value
        raise InputError(f"{option} must be a whole number {valid}{reason}; got {shown!r}.")
    return int(value)


def check_choice(value: Any, option: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {option} {value!r}. Choose from: {', '.join(choices)}.")
    return value


def check_metric(metric: Any, option: str) -> Metric:
    if callable(metric):
        return metric
    if isinstance(metric, str):
        metric = METRIC_ALIASES.get(metric.lower(), metric.lower())
    if metric == "angular":
        raise InputError(
            f'corank has no angular metric. Pass {option}="cosine", which ranks neighbors in the same order.'
        )
    return check_choice(metric, option, (*TUNED_METRICS, "precomputed", *SCIPY_METRICS))


def as_several(value: Any) -> list[Any]:
    """One value or several, as a list."""
    several = isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "shape", None) != ()
    return list(value) if several else [value]


def check_local_k(local_k: Any, n: int, max_k: int | None) -> tuple[int, ...]:
    if local_k is None:
        return (min(DEFAULT_K, n // 2, max_k or n),)
    reason = f" for {n} points" if max_k is None else ", which is max_k"
    chosen = {check_whole(k, "local_k", 1, max_k or n - 1, reason) for k in as_several(local_k)}
    if not chosen:
        raise InputError("local_k is empty. Give at least one k, or None for the default.")
    return tuple(sorted(chosen))


def check_scheduler(n_jobs: Any, client: Any, progress: Progress) -> Scheduler:
    if not _is_whole(n_jobs) or n_jobs == 0:
        raise InputError(f"n_jobs must be a number of threads, 1 or more, or -1 for every core; got {n_jobs!r}.")
    if client is not None and not hasattr(client, "scatter"):
        raise InputError(f"client must be a dask.distributed.Client or None; got {client!r}.")
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise InputError(f"progress must be None, True, False or a function of (done, total); got {progress!r}.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return Scheduler(int(n_jobs) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs)), client, progress)
