"""The fallback for root without Landlock: an unused user id, and file permissions against it."""

from __future__ import annotations

import os
import pwd
import socket
import stat
import tempfile
from pathlib import Path

import psutil

from .paths import Access

GROUP = 59_999
_USERS = range(58_000, GROUP)
_SHARED = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock", "/var/crash")


def claim_user() -> tuple[int, socket.socket]:
    """A user id that nothing else has. It is ours for as long as the socket is open."""
    taken = {entry.pw_uid for entry in pwd.getpwall()}
    taken |= {each.info["uids"].real for each in psutil.process_iter(["uids"]) if each.info["uids"]}
    claim = socket.socket(socket.AF_UNIX)
    for user in sorted(set(_USERS) - taken):
        try:
            claim.bind(f"\0mlgrader-user-{user}")
        except OSError:
            continue
        return user, claim
    raise OSError("no user id is free")


def close_off(access: Access) -> None:
    """These changes stay, because undoing them would open the sandbox of a concurrent run."""
    on_the_way = {parent for root in access.roots for parent in root.parents}
    for secret in access.secrets:
        _hide(secret, access.roots, on_the_way)
    mounts = (mount.mountpoint for mount in psutil.disk_partitions(all=True))
    for folder in {*_SHARED, *mounts, tempfile.gettempdir()}:
        if os.path.isdir(folder) and (mode := os.stat(folder).st_mode) & stat.S_IWOTH:
            # Group bits override the others' bits, so this shuts out our group and nobody else.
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
