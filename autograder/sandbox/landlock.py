"""Landlock: which files a process may open, and which processes it may signal."""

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
_MAKE_CHAR, _MAKE_BLOCK = 1 << 6, 1 << 11
_TRUNCATE, _IOCTL_DEV = 1 << 14, 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
_READ = _EXECUTE | _READ_FILE | _READ_DIR
# How many of the file-system rights each version knows. Version 9 adds connecting to a socket.
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16, 6: 16, 7: 16, 8: 16}
_SCOPE_SIGNALS = 2


def version() -> int:
    """Landlock's ABI version, or 0 if the kernel has no Landlock or a container hides it."""
    try:
        return syscall(_CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def scopes_signals() -> bool:
    """Whether Landlock can confine signals. RHEL 9 reports a version that can, but cannot."""
    if version() < 6:
        return False
    try:
        os.close(_create(_READ, _SCOPE_SIGNALS))
    except OSError:
        return False
    return True


def build_ruleset(readable: Iterable[str], listable: Iterable[str], writable: Iterable[str]) -> int:
    handled = (1 << _RIGHTS_BY_VERSION.get(version(), 17)) - 1
    ruleset = _create(handled, _SCOPE_SIGNALS if scopes_signals() else 0)
    for paths, rights in (
        (readable, _READ),
        (listable, _READ_DIR),
        (writable, handled & ~(_MAKE_CHAR | _MAKE_BLOCK)),
    ):
        for path in paths:
            # A path that cannot be opened stays forbidden. proof.py shows whether that matters.
            with contextlib.suppress(OSError):
                os.close(_allow(ruleset, path, rights))
    return ruleset


def allow_own_process(ruleset: int) -> None:
    """Allow /proc/self, which libraries read. It stays open, or Linux could forget the rule."""
    _allow(ruleset, "/proc/self", _READ)


def restrict_self(ruleset: int) -> None:
    syscall(_RESTRICT_SELF, ruleset, 0)


def _create(handled: int, scopes: int) -> int:
    attributes = struct.pack("QQQ", handled, 0, scopes)
    return syscall(_CREATE_RULESET, attributes, len(attributes), 0)


def _allow(ruleset: int, path: str, rights: int) -> int:
    descriptor = os.open(path, os.O_PATH)
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _FILE_RIGHTS
    syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
    return descriptor
