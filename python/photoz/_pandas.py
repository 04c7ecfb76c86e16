"""pandas frames, and their subclasses such as LSDB's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ._arrays import from_numpy, numpy_type
from ._tables import Rows, own, renewed


class PandasRows(Rows):
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.columns = [series for _, series in frame.items()]
        fields = [(str(series.name), _type(series)) for series in self.columns]
        self.schema = pa.schema(fields, own(frame.attrs))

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

    def joined(self, kept: Sequence[int], added: pa.Table, metadata: dict[str, str]) -> Any:
        # Arrow's types go only beside their like: pandas cannot read back a file that it wrote from Arrow lists.
        in_arrow = any(isinstance(series.dtype, pd.ArrowDtype) for series in self.columns)
        new = added.to_pandas(use_threads=False, types_mapper=pd.ArrowDtype if in_arrow else None)
        old = self.frame if len(kept) == len(self.columns) else self.frame.iloc[:, list(kept)]
        new.index = old.index
        result = pd.concat([old, new], axis=1)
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
