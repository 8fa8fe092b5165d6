"""The fork server: a clean interpreter that never sees a secret or a submission.

Each request is one line of JSON. A fork talks to the grader over a socket of its own, so no
student's data passes through the memory that the next fork inherits.
"""

from __future__ import annotations

import contextlib
import gc
import io
import json
import os
import pkgutil
import resource
import signal
import socket
import sys
import tempfile
import traceback
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from . import landlock, mounts, namespaces, permissions, scratch, standins
from .confinement import Confinement
from .layout import HOME, MATPLOTLIB, SHARED_MEMORY, TEMPORARY
from .paths import Access, plan_access
from .policy import Limits, Mode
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
    root, pid = Path.cwd(), os.getpid()
    server = None
    try:
        server = _Server(socket.socket(fileno=control_descriptor), root, runner_class)
        with contextlib.suppress(EOFError, ConnectionError):
            server.serve()
    finally:
        # The grader may have been killed, so the fork server tidies up.
        if server is not None:
            server.finish()
        if os.getpid() == pid:
            # The inner folder first, since wiping the outer one opens it to other users.
            scratch.wipe(str(root))
            scratch.wipe(str(root.parent))
            root.parent.rmdir()
    os._exit(0)


class _Server:
    def __init__(self, control: socket.socket, root: Path, runner_class: str) -> None:
        self._control = control
        self._root = root
        self._child: int | None = None
        self._pid_on_host = os.getpid()
        self._mode: Mode = "none"
        if sys.platform == "linux":
            prctl(PR_SET_CHILD_SUBREAPER, 1)
        # Garbage collection would touch every object, and each fork would then copy every page.
        gc.disable()
        self._runner = pkgutil.resolve_name(runner_class)()

    def serve(self) -> None:
        while True:
            (request, options), descriptors = receive_line(self._control)
            try:
                reply = {"value": getattr(self, request)(*descriptors, **options)}
            except EOFError:
                raise
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
            self._control.sendall(json.dumps(reply).encode() + b"\n")

    def preload(self, modules: list[str], warm_up: str) -> None:
        self._runner.preload(modules)
        self._runner.warm_up(warm_up)

    def configure(
        self, modes: list[Mode], secrets: list[str], readable: list[str], user: int | None
    ) -> dict[str, object]:
        """Set up the first of `modes` that the host allows, and describe the resulting sandbox."""
        fonts, temporary = Path(os.environ["MPLCONFIGDIR"]), self._root.parents[1]
        access = plan_access(secrets, [*readable, str(fonts)], temporary)
        sys.path[:] = access.import_path
        # If memory runs out, the host should kill a notebook and nothing else.
        with contextlib.suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
        links = {f"{MATPLOTLIB}/{file.name}": str(file) for file in fonts.glob("fontlist*.json")}
        obstacle = self._enter(access, user) if modes[0] == "namespaces" else ""
        if obstacle and not modes[1:]:
            return {"obstacle": obstacle}
        self._mode = mode = modes[bool(obstacle)]
        if mode == "namespaces":
            self._root = mounts.SANDBOX
            links |= mounts.links_to_moved_files()
        elif mode == "user":
            permissions.close_off(access, temporary)
        self._adapt()
        self._confinement = Confinement(mode, access, self._root, user)
        setting = self._confinement.setting
        standins.forget_our_modules()
        if not (setting and setting.can_ask):
            standins.abort_in_place_of_own_kill()
        return {
            "mode": mode,
            "obstacle": obstacle,
            "pid": self._pid_on_host,
            "root": str(self._root),
            "links": links,
            "access": [[*map(str, paths)] for paths in (access.secrets, access.roots)],
            "setting": setting and asdict(setting),
        }

    def _enter(self, access: Access, user: int | None) -> str:
        """Go on as a copy of this process in namespaces and return "", or return the obstacle."""
        ids = (os.geteuid(), os.getegid()) if user is None else (user, permissions.GROUP)
        (new_root := self._root.with_name("root")).mkdir()
        furnish = partial(mounts.replace_root, new_root, access, self._root, *ids)
        try:
            pid = namespaces.enter(furnish, with_all_users=user is not None)
        except namespaces.Unavailable as obstacle:
            _reap(-1)
            return str(obstacle)
        if pid is None:
            # The original stays outside, to remove the sandbox's folder once the copy has ended.
            self._control.close()
            _reap(-1)
            raise EOFError
        self._pid_on_host = pid
        # Drop Python's handler: process 1 ignores a notebook's signals only if it has no handler.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        return ""

    def _adapt(self) -> None:
        temporary = "/tmp" if self._mode == "namespaces" else f"{self._root}/{TEMPORARY}"
        os.environ.update(
            HOME=f"{self._root}/{HOME}", TMPDIR=temporary, MPLCONFIGDIR=f"{self._root}/{MATPLOTLIB}"
        )
        tempfile.tempdir = temporary
        shares_host = self._mode in ("landlock", "user")
        standins.adapt_python(f"{self._root}/{SHARED_MEMORY}" if shares_host else None)
        if self._mode == "landlock" and landlock.version() == 1:
            standins.move_by_copying()

    def spawn(self, channel: int, progress: int, folder: str, limits: dict[str, int]) -> int:
        self._confinement.prepare()
        gc.freeze()
        self._child = os.fork()
        if self._child == 0:
            self._become_kernel(socket.socket(fileno=channel), progress, folder, Limits(**limits))
        os.close(channel)
        os.close(progress)
        return self._child

    def finish(self) -> int:
        """End the fork and all that it started. Return its exit code, or minus its signal."""
        child, self._child = self._child, None
        if child is None:
            return 0
        # Without namespaces, no process can leave the fork's group. With them, every other process
        # in the namespace is the fork's.
        family = -1 if self._mode == "namespaces" and os.getpid() == 1 else -child
        for target in (child, family):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(target, signal.SIGKILL)
        _, status = os.waitpid(child, 0)
        _reap(family)
        return os.waitstatus_to_exitcode(status)

    def _become_kernel(
        self, channel: socket.socket, progress: int, folder: str, limits: Limits
    ) -> NoReturn:
        try:
            self._control.close()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            os.chdir(self._root / folder)
            spools = {descriptor: scratch.nameless_file() for descriptor in (1, 2)}
            descriptors = self._confinement.apply(limits)
            for descriptor, spool in spools.items():
                with spool:
                    os.dup2(spool.fileno(), descriptor)
            socket.send_fds(channel, [CONFINED], descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
            gc.enable()
            streams = channel.makefile("rb"), channel.makefile("wb"), io.FileIO(progress, "w")
            self._runner.serve(*streams, _peak_memory)
        except BaseException:
            os.write(2, traceback.format_exc().encode(errors="replace"))
        finally:
            os._exit(1)


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def _reap(family: int) -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(family, 0)
