"""HDF5. RAIL keeps a table as a group with a dataset for each column; astropy and pandas have layouts of their own."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ._arrays import from_numpy, to_numpy
from ._foreign import choose, need
from ._tables import own, require_rows

# HDF5 has no null. NaN stands for one among floats; other columns get a second dataset, named as astropy names it.
MASK = ".mask"
LABELS = ("unit", "description")


def read(path: Path, wanted: str | int | None) -> pa.Table:
    with h5py.File(path, "r") as file:
        names = _tables(file, {file})
        name = names[choose(names, "/" + wanted.strip("/") if isinstance(wanted, str) else wanted)]
        if isinstance(file[name], h5py.Dataset):
            from astropy.table import Table

            return require_rows(Table.read(file, path=name, format="hdf5")).whole()
        if "pandas_type" not in file[name].attrs:
            return _read_group(file[name])
    need("tables", "pandas tables")
    return require_rows(need("pandas", "pandas").read_hdf(path, name)).whole()


def _is_column(node: Any) -> bool:
    return isinstance(node, h5py.Dataset) and node.ndim > 0 and not node.dtype.names


def _tables(group: Any, seen: set[Any]) -> list[str]:
    if "pandas_type" in group.attrs:
        return [group.name]
    members = [node for name, node in group.items() if not name.endswith(".__table_column_meta__")]
    names = [group.name] if any(map(_is_column, members)) else []
    for node in members:
        if isinstance(node, h5py.Group) and node not in seen:
            seen.add(node)
            names += _tables(node, seen)
        elif isinstance(node, h5py.Dataset) and node.dtype.names:
            names.append(node.name)
    return names


def _read_group(group: Any) -> pa.Table:
    datasets = {name: node for name, node in group.items() if _is_column(node)}
    if len({len(dataset) for dataset in datasets.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(dataset)}" for name, dataset in datasets.items())
        raise ValueError(f"the datasets of {group.name} differ in length, so they are no table: {lengths}")
    masks = {name + MASK for name in datasets if name + MASK in datasets and datasets[name + MASK].dtype == bool}
    fields, columns = [], []
    for name, dataset in datasets.items():
        if name in masks:
            continue
        is_text = dataset.dtype.kind == "O" and h5py.check_string_dtype(dataset.dtype)
        values = dataset.asstr(errors="replace")[()] if is_text else dataset[()]
        if name + MASK in masks:
            values = np.ma.MaskedArray(values, datasets[name + MASK][()])
        elif values.dtype.kind == "f":
            values = np.ma.MaskedArray(values, np.isnan(values))
        columns.append(_without_empty_rows(from_numpy(values), values))
        labels = {key: dataset.attrs[key] for key in LABELS if isinstance(dataset.attrs.get(key), str | bytes)}
        fields.append(pa.field(name, columns[-1].type, metadata=labels))
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, own(dict(group.attrs))))


def _without_empty_rows(column: pa.Array, values: NDArray[Any]) -> pa.Array:
    """A vector of nothing but nulls is a null row, as it is in FITS."""
    if not pa.types.is_fixed_size_list(column.type):
        return column
    empty = np.ma.getmaskarray(values).all(axis=tuple(range(1, values.ndim)))
    return pa.FixedSizeListArray.from_arrays(column.values, column.type.list_size, mask=pa.array(empty))


def storable(column: pa.ChunkedArray) -> NDArray[Any]:
    """A column as numbers or as UTF-8 of one width, which is the text that RAIL and qp can copy."""
    if pa.types.is_temporal(column.type) or pa.types.is_decimal(column.type):
        column = column.cast(pa.string())
    values = to_numpy(column.cast(pa.float64()) if pa.types.is_null(column.type) else column, utf8=True)
    if values.dtype.kind == "O":
        raise ValueError(f"its type is {column.type}")
    return values


def write(table: pa.Table, path: Path, name: str) -> None:
    with h5py.File(path, "w", track_order=True) as file:
        group = file.create_group(name, track_order=True) if name.strip("/") else file
        metadata = {key.decode(): value for key, value in (table.schema.metadata or {}).items()}
        group.attrs.update({key: value.decode() for key, value in metadata.items() if key.startswith("photoz.")})
        for field, column in zip(table.schema, table.columns, strict=True):
            try:
                if "/" in field.name:
                    raise ValueError("its name has a /")
                values = storable(column)
                dataset = group.create_dataset(field.name, data=np.asarray(values))
            except ValueError as error:
                raise ValueError(f"HDF5 cannot hold the column {field.name!r}: {error}; leave it out") from error
            labels = {key.decode(): value for key, value in (field.metadata or {}).items()}
            dataset.attrs.update({key: labels[key].decode() for key in LABELS if key in labels})
            if np.ma.is_masked(values) and values.dtype.kind != "f":
                group.create_dataset(field.name + MASK, data=np.ma.getmaskarray(values))
