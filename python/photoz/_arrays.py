"""NumPy arrays as Arrow arrays, and back. A mask is a null, and a second dimension a list."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# Python objects are taken for text if these first ones are, which saves converting a column that only passes through.
SAMPLE_ROWS = 64


def numpy_type(array: NDArray[Any]) -> pa.DataType:
    """The type that from_numpy gives."""
    if array.dtype.kind != "O":
        return from_numpy(array[:0]).type
    return pa.large_string() if _starts_as_text(array) else from_numpy(array).type


def _starts_as_text(array: NDArray[Any]) -> bool:
    return any(isinstance(value, str) for value in array[:SAMPLE_ROWS])


def from_numpy(array: NDArray[Any]) -> pa.Array:
    """Values that Arrow has no type for become their text, as they would in a CSV file."""
    if array.ndim > 1:
        width = math.prod(array.shape[1:])
        if width == 0:
            return pa.nulls(len(array))
        return pa.FixedSizeListArray.from_arrays(from_numpy(array.reshape(-1)), width)
    values, mask = np.asarray(array), None
    if isinstance(array, np.ma.MaskedArray) and not array.dtype.names:
        mask = np.ma.getmaskarray(array)
    if not values.dtype.isnative:  # as from FITS
        values = values.astype(values.dtype.newbyteorder("="))
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8", "replace")
    if values.dtype.kind == "f" and values.itemsize > 8:
        values = values.astype(np.float64)
    is_text = values.dtype.kind in "UT" or (values.dtype.kind == "O" and _starts_as_text(values))
    try:
        converted = pa.array(values, mask=mask, from_pandas=values.dtype.kind == "O")
        return converted.cast(pa.large_string()) if is_text else converted
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        texts = [None if value is None else str(value) for value in values]
        return pa.array(texts, pa.large_string(), mask=mask)


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def to_numpy(column: pa.Array | pa.ChunkedArray, utf8: bool = False) -> NDArray[Any]:
    """An array of its own, which is masked if there are nulls. Under the mask are NaN, 0 or empty text.

    With utf8, text comes as bytes. Lists must have one length, or else this raises ValueError.
    """
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    nulls = column.is_null().to_numpy(zero_copy_only=False) if column.null_count else None
    if is_list(kind):
        return _to_matrix(column, nulls, utf8)
    values: NDArray[Any]
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        # Most text columns have few values, and so need few Python strings.
        texts = column.cast(pa.large_string()).fill_null("")
        texts = texts.cast(pa.large_binary()) if utf8 else texts
        distinct = texts.unique()
        values = np.array(distinct.to_pylist(), bytes if utf8 else str)[pc.index_in(texts, distinct).to_numpy()]
    else:
        if nulls is not None and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
            column = column.fill_null(pa.scalar(0).cast(kind))
        values = np.require(column.to_numpy(zero_copy_only=False), requirements="W")
    return values if nulls is None else np.ma.MaskedArray(values, nulls)


def _to_matrix(column: pa.Array | pa.ChunkedArray, nulls: NDArray[np.bool_] | None, utf8: bool) -> NDArray[Any]:
    lengths = pc.list_value_length(column).drop_null().unique().to_pylist()
    if len(lengths) > 1:
        raise ValueError("its lists differ in length")
    flat = to_numpy(pc.list_flatten(column), utf8)
    rows = flat.reshape(len(column) - column.null_count, lengths[0] if lengths else 0, *flat.shape[1:])
    if nulls is None:
        return rows
    blank = np.nan if rows.dtype.kind == "f" else np.zeros((), rows.dtype)
    matrix = np.ma.MaskedArray(np.full((len(column), *rows.shape[1:]), blank, rows.dtype), mask=True)
    matrix[~nulls] = rows
    return matrix
