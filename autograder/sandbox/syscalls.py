"""The few Linux calls that Python's standard library lacks."""

from __future__ import annotations

import ctypes
import os
import struct
from functools import cache

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_SECUREBITS = 28
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
PR_CAP_AMBIENT = 47

_CAPABILITY_HEADER = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
_capability_sets = ctypes.create_string_buffer(24)

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@cache
def number_of(name: str) -> int:
    """The number of a system call. Negative if this architecture has no such call."""
    import pyseccomp

    return int(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name))


def syscall(number: int, *args: int | bytes | None) -> int:
    words = (ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in (number, *args))
    return checked(libc.syscall(*words))


def prctl(option: int, value: int, detail: int = 0) -> None:
    checked(libc.prctl(option, *map(ctypes.c_ulong, (value, detail, 0, 0))))


def capabilities() -> int:
    """This process's permitted capabilities, as a mask."""
    checked(libc.capget(_CAPABILITY_HEADER, _capability_sets))
    _, low, _, _, high, _ = struct.unpack("6I", _capability_sets)
    return int(low | high << 32)


def set_capabilities(mask: int, inheritable: int = 0) -> None:
    low, high = mask & 0xFFFFFFFF, mask >> 32
    checked(
        libc.capset(_CAPABILITY_HEADER, struct.pack("6I", low, low, inheritable, high, high, 0))
    )
