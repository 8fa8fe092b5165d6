"""The grader's handle on a fork server."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import GraderError, Refusal
from . import landlock, permissions, scratch
from .environment import clean_environment, python_command
from .kernel import ConfinedKernel
from .policy import Limits, Mode, Policy
from .server import CONFINED, receive_line
from .supervisor import Supervisor

_RUNNER = "autograder.runner.loop:Runner"
_WAY_OUT = "To run submissions unconfined, with all of your own access, pass --no-sandbox."


def choose_mode(policy: Policy) -> Mode:
    if not policy.sandboxed:
        return "none"
    if sys.platform != "linux":
        raise Refusal(f"The sandbox needs Linux. {_WAY_OUT}")
    if landlock.version():
        return "landlock"
    if os.geteuid() == 0:
        return "user"
    raise Refusal(
        "This host has no Landlock (Linux 5.13 or newer), and only root can do without it. "
        + _WAY_OUT
    )


def refusal(cause: str) -> Refusal:
    return Refusal(f"The sandbox does not hold on this host: {cause}. {_WAY_OUT}")


class ForkServer:
    """Starts warming up when it is made. Runs one notebook at a time."""

    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="mlgrader-")).resolve()
        self.mode: Mode = "none"
        self.limits = Limits()
        self._user: int | None = None
        self._claim: socket.socket | None = None
        scratch.lay_out(self.root, {}, None)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                python_command("autograder.sandbox.server", theirs.fileno(), _RUNNER),
                cwd=self.root,
                env=clean_environment(self.root),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                # Out of reach of Ctrl-C and of a kill of our group, so that it can tidy up.
                start_new_session=True,
            )

    def __enter__(self) -> ForkServer:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._control.close()
        self._process.wait()
        self._log.close()
        # The server removes its folder, unless it was killed.
        shutil.rmtree(self.root, ignore_errors=True)
        if self._claim is not None:
            self._claim.close()

    def preload(self, modules: Sequence[str], rehearsal: str = "") -> None:
        self._request("preload", modules=modules, rehearsal=rehearsal)

    def configure(self, policy: Policy) -> None:
        """Once, after `preload` and before `spawn`."""
        self.mode, self.limits = choose_mode(policy), policy.limits
        if self.mode == "user":
            self._user, self._claim = permissions.claim_user()
            self.root.chmod(0o711)
        try:
            self._request(
                "configure",
                mode=self.mode,
                secrets=policy.secrets,
                readable=policy.readable,
                user=self._user,
            )
        except GraderError as error:
            raise refusal(str(error)) from error

    def spawn(self, files: Mapping[str, bytes], limits: Limits | None = None) -> ConfinedKernel:
        """A fork that works in a fresh folder holding `files`."""
        limits = limits or self.limits
        scratch.wipe(self.root)
        scratch.lay_out(self.root, files, self._user)
        progress = tempfile.TemporaryFile(buffering=0, dir=self.root)  # noqa: SIM115
        channel, theirs = socket.socketpair()
        with theirs:
            pid = self._request("spawn", theirs.fileno(), progress.fileno(), limits=asdict(limits))
        greeting, listeners, _, _ = socket.recv_fds(channel, 1, 1)
        if greeting != CONFINED:
            self._request("finish")
            raise GraderError(f"a process could not be confined ({self._last_words()})")
        laid_out = sum(map(len, files.values())), len(files)
        supervisor = Supervisor(pid, self._process.pid, self.root, limits, laid_out, listeners)
        return ConfinedKernel(channel, progress, supervisor, partial(self._finish, pid))

    def _finish(self, pid: int) -> int:
        try:
            return int(self._request("finish"))
        except GraderError:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
            raise

    def _request(self, request: str, *descriptors: int, **options: object) -> Any:
        try:
            line = json.dumps([request, options]).encode() + b"\n"
            sent = socket.send_fds(self._control, [line], descriptors)
            self._control.sendall(line[sent:])
            reply, _ = receive_line(self._control)
        except (EOFError, OSError) as error:
            raise GraderError(f"the fork server died ({self._last_words()})") from error
        if "error" in reply:
            raise GraderError(reply["error"])
        return reply["value"]

    def _last_words(self) -> str:
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else "it left no message"
