"""The fork server: a clean interpreter that never sees a secret or a submission.

It takes one JSON request a line. A fork talks to the grader over a socket of its own, so nothing
of one student's passes through the memory that the next one inherits.
"""

from __future__ import annotations

import contextlib
import gc
import io
import json
import os
import pkgutil
import signal
import socket
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

from . import scratch
from .confinement import Confinement
from .paths import plan_access
from .policy import Limits
from .syscalls import PR_SET_CHILD_SUBREAPER, prctl

CONFINED = b"+"


def receive_line(control: socket.socket) -> tuple[Any, list[int]]:
    data, descriptors = b"", []
    while not data.endswith(b"\n"):
        more, received, _, _ = socket.recv_fds(control, 2**16, 4)
        if not more:
            raise EOFError
        data += more
        descriptors += received
    return json.loads(data), descriptors


def main(control_descriptor: int, runner_class: str) -> None:
    root = Path.cwd()
    server = None
    try:
        server = _Server(socket.socket(fileno=control_descriptor), root, runner_class)
        with contextlib.suppress(EOFError, ConnectionError):
            server.serve()
    finally:
        # The grader may have been killed, so the tidying up falls to us.
        if server is not None:
            server.finish()
        scratch.wipe(root)
        root.rmdir()
    os._exit(0)


class _Server:
    def __init__(self, control: socket.socket, root: Path, runner_class: str) -> None:
        self._control = control
        self._root = root
        self._child: int | None = None
        if sys.platform == "linux":
            prctl(PR_SET_CHILD_SUBREAPER, 1)
        # Collecting would touch every object, and each fork would then copy every page.
        gc.disable()
        self._runner = pkgutil.resolve_name(runner_class)()

    def serve(self) -> None:
        while True:
            (request, options), descriptors = receive_line(self._control)
            try:
                reply = {"value": getattr(self, request)(*descriptors, **options)}
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
            self._control.sendall(json.dumps(reply).encode() + b"\n")

    def preload(self, modules: list[str], rehearsal: str) -> None:
        self._runner.preload(modules)
        self._runner.rehearse(rehearsal)

    def configure(
        self, mode: Any, secrets: list[str], readable: list[str], user: int | None
    ) -> None:
        access = plan_access(secrets, [*readable, os.environ["MPLCONFIGDIR"]])
        sys.path[:] = access.import_path
        self._confinement = Confinement(mode, access, str(self._root), user)

    def spawn(self, channel: int, progress: int, limits: dict[str, int]) -> int:
        gc.freeze()
        self._child = os.fork()
        if self._child == 0:
            self._become_kernel(socket.socket(fileno=channel), progress, Limits(**limits))
        os.close(channel)
        os.close(progress)
        return self._child

    def finish(self) -> int:
        """End the fork and all that it started. Return its exit code, or minus its signal."""
        child, self._child = self._child, None
        if child is None:
            return 0
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                kill(child, signal.SIGKILL)
        _, status = os.waitpid(child, 0)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-child, 0)
        return os.waitstatus_to_exitcode(status)

    def _become_kernel(self, channel: socket.socket, progress: int, limits: Limits) -> NoReturn:
        try:
            self._control.close()
            os.chdir(self._root / scratch.WORK)
            descriptors = self._confinement.apply(limits)
            socket.send_fds(channel, [CONFINED], descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
            gc.enable()
            self._runner.serve(
                channel.makefile("rb"), channel.makefile("wb"), io.FileIO(progress, "w")
            )
        except BaseException:
            os.write(2, traceback.format_exc().encode(errors="replace"))
        finally:
            os._exit(1)
