"""Messages over a byte stream, and the interface of the process that runs student code."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import IO, BinaryIO, Protocol

from .limits import MAX_BYTES, WireError

# The progress file holds the running statement's line, 0 before a cell's first, or one of these.
SHOWING_RESULT = -1
IMPORTED_IN_CALL = -2

_LENGTH = struct.Struct("<I")


class Stopped(BaseException):
    """The student's process is gone, or must go.

    Not an `Exception`, so that no `except Exception` on the way mistakes it for an ordinary error.
    """

    def __init__(self, cause: str, *, limit: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        # The limit that the process went over, if any: time, memory, disk or processes.
        self.limit = limit


class Channel(Protocol):
    """Moves bytes. `read` returns exactly `size` of them, or raises."""

    def read(self, size: int) -> bytes: ...

    def write(self, data: bytes | memoryview) -> None: ...


class Kernel(Channel, Protocol):
    """A process that runs one notebook. Reads and writes raise `Stopped` when it ends."""

    def allow(self, seconds: float) -> None:
        """Start a step that may use this much CPU time."""

    def serve(self, callback: Callable[[], object]) -> object:
        """Run grader code that the student's code asked for, at the cost of the current step."""

    def last_line(self) -> int:
        """The line of the latest top-level statement to start, or a progress code from above."""

    def network_tries(self) -> int:
        """A count that grows whenever the sandbox keeps the notebook from the network."""

    def close(self) -> None: ...


class Streams:
    """A channel over two blocking files."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing

    def read(self, size: int) -> bytes:
        data = self._incoming.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def write(self, data: bytes | memoryview) -> None:
        self._outgoing.write(data)
        self._outgoing.flush()

    def receive_bulk(self) -> bytearray:
        """What `send_bulk` sent, in memory that an array can take over."""
        bulk = bytearray(*_LENGTH.unpack(self.read(_LENGTH.size)))
        if self._incoming.readinto(bulk) < len(bulk):  # type: ignore[attr-defined]
            raise EOFError
        return bulk


def write_progress(file: IO[bytes], line: int) -> None:
    """Note the statement that is about to run, in a file that outlives a crash."""
    file.seek(0)
    file.write(b"%10d" % line)


def read_progress(file: IO[bytes]) -> int:
    file.seek(0)
    try:
        return int(file.read(10))
    except ValueError:
        return 0


def send(channel: Channel, message: bytes) -> None:
    channel.write(_LENGTH.pack(len(message)) + message)


def send_bulk(channel: Channel, bulk: memoryview) -> None:
    """As `send` does, but with no copy."""
    channel.write(_LENGTH.pack(bulk.nbytes))
    channel.write(bulk)


def receive(channel: Channel, limit: int = MAX_BYTES) -> bytes:
    (size,) = _LENGTH.unpack(channel.read(_LENGTH.size))
    if size > limit:
        raise WireError("it is too large")
    return channel.read(size)
