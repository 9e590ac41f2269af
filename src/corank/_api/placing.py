"""Decide where a call runs, and bring its points to the host as far as that is needed."""

from dataclasses import replace

import numpy as np

from corank._core import shim
from corank._core.containers import is_sparse
from corank._core.devices import DEVICE_METRICS, Place, is_on_device
from corank._core.errors import warn
from corank._core.inputs import Inputs
from corank._core.options import Options


def usable_place(place: Place | None, inputs: Inputs, options: Options) -> Place | None:
    """None, and a warning, for work that only the CPU can do."""
    if place is None or (options.engine == "compiled" and options.device is None):
        return None
    others = [side for side in inputs.sides if is_sparse(side.points) or side.metric not in DEVICE_METRICS]
    if others:
        kind = "is sparse" if is_sparse(others[0].points) else "has another metric"
        reason = f"{place} ranks dense points under {', '.join(DEVICE_METRICS)}, and {others[0].argument} {kind}"
    elif options.approximate:
        reason = f"{place} gives exact scores alone, and approximate=True was passed"
    elif options.client is not None or options.engine == "compiled":
        reason = f"neither the compiled engine nor a cluster uses {place}"
    else:
        return place
    warn(f'This runs on the CPU, because {reason}. To go without this warning, pass device="cpu".')
    return None


def on_host(inputs: Inputs, *, but_the_data: bool = False) -> Inputs:
    sides = [
        replace(side, points=np.ascontiguousarray(shim.to_host(side.points)))
        if is_on_device(side.points) and (number or not but_the_data)
        else side
        for number, side in enumerate(inputs.sides)
    ]
    return replace(inputs, sides=sides)
