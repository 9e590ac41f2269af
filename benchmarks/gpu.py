"""Exact scores on a GPU, beside plain PyTorch and the compiled engine: python benchmarks/gpu.py [DEVICE ...]

The data is made here, so that this runs on any GPU machine: 30 clusters in 50 columns, drawn by their first two.
"""

import sys
import time
import warnings
from contextlib import suppress

import numpy as np

import corank

K, SMALL, LARGE = 20, 100_000, 1_000_000
AIMS = {"k = 20": 120, "every k": 600}  # seconds, at a million points
SECONDS_BEFORE_EXTRAPOLATING = {"k = 20": 150, "every k": 20}


class EnoughError(Exception):
    pass


def clusters(n):
    random = np.random.default_rng(0)
    data = 2 * random.normal(size=(30, 50))[random.integers(30, size=n)] + random.normal(size=(n, 50))
    data = (data / np.sqrt(np.arange(1, 51))).astype(np.float32)
    return data, data[:, :2].copy()


def timed(data, embedding, patience, **options):
    """Seconds and trustworthiness. A run that outlasts the patience is stopped, and its time is extrapolated."""
    share = 0.0

    def watch(done, total):
        nonlocal share
        share = done / total
        if time.perf_counter() - started > patience and 0 < share < 1:
            raise EnoughError

    corank.analyze(data[:5000], embedding[:5000], **options)  # loads or compiles the kernels
    value, started = None, time.perf_counter()
    with suppress(EnoughError):
        value = corank.analyze(data, embedding, progress=watch, **options).trustworthiness(K)
    return (time.perf_counter() - started) / share, value, share


def plain_pytorch(data, embedding):
    """Trustworthiness alone, from float32 `cdist` and `argsort`, so with inexact ranks."""
    import torch

    def trustworthiness(n):
        high, low, penalty = torch.tensor(data[:n], device="cuda"), torch.tensor(embedding[:n], device="cuda"), 0
        for rows in torch.arange(n, device="cuda").split(2000):
            order = torch.cdist(high[rows], high).argsort(1)
            ranks = torch.empty_like(order).scatter_(1, order, torch.arange(n, device="cuda").expand_as(order))
            drawn = torch.cdist(low[rows], low).argsort(1)[:, 1 : K + 1]
            penalty += (ranks.gather(1, drawn) - K).clamp(min=0).sum()
        return 1 - 2 * int(penalty) / (n * K * (2 * n - 3 * K - 1))

    trustworthiness(5000)
    started = time.perf_counter()
    value = trustworthiness(len(data))
    seconds = time.perf_counter() - started
    torch.cuda.empty_cache()
    return seconds, value, 1


def show(name, n, seconds, value, share, aim=None):
    outcome = f"trustworthiness {value:.10f}" if value is not None else f"extrapolated from {share:.1%} of the queries"
    verdict = f"; aim {aim} s: {'met' if seconds <= aim else 'MISSED'}" if aim else ""
    print(f"{name:28} {n:>9,} {seconds:8.1f} s  {outcome}{verdict}", flush=True)


def main(devices):
    warnings.simplefilter("ignore", corank.InputWarning)
    depths = {"k = 20": {"max_k": K}, "every k": {}}
    small, large = clusters(SMALL), clusters(LARGE)
    if any(device.startswith("torch") for device in devices):
        import torch

        print(torch.cuda.get_device_name())
        show("cdist and argsort", SMALL, *plain_pytorch(*small))
    for depth, options in depths.items():
        show(f"compiled, {depth}", SMALL, *timed(*small, 20, engine="compiled", **options))
        show(f"compiled, {depth}", LARGE, *timed(*large, 10, engine="compiled", **options))
    for device in devices:
        for depth, options in depths.items():
            show(f"{device}, {depth}", SMALL, *timed(*small, 20, device=device, **options))
            patience = SECONDS_BEFORE_EXTRAPOLATING[depth] if device == devices[0] else 10
            show(f"{device}, {depth}", LARGE, *timed(*large, patience, device=device, **options), AIMS[depth])
        if device.startswith("torch"):
            torch.cuda.empty_cache()


if __name__ == "__main__":
    main(sys.argv[1:] or ["torch:cuda"])
