"""Each kind of table as Arrow columns, and back. Columns that only pass through are never converted."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ._arrays import from_numpy, numpy_type, to_numpy

OWN_PREFIX = "photoz."
# The model fixes these. They are remembered by its id, for results that have lost their metadata, as Polars' do.
GRID_COLUMNS = {"photoz.quantile_levels": "z_quantiles", "photoz.z_grid": "z_pdf"}
grids: dict[str, dict[str, str]] = {}


class Rows(ABC):
    """A user's table."""

    schema: pa.Schema

    @abstractmethod
    def column(self, position: int) -> pa.Array | pa.ChunkedArray:
        """One column, of the type in the schema."""

    def gather(self, batches: Iterator[pa.RecordBatch]) -> Any:
        """Takes the added columns as they arrive, in the form that joined needs. There is at least one batch."""
        return pa.Table.from_batches(batches)

    @abstractmethod
    def joined(self, kept: Sequence[int], added: Any, metadata: dict[str, str]) -> Any:
        """A new table of the same kind: the columns at the kept positions, then the added ones."""

    def whole(self) -> pa.Table:
        """All the columns, with whatever is known of the model that made any of them."""
        table = pa.Table.from_arrays([self.column(i) for i in range(len(self.schema))], schema=self.schema)
        if table.schema.names.count("photoz_model") == 1 and table.num_rows:
            ids = table["photoz_model"].unique()
            if len(ids) == 1 and (known := grids.get(str(ids[0].as_py()))):
                stated = {key.decode(): value for key, value in (table.schema.metadata or {}).items()}
                needed = {key: value for key, value in known.items() if GRID_COLUMNS[key] in table.column_names}
                table = table.replace_schema_metadata(needed | stated)
        return table


def own(metadata: Mapping[Any, Any]) -> dict[str, str]:
    """The photoz.* entries of a table's metadata."""
    return {k: v for k, v in metadata.items() if isinstance(k, str) and k.startswith(OWN_PREFIX) and isinstance(v, str)}


def renewed(old: Mapping[Any, Any], new: dict[str, str]) -> dict[Any, Any]:
    """Metadata with new in place of its photoz.* entries."""
    stale = own(old)
    return {key: value for key, value in old.items() if key not in stale} | new


class ArrowRows(Rows):
    def __init__(self, table: pa.Table | pa.RecordBatch) -> None:
        self.table, self.schema = table, table.schema

    def column(self, position: int) -> pa.Array | pa.ChunkedArray:
        return self.table.column(position)

    def joined(self, kept: Sequence[int], added: pa.Table, metadata: dict[str, str]) -> Any:
        old = {key: value for key, value in (self.schema.metadata or {}).items() if not key.startswith(b"photoz.")}
        schema = pa.schema([*map(self.schema.field, kept), *added.schema], old | metadata)
        columns = added.columns if isinstance(self.table, pa.Table) else [c.combine_chunks() for c in added.columns]
        return type(self.table).from_arrays([*map(self.table.column, kept), *columns], schema=schema)


class PolarsRows(Rows):
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.schema = pa.schema((name, self._arrow(frame[name].clear()).type) for name in frame.columns)

    @staticmethod
    def _arrow(series: Any) -> pa.Array:
        if series.dtype.is_object() or str(series.dtype) in ("Int128", "UInt128"):  # Arrow has no such types
            return pa.array([None if value is None else str(value) for value in series], pa.large_string())
        return series.to_arrow()

    def column(self, position: int) -> pa.Array:
        return self._arrow(self.frame.to_series(position))

    def joined(self, kept: Sequence[int], added: pa.Table, metadata: dict[str, str]) -> Any:
        new = sys.modules["polars"].from_arrow(added, rechunk=False)
        return self.frame[:, list(kept)].hstack(new) if kept else new


class MappingRows(Rows):
    """NumPy arrays by name, as RAIL passes them."""

    def __init__(self, arrays: Mapping[Any, Any]) -> None:
        self.given, self.arrays = list(arrays.items()), [np.asanyarray(array) for array in arrays.values()]
        if len({array.shape[:1] for array in self.arrays}) > 1 or any(array.ndim == 0 for array in self.arrays):
            shapes = ", ".join(f"{name} {array.shape}" for name, array in zip(arrays, self.arrays, strict=True))
            raise TypeError(f"a dict must hold columns of one length, and this one has the shapes {shapes}")
        self.schema = pa.schema(zip(map(str, arrays), map(numpy_type, self.arrays), strict=True))

    def column(self, position: int) -> pa.Array:
        return from_numpy(self.arrays[position])

    def joined(self, kept: Sequence[int], added: pa.Table, metadata: dict[str, str]) -> Any:
        return dict(self.given[i] for i in kept) | {name: to_numpy(added[name]) for name in added.column_names}


def rows_of(table: object) -> Rows | None:
    """Returns None for what is no table. A library that is not imported cannot have made it."""

    def is_a(module: str, kind: str) -> bool:
        return isinstance(table, getattr(sys.modules.get(module), kind, ()))

    if isinstance(table, pa.Table | pa.RecordBatch):
        return ArrowRows(table)
    if is_a("pandas", "DataFrame"):
        from ._pandas import PandasRows

        return PandasRows(table)
    if is_a("astropy.table", "Table"):
        from ._astropy import AstropyRows

        return AstropyRows(table)
    if is_a("polars", "DataFrame"):
        return PolarsRows(table)
    if isinstance(table, Mapping):
        return MappingRows(table)
    is_stream = hasattr(type(table), "__arrow_c_stream__") and not (
        is_a("pandas", "Series") or is_a("polars", "Series")
    )
    return ArrowRows(pa.table(table)) if is_stream else None


def require_rows(table: object) -> Rows:
    if (rows := rows_of(table)) is None:
        advice = "; pass the function to its map_partitions" if hasattr(table, "map_partitions") else ""
        if isinstance(table, np.ndarray) and table.dtype.names:
            advice = "; wrap it in astropy.table.Table"
        raise TypeError(
            "expected a table of pyarrow, pandas, Polars or astropy, a dict of arrays, or a path, "
            f"and found {type(table).__module__}.{type(table).__name__}{advice}"
        )
    return rows
