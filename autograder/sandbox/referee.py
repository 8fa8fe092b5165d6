"""Answer the few system calls that seccomp cannot judge by their arguments alone."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import re
import signal
import struct
from collections.abc import Callable
from functools import partial

from . import seccomp
from .permissions import looking_as
from .supervisor import Site
from .syscalls import number_of, syscall

_HERE, _NOT_THROUGH_A_LINK = -100, 0x100
_LONGEST_PATH, _TWO_TIMES = 4096, 32
_OPENAT2, _IN_THIS_ROOT = 437, 0x10


class Referee:
    """Serves the notebook whose process is `pid`, and which sees its sandbox's root as `own`."""

    def __init__(
        self, pid: int, site: Site, own: str, setting: seccomp.Setting, listener: int
    ) -> None:
        self.listener = listener
        self.has_seen_kill = False
        self.network_tries = 0
        self._pid = pid
        self._site = site
        self._own = own
        self._setting = setting

    def answer(self) -> None:
        seccomp.answer(self.listener, self._decide)

    def _decide(self, thread: int, number: int, arguments: tuple[int, ...]) -> int | None:
        first, second, third, fourth = (ctypes.c_int(word).value for word in arguments[:4])
        if number == number_of("socket"):
            self.network_tries += 1
            return errno.EPERM
        if number == number_of("utimensat"):

            def set_times(file: str) -> None:
                times = _read(thread, arguments[2], _TWO_TIMES) if arguments[2] else None
                padded = times and times.ljust(_TWO_TIMES, b"\0")
                syscall(number, _HERE, os.fsencode(file), padded or None, 0)

            flags = os.O_NOFOLLOW if fourth & _NOT_THROUGH_A_LINK else 0
            return self._change(thread, first, arguments[1], set_times, flags)
        for name, descriptor, address, mode in (
            ("chmod", _HERE, arguments[0], second),
            ("fchmod", first, 0, second),
            ("fchmodat", first, arguments[1], third),
        ):
            if number == number_of(name):
                return self._change(
                    thread, descriptor, address, partial(os.chmod, mode=mode & 0o777)
                )
        return self._signal(first, third if number == number_of("tgkill") else second)

    def _signal(self, target: int, kind: int) -> int | None:
        if not self._setting.keeps_signals_in and target != -self._pid:
            try:
                if target <= 0 or os.getpgid(target) != self._pid:
                    return errno.EPERM
            except ProcessLookupError:
                return errno.ESRCH
        self.has_seen_kill |= kind == signal.SIGKILL
        return None

    def _change(
        self, thread: int, descriptor: int, address: int, act: Callable[[str], None], flags: int = 0
    ) -> int:
        """Apply `act` to a file for the notebook, if the file is in the sandbox. Return an errno.

        The grader acts on the file that it checked, since the notebook could swap in a link.
        """
        try:
            with looking_as(self._site.user), contextlib.ExitStack() as stack:
                stack.callback(
                    os.close, file := _open_as_it_would(thread, descriptor, address, flags)
                )
                if not os.readlink(f"/proc/self/fd/{file}").startswith(self._own + os.sep):
                    return errno.EPERM
                act(f"/proc/self/fd/{file}")
        except OSError as error:
            return error.errno or errno.EPERM
        except OverflowError:
            return errno.EFAULT
        return 0


def _open_as_it_would(thread: int, descriptor: int, address: int, flags: int) -> int:
    start = f"/proc/{thread}/" + ("cwd" if descriptor == _HERE else f"fd/{descriptor}")
    name = _read(thread, address, _LONGEST_PATH).partition(b"\0")[0] if address else b""
    # An open file is named by its descriptor alone or, by the C library, as /proc/self/fd/N.
    if not address or re.fullmatch(rb"/proc/self/fd/\d+", name):
        return os.open(name.replace(b"self", b"%d" % thread) or start, os.O_PATH)
    path = name if os.path.isabs(name) else os.path.join(os.readlink(os.fsencode(start)), name)
    root = os.open(f"/proc/{thread}/root", os.O_PATH)
    request = struct.pack("3Q", os.O_PATH | os.O_CLOEXEC | flags, 0, _IN_THIS_ROOT)
    try:
        # Retry: openat2 fails if anything on the host is renamed while it follows a `..`.
        for _ in range(100):
            with contextlib.suppress(BlockingIOError):
                return syscall(_OPENAT2, root, path, request, len(request))
        return syscall(_OPENAT2, root, path, request, len(request))
    finally:
        os.close(root)


def _read(thread: int, address: int, size: int) -> bytes:
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
