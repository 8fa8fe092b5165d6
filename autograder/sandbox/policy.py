"""What student code is kept from, and how much it may use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

# namespaces: a private root, processes and network.
# landlock: the host's own root, processes and network, with most access denied.
# user: another user id, kept out by file permissions. All three also filter system calls.
Mode = Literal["namespaces", "landlock", "user", "none"]
Choice = Literal["auto", "namespaces", "landlock"]


@dataclass(frozen=True)
class Limits:
    """Limits on all of a notebook's processes together. CPU time is set for each cell or call."""

    memory_mb: int = 2048
    file_mb: int = 256
    disk_mb: int = 1024
    files: int = 20_000
    # Threads count too.
    processes: int = 64


@dataclass(frozen=True)
class Policy:
    sandboxed: bool = True
    # Files and folders that stay unreadable, even if they lie among the installed packages.
    secrets: tuple[str, ...] = ()
    limits: Limits = Limits()
    # Shared data, by the absolute paths that the course uses for it.
    readable: tuple[str, ...] = ()
    sandbox: Choice = "auto"
    # Whether the "user" mode is allowed, which changes the host's permissions for good.
    change_permissions: bool = False
    # Host paths: the course's root, the folder where nbgrader would run the notebook, and `~`.
    course: str = "/course"
    folder: str = "/course/autograded/student/assignment"
    home: str = "/home/student"
