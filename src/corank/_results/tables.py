"""Results as rows and as DataFrames."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from corank._core.origin import Origin
from corank._core.record import Record
from corank._measures import audit, readout
from corank._measures.intervals import UNKNOWN
from corank._measures.measure import Measure
from corank._measures.table import MEASURES
from corank._results.per_point import class_means, novelty_of, per_point

if TYPE_CHECKING:
    import pandas as pd

CONFIDENCE_LEVEL = 0.95


class ScoreRow(NamedTuple):
    measure: str
    k: int | None
    value: float
    chance: float
    low: float
    high: float


def score_rows(record: Record, wanted_k: Any = None) -> list[ScoreRow]:
    def interval(measure: Measure, k: int | None) -> tuple[float, float]:
        if readout.is_estimate(record, measure) and k not in (None, *record.plan.checkpoints):
            return UNKNOWN
        return readout.interval(record, measure, k, CONFIDENCE_LEVEL)

    return [
        ScoreRow(
            measure.name,
            k,
            readout.score(record, measure, k),
            readout.chance(record, measure, k),
            *interval(measure, k),
        )
        for measure, k in readout.available(record, wanted_k)
    ]


def column_name(measure: str, k: int | None) -> str:
    return measure if k is None else f"{measure}_k{k}"


def marked(table: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Note on a table whether its numbers are estimates."""
    table.attrs.update(sampled=record.is_sampled, n_queries=len(record.queries), approximate=record.plan.is_approximate)
    if readout.has_estimates(record):
        table.columns.name = "sampled" if record.is_sampled else "approximate"
    return table


def summary_table(record: Record, k: Any = None) -> pd.DataFrame:
    import pandas as pd

    return marked(pd.DataFrame(score_rows(record, k)).astype({"k": "Int64"}), record)


def audit_table(record: Record, k: int | None) -> pd.DataFrame:
    import pandas as pd

    k = readout.resolve_k(record, MEASURES["qnx"], k, record.plan.local_k)
    rows = {}
    for measure, own_k in readout.available(record, k):
        if readout.is_estimate(record, measure):
            estimate, exact = audit.scores(record, measure, own_k)
            rows[measure.name] = estimate, exact, estimate - exact, *audit.agreement(record, measure, own_k)
    table = pd.DataFrame.from_dict(rows, "index", columns=["estimate", "exact", "error", "rms_error", "correlation"])
    table.attrs.update(k=k, n_audited=len(audit.exact_record(record).queries))
    return table.rename_axis("measure")


def points_table(record: Record, origin: Origin) -> pd.DataFrame:
    import pandas as pd

    columns = {
        column_name(measure.name, k): per_point(record, origin, measure, k)
        for measure, k in readout.available(record)
        if measure.per_point
    }
    if novelty := novelty_of(record, origin):
        columns["novelty"] = novelty.per_point
    return marked(pd.DataFrame(columns, index=None if origin.index is None else origin.index.copy()), record)


def class_table(record: Record, origin: Origin, k: int | None) -> pd.DataFrame:
    import pandas as pd

    k = readout.resolve_k(record, readout.collected(record, "neighborhood_hit"), k, record.plan.local_k)
    labels = origin.labels(record)
    assert labels is not None
    assert k is not None
    count = len(labels.classes)
    sizes = np.bincount(labels.codes + 1, minlength=count + 1)[1:]
    # A point has size - 1 classmates, so a class of exactly k cannot fill its neighborhoods either.
    columns: dict[str, Any] = {"size": sizes, "smaller_than_k": sizes <= k}
    if record.plan.n_new:
        columns["smaller_than_k"] = np.bincount(record.arrays["reference.codes"] + 1, minlength=count + 1)[1:] < k
    if record.is_sampled:
        columns["queries"] = np.bincount(labels.codes[origin.kept[record.queries]] + 1, minlength=count + 1)[1:]
    for measure, own_k in readout.available(record):
        if measure.per_point and own_k in (k, None):
            columns[measure.name] = class_means(per_point(record, origin, measure, own_k), labels.codes, count)
    names = pd.Index(list(labels.classes), name="label", tupleize_cols=False)
    return marked(pd.DataFrame(columns, index=names)[sizes > 0], record)
