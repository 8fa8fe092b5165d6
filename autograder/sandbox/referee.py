"""Answer the few system calls that seccomp cannot judge by their arguments alone."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import signal
from collections.abc import Callable
from functools import partial

from . import seccomp
from .permissions import looking_as
from .supervisor import Site
from .syscalls import number_of, syscall

_HERE, _NOT_THROUGH_A_LINK = -100, 0x100
_LONGEST_PATH, _TWO_TIMES = 4096, 32


class Referee:
    """For one notebook, whose process is `pid`."""

    def __init__(self, pid: int, site: Site, setting: seccomp.Setting, listener: int) -> None:
        self.listener = listener
        self.has_seen_kill = False
        self.network_tries = 0
        self._pid = pid
        self._site = site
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
        """Done here, on the very file that was checked: the caller could swap it for a link."""
        path = f"/proc/{thread}/" + ("cwd" if descriptor == _HERE else f"fd/{descriptor}")
        try:
            with looking_as(self._site.user), contextlib.ExitStack() as stack:
                if address:
                    name = os.fsdecode(_read(thread, address, _LONGEST_PATH).partition(b"\0")[0])
                    # The C library names an open file in this way, and "self" would be the grader.
                    path = os.path.join(path, name.replace("/proc/self/", f"/proc/{thread}/", 1))
                stack.callback(os.close, file := os.open(path, os.O_PATH | flags))
                if not os.readlink(f"/proc/self/fd/{file}").startswith(self._site.root + os.sep):
                    return errno.EPERM
                act(f"/proc/self/fd/{file}")
        except OSError as error:
            return error.errno or errno.EPERM
        except OverflowError:
            return errno.EFAULT
        return 0


def _read(thread: int, address: int, size: int) -> bytes:
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
