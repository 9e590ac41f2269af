"""The parts of a diagnosis."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

from corank._core.types import Array
from corank._results.values import Frozen

KINDS = ("split", "merged", "misplaced", "size", "distance")
CLAIMS = {
    "neighbors": "Points drawn side by side are alike",
    "clusters": "Gaps are real, and what is drawn as one group is one group",
    "distances": "Groups drawn closer are more alike",
    "sizes": "A group drawn larger is more varied",
}


class ReadOnlyDict(dict[str, Any]):
    """A dict to `json` and to `isinstance`, which a mapping proxy is not."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("A result cannot be changed. Copy it with dict() first.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


@dataclass(frozen=True)
class Claim:
    """Whether something may be read from the picture: "yes", "partly", "no", or "unknown" where it does not apply."""

    verdict: str
    text: str
    evidence: dict[str, float]

    def __post_init__(self) -> None:
        object.__setattr__(self, "evidence", ReadOnlyDict(self.evidence))


@dataclass(frozen=True, eq=False)
class Finding(Frozen):
    """One fault. `rows` are positions in the input, and `severity` runs from 0 to 1."""

    kind: str
    groups: tuple[str, ...]
    rows: Array = field(repr=False)
    severity: float
    text: str
    evidence: dict[str, float]

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "evidence", ReadOnlyDict(self.evidence))


def severity(strength: float, share_of_points: float) -> float:
    """The root keeps a clear fault in a small group from vanishing."""
    return float(strength * share_of_points**0.25)
