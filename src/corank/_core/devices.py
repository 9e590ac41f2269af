"""Where the array engine runs, if not in NumPy: which library, and which of its devices."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core import shim
from corank._core.containers import is_from
from corank._core.errors import InputError, first_few
from corank._core.metrics import GEOMETRIC_METRICS

DEVICE_METRICS = (*GEOMETRIC_METRICS, "dot")

_NAME = re.compile(r"(?:(torch|cupy):)?(cpu|cuda)(?::(\d+))?")


@dataclass(frozen=True)
class Place:
    xp: Any
    device: Any

    def take_in(self, points: Any) -> Any:
        if not isinstance(points, np.ndarray) and shim.namespace(points) is not self.xp:
            points = shim.to_host(points)
        return shim.on(self.xp, self.device, points)

    def __str__(self) -> str:
        return f"cuda:{self.device.id}" if is_from(self.device, "cupy.cuda", "Device") else str(self.device)


def is_on_device(value: Any) -> bool:
    """Whether it is a dense array of real numbers that the engine can use where it is."""
    if shim.is_tensor(value):
        is_plain = value.layout == sys.modules["torch"].strided and not (value.is_nested or value.is_quantized)
        return bool(value.is_cuda and is_plain and not value.is_complex())
    return (shim.is_cupy(value) and value.dtype.kind != "c") or _is_pretend(value)


def _is_pretend(value: Any) -> bool:
    """The standard's own test library has devices that need no hardware."""
    return type(value).__module__.startswith("array_api_strict.")


def working_where(arrays: Iterable[Any]) -> AbstractContextManager[Any]:
    """For checking input where it lives, which need not be where it will be ranked."""
    devices = [each.device for each in arrays if is_on_device(each)]
    of_cupy = {device.id: device for device in devices if is_from(device, "cupy.cuda", "Device")}
    if len(of_cupy) > 1:
        raise InputError(f"The CuPy arrays are on the GPUs {first_few(sorted(of_cupy))}. Copy them to one of those.")
    return shim.working_on(next(iter([*of_cupy.values(), *devices]), None))


def find_place(device: Any, arrays: Iterable[Any]) -> Place | None:
    """For the `device` option: by default, where the first array that is on a device lives. None is the host."""
    resident = next((Place(shim.namespace(each), each.device) for each in arrays if is_on_device(each)), None)
    if device is None:
        return resident
    if is_from(device, "cupy.cuda", "Device"):
        device = f"cupy:cuda:{device.id}"
    asked = str(device).lower()
    if asked.startswith("mps"):
        raise InputError(f'The device "{asked}" has no float64, which exact ranks need. Pass device="cpu".')
    if not (match := _NAME.fullmatch(asked)) or match.groups()[:2] == ("cupy", "cpu"):
        raise InputError(
            f'Unknown device {asked!r}. Choose "cpu", "cuda" or "cuda:1", perhaps after "torch:" or "cupy:".'
        )
    library, kind, number = match.groups()
    if kind == "cpu" and not library:
        return None
    if resident and asked == "cuda":
        return resident
    libraries = [library] if library else sorted(("torch", "cupy"), key=lambda name: name not in sys.modules)
    lacks = []
    for name in libraries:
        if not importlib.util.find_spec(name):
            lacks.append(f"{name} is not installed")
        elif isinstance(place := _place_in(name, kind, None if number is None else int(number)), Place):
            return place
        else:
            lacks.append(f"{name} finds {place} CUDA device{'s' * (place != 1)}")
    raise InputError(f'The device "{asked}" is not there: {", and ".join(lacks)}. Pass device="cpu".')


def _place_in(library: str, kind: str, number: int | None) -> Place | int:
    """Or else the number of its GPUs."""
    native, xp = importlib.import_module(library), importlib.import_module(f"array_api_compat.{library}")
    if kind == "cpu":
        return Place(xp, native.device("cpu"))
    if library == "torch":
        count = native.cuda.device_count()
    else:
        count = native.cuda.runtime.getDeviceCount() if native.cuda.is_available() else 0
    if (number or 0) >= count:
        return int(count)
    if library == "cupy":
        return Place(xp, native.cuda.Device(number))
    return Place(xp, native.device("cuda", native.cuda.current_device() if number is None else number))
