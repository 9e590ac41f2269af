"""The quality gate of `corank score`: limits on scores, on their fall since a saved result, and on dropped rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from corank._api.request import Request
from corank._cli.baseline import check_same_data, check_same_terms, load_baselines
from corank._cli.gate_flags import GateFlags
from corank._cli.limits import Limit
from corank._core.errors import InputError
from corank._measures.recall import check_recall
from corank._measures.table import MEASURES, check_k
from corank._results.analysis import Analysis


class Check(NamedTuple):
    """As the JSON has it."""

    flag: str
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


@dataclass(frozen=True)
class Verdict:
    checks: list[Check]
    dropped: int
    rows: int

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def warnings(self) -> list[str]:
        if not (self.passed and self.dropped):
            return []
        return [
            f"The gate passed, but it did not judge the {self.dropped:,} of {self.rows:,} rows that were dropped. "
            "--max-dropped limits their share."
        ]

    def described(self) -> dict[str, Any]:
        checks = [check._asdict() for check in self.checks]
        return {"passed": self.passed, "dropped_rows": self.dropped, "checks": checks, "warnings": self.warnings}


@dataclass(frozen=True)
class Gate:
    flags: GateFlags
    floors: list[Limit]
    drops: list[Limit]
    baselines: dict[str, Analysis]

    @classmethod
    def of(cls, flags: GateFlags) -> Self:
        floors = [Limit.parse(each, "--fail-under") for each in flags.fail_under]
        drops = [Limit.parse(each, "--max-drop") for each in flags.max_drop]
        if bool(drops) != bool(flags.against):
            raise InputError("--against and --max-drop go together, as in --against last.corank --max-drop qnx=0.02.")
        if flags.max_dropped is not None and not 0 <= flags.max_dropped < 1:
            raise InputError(f"--max-dropped is a share of the rows, as in 0.01; got {flags.max_dropped:g}.")
        if flags.per_label and not floors + drops:
            raise InputError("--per-label applies --fail-under or --max-drop to each class. Give one of those.")
        for limit in floors + drops if flags.per_label else ():
            if limit.name in MEASURES and not MEASURES[limit.name].per_point:
                raise InputError(f"{limit.name} has no per-point values, so --per-label cannot use it.")
        return cls(flags, floors, drops, {})

    @property
    def extra(self) -> list[str]:
        """Naming a measure as an extra checks, before the pass, that the pass can give it."""
        return [
            limit.name for limit in self.floors + self.drops if limit.name in MEASURES and MEASURES[limit.name].needs
        ]

    def fitted(self, request: Request, names: Sequence[str]) -> tuple[Self, Request]:
        """With a k in each limit, and the request with those. Whatever can be refused before the pass is."""
        plan = request.plan(())

        def at_each_k(limits: list[Limit]) -> list[Limit]:
            return [
                replace(limit, k=k)
                for limit in limits
                for k in (plan.local_k if limit.takes_k and limit.k is None else [limit.k])
            ]

        floors, drops, against = at_each_k(self.floors), at_each_k(self.drops), self.flags.against
        sizes = {
            check_k(limit.name if limit.name in MEASURES else "qnx", limit.k, plan.n)
            for limit in floors + drops
            if limit.takes_k
        }
        request = replace(request, options=replace(request.options, local_k=sorted(sizes.union(plan.local_k))))
        plan = request.plan(())
        for limit in floors + drops:
            if limit.name == "recall":
                check_recall(plan, limit.k, limit.candidates)
        if self.flags.per_label and request.codes is None:
            raise InputError("--per-label needs classes. Pass --labels.")
        baselines = load_baselines(against, names) if against else {}
        for saved, side in zip(baselines.values(), request.inputs.sides[1:], strict=False):
            assert against
            check_same_terms(saved, request.origin(plan, side), against)
            self._check_has_scores(saved, drops, against)
        return replace(self, floors=floors, drops=drops, baselines=baselines), request

    def _check_has_scores(self, saved: Analysis, drops: list[Limit], path: Path) -> None:
        try:
            for limit in drops:
                limit.scores(saved, per_label=self.flags.per_label)
        except InputError as error:
            raise InputError(f"{path} lacks what --max-drop needs. {error}") from error

    def judge(self, analyses: Mapping[str, Analysis], dropped: int, rows: int) -> Verdict | None:
        """None if nothing was asked for."""
        checks = [check for name, analysis in analyses.items() for check in self._checks(name, analysis)]
        if (most := self.flags.max_dropped) is not None:
            message = (
                f"{dropped:,} of {rows:,} rows were dropped, a share of {dropped / rows:.3g}; the limit is {most:g}."
            )
            checks.append(Check("--max-dropped", dropped / rows <= most, dropped / rows, most, message))
        return Verdict(checks, dropped, rows) if checks else None

    def _checks(self, name: str, analysis: Analysis) -> Iterator[Check]:
        """A score that is NaN fails."""
        per_label = self.flags.per_label
        for limit in self.floors:
            for label, value in limit.scores(analysis, per_label=per_label).items():
                passed = limit.sign * value >= limit.sign * limit.value
                outcome = f"is {value:.6g}, {'no ' * passed}worse than {limit.value:g}"
                yield _check("--fail-under", passed, value, outcome, name, limit, label)
        if self.flags.against:
            check_same_data(self.baselines[name], analysis, self.flags.against)
        for limit in self.drops:
            before = {
                str(label) if label is not None else None: value
                for label, value in limit.scores(self.baselines[name], per_label=per_label).items()
            }
            for label, value in limit.scores(analysis, per_label=per_label).items():
                saved = before.get(None if label is None else str(label), math.nan)
                passed = limit.sign * (saved - value) <= limit.value
                outcome = f"went from {saved:.6g} to {value:.6g}, {'no ' * passed}more than {limit.value:g} worse"
                yield _check("--max-drop", passed, value, outcome, name, limit, label)._replace(saved_value=saved)


def _check(flag: str, passed: bool, value: float, outcome: str, name: str, limit: Limit, label: Any) -> Check:
    at = "" if limit.k is None else f" at k={limit.k}"
    among = "" if limit.candidates is None else f" among {limit.candidates} candidates"
    of = "" if label is None else f" of the class {label}"
    message = f"{name}: {limit.name}{at}{among}{of} {outcome}."
    return Check(flag, passed, value, limit.value, message, name, limit.name, limit.k, limit.candidates, label)
