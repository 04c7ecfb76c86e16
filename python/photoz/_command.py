"""Whole commands in the child, with tables in place of their files."""

import collections
import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from ._child import PIPE_BYTES, Child, Reply, pool
from ._estimate import BATCH_ROWS
from ._flags import arguments, flags_of
from ._foreign import read_foreign
from ._progress import Progress
from ._tables import require_rows
from ._whole_file import expanded

# The child puts in its place a folder of its own, with what it holds for a command. New files there come back.
FOLDER = "\0"


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


@dataclass
class Outcome:
    stdout: bytes
    files: dict[str, pa.Buffer]


def converse(child: Child, op: str, args: list[str], progress: bool | None) -> Outcome:
    """Makes a request that reports progress and sends files."""
    parts: dict[str, pa.BufferOutputStream] = collections.defaultdict(pa.BufferOutputStream)
    with Progress(progress) as bar:

        def on_event(event: Reply) -> None:
            if event.kind == "data":
                parts[event.value].write(event.body)
            else:
                bar.show(**event.value)

        reply = child.ask(op, on_event=on_event, args=args)
    return Outcome(reply.body.to_pybytes(), {name: part.getvalue() for name, part in parts.items()})


@dataclass
class Command:
    """A command line that is being put together, for the function of that name."""

    function: str
    held: dict[str, pa.Table | bytes] = field(default_factory=dict)

    def hold(self, name: str, content: pa.Table | bytes) -> str:
        taken = sum(other.startswith(name) for other in self.held)
        name = f"{name} {taken + 1}" if taken else name
        self.held[name] = content
        return FOLDER + name

    def paths(self, name: str, sources: Any) -> list[str]:
        """Paths for a table or a file, or for a list of them. Messages call a table by the name."""
        if sources is None:
            return []
        if isinstance(sources, list | tuple):
            return [path for source in sources for path in self.paths(name, source)]
        if not is_path(sources):
            return [self.hold(name, require_rows(sources).whole())]
        sources = expanded(sources)
        foreign = read_foreign(sources)
        return [sources if foreign is None else self.hold(os.path.basename(sources), foreign)]  # noqa: PTH119

    def flags(self, options: Mapping[str, Any]) -> list[str]:
        """The flags that name catalogues, which are those that take many files, take tables too."""
        options = dict(options)
        for name, flag in flags_of(self.function).items():
            if name in options and (flag["argument"], flag["type"]) == ("FILE", "stringArray"):
                options[name] = self.paths(name, options[name])
        return arguments(self.function, options)

    def run(self, args: list[str], progress: bool | None) -> Outcome:
        with pool.borrow() as child:
            for name, content in self.held.items():
                _send(child, name, content)
            return converse(child, "run", args, progress)


class _Holder(io.RawIOBase):
    def __init__(self, child: Child, name: str) -> None:
        self.child, self.name = child, name

    def writable(self) -> bool:
        return True

    def write(self, part: Any) -> int:
        if not self.child.unanswered:  # after Ctrl-C, pyarrow still writes its footer
            self.child.ask("hold", part, name=self.name)
        return len(part)


def _send(child: Child, name: str, content: pa.Table | bytes) -> None:
    holder = _Holder(child, name)
    if isinstance(content, bytes):
        holder.write(content)
        return
    options = pa.ipc.IpcWriteOptions(unify_dictionaries=True)
    sink = pa.BufferedOutputStream(pa.PythonFile(holder, "w"), PIPE_BYTES)
    with sink, pa.ipc.new_file(sink, content.schema, options=options) as writer:
        writer.write_table(content, max_chunksize=BATCH_ROWS)
