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
    plot: Path | None = option(None, Flag("--plot", Path, "FILE", "Draw the findings, as PNG, PDF or SVG."))
