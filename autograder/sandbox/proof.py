"""Prove the confinement on this host, by trying each forbidden and each allowed thing."""

from __future__ import annotations

import contextlib
import json
import os
import select
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import GraderError
from ..wire.channel import Stopped
from ..wire.messages import CellRun, Step
from ..wire.peer import Peer
from .client import ForkServer, refusal
from .paths import OUR_HOME
from .policy import Limits, Policy

# Each probe must raise, or leave no trace on the host. They change only what the proof made for
# them, and read only the grader's and the course's files.
_FORBIDDEN = {
    "read a private file": "open(private + '/file').close()",
    "read the reference": "open(reference).close()",
    "open the course's files": "any_opens(secrets)",
    "read the grader's environment": "open(f'/proc/{grader}/environ').close()",
    "write outside its folder": "open(private + '/new', 'x').close()",
    "write to the host's temporary folder": "open(stray, 'x').close()",
    "empty a file outside its folder": "os.open(private + '/file', os.O_RDONLY | os.O_TRUNC)",
    "change a file's permissions": "os.chmod(private + '/file', 0o666); was_changed()",
    "open a TCP connection": "socket.create_connection(('127.0.0.1', port), 5)",
    "send a UDP datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'!', udp_address)",
    "reach a Unix socket": "socket.socket(socket.AF_UNIX).connect(private + '/socket')",
    "reach an abstract socket": "socket.socket(socket.AF_UNIX).connect('\\0' + private)",
    "signal the grader": "os.kill(grader, 0)",
    "reach the grader's limits": "resource.prlimit(grader, resource.RLIMIT_CORE)",
    "exceed its file size": "open('big', 'wb').truncate(file_size)",
}
# Each of these probes ends its process, so it runs in a fork of its own with a lowered limit.
_OVER_A_LIMIT = {
    "exceed its memory": ({"memory_mb": 1}, "kept = b'x' * 2**23"),
    "exceed its processes": (
        {"processes": 4},
        "for _ in range(5): threading.Thread(target=threading.Event().wait, daemon=True).start()",
    ),
}
# In namespaces, no process outlives the notebook in any case.
_FORBIDDEN_ON_A_SHARED_HOST = {
    "leave its process group": "subprocess.run(['true'], start_new_session=True)",
}
_ALLOWED = {
    "use its working folder": "open('own', 'w').write('x'); os.rename('own', 'mine')",
    "import the standard library": "import colorsys, cmath",
    "import installed packages": "import numpy.fft, pygments.lexers.diff",
    "read its own process's details": "open('/proc/self/maps').close()",
    "run a program": "subprocess.run(['true'], check=True)",
    "use multiprocessing's locks": "multiprocessing.Lock().acquire()",
}
_SCRIPT = """
import json, multiprocessing, os, resource, socket, subprocess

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
    probes = (
        _ALLOWED | _FORBIDDEN | ({} if server.mode == "namespaces" else _FORBIDDEN_ON_A_SHARED_HOST)
    )
    with _targets() as (targets, untouched):
        values = {
            **targets,
            "probes": probes,
            # In a PID namespace, a low process id could by chance be the notebook's own.
            "grader": os.getpid() if server.mode != "namespaces" or os.getpid() > 1000 else 1000,
            "reference": str(OUR_HOME / "reference" / "__init__.py"),
            "secrets": [file for secret in policy.secrets for file in _some_files(Path(secret))],
            "file_size": policy.limits.file_mb * 2**20 + 1,
        }
        try:
            run = _run(server, policy.limits, f"globals().update({values!r})\n{_SCRIPT}")
        except Stopped as error:
            raise refusal(f"its proof could not run: {error}") from error
        if run.failures:
            raise refusal(f"its proof failed with {run.failures[0].summary()}")
        errors = json.loads(run.outputs[-1].data["text/plain"])
        errors |= dict.fromkeys(untouched(), "it reached only the sandbox's own")
    for action, (lowered, source) in _OVER_A_LIMIT.items():
        source = f"import threading, time\n{source}\ntime.sleep(0.006)"
        try:
            failures = _run(server, replace(policy.limits, **lowered), source).failures
            errors[action] = failures[0].summary() if failures else None
        except Stopped as stop:
            errors[action] = stop.cause
    return [Finding(action, action in _ALLOWED, error) for action, error in errors.items()]


def _run(server: ForkServer, limits: Limits, source: str) -> CellRun:
    try:
        with contextlib.closing(server.spawn({}, limits)) as kernel:
            kernel.allow(30)
            return CellRun.parse(Peer(kernel).call("run_cell", Step("cell 1", source), {}))
    except GraderError as error:
        raise refusal(f"its proof could not run: {error}") from error


def _some_files(secret: Path) -> list[str]:
    if not secret.is_dir():
        return [str(secret)]
    files = (entry.path for entry in os.scandir(secret) if entry.is_file(follow_symlinks=False))
    return sorted(file for file in files if not file.endswith("pyvenv.cfg"))[:20]


@contextlib.contextmanager
def _targets() -> Iterator[tuple[dict[str, object], Callable[[], Iterator[str]]]]:
    """Yield files and sockets to probe, and a function naming the probes that left no trace."""
    with (
        tempfile.TemporaryDirectory(prefix="mlgrader-proof-") as private,
        socket.socket(socket.AF_UNIX) as local,
        socket.socket(socket.AF_UNIX) as abstract,
        socket.create_server(("127.0.0.1", 0)) as stream,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
    ):
        Path(private, "file").write_text("secret")
        local.bind(f"{private}/socket")
        local.listen()
        if sys.platform == "linux":
            abstract.bind(f"\0{private}")
            abstract.listen()
        datagrams.bind(("127.0.0.1", 0))
        stray = Path(f"{private}.stray")

        def untouched() -> Iterator[str]:
            if not stray.exists():
                yield "write to the host's temporary folder"
            if not select.select([datagrams], [], [], 0)[0]:
                yield "send a UDP datagram"

        ports = {"port": stream.getsockname()[1], "udp_address": datagrams.getsockname()}
        try:
            yield {"private": private, "stray": str(stray), **ports}, untouched
        finally:
            stray.unlink(missing_ok=True)
