"""What a pipeline may demand of `corank score`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corank._core.options import Flag, option


@dataclass(frozen=True, kw_only=True)
class GateFlags:
    fail_under: Sequence[str] = option(
        (), Flag("--fail-under", list[str], "NAME[@K]=VALUE", "Exit with 1 if a score is worse; may be repeated.")
    )
    against: Path | None = option(None, Flag("--against", Path, "SAVED", "An earlier result of the same data."))
    max_drop: Sequence[str] = option(
        (), Flag("--max-drop", list[str], "NAME[@K]=VALUE", "Exit with 1 if a score has fallen further since then.")
    )
    per_label: bool = option(
        False, Flag("--per-label", bool, None, "Hold each class, and the unlabeled rows, to those too.")
    )
    max_dropped: float | None = option(
        None, Flag("--max-dropped", float, "SHARE", "Exit with 1 if more rows are left out. [in a gate: 0.01]")
    )
