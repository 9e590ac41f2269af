"""A column of metadata as codes, and what it holds on one side of a gap, in words."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corank._core.errors import counted
from corank._core.labels import Labels
from corank._core.types import Array
from corank._results.text import shortened

# Nothing in its values tells a clustering from a batch that makes the same groups, so its name has to.
_MADE_FROM_THE_DATA = re.compile(
    r"leiden|louvain|k[-_ ]?means|dbscan|phenograph|snn_res|^(seurat[-_ .]?)?cluster(s|ing)?([-_ .]?(id|label|\d+)s?)?$"
    r"|^(x_)?(umap|t-?sne|pacmap|pca?)[-_ .]?([0-9]+|[xyz])$",
    re.IGNORECASE,
)
_ORDERED_KINDS = ("integer", "floating", "mixed-integer-float", "decimal", "datetime", "date", "timedelta", "period")
_DATE = re.compile(r"\d{4}-\d\d-\d\d\b")  # A file has dates as text, which in this form sorts as they do.
_MOST_VALUES_SHOWN, _LONGEST_VALUE = 3, 40
# A rarer value says little of its side, and may be someone's name or number.
_SHARE_TO_BE_SHOWN, _ROWS_TO_BE_SHOWN = 0.1, 3


@dataclass(frozen=True, eq=False)
class Column:
    name: Any
    codes: Array  # 0 where the value is missing, and else its place in `values`, counting from 1
    values: pd.Index  # sorted, if `is_ordered`
    is_ordered: bool
    note: str  # why it cannot be a cause: "identifier", "derived" or "labels". Empty if it can

    def counts(self, points: Array) -> Array:
        return np.bincount(self.codes[points], minlength=len(self.values) + 1)

    def value(self, code: int) -> str:
        return _in_words(self.values[code - 1]) if code else "missing"

    def main_values(self, counts: Array) -> str:
        """As in "B (80%), A (15%)", or "412 values" where none is common."""
        fewest = max(_SHARE_TO_BE_SHOWN * counts.sum(), min(_ROWS_TO_BE_SHOWN, counts.sum()))
        common = np.flatnonzero(counts >= fewest) if self.note != "identifier" else np.zeros(0, int)
        main = common[np.argsort(-counts[common], kind="stable")][:_MOST_VALUES_SHOWN]
        shown = ", ".join(f"{self.value(code)} ({counts[code] / counts.sum():.0%})" for code in main)
        return shown or counted(int(np.count_nonzero(counts)), "value")

    def middle_half(self, counts: Array) -> str:
        """As in "mostly 1.2 to 3.4", from the first quartile to the third."""
        known = counts[1:].cumsum()
        if not known[-1]:
            return self.main_values(counts)
        quartiles = dict.fromkeys(map(self.value, 1 + known.searchsorted([known[-1] / 4, known[-1] * 3 / 4])))
        missing = counts[0] / counts.sum()
        return "mostly " + " to ".join(quartiles) + f", missing ({missing:.0%})" * bool(missing >= _SHARE_TO_BE_SHOWN)


def coded(name: Any, values: pd.Series, labels: Labels | None, is_derived: bool) -> Column:
    try:
        codes, found = pd.factorize(values)
    except TypeError:  # Lists and dicts have no hash.
        codes, found = pd.factorize(values.map(str, na_action="ignore"))
    kind = pd.api.types.infer_dtype(found).removesuffix("64")
    is_ordered = len(found) > 0 and (kind in _ORDERED_KINDS or (kind == "string" and all(map(_DATE.match, found))))
    try:
        order = found.argsort()
    except TypeError:  # Text and numbers, or times with and without a zone, have no common order.
        order, is_ordered = found.astype(str).argsort(), False
    codes, found = np.append(order.argsort() + 1, 0).astype(np.int32)[codes], found[order]
    if is_derived or _MADE_FROM_THE_DATA.search(str(name)):
        note = "derived"
    elif 1 < len(found) == np.count_nonzero(codes) and (not is_ordered or _are_serial_numbers(found)):
        note = "identifier"
    else:
        note = "labels" if labels and _repeats(labels, codes, found) else ""
    return Column(name, codes, found, is_ordered and note != "identifier", note)


def _are_serial_numbers(found: pd.Index) -> bool:
    """Whole numbers in mostly even steps. Rows that are sorted by class would make those look like a cause."""
    if not pd.api.types.is_numeric_dtype(pd.Series(found).infer_objects()):
        return False
    numbers = found.to_numpy(np.float64)
    if not np.isfinite(numbers).all() or (numbers != numbers.round()).any():
        return False
    steps = np.diff(numbers)
    return bool(np.mean(steps == steps.min()) >= 0.5)


def _repeats(labels: Labels, codes: Array, found: pd.Index) -> bool:
    """Clusters 0 and 1 may well be batches 0 and 1, so only classes with names show that a column is their copy."""
    if len(found) > len(labels.classes) or all(str(each).lstrip("-").isdigit() for each in labels.classes):
        return False
    places = {str(value): code for code, value in enumerate(found, 1)}
    return np.array_equal(np.array([*(places.get(str(each), -1) for each in labels.classes), 0])[labels.codes], codes)


def _in_words(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1000 <= abs(float(value)) < 1e15 else f"{value:.4g}"
    return shortened(str(value).removesuffix(" 00:00:00"), _LONGEST_VALUE)
