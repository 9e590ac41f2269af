"""The report as a notebook's widget. `scripts/notebook.js` is the page's end of it, and `frame.js` the notebook's."""

import base64
from importlib.resources import files
from typing import Any

import anywidget
import numpy as np
import traitlets

from corank._core.errors import InputError
from corank._core.types import Array, read_only
from corank._report.page import FRAME, page_of
from corank._report.subject import Subject


def _as_bits(rows: Array, widget: "Widget") -> str:
    """A bit for each row stays far below the size of message that Jupyter takes from a browser."""
    is_selected = np.zeros(widget._subject.first.n, bool)
    is_selected[rows] = True
    return base64.b64encode(np.packbits(is_selected).tobytes()).decode()


def _from_bits(bits: str, widget: "Widget") -> Array:
    return np.flatnonzero(np.unpackbits(np.frombuffer(base64.b64decode(bits), np.uint8)))


class Widget(anywidget.AnyWidget):
    """Made by `corank.widget`. `selection` holds the positions of the selected rows, in order."""

    _esm = (files(__package__) / "frame.js").read_text("utf-8")
    _frame = traitlets.Dict(FRAME).tag(sync=True)
    _html = traitlets.Unicode().tag(sync=True)
    selection = traitlets.Any(read_only(np.zeros(0, np.int64))).tag(sync=True, to_json=_as_bits, from_json=_from_bits)

    def __init__(self, subject: Subject, hover: Any) -> None:
        self._subject = subject
        super().__init__(_html=page_of(subject, hover, is_widget=True).html)

    @traitlets.validate("selection")
    def _as_rows(self, proposal: Any) -> Array:
        n, chosen = self._subject.first.n, np.atleast_1d([] if proposal.value is None else proposal.value)
        if chosen.dtype == bool and chosen.shape == (n,):
            chosen = np.flatnonzero(chosen)
        if chosen.size and (
            chosen.ndim > 1 or chosen.dtype.kind not in "iu" or not 0 <= chosen.min() <= chosen.max() < n
        ):
            raise InputError(f"selection must be a mask of the {n:,} rows, or positions from 0 to {n - 1:,}.")
        return read_only(np.unique(chosen).astype(np.int64))

    def __repr__(self) -> str:
        return f"<corank widget: {len(self.selection):,} of {self._subject.first.n:,} rows selected>"
