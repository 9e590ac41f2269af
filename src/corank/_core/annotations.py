"""What is known of the points beside their coordinates: metadata, texts and batches, paired with the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from corank._core.alignment import align, has_own_index, index_of, matching_rows
from corank._core.containers import is_from
from corank._core.errors import InputError, first_few
from corank._core.inputs import Inputs
from corank._core.labels import Labels, as_labels
from corank._core.types import Array

_ROWS_TO_GLANCE_AT = 20


@dataclass(frozen=True)
class Annotations:
    """Each has a row for every row of the input, dropped or not, in the data's order."""

    metadata: Any = None  # a pandas frame with the default index
    texts: Array | None = None  # empty where there is none
    batch: Labels | None = None
    batch_name: str | None = None
    features: Any = None  # to explain by, in place of the data's own columns. It may be sparse, or on disk
    feature_names: Sequence[str] | None = None

    @classmethod
    def of(cls, inputs: Inputs, metadata: Any = None, texts: Any = None, batch: Any = None) -> Self:
        """`texts` and `batch` may each name a column of `metadata`."""
        table = None if metadata is None else _as_table(metadata)
        name = batch if isinstance(batch, str) else getattr(batch, "name", None)
        given = {"metadata": table, "texts": texts, "batch": batch}
        given = {argument: value for argument, value in given.items() if not isinstance(value, str | None)}
        columns = {argument: _as_column(value, argument) for argument, value in given.items() if value is not table}
        for argument, value in (given | columns).items():
            if (length := len(value.codes if isinstance(value, Labels) else value)) != inputs.n_rows:
                raise InputError(
                    f"{inputs.sides[0].argument} has {inputs.n_rows} rows but {argument} has {length}. Both need one "
                    "row for each point."
                )
        orders = _orders(inputs, given)
        columns = {
            argument: own.take(orders[argument]) if argument in orders else own for argument, own in columns.items()
        }
        if table is not None:
            table = (table.take(orders["metadata"]) if "metadata" in orders else table).reset_index(drop=True)
        for argument, value in (("texts", texts), ("batch", batch)):
            if isinstance(value, str):
                columns[argument] = _as_column(column_of(table, value, argument, "metadata"), argument)
        table = table.drop(columns=texts) if table is not None and isinstance(texts, str) else table
        return cls(
            None if table is None or table.empty else table,
            _as_texts(columns["texts"]) if "texts" in columns else None,
            columns.get("batch"),
            name if isinstance(name, str) and name else None,
        )


def column_of(table: Any, name: str, argument: str, owner: str) -> Any:
    if table is None:
        raise InputError(f"{argument} is the name {name!r}, but there is no {owner}. Pass a value for each point.")
    if name not in table:
        raise InputError(f"{owner} has no column {name!r}. Choose {argument} from: {first_few(table.columns, 20)}.")
    return table[name]


def _as_table(value: Any) -> Any:
    import pandas as pd

    if is_from(value, "polars", "DataFrame", "Series") or is_from(value, "pyarrow", "Table", "RecordBatch"):
        value = value.to_pandas()
    try:
        table = pd.DataFrame(value)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"metadata should be a table with a row for each point, such as a data frame or a dict of columns: {error}"
        ) from error
    table = table.set_axis(list(map(str, table.columns)), axis=1)
    if not table.columns.is_unique:
        raise InputError(f"metadata has several columns named {first_few(table.columns[table.columns.duplicated()])}.")
    return table


def _as_column(value: Any, argument: str) -> Labels:
    try:
        column = as_labels(value)
    except InputError as error:
        raise InputError(f"{argument} should hold one value for each point: {error.__cause__}") from error
    if argument == "batch" and 1 < len(column.classes) == np.count_nonzero(column.codes >= 0):
        raise InputError("Every value of batch is different. It should name the batches, not single points.")
    return column


def _as_texts(column: Labels) -> Array:
    if column.classes and not any(isinstance(each, str) for each in column.classes):
        raise InputError(f"texts holds no text, but {first_few(column.classes, 3)}. Give a string for each point.")
    return np.array([*map(str, column.classes), ""], object)[column.codes]


def _orders(inputs: Inputs, given: Mapping[str, Any]) -> dict[str, Array]:
    """The rows to take from each that is in another order: by index, as for labels, or by a column of identifiers."""
    indexes = {argument: index_of(value) for argument, value in given.items()}
    data, orders = inputs.sides[0], {}
    if "metadata" in given and (pair := _shared_identifiers(inputs, given["metadata"])):
        orders["metadata"] = matching_rows(*pair, data.argument, "metadata", "Give both the same identifiers.")
        del indexes["metadata"]
    orders |= align(inputs.indexes | indexes)[1]
    # Without an index, they may as well follow any input that was put in another order.
    moved = [side.argument for side in inputs.sides if side.source.rows is not None and not side.source.flag]
    moved += ["metadata"] * ("metadata" not in indexes and bool((np.diff(orders.get("metadata", [0])) != 1).any()))
    if moved and (unclear := [argument for argument in indexes if not has_own_index(given[argument])]):
        raise InputError(
            f"By their identifiers, the rows of {moved[0]} are in another order than those of {data.argument}, so it "
            f"is unclear which order {unclear[0]} follows. Give all the same index, with .set_index."
        )
    return orders


def _shared_identifiers(inputs: Inputs, table: Any) -> tuple[Any, Any] | None:
    """Those of the data and of the table, unless indexes pair them: a column of one name, or of the same words."""
    import pandas as pd

    if inputs.index is not None and has_own_index(table):
        return None
    known = {name: pd.Index(np.asarray(cells)) for name, cells in inputs.sides[0].source.identifiers.items()}
    known |= {} if inputs.index is None else {inputs.index.name: inputs.index}
    for title, column in [*table.items(), (table.index.name, table.index)]:
        for name, ids in known.items():
            head = column.to_numpy()[:_ROWS_TO_GLANCE_AT].tolist()
            has_its_words = all(isinstance(each, str) and each in ids for each in head)
            if ids.is_unique and ((name is not None and name == title) or (has_its_words and column.is_unique)):
                return ids, pd.Index(column)
    return None
