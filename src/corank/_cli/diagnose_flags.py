"""The flags that only `corank diagnose` has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corank._core.options import Flag, option


@dataclass(frozen=True, kw_only=True)
class DiagnoseFlags:
    fail_on: Sequence[str] = option(
        (), Flag("--fail-on", list[str], "KINDS", "Exit with 1 on such findings, as in split,merged or any.")
    )
    max_dropped: float | None = option(
        None, Flag("--max-dropped", float, "SHARE", "Exit with 1 if more rows are left out. [with --fail-on: 0.01]")
    )
    between: Sequence[str] = option(
        (), Flag("--between", list[str], "A,B", "Test the gap between two classes or islands; may be repeated.")
    )
    explain: Sequence[str] = option(
        (), Flag("--explain", list[str], "A[,B]", "Say what tells A from B, or from all others; may be repeated.")
    )
    plot: Path | None = option(None, Flag("--plot", Path, "FILE", "Draw the findings, as PNG, PDF or SVG."))
