"""What the command prints and writes."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from corank._measures import readout
from corank._measures.diagrams import DIAGRAMS
from corank._measures.table import MEASURES
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.tables import score_rows
from corank._results.text import aligned
from corank._version import __version__

if TYPE_CHECKING:
    import pandas as pd

    from corank._io.files.gather import Account

SCHEMA_VERSION = 1

_NEEDS = {"labels": "--labels", "every_k": "no --max-k", "extra": "--extra"}


def as_json(comparison: Comparison, accounts: Sequence[Account]) -> str:
    def strict(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    first = comparison._any
    document = {
        "schema_version": SCHEMA_VERSION,
        "version": __version__,
        "n": first.n,
        "n_ranked": first.n_ranked,
        "sampled": first.sampled,
        "options": first.options,
        "files": [
            {
                "file": account.file,
                "role": account.purpose,
                "columns": [name or number for number, name in account.used.items()],
                "set_aside": account.set_aside,
            }
            for account in accounts
        ],
        "embeddings": {
            name: {
                "scores": [
                    {key: strict(value) for key, value in row._asdict().items()} for row in score_rows(analysis._record)
                ],
                "warnings": list(analysis.warnings),
            }
            for name, analysis in comparison.items()
        },
    }
    return json.dumps(document, indent=2, allow_nan=False)


def _stacked(comparison: Comparison, table_of: Callable[[Analysis], pd.DataFrame]) -> pd.DataFrame:
    """One table; with several embeddings, one after another under an `embedding` column."""
    import pandas as pd

    tables = [table_of(analysis).rename_axis(columns=None) for analysis in comparison.values()]
    for name, table in zip(comparison, tables, strict=True):
        if len(comparison) > 1:
            table.insert(1, "embedding", name)
        if comparison._any.sampled:
            table["sampled_queries"] = len(comparison._any.queries)
    return pd.concat(tables, ignore_index=True)


def points_table(comparison: Comparison) -> pd.DataFrame:
    def table_of(analysis: Analysis) -> pd.DataFrame:
        table = analysis.points()
        if analysis.labels is not None:
            table.insert(0, "label", analysis.labels)
        name = table.index.name or ("row" if analysis._origin.index is None else "id")
        return table.rename_axis("id" if name in (*table.columns, "embedding") else name).reset_index()

    return _stacked(comparison, table_of)


def curves_table(comparison: Comparison) -> pd.DataFrame:
    import pandas as pd

    def table_of(analysis: Analysis) -> pd.DataFrame:
        names = dict.fromkeys(
            measure.name
            for measure in MEASURES.values()
            if measure.has_curve and not readout.unmet_need(analysis._record, measure)
        )
        table = pd.DataFrame({name: analysis.curve(name).values for name in names})
        return table.rename_axis("k").iloc[1 : analysis._record.plan.depth + 1].reset_index()

    return _stacked(comparison, table_of)


def describe_measures() -> str:
    rows = [["measure", "range", "better", "chance", "needs", ""]]
    for measure in MEASURES.values():
        low, high = measure.range
        span = f"up to {high:g}" if math.isinf(low) else f"from {low:g}" if math.isinf(high) else f"{low:g} to {high:g}"
        needs = ", ".join(_NEEDS[need] for need in measure.needs)
        rows.append([measure.name, span, measure.direction or "-", measure.chance, needs or "-", measure.question])
    return "\n".join([*aligned(rows, left=range(6)), "", f"--extra also takes the diagrams {' and '.join(DIAGRAMS)}."])
