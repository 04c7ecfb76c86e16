"""Keyword arguments as flags. The program says which there are, so this package has no list of them."""

import csv
import difflib
import functools
import io
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._child import PROTOCOL, PhotozError, binary, pool

# The flags that each function sets itself.
RESERVED = {"model", "output", "json"}
# The functions that do not run the command of their own name.
REQUESTS = {"estimate": "prepare", "write": "convert"}


@functools.cache
def _described() -> dict[str, dict[str, dict[str, str]]]:
    with pool.borrow() as child:
        described = child.ask("describe").value
    if described["protocol"] != PROTOCOL:
        raise PhotozError(f"{binary()} is of another release than this package: install it again with pip")
    return dict(described["flags"])


@functools.cache
def flags_of(function: str) -> dict[str, dict[str, str]]:
    """Each keyword of a function, with its flag's type, argument and usage."""
    flags = _described()[REQUESTS.get(function, function)]
    return {name.replace("-", "_"): flag for name, flag in flags.items() if name not in RESERVED}


def keywords(function: str) -> dict[str, str]:
    """The keyword arguments of "train", "estimate", "explain", "evaluate", "nz", "read" or "write", with meanings."""
    return {name: flag["usage"] for name, flag in flags_of(function).items()}


def arguments(function: str, options: Mapping[str, Any]) -> list[str]:
    """The flags for keyword arguments. None leaves a flag out."""
    flags, words = flags_of(function), []
    for name, value in options.items():
        if name not in flags:
            hint = "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(name, flags, 1))
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{hint}")
        if value is not None:
            texts = _texts(value, repeated=flags[name]["type"] == "stringArray")
            words += [f"--{name.replace('_', '-')}={text}" for text in texts]
    return words


def _texts(value: Any, repeated: bool) -> list[str]:
    if isinstance(value, Mapping):
        items = [
            f"{key}={':'.join(map(_text, item)) if _is_list(item) else _text(item)}" for key, item in value.items()
        ]
    elif _is_list(value):
        items = [_text(item) for item in value]
    else:
        return [_text(value)]
    if repeated:
        return items
    line = io.StringIO()
    csv.writer(line).writerow(items)
    return [line.getvalue().removesuffix("\r\n")]


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)


def file_stamps(function: str, options: Mapping[str, Any]) -> tuple[object, ...]:
    """What changes when a file that a keyword names does, so that what was read from it is not used again."""
    stamps = []
    for name, value in options.items():
        if "FILE" in flags_of(function)[name]["argument"] and isinstance(value, str | os.PathLike):
            try:
                info = os.stat(value)  # noqa: PTH116
            except OSError:
                continue  # the program will say so
            stamps.append((info.st_ino, info.st_size, info.st_mtime_ns))
    return tuple(stamps)
