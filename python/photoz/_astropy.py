"""astropy tables, with their units and masks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from astropy.table import Column, MaskedColumn, Table
from astropy.utils.masked import Masked
from numpy.typing import NDArray

from ._arrays import from_numpy, numpy_type, to_numpy
from ._tables import Rows, own, renewed


class AstropyRows(Rows):
    def __init__(self, table: Any) -> None:
        self.table, self.columns = table, list(table.itercols())
        self.schema = pa.schema(map(_field, self.columns), own(table.meta))

    def column(self, position: int) -> pa.Array:
        return from_numpy(_values(self.columns[position]))

    def whole(self) -> pa.Table:
        """Objects such as a SkyCoord become the columns that astropy stores for them."""
        from astropy.table.serialize import represent_mixins_as_columns

        objects = [column.info.name for column in self.columns if not isinstance(column, np.ndarray)]
        table = super().whole().drop_columns(objects)
        for column in represent_mixins_as_columns(self.table[objects]).itercols() if objects else []:
            table = table.append_column(_field(column), from_numpy(_values(column)))
        return table

    def joined(self, kept: Sequence[int], added: pa.Table, metadata: dict[str, str]) -> Any:
        result = self.table.copy(copy_data=False)
        result.keep_columns([self.schema.field(i).name for i in kept])
        result.add_columns([_column(field, added[field.name]) for field in added.schema], copy=False)
        result.meta = renewed(self.table.meta, metadata)
        return result


def _values(column: Any) -> NDArray[Any]:
    if not isinstance(column, np.ndarray):  # an object such as a SkyCoord, which is no photometry
        return np.zeros((len(column), 0))
    if isinstance(column, Masked):
        return np.ma.MaskedArray(np.asarray(column.unmasked), column.mask)
    if isinstance(column, np.ma.MaskedArray):
        return np.ma.MaskedArray(np.asarray(column), np.ma.getmask(column))
    return np.asarray(column)


def _field(column: Any) -> pa.Field:
    labels = {"unit": getattr(column, "unit", None), "description": column.info.description}
    metadata = {key: str(label) for key, label in labels.items() if label is not None and str(label)}
    return pa.field(column.info.name, numpy_type(_values(column)), metadata=metadata)


def _column(field: pa.Field, column: pa.ChunkedArray) -> Any:
    values, labels = to_numpy(column), field.metadata or {}
    unit, description = (labels.get(key, b"").decode() or None for key in (b"unit", b"description"))
    kind = MaskedColumn if isinstance(values, np.ma.MaskedArray) else Column
    return kind(values, name=field.name, unit=unit, description=description, copy=False)


def from_arrow(table: pa.Table) -> Any:
    return Table(
        [_column(field, column) for field, column in zip(table.schema, table.columns, strict=True)], copy=False
    )
