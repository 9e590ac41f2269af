"""The array engine on a GPU: blocks as large as its free memory allows, and smaller ones if that runs out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from corank._core import shim
from corank._core.containers import is_from
from corank._core.inputs import Side
from corank._core.plan import Plan
from corank._core.types import Array
from corank._engines.array.job import ArrayJob
from corank._engines.scheduling.workspace import Workspace
from corank._engines.store import Store

# The memory that a pair takes at the fullest moment.
_BYTES_TO_SELECT, _BYTES_TO_SORT = 48, 200
# A pair's time in one space, for the long-run warning. A guess, not a measurement.
_NANOSECONDS_TO_SELECT, _NANOSECONDS_TO_SORT = 0.02, 0.25
_MOST_BYTES = 40 << 30  # a larger block would hold up progress and Ctrl-C
_BYTES_WITHOUT_A_GPU = 64 << 20


@dataclass
class _Room:
    """What running out of memory has taught."""

    most_queries: int | None = None


@dataclass(frozen=True)
class DeviceJob(ArrayJob):
    _room: _Room = field(default_factory=_Room)

    @classmethod
    def of(cls, plan: Plan, sides: Sequence[Side], *arguments: Any, **options: Any) -> Self:
        with shim.working_on(sides[0].points.device):
            return super().of(plan, sides, *arguments, **options)

    def run(self, *arguments: Any, **options: Any) -> list[dict[str, Array]]:
        with shim.working_on(self.device):
            return super().run(*arguments, **options)

    @property
    def ranking_cost(self) -> float:
        if not _is_gpu(self.device):
            return super().ranking_cost
        return _NANOSECONDS_TO_SELECT if self.selects else _NANOSECONDS_TO_SORT

    def block_height(self, n_queries: int) -> int:
        per_pair = _BYTES_TO_SELECT if self.selects and not self.plan.needs.lengths else _BYTES_TO_SORT
        return max(1, min(_MOST_BYTES, _free_bytes(self.xp, self.device) * 3 // 4) // (per_pair * self.plan.n))

    def __call__(self, queries: Array, workspace: Workspace) -> list[Store]:
        if len(queries) <= (self._room.most_queries or len(queries)):
            try:
                with shim.working_on(self.device):
                    return super().__call__(queries, workspace)
            except (MemoryError, RuntimeError) as error:
                if not (isinstance(error, MemoryError) or is_from(error, "torch", "OutOfMemoryError")):
                    raise
                if len(queries) == 1:
                    raise MemoryError(
                        f"The device has too little free memory for even one query among {self.plan.n:,} points. "
                        'Free some, or pass device="cpu".'
                    ) from error
            self._room.most_queries = len(queries) // 2
        # Only here, past the handler, has the failed block let go of its arrays.
        return self._run_blocks(self._room.most_queries or 1, queries, workspace)

    def asarray(self, array: Any) -> Any:
        return shim.on(self.xp, self.device, array)


def _is_gpu(device: Any) -> bool:
    return is_from(device, "cupy.cuda", "Device") or getattr(device, "type", None) == "cuda"


def _free_bytes(xp: Any, device: Any) -> int:
    """With what the library holds but does not use."""
    if not _is_gpu(device):
        return _BYTES_WITHOUT_A_GPU
    if is_from(device, "cupy.cuda", "Device"):
        with device:
            return int(device.mem_info[0] + xp.get_default_memory_pool().free_bytes())
    return int(xp.cuda.mem_get_info(device)[0] + xp.cuda.memory_reserved(device) - xp.cuda.memory_allocated(device))
