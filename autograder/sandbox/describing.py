"""How a host confines student code, and what a notebook would notice of that."""

from __future__ import annotations

from collections.abc import Iterator

from . import landlock
from .client import ForkServer

_WITHOUT_NAMESPACES = (
    "there are no sockets, even to its own processes, and no terminals",
    "/tmp and /dev/shm are closed, but `tempfile` works",
    "joblib runs its jobs in turn, and torch's DataLoader loads in the notebook's process",
    "multiprocessing always forks, whichever start method is asked for",
    "it cannot start a session, list processes, or look up its user",
)


def describe(server: ForkServer) -> Iterator[str]:
    if server.mode == "namespaces":
        yield "Confinement: namespaces, seccomp and resource limits."
        yield "A notebook has a machine of its own, with no network beyond it."
        return
    if server.mode == "landlock":
        yield f"Confinement: Landlock (version {landlock.version()}), seccomp and resource limits."
    else:
        yield "Confinement: another user, file permissions, seccomp and resource limits."
        yield "This host has no Landlock, so student code can read the files that everyone can."
    why = server.obstacle or "c.MLGrader.sandbox rules them out"
    yield f"There are no namespaces ({why}), so for a notebook:"
    differences = list(_WITHOUT_NAMESPACES)
    if server.mode == "landlock":
        differences.append("only its first process can read /proc/self")
    if server.mode == "landlock" and landlock.version() == 1:
        differences.append("a file that is moved to another folder is copied")
    if not server.setting.can_ask:
        differences.append("setting a file's times does nothing")
    if not (server.setting.can_ask or server.setting.has_own_user):
        differences.append("`chmod` does nothing")
    if not (server.setting.can_ask or server.setting.keeps_signals_in):
        differences.append("it cannot send signals")
    for difference in differences:
        yield f"  - {difference}"
