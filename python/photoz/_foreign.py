"""The formats that the program does not read: HDF5 by h5py, and VOTable, IPAC, CDS and FITS ASCII by astropy."""

import gzip
import importlib
import os
import re
import zlib
from pathlib import Path
from typing import Any

import pyarrow as pa

from ._child import PhotozError
from ._tables import require_rows

HEAD_BYTES = 1 << 18
SIGNS = {
    "hdf5": rb"\A(?s:|.{512}|.{1024}|.{2048}|.{4096})\x89HDF\r\n\x1a\n",
    "votable": rb"\A(\xef\xbb\xbf)?\s*<(?s:.{0,4096}?)(?i:votable)",
    # Keywords and comments, then the names between bars, then the types.
    "ascii.ipac": rb"\A(\\.*\n|[ \r]*\n)*+\|.*\n"
    rb"(\|[ -]*(?i:char|date|int|integer|long|double|float|real|[cdfilr])[ -]*)++\|",
    "ascii.cds": rb"(?m)^Byte-by-byte Description of file",
}


def need(module: str, package: str) -> Any:
    """Imports what only some formats need, and so is not installed with photoz."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"this format needs another package: pip install {package}") from error


def _head(path: Path) -> bytes:
    """The first bytes of a file under any gzip, or none: the program says what is wrong with other paths."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        if head.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                return unpacked.read(HEAD_BYTES)
    except (OSError, EOFError, zlib.error):
        return b""
    return head


def format_of(path: Path) -> str | None:
    head = _head(path)
    if head.startswith(b"SIMPLE  ="):
        kinds = {head[i + 10 : i + 20] for i in range(0, len(head), 2880) if head.startswith(b"XTENSION=", i)}
        return "fits" if b"'TABLE   '" in kinds and b"'BINTABLE'" not in kinds else None
    if head.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")):
        return None
    return next((name for name, sign in SIGNS.items() if re.search(sign, head)), None)


def read_foreign(
    source: str | os.PathLike[str], table: str | int | None = None, readme: str | os.PathLike[str] | None = None
) -> pa.Table | None:
    """Returns None for a path that is for the program to read."""
    path = Path(source)
    kind = "ascii.cds" if readme else format_of(path)
    if kind is None:
        return None
    if table is not None and kind.startswith("ascii"):
        raise PhotozError(f"{path}: the file has only one table: leave out table=")
    try:
        if kind == "hdf5":
            from . import _hdf5

            return _hdf5.read(path, table)
        from astropy.table import Table

        if kind == "votable":
            found = _read_votable(path, table)
        elif kind == "fits":
            found = Table.read(path, format=kind, hdu=table)
        else:
            found = Table.read(path, format=kind, **({"readme": os.fspath(readme)} if readme else {}))
    except (OSError, ValueError) as error:
        raise PhotozError(f"{path}: {error}") from error
    return require_rows(found).whole()


def choose(names: list[str], wanted: str | int | None) -> int:
    """The position of the table that is wanted, by name or number, or of the only one."""
    if wanted is None and len(names) == 1:
        return 0
    if isinstance(wanted, int) and 0 <= wanted < len(names):
        return wanted
    if isinstance(wanted, str) and wanted in names:
        return names.index(wanted)
    if not names:
        raise ValueError("the file holds no table")
    problem = f"there are {len(names)} tables" if wanted is None else f"there is no table {wanted!r}"
    listed = ", ".join(f"{number} or {name!r}" for number, name in enumerate(names))
    raise ValueError(f"{problem}: choose one with photoz.read(..., table=), from {listed}")


def _read_votable(path: Path, wanted: str | int | None) -> Any:
    from astropy.io import votable

    tables = list(votable.parse(str(path)).iter_tables())
    if wanted is None:  # VizieR adds tables that only describe columns
        tables = [table for table in tables if len(table.array)] or tables[:1]
    return tables[choose([table.name or table.ID or "" for table in tables], wanted)].to_table(use_names_over_ids=True)
