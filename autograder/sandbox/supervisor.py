"""Hold a notebook's processes to their limits, from outside the sandbox."""

from __future__ import annotations

import contextlib
import errno
import os
import signal
import time
from pathlib import Path

import psutil

from ..errors import GraderError
from ..wire.channel import Stopped
from . import scratch, seccomp
from .policy import Limits

TICK = 0.1
_BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
# A step that is runnable for this many times its CPU limit without using it up is starved.
_STARVED = 100
_LEAST_FREE_BYTES = 2**24


class Supervisor:
    """Only CPU time and time spent asleep count against a step, so a busy host costs nothing."""

    def __init__(
        self,
        pid: int,
        server_pid: int,
        root: Path,
        limits: Limits,
        laid_out: tuple[int, int],
        listeners: list[int],
    ) -> None:
        self.limits = limits
        self.listener = listeners[0] if listeners else None
        # Whether a SIGKILL may have come from the student's own code. Without a listener, it may.
        self.may_have_killed = self.listener is None
        self._may_have_forked = self.listener is None
        self._pid = pid
        self._server_pid = server_pid
        self._root = root
        self._most_bytes = laid_out[0] + 4096 * laid_out[1] + limits.disk_mb * 2**20
        self._most_files = 2 * laid_out[1] + limits.files
        self._tasks_at_most = 1
        self._next_disk_check = 0.0
        self.next_check = time.monotonic() + TICK
        self.begin(TICK)

    def begin(self, seconds: float) -> None:
        self.seconds = seconds
        self._began = self._last_check = time.monotonic()
        self._own_time = time.process_time()
        # Read at the first check, so that a quick step costs no look at /proc.
        self._cpu_before: float | None = None
        self._last_cpu = self._asleep = 0.0

    def consent(self) -> None:
        if self.listener is not None:
            seccomp.answer(self.listener, self._decide)

    def check(self) -> bool:
        """Raise `Stopped` past a limit. Return whether the notebook's own process is alive."""
        entered = time.process_time()
        processes = self._processes()
        cpu = resident = 0.0
        states = {}
        for process in processes:
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                states[process.pid] = process.status()
                resident += process.memory_info().rss
        self._check_time(cpu, entered, is_busy=any(state in _BUSY for state in states.values()))
        self._check_memory(processes, resident)
        self._check_disk(processes)
        self._own_time += time.process_time() - entered
        self.next_check = time.monotonic() + TICK
        return states.get(self._pid, psutil.STATUS_ZOMBIE) != psutil.STATUS_ZOMBIE

    def await_exit(self) -> bool:
        """Whether the notebook's process ends by itself before it is over a limit."""
        with contextlib.suppress(Stopped):
            while self.check():
                time.sleep(0.002)
            return True
        return False

    def out_of_time(self) -> Stopped:
        cause = f"used more than {self.seconds:g} s of CPU time, as an endless loop does"
        return Stopped(cause, over_limit=True)

    def require_room(self) -> None:
        disk = os.statvfs(self._root)
        if disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES:
            raise GraderError(f"the disk that holds {self._root.parent} is full")

    def _processes(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.NoSuchProcess):
            if self._may_have_forked:
                # The server adopts orphans, so nothing can leave its tree.
                return psutil.Process(self._server_pid).children(recursive=True)
            return [psutil.Process(self._pid)]
        return []

    def _check_time(self, cpu: float, own_time: float, *, is_busy: bool) -> None:
        now = time.monotonic()
        if self._cpu_before is None:
            self._cpu_before = cpu
        elif not is_busy:
            self._asleep += max(0, min(now - self._last_check, 2 * TICK) - (cpu - self._last_cpu))
        self._last_check, self._last_cpu = now, cpu
        # The work that student code asks of the grader is charged to it.
        if cpu - self._cpu_before + own_time - self._own_time > self.seconds:
            raise self.out_of_time()
        if self._asleep > 2 * self.seconds:
            raise Stopped(f"slept or waited for more than {2 * self.seconds:g} s", over_limit=True)
        if now - self._began > _STARVED * max(self.seconds, 1):
            raise GraderError("the host is too busy to run the notebook")

    def _check_memory(self, processes: list[psutil.Process], resident: float) -> None:
        # One process alone is held by its address-space limit.
        allowed = self.limits.memory_mb * 2**20
        if len(processes) < 2 or resident <= allowed:
            return
        shares = 0
        for process in processes:
            with contextlib.suppress(psutil.Error):
                memory = process.memory_full_info()
                shares += getattr(memory, "pss", memory.uss)
        if shares > allowed:
            raise Stopped(f"used more than {self.limits.memory_mb} MB of memory", over_limit=True)

    def _check_disk(self, processes: list[psutil.Process]) -> None:
        began = time.monotonic()
        if began < self._next_disk_check:
            return
        sizes = scratch.measure(self._root, self._most_files)
        if sizes is None:
            raise Stopped("made too many files, or folders too deep to see", over_limit=True)
        for process in processes:
            sizes |= _deleted_files(process.pid)
        if sum(sizes.values()) > self._most_bytes:
            raise Stopped(f"wrote more than {self.limits.disk_mb} MB of files", over_limit=True)
        self._next_disk_check = began + 10 * (time.monotonic() - began)

    def _decide(self, number: int, arguments: tuple[int, ...]) -> int:
        if number in map(seccomp.number_of, seccomp.FORKS):
            return self._decide_fork()
        target = arguments[0]
        try:
            is_own = target in (0, -self._pid) or (target > 0 and os.getpgid(target) == self._pid)
        except ProcessLookupError:
            return errno.ESRCH
        self.may_have_killed |= is_own and signal.SIGKILL in arguments[1:3]
        return 0 if is_own else errno.EPERM

    def _decide_fork(self) -> int:
        self._may_have_forked = True
        # Counting is slow, so it waits until the forks allowed so far could have hit the limit.
        if self._tasks_at_most >= self.limits.processes:
            self._tasks_at_most = 0
            for process in self._processes():
                with contextlib.suppress(psutil.Error):
                    self._tasks_at_most += max(1, process.num_threads())
        if self._tasks_at_most >= self.limits.processes:
            return errno.EAGAIN
        self._tasks_at_most += 1
        return 0


def _deleted_files(pid: int) -> dict[int, int]:
    """A file that is deleted but open still fills the disk."""
    sizes = {}
    with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as entries:
        for entry in entries:
            if (status := entry.stat()).st_nlink == 0:
                sizes[status.st_ino] = status.st_blocks * 512
    return sizes
