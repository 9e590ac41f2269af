"""Arrays and texts as the page holds them: compressed, in base64. `scripts/data.js` reads them back."""

import base64
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core.types import Array, Floats
from corank._results import text

_EFFORT = 4  # of zlib's nine levels. More takes several times as long, and gains little on these arrays
_UNITS = 10_000  # in a score of 1, since `text.number` gives four decimals
_WHOLE_IN_FLOAT32 = 2**24


@dataclass(frozen=True)
class Packed:
    type: str  # "json", or NumPy's code for the numbers
    base64: str


def _packed(kind: str, content: bytes) -> Packed:
    return Packed(kind, base64.b64encode(zlib.compress(content, _EFFORT)).decode())


def pack_json(value: Any) -> Packed:
    return _packed("json", json.dumps(value, allow_nan=False, separators=(",", ":")).encode())


def pack_array(array: Array, kind: str) -> Packed:
    """All first bytes, then all second bytes and so on, which compress better than whole numbers in turn."""
    numbers = np.ascontiguousarray(array, f"<{kind}").reshape(-1)
    return _packed(kind, numbers.view(np.uint8).reshape(-1, numbers.itemsize).T.tobytes())


def pack_counts(array: Array) -> Packed:
    return pack_array(array, f"u{np.min_scalar_type(int(array.max(initial=0))).itemsize}")


def in_units(values: Floats) -> Floats:
    """Whole ten-thousandths, with the digits of `text.number`. The page never rounds, so it cannot disagree."""
    scaled = np.asarray(values, float) * _UNITS
    whole = np.rint(scaled)
    with np.errstate(invalid="ignore"):
        is_close_call = np.abs(np.abs(scaled - whole) - 0.5) < 1e-6
        is_close_call |= np.isfinite(scaled) & (np.abs(scaled) >= _UNITS**2)  # printed with fewer digits
    distinct, places = np.unique(values[is_close_call], return_inverse=True)
    whole[is_close_call] = np.rint([float(text.number(value)) * _UNITS for value in distinct])[places]
    return whole


def pack_scores(values: Floats) -> Packed:
    units = in_units(values)
    return pack_array(units, "f8" if (np.abs(units) > _WHOLE_IN_FLOAT32).any() else "f4")


def _parts(value: Any) -> Iterator[Packed]:
    if isinstance(value, Packed):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _parts(each)


def parts_of(value: Any) -> list[Packed]:
    """All that is packed within lists and dicts. What pictures have in common is there once."""
    return list(dict.fromkeys(_parts(value)))


def weight(value: Any) -> int:
    return sum(len(part.base64) for part in parts_of(value))


def digest(value: Any) -> int:
    """A number that tells one payload from another."""
    return zlib.crc32(json.dumps(value, default=lambda part: zlib.crc32(part.base64.encode())).encode())
