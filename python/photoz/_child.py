"""The photoz program as a long-lived child, which speaks the frames of cmd/photoz/pipe.go.

Go's runtime does not survive fork, so it is never loaded into Python. A child ends when its input closes, as that
does however the parent dies.
"""

import atexit
import contextlib
import functools
import json
import os
import shutil
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from importlib import metadata
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import pyarrow as pa

PROTOCOL = 1
PREFIX = struct.Struct("<IQ")
# Linux's usual limit. A batch then crosses without waiting for its reader.
PIPE_BYTES = 1 << 20
# Longer than the child allows itself for cleaning up.
STOP_SECONDS = 3


class PhotozError(Exception):
    """The input or the settings cannot be used, or the work failed. The message is the command's."""

    __module__ = "photoz"


class Reply(NamedTuple):
    kind: str
    value: Any
    body: pa.Buffer


@functools.cache
def binary() -> str:
    """The program that was installed with this package, or for a bare checkout the one on the path."""
    name = "photoz.exe" if sys.platform == "win32" else "photoz"
    places = [Path(__file__).parents[1] / "bin" / name]  # where pip install --target puts it
    with contextlib.suppress(metadata.PackageNotFoundError):
        places += [Path(file.locate()) for file in metadata.files("photoz") or [] if file.name == name]
    found = next((place.resolve() for place in places if place.is_file()), None) or shutil.which(name)
    if not found:
        raise PhotozError("the photoz program was not found: install this package again with pip")
    return str(found)


class Child:
    """One process. Only one thread uses it at a time."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [binary(), "pipe"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            # Otherwise a call would depend on what was set when its child happened to start.
            env={k: v for k, v in os.environ.items() if k == "PHOTOZ_KERNEL" or not k.startswith("PHOTOZ_")},
            # Ctrl-C is for Python, which stops only the child that it was waiting for.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.requests, self.replies = cast(IO[bytes], self.process.stdin), cast(Any, self.process.stdout)
        self.unanswered = 0
        self.holds_files = False
        # What the child has prepared, from the least to the most recently used.
        self.plans: dict[Hashable, Any] = {}
        if sys.platform == "linux":
            import fcntl

            for pipe in (self.requests, self.replies):
                with contextlib.suppress(OSError):
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def send(self, op: str, body: bytes | pa.Buffer = b"", **fields: object) -> None:
        header = json.dumps({"op": op, **fields}).encode()
        self.unanswered += 1
        self.holds_files = op == "hold"
        parts = [PREFIX.pack(len(header), len(body)) + header, body]
        try:
            for part in [b"".join(parts)] if len(body) < 1 << 16 else parts:
                rest = memoryview(part)
                while rest:
                    rest = rest[self.requests.write(rest) :]
        except OSError:
            raise self._ended() from None

    def receive(self, on_event: Callable[[Reply], None] = lambda _: None) -> Reply:
        """Returns the answer to the oldest request. Progress and data that come before it go to on_event."""
        while True:
            header_bytes, body_bytes = PREFIX.unpack(self._fill(bytearray(PREFIX.size)))
            header = json.loads(self._fill(bytearray(header_bytes)))
            reply = Reply(header["kind"], header.get("value"), self._fill(pa.allocate_buffer(body_bytes)))
            if reply.kind not in ("done", "error"):
                on_event(reply)
                continue
            self.unanswered -= 1
            if reply.kind == "error":
                self.holds_files = False
                raise PhotozError(reply.value)
            return reply

    def ask(
        self, op: str, body: bytes | pa.Buffer = b"", on_event: Callable[[Reply], None] = lambda _: None, **fields: Any
    ) -> Reply:
        """Makes one request, in which relative paths mean what they now mean to Python."""
        with contextlib.suppress(FileNotFoundError):
            fields["dir"] = str(Path.cwd())
        self.send(op, body, **fields)
        return self.receive(on_event)

    def _fill(self, buffer: Any) -> Any:
        rest = memoryview(buffer)
        while rest:
            if not (count := self.replies.readinto(rest)):
                raise self._ended()
            rest = rest[count:]
        return buffer

    def _ended(self) -> PhotozError:
        self.stop()
        status = self.process.returncode
        how = f"was killed by signal {-status}, perhaps for lack of memory" if status < 0 else f"exited with {status}"
        return PhotozError(f"{binary()} {how}")

    def close_pipes(self) -> None:
        self.requests.close()
        self.replies.close()

    def stop(self) -> None:
        self.close_pipes()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        self.process.kill()
        self.process.wait()


class Pool:
    """The children of this process: one for each thread that is in a call at the same time."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.all: set[Child] = set()
        self.idle: list[Child] = []
        self.owner = os.getpid()

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Child]:
        """Lends a child. One that is left in the middle of something, as by Ctrl-C, is stopped."""
        child = self._take()
        try:
            yield child
        finally:
            if child.unanswered or child.holds_files:
                self._stop(child)
            else:
                self.idle.append(child)

    def _take(self) -> Child:
        if self.owner != os.getpid():  # C code has forked, without Python's hooks
            self.disown()
        with self.lock:
            while self.idle:
                child = self.idle.pop()
                if child.process.poll() is None:
                    return child
                self._stop(child)
            child = Child()
            self.all.add(child)
            return child

    def _stop(self, child: Child) -> None:
        child.stop()
        self.all.discard(child)

    def stop_idle(self) -> None:
        while self.idle and self.owner == os.getpid():
            self._stop(self.idle.pop())

    def disown(self) -> None:
        """Lets go of the parent's children after a fork. A copy of their pipes would keep them alive."""
        for child in self.all:
            child.close_pipes()
            child.process.returncode = 0
        self.lock, self.all, self.idle, self.owner = threading.RLock(), set(), [], os.getpid()


pool = Pool()
atexit.register(pool.stop_idle)
if sys.platform != "win32":
    # The lock keeps a fork from copying pipes that are not yet listed.
    os.register_at_fork(
        before=lambda: pool.lock.acquire(), after_in_parent=lambda: pool.lock.release(), after_in_child=pool.disown
    )
