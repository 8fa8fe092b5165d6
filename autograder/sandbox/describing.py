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
    differences: list[str] = []
    if server.mode == "namespaces":
        yield "Confinement: namespaces, seccomp and resource limits."
        yield "A notebook has a machine of its own, with no network beyond it."
    else:
        if server.mode == "landlock":
            yield f"Confinement: Landlock {landlock.version()}, seccomp and resource limits."
        else:
            yield "Confinement: another user, file permissions, seccomp and resource limits."
            yield "This host has no Landlock, so student code can read the files that everyone can."
        why = server.obstacle or "c.MLGrader.sandbox rules them out"
        yield f"There are no namespaces ({why}), so for a notebook:"
        differences += _WITHOUT_NAMESPACES
    setting, is_landlock = server.setting, server.mode == "landlock"
    conditional = {
        "only its first process can read /proc/self": is_landlock,
        "a file that is moved to another folder is copied": is_landlock and landlock.version() == 1,
        "setting a file's times does nothing": not setting.can_ask,
        "`chmod` does nothing": not (setting.can_ask or setting.owns_only_its_files),
        "it cannot send signals": not (setting.can_ask or setting.keeps_signals_in),
    }
    differences += (difference for difference, applies in conditional.items() if applies)
    for difference in differences:
        yield f"  - {difference}"
