"""The report as a notebook's widget. `scripts/notebook.js` is the page's end of it, and `frame.js` the notebook's."""

import base64
from importlib.resources import files
from typing import Any

import anywidget
import numpy as np
import traitlets

from corank._core.containers import is_from
from corank._core.selection import Selector
from corank._core.types import Array, read_only
from corank._report.groupings import classes_of, islands_of
from corank._report.subject import Subject


def _as_bits(rows: Array, widget: "Widget") -> str:
    """A bit for each row stays far below the size of message that Jupyter takes from a browser."""
    is_selected = np.zeros(widget._n, bool)
    is_selected[rows] = True
    return base64.b64encode(np.packbits(is_selected).tobytes()).decode()


def _from_bits(bits: str, widget: "Widget") -> Array:
    return np.flatnonzero(np.unpackbits(np.frombuffer(base64.b64decode(bits), np.uint8)))


class _Rows(traitlets.TraitType[Array, Any]):
    """It takes a group in any way that `Diagnosis.between` does, and holds its positions."""

    default_value = read_only(np.zeros(0, np.int64))

    def validate(self, widget: "Widget", group: Any) -> Array:
        if isinstance(group, list | tuple | set | range | np.ndarray) or is_from(group, "pandas", "Series"):
            values = np.asarray(list(group) if isinstance(group, set) else group)
            if not values.size or (values.dtype == bool and values.shape == (widget._n,) and not values.any()):
                group = None
        return self.default_value if group is None else read_only(widget._selector.one(group, "the selection").points)


class Widget(anywidget.AnyWidget):
    """Made by `corank.widget`. `selection` holds the positions of the selected rows, in order."""

    _esm = (files(__package__) / "frame.js").read_text("utf-8")
    _frame = traitlets.Dict().tag(sync=True)
    _html = traitlets.Unicode().tag(sync=True)
    selection = _Rows().tag(sync=True, to_json=_as_bits, from_json=_from_bits)

    def __init__(self, subject: Subject, html: str, frame: dict[str, str]) -> None:
        self._n = subject.first.n
        diagnosis = subject.diagnoses.get(subject.main)
        named = {
            str(name): (codes[: self._n], code)
            for names, codes in filter(None, [islands_of(diagnosis) if diagnosis else None, classes_of(subject)])
            for code, name in enumerate(names)
        }
        self._selector = Selector(named, np.arange(self._n), self._n, subject.first._readout.index)
        super().__init__(_html=html, _frame=frame)

    def __repr__(self) -> str:
        return f"<corank widget: {len(self.selection):,} of {self._n:,} rows selected>"
