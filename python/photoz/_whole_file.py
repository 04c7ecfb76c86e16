"""Users' paths, and files that appear only when they are complete."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> str:
    """With the home folder for ~, as a shell would give it to the command."""
    return os.path.expanduser(path)  # noqa: PTH111


@contextlib.contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a hidden name beside path, with the same extension, and renames that file if all goes well."""
    final = Path(expanded(path)).resolve()
    if not final.parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no folder {final.parent}")
    temporary = final.with_name(f".{secrets.token_hex(8)}{final.suffix}")
    try:
        yield temporary
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)
