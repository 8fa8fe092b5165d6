"""Landlock: which files a process may open. One ruleset is built and every fork applies it."""

from __future__ import annotations

import contextlib
import os
import stat
import struct
from collections.abc import Iterable

from .syscalls import syscall

# The same numbers on every architecture that has Landlock.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_CHAR, _MAKE_SOCK, _MAKE_BLOCK = 1 << 6, 1 << 9, 1 << 11
_TRUNCATE, _IOCTL_DEV = 1 << 14, 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
# How many of the file-system rights each version knows.
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_SCOPE_SOCKETS_AND_SIGNALS = 3


def version() -> int:
    """0 where the kernel has no Landlock, or a container hides it."""
    try:
        return syscall(_CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def build_ruleset(readable: Iterable[str], listable: Iterable[str], writable: Iterable[str]) -> int:
    abi = version()
    handled = (1 << _RIGHTS_BY_VERSION.get(abi, 16)) - 1
    attributes = struct.pack("QQQ", handled, 0, _SCOPE_SOCKETS_AND_SIGNALS if abi >= 6 else 0)
    ruleset = syscall(_CREATE_RULESET, attributes, len(attributes), 0)
    for paths, rights in (
        (readable, _EXECUTE | _READ_FILE | _READ_DIR),
        (listable, _READ_DIR),
        (writable, handled & ~(_MAKE_CHAR | _MAKE_BLOCK | _MAKE_SOCK)),
    ):
        for path in paths:
            # What cannot be opened stays forbidden, and the proof shows whether that matters.
            with contextlib.suppress(OSError):
                _allow(ruleset, path, rights)
    return ruleset


def restrict_self(ruleset: int) -> None:
    syscall(_RESTRICT_SELF, ruleset, 0)


def _allow(ruleset: int, path: str, rights: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _FILE_RIGHTS
        syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)
