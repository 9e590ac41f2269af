"""What a quality gate found."""

import os
import textwrap
from dataclasses import dataclass
from typing import Any, Self

from corank._core.docstrings import documented
from corank._core.errors import counted
from corank._core.printable import printable
from corank._results import text


@dataclass(frozen=True)
class Check:
    """One score, or the share of dropped rows, held to one limit.

    Attributes
    ----------
    option : str
        The argument that set the limit: "fail_under", "max_drop" or "max_dropped".
    passed : bool
        Whether the limit was met. An estimate meets it only if its whole interval does.
    value, limit : float
        The score, which is NaN if it is undefined, and the limit.
    message : str
        The check in one sentence.
    embedding, measure, k, candidates
        Which score it is. Each is None where it does not apply.
    label
        The class, "(unlabeled)" for the rows without one, or None for all rows.
    saved_value : float or None
        Under `max_drop`, the earlier score.
    low, high : float or None
        The 95% interval of the score, or under `max_drop` of how much worse it has become. Both are NaN if an
        estimate has none.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> [check] = corank.gate(corank.analyze(data, data[:, :2]), {"qnx@10": 0.9}).checks
    >>> check.passed, round(check.value, 2), check.limit
    (False, 0.57, 0.9)
    """

    option: str
    passed: bool
    value: float
    limit: float
    message: str
    embedding: str | None = None
    measure: str | None = None
    k: int | None = None
    candidates: int | None = None
    label: Any = None
    saved_value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, repr=False)
class Gate:
    """Whether embeddings met their limits. It is made by `gate` and `load`, and is true if they did.

    Attributes
    ----------
    checks : tuple of Check
        Every check, in the order of the embeddings and their limits.
    dropped_rows : int
        How many rows could not be ranked, and so were not judged.
    warnings : tuple of str
        What else to know about how the checks were made.

    Examples
    --------
    >>> import corank, numpy as np
    >>> data = np.random.default_rng(0).normal(size=(100, 3))
    >>> gate = corank.gate(corank.analyze(data, data[:, :2]), {"qnx@10": 0.9, "trustworthiness": 0.8})
    >>> bool(gate), len(gate.checks), len(gate.failures)
    (False, 2, 1)
    """

    checks: tuple[Check, ...]
    dropped_rows: int
    warnings: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        """Tell whether every check passed."""
        return not self.failures

    @property
    def failures(self) -> tuple[Check, ...]:
        """Return the checks that did not pass."""
        return tuple(check for check in self.checks if not check.passed)

    def __bool__(self) -> bool:
        return self.passed

    @documented()
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `corank.load` reads."""
        from corank._core import saved
        from corank._core.json_values import encode

        checks = [{name: encode(value) for name, value in vars(check).items()} for check in self.checks]
        saved.write("Gate", {}, path, saved.Annex(vars(self) | {"checks": checks}, {}))

    @classmethod
    def _restored(cls, described: dict[str, Any]) -> Self:
        from corank._core.json_values import decode

        checks = (Check(**{name: decode(value) for name, value in each.items()}) for each in described["checks"])
        return cls(tuple(checks), described["dropped_rows"], tuple(described["warnings"]))

    def __repr__(self) -> str:
        checks, failed = counted(len(self.checks), "check"), len(self.failures)
        lines = [f"The gate failed {failed:,} of {checks}." if failed else f"The gate passed {checks}."]
        for check in sorted(self.checks, key=lambda check: check.passed):
            line = f"{'pass' if check.passed else 'FAIL'}  {printable(check.message)}"
            lines.append(textwrap.fill(line, text.LINE_WIDTH, subsequent_indent=" " * 6, break_on_hyphens=False))
        return "\n".join([*lines, *(f"Warning: {printable(each)}" for each in self.warnings)])

    def _repr_html_(self) -> str:
        return text.as_html(repr(self))
