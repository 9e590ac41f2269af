"""The gate in `corank score`, which has the data at hand, and so can fit the pass to the limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from corank._api.gating.earlier import Earlier
from corank._api.gating.judging import judge
from corank._api.gating.limits import Limits
from corank._api.stages.check import Request
from corank._api.stages.plan import plan_of
from corank._api.stages.read_out import origin_of
from corank._cli.gate_flags import GateFlags
from corank._core.errors import InputError
from corank._measures.recall import check_recall
from corank._measures.table import MEASURES, check_k
from corank._results.analysis import Analysis
from corank._results.gate import Gate


@dataclass(frozen=True)
class CommandGate:
    limits: Limits
    against: Path | None
    earlier: dict[str, Earlier] = field(default_factory=dict)

    @classmethod
    def of(cls, flags: GateFlags) -> Self:
        floors = [_name_and_value(each, "--fail-under") for each in flags.fail_under]
        drops = [_name_and_value(each, "--max-drop") for each in flags.max_drop]
        limits = Limits.of(floors, drops, flags.per_label, flags.max_dropped, has_earlier=bool(flags.against))
        return cls(limits, flags.against)

    @property
    def extra(self) -> list[str]:
        """Naming a measure as an extra checks, before the pass, that the pass can give it."""
        return [limit.name for limit in self.limits.on_scores if limit.needs]

    def fitted(self, request: Request, names: Sequence[str]) -> tuple[Self, Request]:
        """With a k in each limit, and the request with those. Whatever can be refused before the pass is."""
        plan = plan_of(request, ())
        limits = self.limits.at(plan.local_k)
        sizes = {
            check_k(limit.name if limit.name in MEASURES else "qnx", limit.k, plan.n)
            for limit in limits.on_scores
            if limit.takes_k
        }
        request = request.with_options(local_k=sorted(sizes.union(plan.local_k)))
        plan = plan_of(request, ())
        for limit in limits.on_scores:
            if limit.name == "recall":
                check_recall(plan, limit.k, limit.candidates)
        if limits.per_label and request.codes is None:
            raise InputError("--per-label needs classes. Pass --labels.")
        earlier = Earlier.for_each(self.against, names) if self.against else {}
        for each, side in zip(earlier.values(), request.inputs.sides[1:], strict=False):
            origin = origin_of(request, plan, side)
            each.check_terms(origin.n_rows, origin.options, limits)
        return replace(self, limits=limits, earlier=earlier), request

    def judge(self, analyses: Mapping[str, Analysis], request: Request, dropped: int, rows: int) -> Gate | None:
        """None if nothing was asked for."""
        if not self.limits:
            return None
        earlier, warnings = {}, []
        for (name, each), side in zip(self.earlier.items(), request.inputs.sides[1:], strict=False):
            has_other_ties = each.has_ties_by_index(request.options.ties)
            again = each.scored_again(request, side, analyses[name]) if has_other_ties else None
            earlier[name] = again or each.beside(analyses[name])
            if has_other_ties and not again:
                warning = (
                    f"{each.name} gave ties to the lower row number, and lacks the coordinates to be scored again. "
                    "Its scores were taken as they are. Save a new result to compare with."
                )
                warnings.append(warning)
        gate = judge(analyses, self.limits, earlier, dropped, rows)
        return replace(gate, warnings=(*gate.warnings, *dict.fromkeys(warnings)))


def described(gate: Gate) -> dict[str, Any]:
    """As the JSON has it."""
    checks = [
        {"flag": f"--{check.option.replace('_', '-')}"}
        | {key: each for key, each in vars(check).items() if key != "option"}
        for check in gate.checks
    ]
    return {"passed": gate.passed, "dropped_rows": gate.dropped_rows, "checks": checks, "warnings": gate.warnings}


def _name_and_value(argument: str, flag: str) -> tuple[str, float]:
    name, _, value = argument.partition("=")
    try:
        return name, float(value)
    except ValueError:
        raise InputError(
            f"{flag} takes NAME=VALUE or NAME@K=VALUE, as in trustworthiness=0.9 or qnx@10=0.7; got {argument!r}."
        ) from None
