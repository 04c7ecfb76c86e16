"""pandas frames, and their subclasses such as LSDB's."""

import itertools
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ._arrays import from_numpy, is_list, numpy_type
from ._tables import Rows, own, renewed


class ListDtype(pd.ArrowDtype):  # type: ignore[misc]
    """Arrow lists, since a Python object for each row would cost a third as much as its redshift.

    A Parquet file records str(dtype), and pandas cannot read one that names an Arrow list. It can read "object".
    """

    def __init__(self, pyarrow_dtype: pa.DataType) -> None:
        super().__init__(pyarrow_dtype)
        # Dask makes its sample rows by a dtype's exact class, and may be imported at any time.
        if extensions := sys.modules.get("dask.dataframe.extensions"):
            samples = extensions.make_array_nonempty
            samples.register(ListDtype, samples.dispatch(pd.ArrowDtype))

    def __str__(self) -> str:
        return "object"

    def construct_array_type(self) -> type["ListArray"]:
        return ListArray


class ListArray(pd.arrays.ArrowExtensionArray):  # type: ignore[misc]
    @property
    def dtype(self) -> Any:
        kind = super().dtype.pyarrow_dtype
        return ListDtype(kind) if is_list(kind) else super().dtype


class PandasRows(Rows):
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.columns = [series for _, series in frame.items()]
        fields = [(str(series.name), _type(series)) for series in self.columns]
        self.schema = pa.schema(fields, own(frame.attrs))
        self.in_arrow = any(type(series.dtype) is pd.ArrowDtype for series in self.columns)

    def column(self, position: int) -> pa.Array | pa.ChunkedArray:
        return _arrow(self.columns[position])

    def whole(self) -> pa.Table:
        """The index becomes columns, as it does in a Parquet file, unless it only counts the rows."""
        table, index = super().whole(), self.frame.index
        if index.names == [None] and index.equals(pd.RangeIndex(len(index))):
            return table
        for level, name in enumerate(index.names):
            name = f"__index_level_{level}__" if name is None else str(name)
            if name not in table.column_names:
                table = table.append_column(name, _arrow(index.get_level_values(level)))
        return table

    def gather(self, batches: Iterator[pa.RecordBatch]) -> Any:
        """Copies each batch to its place while the child works on the next, whose reply then reuses the memory."""
        first = next(batches)
        if first.num_rows == len(self.frame) or self.in_arrow:
            return self._converted(pa.Table.from_batches([first, *batches]))
        floats = [field for field in first.schema if pa.types.is_floating(field.type)]
        numbers = {field.name: np.empty(len(self.frame), field.type.to_pandas_dtype()) for field in floats}
        others: dict[str, list[pa.Array]] = {name: [] for name in first.schema.names if name not in numbers}
        start = 0
        for batch in itertools.chain([first], batches):
            for name, values in numbers.items():
                values[start : start + batch.num_rows] = batch[name].to_numpy(zero_copy_only=False)
            for name, parts in others.items():
                part = pa.concat_arrays([batch[name]])
                parts.append(part.cast(pa.large_string()) if pa.types.is_string(part.type) else part)
            start += batch.num_rows
        rest = self._converted(pa.table({name: pa.chunked_array(parts) for name, parts in others.items()}))
        columns = numbers | dict(rest.items())
        return pd.DataFrame({name: columns[name] for name in first.schema.names}, copy=False)

    def _converted(self, table: pa.Table) -> Any:
        def dtype_for(kind: pa.DataType) -> Any:
            return ListDtype(kind) if is_list(kind) else pd.ArrowDtype(kind) if self.in_arrow else None

        return table.to_pandas(use_threads=False, types_mapper=dtype_for)

    def joined(self, kept: Sequence[int], added: Any, metadata: dict[str, str]) -> Any:
        old = self.frame if len(kept) == len(self.columns) else self.frame.iloc[:, list(kept)]
        added.index = old.index
        result = pd.concat([old, added], axis=1)
        result.attrs = renewed(self.frame.attrs, metadata)
        return result


def _type(series: Any) -> pa.DataType:
    dtype = series.dtype
    if isinstance(dtype, pd.ArrowDtype):
        return dtype.pyarrow_dtype
    if not isinstance(dtype, np.dtype):
        return _arrow(series.array[:0]).type
    return pa.from_numpy_dtype(dtype) if dtype.char in "fdlqiB" else numpy_type(series.to_numpy())


def _arrow(values: Any) -> pa.Array | pa.ChunkedArray:
    """To pandas a NaN is a missing value, so it becomes a null."""
    if not isinstance(values.dtype, np.dtype):
        try:
            return pa.array(values)
        except (pa.ArrowException, TypeError):
            return from_numpy(np.asarray(values, object)).cast(pa.large_string())
    array = values.to_numpy()
    return pa.array(array, from_pandas=True) if array.dtype in (np.float32, np.float64) else from_numpy(array)
