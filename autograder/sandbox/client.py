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
from typing import IO, Any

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
        modes = candidate_modes(policy)
        user = self._claim_user(policy)
        reply = self._request_sandbox(policy, modes, user)
        self._record_sandbox(policy, reply)
        # The folders made in `__init__` belong to the grader's user, not to the notebook's.
        scratch.wipe(str(self.root))
        self.pid: int = reply["pid"]
        base_memory = usage.memory(self.pid).used
        self._site = Site(self.pid, str(self.root), user, policy.readable, base_memory)
        self._network_tries = self._open_network_counter()
        if self.mode == "user":
            self._outer.chmod(0o711)

    def spawn(self, files: Files, limits: Limits | None = None) -> ConfinedKernel:
        """A fork that works in a fresh folder holding `files`."""
        limits = limits or self._limits
        placed = self._lay_out(files)
        progress = scratch.nameless_file()
        channel, pid = self._request_fork(progress, limits)
        attached = self._await_confinement(channel)
        pid = self._pid_on_host(pid, attached)
        referee = self._make_referee(pid, attached)
        laid_out = sum(map(len, placed.values())), len(placed)
        self._supervisor = Supervisor(pid, self._site, limits, laid_out)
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

    def _claim_user(self, policy: Policy) -> int | None:
        """A spare user id for notebooks, reserved until `close`. None if they keep the grader's."""
        if not (policy.sandboxed and permissions.can_switch_user()):
            return None
        user, claim = permissions.claim_user()
        self._resources.enter_context(claim)
        return user

    def _request_sandbox(self, policy: Policy, modes: list[Mode], user: int | None) -> Any:
        places = {"secrets": policy.secrets, "readable": policy.readable}
        try:
            reply = self._request("configure", modes=modes, user=user, **places)
        except GraderError as error:
            raise refusal(str(error)) from error
        if "mode" not in reply:
            raise _no_mode(policy, reply["obstacle"])
        return reply

    def _record_sandbox(self, policy: Policy, reply: dict[str, Any]) -> None:
        self.mode, self.obstacle, self._limits = reply["mode"], reply["obstacle"], policy.limits
        self.layout = Layout(policy, Path(reply["root"]))
        self.access = Access(*({*map(Path, paths)} for paths in reply["access"]))  # type: ignore[arg-type]
        self.setting = reply["setting"] and Setting(**reply["setting"])
        links = {name: Link(os.fsencode(target)) for name, target in reply["links"].items()}
        self._links = self.layout.links | links
        work = Path(self.layout.work)
        self._folders = {*_FOLDERS, *map(str, (work, *work.parents))} - {"."}

    def _open_network_counter(self) -> Callable[[], int] | None:
        """None without namespaces, where the `Referee` counts tries of the network."""
        if self.mode != "namespaces":
            return None
        counters = os.open(f"/proc/{self.pid}/net/snmp", os.O_RDONLY)
        self._resources.callback(os.close, counters)
        return partial(usage.failed_connections, counters)

    def _lay_out(self, files: Files) -> Files:
        """Fill the sandbox afresh. Return the files and links in it, by paths from its root."""
        work = self.layout.work
        placed = {os.path.join("/", work, name)[1:]: data for name, data in files.items()}
        # An earlier notebook's files must not replace the sandbox's own folders and links.
        placed = overlay({n: d for n, d in placed.items() if n not in self._folders}, self._links)
        scratch.lay_out(self._site.root, self._folders, placed, self._site.user)
        return placed

    def _request_fork(self, progress: IO[bytes], limits: Limits) -> tuple[socket.socket, int]:
        """A socket to a new fork, and the fork's process id as the fork server sees it."""
        channel, theirs = socket.socketpair()
        with theirs:
            if self.mode == "namespaces":
                channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, True)
            descriptors = theirs.fileno(), progress.fileno()
            work = self.layout.work
            pid = self._request("spawn", *descriptors, folder=work, limits=asdict(limits))
        return channel, pid

    def _await_confinement(self, channel: socket.socket) -> dict[int, bytes]:
        """Wait until the fork says it is confined. Return that message's ancillary data by type."""
        greeting, attached, _, _ = channel.recvmsg(1, 100)
        if greeting != CONFINED:
            self._request("finish")
            raise GraderError(f"a process could not be confined ({self._last_words()})")
        return {kind: data for _, kind, data in attached}

    def _pid_on_host(self, pid: int, attached: dict[int, bytes]) -> int:
        if self.mode != "namespaces":
            return pid
        # `pid` is the fork's id inside the namespace. Its credentials hold its id on the host.
        return int(struct.unpack("3i", attached[socket.SCM_CREDENTIALS])[0])

    def _make_referee(self, pid: int, attached: dict[int, bytes]) -> Referee | None:
        """None if the fork sent no seccomp listener."""
        referee = None
        for listener in array.array("i", attached.get(socket.SCM_RIGHTS, b"")):
            referee = Referee(pid, self._site, str(self.layout.root), self.setting, listener)
        return referee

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
