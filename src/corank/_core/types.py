"""Array aliases shared by the package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]


def read_only(array: Array) -> Array:
    """A view that cannot be written, which leaves the flags of the array itself alone."""
    view = array.view()
    view.flags.writeable = False
    return view
