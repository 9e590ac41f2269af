"""What a gate demands: limits on scores, on their fall since an earlier result, and on dropped rows."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

from corank._core.checks import check_choice
from corank._core.errors import InputError
from corank._measures.table import MEASURES

MAX_DROPPED = 0.01  # of the rows, unless the user allows another share

_SCORE = re.compile(r"\s*(\w+)\s*(?:@\s*(\d+)\s*(?::\s*(\d+)\s*)?)?")


@dataclass(frozen=True)
class Limit:
    name: str  # of a measure, or "recall"
    k: int | None  # None for a measure that has one means each local_k
    candidates: int | None
    value: float

    @classmethod
    def of(cls, score: Any, value: Any, option: str) -> Self:
        """`score` has the form NAME[@K[:CANDIDATES]]."""
        if not (match := isinstance(score, str) and _SCORE.fullmatch(score)):
            raise InputError(f"{option} takes NAME=VALUE or NAME@K=VALUE, as for qnx@10; got the name {score!r}.")
        if not _is_number(value):
            raise InputError(f"{option} needs a number as the limit of {score}; got {value!r}.")
        name = check_choice(match[1].lower(), "measure", (*MEASURES, "recall"))
        k, candidates = (None if each is None else int(each) for each in match.group(2, 3))
        limit = cls(name, k, candidates, float(value))
        if name != "recall" and MEASURES[name].direction is None:
            raise InputError(f"{option} cannot use {name}: neither higher nor lower is better.")
        if k is not None and not limit.takes_k:
            raise InputError(f"{name} takes no k; got {score!r}.")
        if candidates is not None and name != "recall":
            raise InputError(f"Only recall takes candidates, as in recall@10:40; got {score!r}.")
        return limit

    @property
    def takes_k(self) -> bool:
        return self.name == "recall" or MEASURES[self.name].takes_k

    @property
    def needs(self) -> tuple[str, ...]:
        return () if self.name == "recall" else MEASURES[self.name].needs

    @property
    def sign(self) -> int:
        """1 if higher is better, and -1 if lower is."""
        return 1 if self.name == "recall" or MEASURES[self.name].direction == "higher" else -1

    def __str__(self) -> str:
        at = "" if self.k is None else f" at k={self.k}"
        return self.name + at + ("" if self.candidates is None else f" among {self.candidates} candidates")


@dataclass(frozen=True)
class Limits:
    floors: tuple[Limit, ...]
    drops: tuple[Limit, ...]
    per_label: bool
    max_dropped: float | None

    @classmethod
    def of(
        cls,
        fail_under: Iterable[tuple[Any, Any]],
        max_drop: Iterable[tuple[Any, Any]],
        per_label: bool,
        max_dropped: float | None,
        *,
        has_earlier: bool,
    ) -> Self:
        floors = tuple(Limit.of(*each, "fail_under") for each in fail_under)
        drops = tuple(Limit.of(*each, "max_drop") for each in max_drop)
        if bool(drops) != has_earlier:
            raise InputError("against= and max_drop= go together: an earlier result, and how far a score may fall.")
        if max_dropped is not None and not (_is_number(max_dropped) and 0 <= max_dropped <= 1):
            raise InputError(f"max_dropped is a share of the rows, as in 0.01; got {max_dropped!r}.")
        if per_label and not floors + drops:
            raise InputError("per_label applies fail_under or max_drop to each class. Give one of those.")
        for limit in floors + drops if per_label else ():
            if limit.name in MEASURES and not MEASURES[limit.name].per_point:
                raise InputError(f"{limit.name} has no per-point values, so per_label cannot use it.")
        return cls(floors, drops, bool(per_label), max_dropped)

    @property
    def on_scores(self) -> tuple[Limit, ...]:
        return self.floors + self.drops

    def __bool__(self) -> bool:
        return bool(self.on_scores) or self.max_dropped is not None

    def at(self, local_k: tuple[int, ...]) -> Self:
        """With a k in each limit that takes one."""

        def at_each_k(limits: tuple[Limit, ...]) -> tuple[Limit, ...]:
            return tuple(
                replace(limit, k=k)
                for limit in limits
                for k in (local_k if limit.takes_k and limit.k is None else [limit.k])
            )

        return replace(self, floors=at_each_k(self.floors), drops=at_each_k(self.drops))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
