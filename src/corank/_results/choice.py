"""Which of several pictures of the same data is the most honest. docs/draw.md states the rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Self, TypeVar

import numpy as np

from corank._results.diagnosis import Diagnosis

Name = TypeVar("Name")

# Findings are rough figures, and so is the count of tears where some must remain. Smaller differences are level.
SAME_SEVERITY, SAME_FALSE_GAPS = 0.1, 1.5


@dataclass(frozen=True)
class Standing:
    false_gaps: float
    severity: float  # of the worst finding of each kind, added up
    area: float  # under R_NX
    narrowed_gaps: float = 0  # real ones, of a picture that it would replace

    @classmethod
    def of(cls, diagnosis: Diagnosis | None, area: float, narrowed_gaps: int = 0) -> Self:
        findings, worst = diagnosis.findings if diagnosis else (), dict[str, float]()
        for finding in findings:
            worst[finding.kind] = max(finding.severity, worst.get(finding.kind, 0))
        false_gaps = sum(max(1, len(each.groups) - 1) for each in findings if each.kind == "split")
        return cls(false_gaps, sum(worst.values()), area, narrowed_gaps)

    @classmethod
    def mean(cls, standings: Sequence[Self]) -> Self:
        return cls(*np.mean(list(map(astuple, standings)), axis=0).tolist())


def most_honest(standings: Mapping[Name, Standing]) -> Name:
    """A picture that shows nothing has no false gap, so the caller leaves out those that keep too little."""
    return next(name for name, reason in why_not_chosen(standings).items() if not reason)


def why_not_chosen(standings: Mapping[Name, Standing]) -> dict[Name, str]:
    """Each step leaves out the pictures that are clearly worse than the best of those left. One gets no reason."""
    steps: list[tuple[str, Callable[[Standing], float], Callable[[float], float]]] = [
        ("more false gaps", lambda each: each.false_gaps, lambda least: SAME_FALSE_GAPS * least),
        ("narrows real gaps", lambda each: each.narrowed_gaps, lambda least: least),
        ("worse findings", lambda each: each.severity, lambda least: least + SAME_SEVERITY),
    ]
    reasons, left = dict[Name, str](), dict(standings)
    for reason, badness, limit in steps:
        most = limit(min(map(badness, left.values())))
        reasons |= {name: reason for name, each in left.items() if badness(each) > most}
        left = {name: each for name, each in left.items() if name not in reasons}
    best = max(left, key=lambda name: left[name].area)
    return reasons | dict.fromkeys(left, "smaller area") | {best: ""}
