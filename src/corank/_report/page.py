"""Fill the report's template."""

import base64
import os
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import numpy as np

from corank._core.alignment import align, index_of
from corank._core.atomic import replacing
from corank._core.errors import InputError
from corank._measures.table import MEASURES
from corank._report.payload import build_payload
from corank._results import text
from corank._results.analysis import Analysis
from corank._results.comparison import Comparison, as_mapping
from corank._results.diagnosis import Diagnosis
from corank._results.findings import CLAIMS
from corank._results.runs import Runs
from corank._results.tables import ScoreRow, score_rows

_MOST_CLASSES_LISTED = 500
_HEADLINES = (
    "trustworthiness",
    "continuity",
    "qnx",
    "density_preservation",
    "auc_log_rnx",
    "roc_auc",
    "roc_auc_data",
)


def report(
    result: Analysis | Comparison | Diagnosis | Runs, path: str | os.PathLike[str], *, hover: Any = None
) -> None:
    """Write one interactive HTML file that needs no network. `hover` is a text for each point."""
    import jinja2
    from plotly.offline import get_plotlyjs

    diagnosis = result if isinstance(result, Diagnosis) else None
    runs = result if isinstance(result, Runs) else None
    scored = result.analysis if isinstance(result, Diagnosis) else result._first if isinstance(result, Runs) else result
    analyses = as_mapping(scored)
    first, together = next(iter(analyses.values())), Comparison(dict(analyses))
    payload = build_payload(analyses, None if hover is None else _hover_texts(hover, first))
    scores = list(zip(*(score_rows(each._record) for each in analyses.values()), strict=True))
    folder = files(__package__)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False}
    environment.filters.update(number=text.number, span=text.span)
    page = environment.from_string((folder / "page.html").read_text("utf-8")).render(
        analyses=analyses,
        first=first,
        diagnosis=diagnosis,
        claims=CLAIMS,
        advice=runs and runs._advice(),
        figure=_figure(result) if isinstance(result, Diagnosis | Runs) else None,
        scope=text.scope(first._record, first._origin),
        kept={name: text.kept_sentence(each._record, first.local_k[0]) for name, each in analyses.items()},
        verdicts=result._verdicts() if isinstance(result, Comparison) and len(result) > 1 else [],
        notes=[together._metrics(), *together._notes()],
        warnings=list(dict.fromkeys(message for each in analyses.values() for message in each.warnings)),
        headline_scores=[rows for rows in scores if _is_headline(rows[0], first)],
        other_scores=[rows for rows in scores if not _is_headline(rows[0], first)],
        measures=MEASURES,
        classes=None if first.labels is None else _class_table(analyses),
        version=first._origin.version,
        payload=payload,
        style=(folder / "page.css").read_text("utf-8"),
        scripts=[
            get_plotlyjs(),
            *((folder / name).read_text("utf-8") for name in ("shared.js", "curves.js", "points.js")),
        ],
    )
    with replacing(path) as stream:
        stream.write(page.encode("utf-8", "backslashreplace"))


def _figure(result: Diagnosis | Runs) -> str:
    """As PNG in base64."""
    from corank import plot
    from corank.plot._canvas import as_image

    ax = plot.runs(result) if isinstance(result, Runs) else plot.findings(result)
    return base64.b64encode(as_image(ax, "png", dpi=130)).decode()


def _is_headline(row: ScoreRow, analysis: Analysis) -> bool:
    return row.k in (None, analysis.local_k[0]) and row.measure in (*_HEADLINES, *analysis.options["extra"])


def _hover_texts(hover: Any, analysis: Analysis) -> list[str]:
    import pandas as pd

    if (
        isinstance(hover, str | Mapping)
        or not hasattr(hover, "__len__")
        or len(hover) != analysis.n
        or getattr(hover, "ndim", 1) != 1
    ):
        raise InputError(f"hover must hold one text for each of the {analysis.n} points.")
    own_index = analysis._origin.index
    _, order = align({"the analysis": own_index, "hover": index_of(hover)})
    texts = pd.Series(list(hover), dtype=object).iloc[order.get("hover", slice(None))]
    return texts.where(texts.notna(), "").map(str).tolist()


def _class_table(analyses: Mapping[str, Analysis]) -> dict[str, Any]:
    tables = [analysis.by_label() for analysis in analyses.values()]
    measures = [MEASURES[name] for name in tables[0] if name in MEASURES]
    names = [each.name for each in measures if "labels" in each.needs and not each._is_of_data]
    names.sort(key=lambda name: MEASURES[name].takes_k)
    no_baseline = tables[0]["size"] * np.nan
    columns = [
        column
        for name in names
        for column in (tables[0].get(MEASURES[name]._in_data, no_baseline), *(table[name] for table in tables))
    ]
    listed = np.sort(np.argsort(-tables[0]["size"].to_numpy(), kind="stable")[:_MOST_CLASSES_LISTED])
    rows = [
        {
            "label": tables[0].index[row],
            "size": tables[0]["size"].iloc[row],
            "small": tables[0]["smaller_than_k"].iloc[row],
            "scores": [column.iloc[row] for column in columns],
        }
        for row in listed
    ]
    return {"measures": names, "rows": rows, "count": len(tables[0])}
