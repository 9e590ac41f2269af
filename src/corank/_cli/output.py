"""What the command prints and writes."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from corank._core.printable import printable
from corank._measures.diagrams import DIAGRAMS
from corank._measures.table import MEASURES
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison
from corank._results.text import aligned, number
from corank._version import __version__

if TYPE_CHECKING:
    import pandas as pd

    from corank._io.files.gather import Account
    from corank._results.diagnosis import Diagnosis
    from corank._results.runs import Runs

SCHEMA_VERSION = 1

_NEEDS = {"labels": "--labels", "every_k": "no --max-k", "extra": "--extra"}


def _strict(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_strict, value))
    if hasattr(value, "tolist") and not isinstance(value, float):
        return value.tolist()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _document(first: Analysis, accounts: Sequence[Account], rest: dict[str, Any]) -> str:
    files = [
        {
            "file": account.file,
            "role": account.purpose,
            "columns": [name or place for place, name in account.used.items()],
            "set_aside": account.set_aside,
        }
        for account in accounts
    ]
    start = {
        "schema_version": SCHEMA_VERSION,
        "version": __version__,
        "n": first.n,
        "n_ranked": first.n_ranked,
        "n_reference": first.n_reference,
        "sampled": first.sampled,
        "approximate": first.approximate,
        "options": first.options,
        "files": files,
    }
    return json.dumps(_strict(start | rest), indent=2, allow_nan=False)


def as_json(
    comparison: Comparison, accounts: Sequence[Account], candidates: Sequence[int], rest: dict[str, Any]
) -> str:
    embeddings = {
        name: {
            "scores": [row._asdict() for row in analysis._readout.score_rows()],
            "warnings": analysis.warnings,
            "embedding_metric": analysis.options["embedding_metric"],
        }
        | _audit(analysis)
        | _novelty(analysis)
        | ({"recall": _recall_rows(analysis, candidates)} if candidates else {})
        for name, analysis in comparison.items()
    }
    metrics = {name: scored["embedding_metric"] for name, scored in embeddings.items()}
    if len(set(metrics.values())) > 1:
        rest = {"options": comparison._any.options | {"embedding_metric": metrics}} | rest
    return _document(comparison._any, accounts, {"embeddings": embeddings} | rest)


def _audit(analysis: Analysis) -> dict[str, Any]:
    if not analysis.approximate:
        return {}
    tables = (analysis.audit(k).assign(k=k).reset_index() for k in analysis.local_k)
    return {"audit": [row for table in tables for row in table.to_dict("records")]}


def _novelty(analysis: Analysis) -> dict[str, Any]:
    if (found := analysis._readout.novelty) is None:
        return {}
    return {
        "novelty": {"n_far": len(found.far)}
        | {name: value for name, value in vars(found).items() if name != "per_point"}
    }


def _recall_rows(analysis: Analysis, candidates: Sequence[int]) -> list[dict[str, Any]]:
    return [
        {"k": k, "candidates": count, "value": analysis.recall(k, count)}
        for k in analysis.local_k
        for count in sorted(set(candidates))
    ]


def describe_recall(comparison: Comparison, candidates: Sequence[int]) -> str:
    table = [["", "k", "candidates", *map(printable, comparison)]]
    for rows in zip(*(_recall_rows(analysis, candidates) for analysis in comparison.values()), strict=True):
        table.append(["recall", str(rows[0]["k"]), str(rows[0]["candidates"]), *(number(row["value"]) for row in rows)])
    return "\n".join(aligned(table))


def diagnosis_as_json(diagnosis: Diagnosis, accounts: Sequence[Account], more: dict[str, Any] | None = None) -> str:
    groups = diagnosis.groups().reset_index().to_dict("records")
    rest = (
        diagnosis._described()
        | {"groups": groups, "warnings": diagnosis.analysis.warnings}
        | _audit(diagnosis.analysis)
    )
    return _document(diagnosis.analysis, accounts, rest | (more or {}))


def runs_as_json(runs: Runs, accounts: Sequence[Account], more: dict[str, Any] | None = None) -> str:
    first = runs._first._any
    rest = {
        "settings": runs.summary().to_dict("index"),
        "best": {
            aim.removeprefix("the "): {"k": k, "settings": runs.best("qnx", k)} for aim, k in runs._aims().items()
        },
        "failures": list(map(vars, runs.failures)),
        "warnings": first.warnings,
    }
    return _document(first, accounts, rest | (more or {}))


def runs_points_table(runs: Runs) -> pd.DataFrame:
    """The first run of each setting, with each point's place, and what all runs say of it."""
    names = {id(analysis): setting for setting, analysis in runs._first.items()}

    def table_of(analysis: Analysis) -> pd.DataFrame:
        setting, table = names[id(analysis)], analysis.points()
        assert analysis.embedding is not None
        table = table.assign(**{f"dimension_{axis}": column for axis, column in enumerate(analysis.embedding.T, 1)})
        if len(runs.seeds(setting)) > 1:
            table["stability"] = runs.stability(setting)
        if setting in runs._null:
            table["reliability"] = runs.reliability(setting)
        return with_identifiers(table, analysis)

    return _stacked(runs._first, table_of)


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


def with_identifiers(points: pd.DataFrame, analysis: Analysis) -> pd.DataFrame:
    if analysis.approximate:
        points["approximate"] = True
    if analysis.labels is not None:
        points.insert(0, "label", analysis.labels)
    name = points.index.name or ("row" if analysis._readout.index is None else "id")
    return points.rename_axis("id" if name in (*points.columns, "embedding") else name).reset_index()


def points_table(comparison: Comparison) -> pd.DataFrame:
    return _stacked(comparison, lambda analysis: with_identifiers(analysis.points(), analysis))


def curves_table(comparison: Comparison) -> pd.DataFrame:
    import pandas as pd

    def table_of(analysis: Analysis) -> pd.DataFrame:
        names = dict.fromkeys(
            measure.name for measure in MEASURES.values() if measure.has_curve and analysis._readout.has(measure)
        )
        table = pd.DataFrame({name: analysis.curve(name).values for name in names})
        if analysis.approximate:
            table["approximate"] = True
        return table.rename_axis("k").iloc[1 : analysis._readout.plan.depth + 1].reset_index()

    return _stacked(comparison, table_of)


def describe_measures() -> str:
    rows = [["measure", "family", "range", "better", "chance", "needs", ""]]
    for measure in MEASURES.values():
        low, high = measure.range
        span = f"up to {high:g}" if math.isinf(low) else f"from {low:g}" if math.isinf(high) else f"{low:g} to {high:g}"
        span = "any" if math.isinf(low) and math.isinf(high) else span
        needs = ", ".join(_NEEDS[need] for need in measure.needs)
        rows.append(
            [
                measure.name,
                measure.family,
                span,
                measure.direction or "-",
                measure.chance,
                needs or "-",
                measure.question,
            ]
        )
    return "\n".join(
        [
            *aligned(rows, left=range(7)),
            "",
            f"--extra also takes a family, all, and the diagrams {' and '.join(DIAGRAMS)}.",
        ]
    )
