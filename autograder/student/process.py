"""A notebook's process on the student's own computer: no sandbox, and nothing that needs Linux."""

from __future__ import annotations

import contextlib
import io
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from ..wire.channel import Stopped, read_progress
from .clock import overrun

_KIT = Path(__file__).resolve().parents[1]
_BOOT = (
    f"import sys; sys.path[0] = {str(_KIT.parent)!r}; import {_KIT.name}; del sys.path[0]; "
    f"from {_KIT.name}.student.process import serve; serve(sys.argv[1])"
)
_START_UP_SECONDS = 100


class LocalKernel:
    """A `Kernel` in a subprocess that works in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._progress = Path(self._scratch.name, "progress")
        self._progress.touch()
        temporary = dict.fromkeys(("TMPDIR", "IPYTHONDIR"), self._scratch.name)
        self._process = subprocess.Popen(
            [sys.executable, "-c", _BOOT, str(self._progress)],
            cwd=folder,
            # A `!pip install` in a cell is not repeated on every test run.
            env={**os.environ, **temporary, "PIP_NO_INDEX": "1", "PYTHONHASHSEED": "0"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._received = bytearray()
        threading.Thread(target=self._listen, daemon=True).start()
        self.allow(_START_UP_SECONDS)
        self.read(1)

    def allow(self, seconds: float) -> None:
        self._seconds, self._began = seconds, time.monotonic()

    def read(self, size: int) -> bytes:
        while len(self._received) < size:
            if cause := overrun(self._seconds, time.monotonic() - self._began):
                raise Stopped(cause, limit="time")
            with contextlib.suppress(queue.Empty):
                chunk = self._chunks.get(timeout=0.1)
                if not chunk:
                    raise Stopped("ended or crashed Python")
                self._received += chunk
        message = bytes(self._received[:size])
        del self._received[:size]
        return message

    def write(self, data: bytes | memoryview) -> None:
        assert self._process.stdin is not None
        # If the process has died, the next read says so.
        with contextlib.suppress(OSError):
            self._process.stdin.write(data)
            self._process.stdin.flush()

    def serve(self, callback: Callable[[], object]) -> object:
        return callback()

    def last_line(self) -> int:
        with self._progress.open("rb") as file:
            return read_progress(file)

    def network_tries(self) -> int:
        return 0

    def close(self) -> None:
        assert self._process.stdin is not None
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        self._scratch.cleanup()

    def _listen(self) -> None:
        assert isinstance(self._process.stdout, io.BufferedReader)
        with self._process.stdout as stream:
            while chunk := stream.read1():
                self._chunks.put(chunk)
        self._chunks.put(b"")


def serve(progress: str) -> None:
    """The entry point of a `LocalKernel`'s subprocess."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    from ..runner.loop import Runner

    runner = Runner()
    for descriptor in (1, 2):
        with tempfile.TemporaryFile() as spool:
            os.dup2(spool.fileno(), descriptor)
    outgoing.write(b"+")
    outgoing.flush()
    runner.serve(incoming, outgoing, io.FileIO(progress, "w"))
