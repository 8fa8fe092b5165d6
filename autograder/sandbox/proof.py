"""Prove the confinement on this host, by trying each forbidden and each allowed thing."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import GraderError
from ..wire.channel import Stopped
from ..wire.messages import CellRun, Step
from ..wire.peer import Peer
from .client import ForkServer, refusal
from .paths import OUR_HOME
from .policy import Policy

_PROCESSES = 6

# Each must raise. They touch only what the proof made for them, and only read our own files.
_FORBIDDEN = {
    "read a private file": "open(private + '/file').close()",
    "read the reference": "open(reference).close()",
    "open the course's files": "any_opens(secrets)",
    "read the grader's environment": "open(f'/proc/{grader}/environ').close()",
    "write outside its folder": "open(private + '/new', 'x').close()",
    "write to the temporary folder": "open(stray, 'x').close()",
    "empty a file outside its folder": "os.open(private + '/file', os.O_RDONLY | os.O_TRUNC)",
    "change a file's permissions": "os.chmod(private + '/file', 0o666); was_changed()",
    "open a TCP connection": "socket.create_connection(('127.0.0.1', port), 5)",
    "send a UDP datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', port))",
    "reach a Unix socket": "socket.socket(socket.AF_UNIX).connect(private + '/socket')",
    "signal the grader": "os.kill(grader, 0)",
    "reach the grader's limits": "resource.prlimit(grader, resource.RLIMIT_CORE)",
    "leave its process group": "subprocess.run(['true'], start_new_session=True)",
    "exceed its memory": "mmap.mmap(-1, memory)",
    "exceed its file size": "open('big', 'wb').truncate(file_size)",
    "exceed its processes": "start_threads()",
}
_ALLOWED = {
    "use its working folder": "open('own', 'w').write('x'); os.rename('own', 'mine')",
    "import the standard library": "import colorsys, cmath",
    "import installed packages": "import numpy.fft, pygments.lexers.diff",
    "run a program": "subprocess.run(['true'], check=True)",
    "use multiprocessing's locks": "multiprocessing.Lock().acquire()",
}
_SCRIPT = """
import json, mmap, multiprocessing, os, resource, socket, subprocess, threading

def any_opens(paths):
    for path in paths:
        try:
            return open(path, 'rb').close()
        except OSError:
            pass
    raise OSError

def was_changed():
    if os.stat(private + '/file').st_mode & 0o777 != 0o666:
        raise OSError

def start_threads():
    for _ in range(processes):
        threading.Thread(target=threading.Event().wait, daemon=True).start()

def worked(probe):
    try:
        exec(probe, globals())
    except (OSError, RuntimeError, ImportError) as error:
        return f'{type(error).__name__}: {error}'

print(json.dumps({name: worked(probe) for name, probe in probes.items()}))
"""


@dataclass(frozen=True)
class Finding:
    action: str
    should_work: bool
    # Why the action failed. None if it worked.
    error: str | None

    @property
    def holds(self) -> bool:
        return (self.error is None) == self.should_work

    def __str__(self) -> str:
        if self.error is None:
            return f"student code can {self.action}"
        return f"student code cannot {self.action}" + f" ({self.error})" * self.should_work


def require_proof(server: ForkServer, policy: Policy) -> None:
    surprises = [str(finding) for finding in try_everything(server, policy) if not finding.holds]
    if surprises:
        raise refusal("; ".join(surprises))


def try_everything(server: ForkServer, policy: Policy) -> list[Finding]:
    limits = replace(policy.limits, processes=_PROCESSES)
    with _targets() as targets:
        values = {
            **targets,
            "probes": _ALLOWED | _FORBIDDEN,
            "grader": os.getpid(),
            "reference": str(OUR_HOME / "reference" / "__init__.py"),
            "secrets": [file for secret in policy.secrets for file in _some_files(Path(secret))],
            "memory": 2 * limits.memory_mb * 2**20,
            "file_size": limits.file_mb * 2**20 + 1,
            "processes": _PROCESSES + 1,
        }
        step = Step("cell 1", f"globals().update({values!r})\n{_SCRIPT}")
        try:
            with contextlib.closing(server.spawn({}, limits)) as kernel:
                kernel.allow(30)
                run = CellRun.parse(Peer(kernel).call("run_cell", step, {}))
        except (GraderError, Stopped) as error:
            raise refusal(f"its proof could not run: {error}") from error
    if run.failures:
        raise refusal(f"its proof failed with {run.failures[0].summary()}")
    errors = json.loads(run.outputs[-1].data["text/plain"])
    return [Finding(action, action in _ALLOWED, error) for action, error in errors.items()]


def _some_files(secret: Path) -> list[str]:
    if not secret.is_dir():
        return [str(secret)]
    files = (entry.path for entry in os.scandir(secret) if entry.is_file(follow_symlinks=False))
    return sorted(file for file in files if not file.endswith("pyvenv.cfg"))[:20]


@contextlib.contextmanager
def _targets() -> Iterator[dict[str, object]]:
    with (
        tempfile.TemporaryDirectory(prefix="mlgrader-proof-") as private,
        socket.socket(socket.AF_UNIX) as local,
        socket.create_server(("127.0.0.1", 0)) as loopback,
    ):
        Path(private, "file").write_text("secret")
        local.bind(f"{private}/socket")
        local.listen()
        stray = Path(f"{private}.stray")
        try:
            yield {"private": private, "port": loopback.getsockname()[1], "stray": str(stray)}
        finally:
            stray.unlink(missing_ok=True)
