"""Numbers in any container, to a NumPy array or a SciPy sparse matrix. No library is imported to test for it."""

import sys
from numbers import Real
from typing import Any

import numpy as np

from corank._core.errors import InputError, first_few
from corank._core.types import Array

_KINDS = {"c": "complex numbers", "M": "dates", "m": "time spans", "V": "records"}


def is_from(value: object, library: str, *classes: str) -> bool:
    """isinstance, without importing a library that the caller has not used."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in classes))


def is_sparse(value: object) -> bool:
    return is_from(value, "scipy.sparse", "sparray", "spmatrix")


def unwrapped(value: Any, argument: str) -> Any:
    """A tensor or a sparse frame as NumPy or SciPy would hold it, and anything else as it is."""
    if is_from(value, "anndata", "AnnData"):
        raise InputError(
            f'{argument} is an AnnData. Call corank.analyze_anndata(adata, "umap"), or pass one of its arrays, such '
            'as adata.obsm["X_pca"].'
        )
    if is_from(value, "pandas", "DataFrame") and _is_sparse_frame(value):
        return value.sparse.to_coo()
    cupy_sparse = sys.modules.get("cupyx.scipy.sparse")
    if is_from(value, "cupy", "ndarray") or (cupy_sparse and cupy_sparse.issparse(value)):
        return value.get()
    return _from_tensor(value, argument) if is_from(value, "torch", "Tensor") else value


def _from_tensor(tensor: Any, argument: str) -> Any:
    torch = sys.modules["torch"]
    if tensor.is_nested or tensor.is_meta:
        raise InputError(f"{argument} is a nested tensor, or one without values. Pass a plain one, one row a point.")
    if tensor.is_complex():
        raise _not_real(argument, _KINDS["c"])
    tensor = (tensor.dequantize() if tensor.is_quantized else tensor).detach().cpu()
    if tensor.is_floating_point() and tensor.dtype != torch.float64:
        tensor = tensor.float()  # which holds every narrower type
    if tensor.layout == torch.strided:
        return tensor.numpy(force=True)
    entries = tensor.to_sparse_coo().coalesce()
    if (entries.sparse_dim(), entries.dense_dim()) != (2, 0):
        return entries.to_dense().numpy()
    from scipy.sparse import coo_array

    return coo_array((entries.values().numpy(), tuple(entries.indices().numpy())), tuple(tensor.shape))


def _is_sparse_frame(frame: Any) -> bool:
    fills = [getattr(dtype, "fill_value", None) for dtype in frame.dtypes]
    return bool(fills) and all(isinstance(fill, Real) and fill == 0 for fill in fills)


def columns_of(value: Any) -> list[tuple[Any, Any]] | None:
    """A frame's names and columns."""
    if is_from(value, "pandas", "DataFrame"):
        return list(value.items())
    if is_from(value, "polars", "DataFrame"):
        return [(column.name, column) for column in value]
    if is_from(value, "pyarrow", "Table", "RecordBatch"):
        return list(zip(value.column_names, value.columns, strict=True))
    return None


def names_of_columns(value: Any) -> list[str | None]:
    """Of a frame, and empty for anything else. The numbers that pandas gives to an array's columns are no names."""
    if is_from(value, "pandas", "DataFrame"):
        is_numbered = list(value.columns) == list(range(value.shape[1]))
        return [None if is_numbered else str(name) for name in value.columns]
    if is_from(value, "pyarrow", "Table", "RecordBatch"):
        return list(value.column_names)
    return list(value.columns) if is_from(value, "polars", "DataFrame") else []


def only_columns(frame: Any, places: list[int]) -> Any:
    if is_from(frame, "pandas", "DataFrame"):
        return frame.iloc[:, places]
    return frame[:, places] if is_from(frame, "polars", "DataFrame") else frame.select(places)


def as_numbers(value: Any, argument: str) -> Array:
    """A real array of any shape and type, without a copy if it is one already. NaN stands for what is missing."""
    if is_from(value, "pandas", "DataFrame") and all(
        isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in value.dtypes
    ):
        return value.to_numpy(np.float32 if (value.dtypes == np.float32).all() else np.float64)
    if (columns := columns_of(value)) is not None:
        return _stack_columns(columns, len(value), argument)
    if _holds_categories(value):
        raise _not_real(argument, "categories")
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), np.nan, as_numbers(value.data, argument))
    if is_from(value, "polars", "Series") and str(value.dtype).endswith("Int128"):
        value = value.to_list()
    if isinstance(value, list | tuple):
        value = [_plain_row(row, argument) for row in value]
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(
            f"{argument} is not a table of numbers: its rows differ in length. Give every point the same columns."
        ) from error
    if array.ndim == 0:
        raise InputError(f"{argument} should be an array with one row a point, not a {type(value).__name__}.")
    return array if array.dtype.kind in "biuf" else _objects_as_numbers(array, argument)


def _holds_categories(value: Any) -> bool:
    kind = getattr(value, "type", None) if is_from(value, "pyarrow", "Array", "ChunkedArray") else None
    return str(kind or getattr(value, "dtype", "")).startswith(("category", "dictionary"))


def _plain_row(row: Any, argument: str) -> Any:
    """NumPy would drop the mask of a row in a list, and cannot convert every tensor."""
    if isinstance(row, list | tuple | float | int):
        return row
    row = unwrapped(row, argument)
    if isinstance(row, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(row), np.nan, row.data) if row.dtype.kind in "biuf" else row
    return row


def _not_real(argument: str, kind: str) -> InputError:
    remedy = "Give the real and imaginary parts columns of their own" if kind == _KINDS["c"] else "Convert them first"
    return InputError(f"{argument} holds {kind}, not real numbers. {remedy}.")


def _objects_as_numbers(array: Array, argument: str) -> Array:
    if array.dtype.kind != "O":
        raise _not_real(argument, _KINDS.get(array.dtype.kind, "text"))
    from decimal import Decimal

    import pandas as pd

    missing = pd.isna(array)
    for item in array[~missing]:
        if not isinstance(item, Real | Decimal | np.bool_):
            kind = "text" if isinstance(item, str | bytes) else f"a {type(item).__name__}"
            raise _not_real(argument, f"{kind} ({first_few([item])})")
    return np.where(missing, np.nan, array).astype(np.float64)


def _stack_columns(columns: list[tuple[Any, Any]], rows: int, argument: str) -> Array:
    table = np.empty((rows, len(columns)))
    refused = []
    for position, (name, column) in enumerate(columns):
        try:
            numbers = as_numbers(column, "the first")
            if numbers.ndim != 1:
                raise InputError("the first holds lists, not single numbers.")
            table[:, position] = numbers
        except InputError as error:
            refused.append((name, error))
    if refused:
        raise InputError(
            f"{argument} has columns that are not numeric ({first_few(name for name, _ in refused)}): "
            f"{refused[0][1]} Or leave them out; class labels go in labels=."
        )
    return table


def exact_cells(value: Any, place: int) -> list[Any]:
    """One column as Python's own numbers, which are not rounded."""
    if (columns := columns_of(value)) is not None:
        column = columns[place][1]
        return column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()
    rows = value.to_list() if hasattr(value, "to_list") else value
    array = rows if isinstance(rows, np.ndarray) else np.array(rows, object)
    return array.reshape(len(array), -1)[:, place].tolist()
