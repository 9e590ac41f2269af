"""The parts of a diagnosis."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

from corank._core.types import Array
from corank._results.values import Frozen


class ReadOnlyDict(dict[str, Any]):
    """A dict to `json` and to `isinstance`, which a mapping proxy is not."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("A result cannot be changed. Copy it with dict() first.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


@dataclass(frozen=True)
class Claim:
    """The answer to one question that people ask of a picture.

    Attributes
    ----------
    verdict
        "yes" if the evidence shows it, "partly" or "no" if there are faults, and "unknown" if it cannot be told.
    text
        The reason for the verdict.
    evidence
        The figures behind it, by name.
    question
        What was asked.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(400, 2))
    >>> torn = data + 6 * (data[:, :1] > 0)
    >>> claim = corank.diagnose(data, torn).claims["clusters"]
    >>> claim.question, claim.verdict
    ('Are the gaps real, and is each island one group?', 'no')
    """

    verdict: str
    text: str
    evidence: dict[str, float]
    question: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "evidence", ReadOnlyDict(self.evidence))


@dataclass(frozen=True, eq=False)
class Mark(Frozen):
    """One of the groups that a finding speaks of.

    Attributes
    ----------
    name
        The name of the group.
    rows
        Its rows, as positions in the input.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(400, 2))
    >>> torn = data + 6 * (data[:, :1] > 0)
    >>> [mark.name for mark in corank.diagnose(data, torn).findings[0].marks]
    ['island 1', 'island 2']
    """

    name: str
    rows: Array = field(repr=False)


@dataclass(frozen=True, eq=False)
class Finding(Frozen):
    """One fault of a picture.

    Attributes
    ----------
    kind, title
        The kind of fault, as a name such as "split" and in plain words.
    groups
        The names of the islands or classes that it is about.
    rows
        The rows that are at fault, as positions in the input.
    severity
        From 0 to 1: its strength, times the fourth root of the share of the points that it touches.
    text, evidence
        The fault in a sentence, and the figures behind it by name.
    remedy
        What to do about it.
    marks
        The rows of each group that the sentence speaks of, those that are hidden in the picture too.
    links, links_mean
        Pairs of rows that show the fault when they are joined by lines, and what those lines mean.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(400, 2))
    >>> torn = data + 6 * (data[:, :1] > 0)
    >>> finding = corank.diagnose(data, torn).findings[0]
    >>> finding.kind, finding.groups
    ('split', ('island 1', 'island 2'))
    """

    kind: str
    groups: tuple[str, ...]
    rows: Array = field(repr=False)
    severity: float
    text: str
    evidence: dict[str, float]
    title: str = field(repr=False)
    remedy: str = field(repr=False)
    marks: tuple[Mark, ...] = field(repr=False)
    links: Array = field(repr=False)
    links_mean: str = field(repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "evidence", ReadOnlyDict(self.evidence))
