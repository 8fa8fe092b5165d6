"""When root grades, notebooks run as an unused user. In "user" mode, file modes confine them."""

from __future__ import annotations

import contextlib
import os
import pwd
import random
import socket
import stat
from collections.abc import Iterator
from pathlib import Path

import psutil

from .paths import Access
from .syscalls import (
    PR_CAP_AMBIENT,
    PR_SET_DUMPABLE,
    PR_SET_SECUREBITS,
    capabilities,
    libc,
    prctl,
    set_capabilities,
)

GROUP = 59_999
_USERS = range(58_000, GROUP)
_SHARED = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock", "/var/crash")
# CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH.
_OVER_FILES = 0b110
# CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER, CAP_KILL, CAP_SETGID, CAP_SETUID and CAP_SETPCAP.
_TO_SWITCH = 0b111101011
_KEEP_THROUGH_SETUID, _PASS_ON_TO_PROGRAMS = 4, 2


def can_switch_user() -> bool:
    """Whether this process is root and may take a spare user id, which some containers forbid."""
    if os.geteuid() != 0 or capabilities() & _TO_SWITCH != _TO_SWITCH:
        return False
    for kind in ("uid_map", "gid_map"):
        # A kernel without user namespaces has no such file, and allows every id.
        with contextlib.suppress(FileNotFoundError), open(f"/proc/self/{kind}") as file:
            ranges = [map(int, line.split()) for line in file]
            if not any(first <= _USERS[0] and first + size > GROUP for first, _, size in ranges):
                return False
    return True


def claim_user() -> tuple[int, socket.socket]:
    """An unused user id, and a socket that reserves the id for as long as it is open."""
    taken = {entry.pw_uid for entry in pwd.getpwall()}
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            taken.add(os.stat(f"/proc/{pid}").st_uid)
    free = list(set(_USERS) - taken)
    # At random, since another container that took the same id would share its limit on processes.
    random.SystemRandom().shuffle(free)
    claim = socket.socket(socket.AF_UNIX)
    for user in free:
        try:
            claim.bind(f"\0mlgrader-user-{user}")
        except OSError:
            continue
        return user, claim
    raise OSError("no user id is free")


def powers_over_files() -> int:
    """The capabilities that bypass file modes, as root's Python is often in a private folder.

    They are safe to keep, because Landlock and read-only mounts still apply.
    """
    return capabilities() & _OVER_FILES


def become(user: int | None, kept: int) -> None:
    """Switch to `user`, if given, and give up all capabilities but those in the mask `kept`."""
    if user is not None:
        if kept:
            prctl(PR_SET_SECUREBITS, _KEEP_THROUGH_SETUID)
        os.setgroups([])
        os.setgid(GROUP)
        os.setuid(user)
        # After a change of user, a process cannot read its own /proc folder without this.
        prctl(PR_SET_DUMPABLE, 1)
    set_capabilities(kept, inheritable=kept)
    for capability in range(kept.bit_length()):
        if kept >> capability & 1:
            prctl(PR_CAP_AMBIENT, _PASS_ON_TO_PROGRAMS, capability)


@contextlib.contextmanager
def looking_as(user: int | None) -> Iterator[None]:
    """Access files as `user`. In a container, root may not read another user's /proc folders."""
    if user is None:
        yield
        return
    mask = capabilities()
    libc.setfsgid(GROUP)
    libc.setfsuid(user)
    try:
        set_capabilities(mask)
        yield
    finally:
        libc.setfsuid(os.geteuid())
        libc.setfsgid(os.getegid())


def close_off(access: Access, temporary: Path) -> None:
    """Change the host's file modes to keep notebooks out of secrets and world-writable folders.

    The changes stay, because undoing them would open the sandbox of a concurrent run.
    """
    on_the_way = {parent for root in access.roots for parent in root.parents}
    for secret in access.secrets:
        _hide(secret, access.roots, on_the_way)
    mounts = (mount.mountpoint for mount in psutil.disk_partitions(all=True))
    for folder in {*_SHARED, *mounts, str(temporary)}:
        if os.path.isdir(folder) and (mode := os.stat(folder).st_mode) & stat.S_IWOTH:
            # Group bits override the others' bits, so this shuts out only the notebooks' group.
            os.chown(folder, -1, GROUP)
            os.chmod(folder, stat.S_IMODE(mode) & ~(stat.S_IRGRP | stat.S_IWGRP))


def _hide(path: Path, roots: set[Path], on_the_way: set[Path]) -> None:
    if path in roots or path.is_symlink() or not path.exists():
        return
    if path in on_the_way:
        for child in path.iterdir():
            _hide(child, roots, on_the_way)
    elif (mode := stat.S_IMODE(path.stat().st_mode)) & stat.S_IRWXO:
        path.chmod(mode & ~stat.S_IRWXO)
