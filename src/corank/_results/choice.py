"""Which of several pictures of the same data is the most honest. docs/draw.md states the rule."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Self, TypeVar

import numpy as np

from corank._results.diagnosis import Diagnosis

Name = TypeVar("Name")

SAME_SEVERITY = 0.1  # one seed and the next differ by about this much


@dataclass(frozen=True)
class Standing:
    false_gaps: float
    severity: float  # of the worst finding of each other kind, added up
    area: float  # under R_NX

    @classmethod
    def of(cls, diagnosis: Diagnosis | None, area: float) -> Self:
        findings, worst = diagnosis.findings if diagnosis else (), dict[str, float]()
        for finding in (each for each in findings if each.kind != "split"):
            worst[finding.kind] = max(finding.severity, worst.get(finding.kind, 0))
        false_gaps = sum(max(1, len(each.groups) - 1) for each in findings if each.kind == "split")
        return cls(false_gaps, sum(worst.values()), area)

    @classmethod
    def mean(cls, standings: Sequence[Self]) -> Self:
        return cls(*np.mean(list(map(astuple, standings)), axis=0).tolist())


def most_honest(standings: Mapping[Name, Standing]) -> Name:
    """The fewest false gaps, then the mildest other findings, then the largest area.

    A picture that shows nothing has no false gap, so the caller leaves out those that keep too little.
    """
    fewest = min(each.false_gaps for each in standings.values())
    left = {name: each for name, each in standings.items() if each.false_gaps == fewest}
    mildest = min(each.severity for each in left.values())
    return max(
        (name for name in left if left[name].severity <= mildest + SAME_SEVERITY), key=lambda name: left[name].area
    )
