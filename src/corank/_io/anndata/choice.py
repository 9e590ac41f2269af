"""What the user has said about the data that a picture was made from."""

from dataclasses import dataclass
from typing import Any

from corank._core.options import Flag, option


@dataclass(frozen=True, kw_only=True)
class Choice:
    use_rep: str | None = option(None, Flag("--use-rep", str, "KEY", "With --basis: the data, if not as recorded."))
    n_pcs: int | None = option(None, Flag("--n-pcs", int, "N", "With --basis: use the first N columns of the data."))
    neighbors_key: str | None = option(None, Flag("--neighbors-key", str, "KEY", "With --basis: the neighbor graph."))
    metric: Any = None
