"""`count_below` on a GPU, reading each value once. Triton comes with PyTorch for CUDA on Linux."""

from typing import Any

import torch
import triton
import triton.language as tl

_TILE = 1024  # values that one warp holds in its registers


@triton.jit  # type: ignore[untyped-decorator]
def _count_tile(values, limits, counts, n, tiles, width, TILE: tl.constexpr):  # type: ignore[no-untyped-def]
    number = tl.program_id(0).to(tl.int64)
    row, columns = number // tiles, number % tiles * TILE + tl.arange(0, TILE)
    own = tl.load(values + row * n + columns, mask=columns < n, other=float("inf"))
    for slot in range(width):
        tl.store(counts + number * width + slot, tl.sum((own < tl.load(limits + row * width + slot)).to(tl.int32)))


def count_in_tiles(values: Any, limits: Any) -> Any:
    (rows, n), width = values.shape, limits.shape[1]
    tiles = triton.cdiv(n, _TILE)
    counts = torch.empty((rows, tiles, width), dtype=torch.int32, device=values.device)
    with torch.cuda.device(values.device):
        _count_tile[rows * tiles,](
            values.contiguous(), limits.contiguous(), counts, n, tiles, width, _TILE, num_warps=1
        )
    return counts.sum(1, dtype=torch.int32).long()
