"""Answer the few system calls that seccomp cannot judge by their arguments alone."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import signal

from . import seccomp
from .syscalls import number_of

_HERE = -100
_LONGEST_PATH = 4096


class Referee:
    """For one notebook, whose process is `pid` and which may write below `root`."""

    def __init__(self, pid: int, root: str, setting: seccomp.Setting, listener: int) -> None:
        self.listener = listener
        self.has_seen_kill = False
        self.network_tries = 0
        self._pid = pid
        self._root = root
        self._setting = setting

    def answer(self) -> None:
        seccomp.answer(self.listener, self._decide)

    def _decide(self, thread: int, number: int, arguments: tuple[int, ...]) -> int | None:
        first, second, third = (ctypes.c_int(word).value for word in arguments[:3])
        if number == number_of("socket"):
            self.network_tries += 1
            return errno.EPERM
        if number == number_of("chmod"):
            return self._chmod(thread, _HERE, arguments[0], second)
        if number == number_of("fchmod"):
            return self._chmod(thread, first, None, second)
        if number == number_of("fchmodat"):
            return self._chmod(thread, first, arguments[1], third)
        return self._signal(first, third if number == number_of("tgkill") else second)

    def _signal(self, target: int, kind: int) -> int | None:
        if not self._setting.keeps_signals_in and target not in (0, -self._pid):
            try:
                if target < 0 or os.getpgid(target) != self._pid:
                    return errno.EPERM
            except ProcessLookupError:
                return errno.ESRCH
        self.has_seen_kill |= kind == signal.SIGKILL
        return None

    def _chmod(self, thread: int, descriptor: int, address: int | None, mode: int) -> int:
        """Done here, on the very file that was checked: the caller could swap it for a link."""
        path = f"/proc/{thread}/" + ("cwd" if descriptor == _HERE else f"fd/{descriptor}")
        try:
            if address is not None:
                path = os.path.join(path, _read_text(thread, address))
            with contextlib.ExitStack() as stack:
                stack.callback(os.close, file := os.open(path, os.O_PATH))
                if not os.readlink(f"/proc/self/fd/{file}").startswith(self._root + os.sep):
                    return errno.EPERM
                os.chmod(f"/proc/self/fd/{file}", mode & 0o777)
        except OSError as error:
            return error.errno or errno.EPERM
        except OverflowError:
            return errno.EFAULT
        return 0


def _read_text(thread: int, address: int) -> str:
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        text = os.fsdecode(os.pread(memory.fileno(), _LONGEST_PATH, address).partition(b"\0")[0])
    # The C library names an open file in this way, and "self" would be the grader here.
    return text.replace("/proc/self/", f"/proc/{thread}/", 1)
