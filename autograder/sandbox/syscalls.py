"""The few Linux calls that Python's standard library lacks."""

from __future__ import annotations

import ctypes
import os
import struct

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

_CAPABILITY_VERSION = 0x20080522

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def syscall(number: int, *args: int | bytes | None) -> int:
    words = (ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in (number, *args))
    return checked(libc.syscall(*words))


def prctl(option: int, value: int) -> None:
    checked(libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def keep_only_capabilities(mask: int) -> None:
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION, 0))
    sets = ctypes.create_string_buffer(24)
    checked(libc.capget(header, sets))
    kept = struct.unpack_from("I", sets)[0] & mask
    checked(libc.capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)))
