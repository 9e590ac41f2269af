"""Whether two groups are apart in the data."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from corank._core.docstrings import documented
from corank._core.printable import printable
from corank._core.types import Floats
from corank._results import text
from corank._results.findings import ReadOnlyDict

# What each verdict means for a gap that a picture shows, the most worrying first.
GAP_OF_VERDICT = {"continuous": "false", "unknown": "unknown", "touching": "exaggerated", "separate": "real"}
FIGURES = {
    "separation": "the distance between the two sides, in standard deviations",
    "thinning": "the links across the border, over those across a cut inside",
    "isolation": "the distance to neighbors, over the neighbors' own",
}


class Estimate(ReadOnlyDict):
    """A figure with its interval. `value`, `low` and `high` are both attributes and keys."""

    def __init__(self, value: float, low: float, high: float) -> None:
        super().__init__(value=float(value), low=float(low), high=float(high))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self.values())

    value = property(lambda self: self["value"])
    low = property(lambda self: self["low"])
    high = property(lambda self: self["high"])


@dataclass(frozen=True, eq=False, repr=False)
class Gap:
    """What the data has between two groups. `corank.between` and `Diagnosis.between` make it.

    Attributes
    ----------
    names, sizes
        The two groups' names, and how many rows each has.
    verdict
        "separate" if next to nothing links them, "touching" if they are linked across a real thinning, "continuous" if
        their border is a cut like any other, and "unknown" if there are too few points or the evidence is mixed.
    text
        The verdict and its reason, in one sentence.
    evidence
        The figures by name, each with its `value` and the `low` and `high` ends of its interval.
    positions
        Where each group's points at the border lie along the way from the first group to the second.
    is_direct
        If not, the two meet only by way of other points, and the evidence is that of a border on that way.

    Examples
    --------
    >>> import corank
    >>> from sklearn.datasets import load_iris
    >>> data, species = load_iris(return_X_y=True)
    >>> gap = corank.between(data, species == 0, species == 1)
    >>> gap.verdict, gap.sizes
    ('separate', (50, 50))
    """

    names: tuple[str, str]
    sizes: tuple[int, int]
    verdict: str
    text: str
    evidence: Mapping[str, Estimate]
    positions: tuple[Floats, Floats]
    is_direct: bool

    def __post_init__(self) -> None:
        positions = tuple(np.array(side, np.float32) for side in self.positions)
        for side in positions:
            side.flags.writeable = False
        object.__setattr__(self, "positions", positions)
        object.__setattr__(self, "evidence", ReadOnlyDict(self.evidence))

    def to_dict(self) -> dict[str, Any]:
        """Give everything but the positions as plain values, which `json.dumps` writes as strict JSON.

        Returns
        -------
        dict
            The attributes by name. An interval without an upper end has None there.
        """
        evidence = {
            name: {key: value if np.isfinite(value) else None for key, value in figure.items()}
            for name, figure in self.evidence.items()
        }
        return {
            "names": list(self.names),
            "sizes": list(self.sizes),
            "verdict": self.verdict,
            "text": self.text,
            "evidence": evidence,
            "is_direct": self.is_direct,
        }

    @documented()
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads."""
        from corank._core import saved

        saved.write("Gap", {}, path, saved.Annex(self.to_dict(), dict(zip("ab", self.positions, strict=True))))

    @classmethod
    def _restored(cls, described: Mapping[str, Any], positions: tuple[Floats, Floats]) -> Gap:
        evidence = {
            name: Estimate(**{key: np.inf if value is None else value for key, value in figure.items()})
            for name, figure in described["evidence"].items()
        }
        names, sizes = tuple(described["names"]), tuple(described["sizes"])
        return cls(names, sizes, described["verdict"], described["text"], evidence, positions, described["is_direct"])

    def __repr__(self) -> str:
        lines = textwrap.wrap(f"{self.verdict}: {printable(self.text)}", text.LINE_WIDTH)
        for name, figure in self.evidence.items():
            interval = f"{figure.low:,.2f} to {figure.high:,.2f}" if np.isfinite(figure.high) else "not bounded"
            lines.append(f"  {name} {figure.value:,.2f} ({interval}): {FIGURES[name]}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))
