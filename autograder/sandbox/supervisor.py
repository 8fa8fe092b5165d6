"""Hold a notebook's processes to their limits, from outside the sandbox."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from ..errors import GraderError
from ..wire.channel import Stopped
from . import scratch, usage
from .permissions import looking_as
from .policy import Limits

TICK = 0.03
# Seconds between two glances at memory, at least. A notebook cannot take much in less time.
_GLANCE = 0.005
_LEAST_DISK_INTERVAL = 0.1
# A step (one cell or call) that lasts this many times its CPU limit is starved by a busy host.
_STARVED = 100
_LEAST_FREE_BYTES = 2**24


@dataclass(frozen=True)
class Site:
    """Where a fork server's notebooks run. Paths and ids are the host's."""

    server_pid: int
    root: str
    user: int | None
    shared_data: tuple[str, ...]
    # The bytes of memory that each fork inherits from the fork server, and is not charged for.
    base_memory: int


class Supervisor:
    """Enforces one fork's limits. Time spent waiting for a core on a busy host does not count."""

    def __init__(self, pid: int, site: Site, limits: Limits, laid_out: tuple[int, int]) -> None:
        self.limits = limits
        self.most_bytes = laid_out[0] + 4096 * laid_out[1] + limits.disk_mb * 2**20
        self.most_files = 2 * laid_out[1] + limits.files
        self._pid = pid
        self._site = site
        self._most_memory = site.base_memory + limits.memory_mb * 2**20
        self._most_mapped = self._excused_peak = 0
        self._was_over_memory = False
        self._next_disk_check = 0.0
        self.begin(TICK)

    def begin(self, seconds: float) -> None:
        self.seconds = seconds
        self._began = self._last_check = self._last_glance = time.monotonic()
        self.next_check = self._began + TICK
        self._own_time = time.process_time()
        # Read at the first check, so that a quick step costs no look at /proc.
        self._cpu_before: float | None = None
        self._last_cpu = self._asleep = 0.0

    def check(self) -> bool:
        """Raise `Stopped` past a limit. Return whether the notebook's own process is alive."""
        entered = time.process_time()
        # The fork server adopts orphans, so every process of the notebook is its descendant.
        pids = usage.descendants(self._site.server_pid)
        cpu, is_alive = 0.0, False
        for pid in pids:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                cpu += sum(process.cpu_times()[:4])
                is_alive |= pid == self._pid and process.status() != psutil.STATUS_ZOMBIE
        self._check_time(cpu, entered, is_runnable=any(map(usage.is_runnable, pids)))
        self._check_memory(pids)
        self._check_disk(pids)
        cost = time.process_time() - entered
        self._own_time += cost
        self.next_check = time.monotonic() + min(max(TICK, 5 * cost), 5 * TICK)
        return is_alive

    def glance(self) -> None:
        """Check memory when the notebook sends data, so that a peak between two checks counts."""
        if time.monotonic() - self._last_glance > _GLANCE:
            self._check_memory([self._pid])
            self._last_glance = time.monotonic()

    def await_exit(self) -> bool:
        """Whether the notebook's process ends by itself before it is over a limit."""
        with contextlib.suppress(Stopped):
            while self.check():
                time.sleep(0.002)
            return True
        return False

    def out_of_time(self) -> Stopped:
        cause = f"used more than {self.seconds:g} s of CPU time, as an endless loop does"
        return Stopped(cause, limit="time")

    def require_room(self) -> None:
        disk = os.statvfs(self._site.root)
        if disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES:
            raise GraderError(f"the disk that holds {Path(self._site.root).parents[1]} is full")

    def _check_time(self, cpu: float, own_time: float, *, is_runnable: bool) -> None:
        now = time.monotonic()
        if self._cpu_before is None:
            self._cpu_before = cpu
        elif not is_runnable:
            # A late check must not charge the notebook for the wait.
            waited = min(now - self._last_check, 2 * TICK)
            self._asleep += max(0, waited - max(0, cpu - self._last_cpu))
        self._last_check, self._last_cpu = now, cpu
        # The grader's CPU time in callbacks from student code is charged to the notebook.
        if cpu - self._cpu_before + own_time - self._own_time > self.seconds:
            raise self.out_of_time()
        if self._asleep > 2 * self.seconds:
            raise Stopped(f"slept or waited for more than {2 * self.seconds:g} s", limit="time")
        if now - self._began > _STARVED * max(self.seconds, 1):
            raise GraderError("the host is too busy to run the notebook")

    def _check_memory(self, pids: list[int]) -> None:
        readings = {pid: usage.memory(pid) for pid in pids}
        if sum(each.threads for each in readings.values()) > self.limits.processes:
            cause = f"ran more than {self.limits.processes} processes and threads"
            raise Stopped(cause, limit="processes")
        is_over = any(each.used > self._most_memory for each in readings.values())
        is_over = is_over or self._has_peaked(readings.get(self._pid, usage.Memory()))
        if not is_over and len(pids) > 1:
            was_over, self._was_over_memory = self._was_over_memory, False
            if sum(each.used for each in readings.values()) > self._most_memory:
                with looking_as(self._site.user):
                    self._was_over_memory = sum(map(usage.memory_share, pids)) > self._most_memory
            # Two checks in a row must agree: the sum is off if a process starts or ends meanwhile.
            is_over = was_over and self._was_over_memory
        if is_over:
            cause = f"ran out of memory, of which it may use {self.limits.memory_mb} MB"
            raise Stopped(cause, limit="memory")

    def _has_peaked(self, memory: usage.Memory) -> bool:
        self._most_mapped = max(self._most_mapped, memory.mapped)
        excess = memory.peak - self._most_mapped - self._most_memory
        if excess <= 0 or memory.peak <= self._excused_peak:
            return False
        # The kernel's peak includes mapped files, which may have come and gone between checks.
        for size in _file_sizes(self._site.root, *self._site.shared_data):
            if (excess := excess - size) <= 0:
                self._excused_peak = memory.peak
                return False
        return True

    def _check_disk(self, pids: list[int]) -> None:
        began = time.monotonic()
        if began < self._next_disk_check:
            return
        sizes = scratch.measure(self._site.root, self.most_files)
        if sizes is None:
            raise Stopped("made too many files, or folders too deep to see", limit="disk")
        with looking_as(self._site.user):
            for pid in pids:
                sizes |= usage.deleted_files(pid)
        if sum(sizes.values()) > self.most_bytes:
            raise Stopped(f"wrote more than {self.limits.disk_mb} MB of files", limit="disk")
        self._next_disk_check = began + max(_LEAST_DISK_INTERVAL, 10 * (time.monotonic() - began))


def _file_sizes(*places: str) -> Iterator[int]:
    for place in places:
        inside = (os.path.join(up, name) for up, _, names in os.walk(place) for name in names)
        for path in [place] if os.path.isfile(place) else inside:
            with contextlib.suppress(OSError):
                yield os.lstat(path).st_size
