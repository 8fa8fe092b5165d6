"""The grader's handle on a fork server."""

from __future__ import annotations

import array
import contextlib
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import GraderError, Held, Refusal
from . import landlock, permissions, scratch, usage
from .environment import ALIAS, clean_environment, python_command
from .files import Files, Link, overlay
from .kernel import ConfinedKernel
from .layout import HOME, MATPLOTLIB, SHARED_MEMORY, TEMPORARY, Layout
from .paths import Access
from .policy import Limits, Mode, Policy
from .referee import Referee
from .seccomp import Setting
from .server import CONFINED, receive_line
from .supervisor import Site, Supervisor

_WAY_OUT = "To run submissions unconfined, with all of your own access, pass --no-sandbox."
_FOLDERS = (HOME, TEMPORARY, SHARED_MEMORY, MATPLOTLIB)


def candidate_modes(policy: Policy) -> list[Mode]:
    """The sandbox modes to try, best first. Only trying shows whether namespaces work."""
    if not policy.sandboxed:
        return ["none"]
    if sys.platform != "linux":
        raise Refusal(f"The sandbox needs Linux. {_WAY_OUT}")
    modes: list[Mode] = [] if policy.sandbox == "landlock" else ["namespaces"]
    if policy.sandbox != "namespaces" and landlock.version():
        modes.append("landlock")
    elif policy.change_permissions and permissions.can_switch_user():
        modes.append("user")
    if not modes:
        raise _no_mode(policy, "c.MLGrader.sandbox rules them out")
    return modes


def refusal(cause: str) -> Refusal:
    return Refusal(f"The sandbox does not hold on this host: {cause}. {_WAY_OUT}")


def _no_mode(policy: Policy, obstacle: str) -> Refusal:
    if landlock.version():
        return Refusal(
            f"This host allows no namespaces ({obstacle}). Remove c.MLGrader.sandbox from "
            "nbgrader_config.py, to use Landlock."
        )
    fallback = (
        "In a container that does nothing else, set c.MLGrader.change_permissions = True, which "
        "confines notebooks by changing the permissions of the course and of /tmp for good. "
    )
    return Refusal(
        f"This host allows no namespaces ({obstacle}), and has no Landlock (Linux 5.13 or newer). "
        + fallback * permissions.can_switch_user()
        + _WAY_OUT
    )


class ForkServer:
    """A fork server process, which starts at once and runs one notebook at a time.

    File names are relative to the working folder, or to the sandbox's root if they start with "/".
    """

    def __init__(self) -> None:
        # Student code may open up the inner folder, but not the outer one.
        self._outer = Path(tempfile.mkdtemp(prefix="mlgrader-")).resolve()
        self.root = self._outer / "sandbox"
        self.root.mkdir()
        self.mode: Mode = "none"
        # Why the host allows no namespaces.
        self.obstacle = ""
        self._resources = contextlib.ExitStack()
        scratch.lay_out(str(self.root), _FOLDERS, {}, None)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._control, theirs = socket.socketpair()
        with theirs:
            runner = f"{ALIAS}.runner.loop:Runner"
            self._process = subprocess.Popen(
                python_command(f"{ALIAS}.sandbox.server", theirs.fileno(), runner),
                cwd=self.root,
                env=clean_environment(self.root),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                # Ctrl-C or a kill of the grader's group must leave the fork server to tidy up.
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
        # The fork server removes this folder itself, unless it was killed.
        shutil.rmtree(self._outer, ignore_errors=True)
        self._resources.close()

    def preload(self, modules: Sequence[str], warm_up: str = "") -> None:
        self._request("preload", modules=modules, warm_up=warm_up)

    def configure(self, policy: Policy) -> None:
        """Set up the sandbox. Call this once, after `preload` and before `spawn`."""
        modes, user = candidate_modes(policy), None
        if policy.sandboxed and permissions.can_switch_user():
            user, claim = permissions.claim_user()
            self._resources.enter_context(claim)
        places = {"secrets": policy.secrets, "readable": policy.readable}
        try:
            reply = self._request("configure", modes=modes, user=user, **places)
        except GraderError as error:
            raise refusal(str(error)) from error
        if "mode" not in reply:
            raise _no_mode(policy, reply["obstacle"])
        self.mode, self.obstacle, self._limits = reply["mode"], reply["obstacle"], policy.limits
        self.layout = Layout(policy, Path(reply["root"]))
        self.access = Access(*({*map(Path, paths)} for paths in reply["access"]))  # type: ignore[arg-type]
        self.setting = reply["setting"] and Setting(**reply["setting"])
        links = {name: Link(os.fsencode(target)) for name, target in reply["links"].items()}
        self._links = self.layout.links | links
        work = Path(self.layout.work)
        self._folders = {*_FOLDERS, *map(str, (work, *work.parents))} - {"."}
        # The folders made in `__init__` belong to the grader's user, not to the notebook's.
        scratch.wipe(str(self.root))
        self.pid: int = reply["pid"]
        base_memory = usage.memory(self.pid).used
        self._site = Site(self.pid, str(self.root), user, policy.readable, base_memory)
        self._network_tries: Callable[[], int] | None = None
        if self.mode == "namespaces":
            counters = os.open(f"/proc/{self.pid}/net/snmp", os.O_RDONLY)
            self._resources.callback(os.close, counters)
            self._network_tries = partial(usage.failed_connections, counters)
        elif self.mode == "user":
            self._outer.chmod(0o711)

    def spawn(self, files: Files, limits: Limits | None = None) -> ConfinedKernel:
        """A fork that works in a fresh folder holding `files`."""
        limits, site, work = limits or self._limits, self._site, self.layout.work
        placed = {os.path.join("/", work, name)[1:]: data for name, data in files.items()}
        # An earlier notebook's files must not replace the sandbox's own folders and links.
        placed = overlay({n: d for n, d in placed.items() if n not in self._folders}, self._links)
        scratch.lay_out(site.root, self._folders, placed, site.user)
        progress = scratch.nameless_file()
        channel, theirs = socket.socketpair()
        with theirs:
            if self.mode == "namespaces":
                channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, True)
            descriptors = theirs.fileno(), progress.fileno()
            pid = self._request("spawn", *descriptors, folder=work, limits=asdict(limits))
        greeting, attached, _, _ = channel.recvmsg(1, 100)
        if greeting != CONFINED:
            self._request("finish")
            raise GraderError(f"a process could not be confined ({self._last_words()})")
        extras = {kind: data for _, kind, data in attached}
        referee = None
        if self.mode == "namespaces":
            # The fork server gave the fork's id inside the namespace. This is its id on the host.
            pid = struct.unpack("3i", extras[socket.SCM_CREDENTIALS])[0]
        for listener in array.array("i", extras.get(socket.SCM_RIGHTS, b"")):
            referee = Referee(pid, site, str(self.layout.root), self.setting, listener)
        laid_out = sum(map(len, placed.values())), len(placed)
        self._supervisor = Supervisor(pid, site, limits, laid_out)
        finish = partial(self._finish, pid)
        return ConfinedKernel(
            channel, progress, self._supervisor, referee, self._network_tries, finish
        )

    def collect(self, is_wanted: Callable[[str], bool]) -> Files:
        """Read the wanted files from the sandbox of the latest fork."""
        prefix, limits = f"{self.layout.work}/", self._supervisor

        def name_of(path: str) -> str:
            return path.removeprefix(prefix) if path.startswith(prefix) else f"/{path}"

        def wants(path: str) -> bool:
            is_ours = path in self._links or path.startswith((SHARED_MEMORY, MATPLOTLIB))
            return not is_ours and "__pycache__" not in path and is_wanted(name_of(path))

        try:
            found = scratch.collect(
                self._site.root, self._site.user, wants, limits.most_bytes, limits.most_files
            )
        except scratch.TooMuch:
            raise Held("its notebooks write more files than can be kept") from None
        return {name_of(path): data for path, data in found.items()}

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
