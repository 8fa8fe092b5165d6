"""What student code is kept from, and how much it may use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

# landlock: Landlock and seccomp. user: another user, file permissions and seccomp.
Mode = Literal["landlock", "user", "none"]


@dataclass(frozen=True)
class Limits:
    """For all of a notebook's processes together. CPU time is set for each step."""

    memory_mb: int = 2048
    file_mb: int = 256
    disk_mb: int = 1024
    files: int = 20_000
    # Threads count too.
    processes: int = 64
    open_files: int = 256


@dataclass(frozen=True)
class Policy:
    sandboxed: bool = True
    # Files and folders that stay unreadable, even if they lie among the installed packages.
    secrets: tuple[str, ...] = ()
    limits: Limits = Limits()
    # Data that notebooks read by absolute path.
    readable: tuple[str, ...] = ()
