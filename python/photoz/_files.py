"""Reading and writing tables in every format."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ._child import PhotozError, pool
from ._command import FOLDER, Command, converse, is_path
from ._flags import arguments
from ._foreign import need, read_foreign
from ._tables import require_rows
from ._whole_file import expanded, whole_file

File = str | os.PathLike[str]
HDF5_EXTENSIONS = (".hdf5", ".h5", ".hdf", ".hf5")
ASTROPY_FORMATS = {".vot": "votable", ".xml": "votable", ".tbl": "ascii.ipac", ".ipac": "ascii.ipac"}


def read(
    path: File | list[File],
    *,
    table: str | int | None = None,
    readme: File | None = None,
    progress: bool | None = None,
    **options: Any,
) -> pa.Table:
    """Reads a file of any format, a folder or a list of files. The content tells the format.

    table chooses among the tables of an HDF5 file or a VOTable, by name or number, and readme is the ReadMe of a
    CDS table. The options are keep=[...] and the commands' flags for files, such as hdu=2.
    """
    args = arguments("read", options)
    if isinstance(path, list | tuple):
        if table is not None or readme is not None:
            raise TypeError("table and readme are for one file, not a list")
        command = Command("read")
        paths = command.paths("table", path)
        if command.held:
            return _through_convert(command, [*args, "--", *paths], progress)
    elif (foreign := read_foreign(expanded(path), table, readme and expanded(readme))) is not None:
        command = Command("read")
        return _through_convert(command, [*args, command.hold(Path(path).name, foreign)], progress) if args else foreign
    elif table is not None:
        raise PhotozError(f"{os.fspath(path)}: table is for HDF5 and VOTable files: leave it out, or for FITS give hdu")
    else:
        paths = [expanded(path)]
    with pool.borrow() as child:
        done = converse(child, "read", [*args, "--", *paths], progress)
    return pa.ipc.open_stream(done.files["table"]).read_all()


def _through_convert(command: Command, args: list[str], progress: bool | None) -> pa.Table:
    """Has the program join and narrow tables that Python read, so that the rules are the same for every format."""
    done = command.run(["convert", "-o", FOLDER + "read.arrows", *args], progress)
    return pa.ipc.open_stream(done.files["read.arrows"]).read_all()


def write(table: Any, path: File, *, group: str = "photometry", progress: bool | None = None, **options: Any) -> None:
    """Writes a table, or the rows of a path, in the format of the extension. The file appears only when complete.

    HDF5 has a dataset for each column in the named group, as RAIL reads it. The options are those of
    `photoz convert`: qp=True or qp_grid=True writes a qp ensemble, as .hdf5 or .pq.
    """
    path = expanded(path)
    extension = Path(path).suffix.lower()
    if extension not in (*HDF5_EXTENSIONS, *ASTROPY_FORMATS):
        _convert(table, path, progress, options)
        return
    if is_path(table) and Path(path).exists() and Path(path).samefile(expanded(table)):
        raise PhotozError(f"{os.fspath(path)}: the output is also the input: give it another name")
    with whole_file(path) as temporary:
        if options.get("qp") or options.get("qp_grid"):
            if extension != ".hdf5":
                raise PhotozError(f"{os.fspath(path)}: the name of a qp ensemble must end in .hdf5 or .pq")
            _ensemble(table, progress, options).write_to(str(temporary))
            return
        if options or is_path(table) or isinstance(table, list | tuple):
            command = Command("write")
            whole = _through_convert(command, [*command.flags(options), "--", *command.paths("table", table)], progress)
        else:
            whole = require_rows(table).whole()
        try:
            if extension in ASTROPY_FORMATS:
                from ._astropy import from_arrow

                from_arrow(whole).write(temporary, format=ASTROPY_FORMATS[extension])
            else:
                from . import _hdf5

                _hdf5.write(whole, temporary, group)
        except ValueError as error:
            raise PhotozError(f"{os.fspath(path)}: {error}") from error


def _convert(table: Any, path: File, progress: bool | None, options: dict[str, Any]) -> None:
    command = Command("write")
    flags = [f"--output={os.fspath(path)}", *command.flags(options)]
    command.run(["convert", *flags, "--", *command.paths("table", table)], progress)


def to_qp(results: Any, *, grid: bool = False, progress: bool | None = None, **options: Any) -> Any:
    """The distributions of results as a qp.Ensemble, as `photoz convert --qp` makes it, or with grid, --qp-grid.

    Select by its ancil["has_pdf"] before stacking.
    """
    return _ensemble(results, progress, {"qp_grid" if grid else "qp": True, **options})


def _ensemble(table: Any, progress: bool | None, options: dict[str, Any]) -> Any:
    qp = need("qp", "qp-prob")
    from ._hdf5 import storable

    with tempfile.TemporaryDirectory(prefix="photoz-") as folder:
        _convert(table, Path(folder) / "pdfs.pq", progress, options)
        ensemble, ancil = qp.read(str(Path(folder) / "pdfs.pq")), pq.read_table(Path(folder) / "pdfsancil.pq")
    # qp leaves text out of HDF5 unless it is bytes.
    ensemble.set_ancil({name: np.asarray(storable(ancil[name])) for name in ancil.column_names})
    return ensemble
