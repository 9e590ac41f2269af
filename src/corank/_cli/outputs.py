"""Where a command sends its result."""

from dataclasses import dataclass
from pathlib import Path

from corank._core.options import Flag, option


@dataclass(frozen=True, kw_only=True)
class Outputs:
    as_json: bool = option(False, Flag("--json", bool, None, "Print JSON instead of a table."))
    points: Path | None = option(None, Flag("--points", Path, "FILE", "Write per-point scores, as CSV or Parquet."))
    save: Path | None = option(None, Flag("--save", Path, "FILE", "Save the result, for corank report or corank.load."))
    report: Path | None = option(None, Flag("--report", Path, "FILE", "Write an interactive HTML report."))
