"""Labels and index entries as strict JSON, keeping their types."""

import datetime
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from corank._core.errors import warn

# A tag, its type, and how a value of it is written and read. Subclasses stand before their bases.
_TAGGED: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, repr, float),
    "tuple": (tuple, lambda items: [encode(item) for item in items], lambda items: tuple(map(decode, items))),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "timestamp": (datetime.datetime, datetime.datetime.isoformat, pd.Timestamp),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "timedelta": (datetime.timedelta, str, pd.Timedelta),
    "period": (pd.Period, lambda period: [str(period), period.freqstr], lambda parts: pd.Period(*parts)),
    "interval": (
        pd.Interval,
        lambda interval: encode((interval.left, interval.right, interval.closed)),
        lambda parts: pd.Interval(*decode(parts)),
    ),
}


def encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, pd.Timestamp):  # its own isoformat keeps nanoseconds
        return {"timestamp": value.isoformat()}
    for tag, (kind, write, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {tag: write(value)}
    warn(f"Labels or index entries of type {type(value).__name__} are saved as text.")
    return str(value)


def decode(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    [(tag, written)] = value.items()
    return _TAGGED[tag][2](written)


def encode_index(index: Any) -> Any:
    if index is None:
        return None
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    return [
        {"name": encode(level.name), "dtype": str(level.dtype), "values": list(map(encode, level))} for level in levels
    ]


def decode_index(written: Any) -> Any:
    if written is None:
        return None
    levels = [
        pd.Index(
            list(map(decode, level["values"])),
            level["dtype"],
            name=decode(level["name"]),
            tupleize_cols=False,
        )
        for level in written
    ]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
