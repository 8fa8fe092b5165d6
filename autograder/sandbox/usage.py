"""What a notebook's processes are using, as seen from outside."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from dataclasses import dataclass
from functools import lru_cache

import psutil

_FIGURE = re.compile(rb"^(\w+):\s+(\d+)", re.M)
_FAILURES = {b"Ip: ": b"OutNoRoutes", b"Tcp:": b"AttemptFails", b"Udp:": b"NoPorts"}
_LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")


@dataclass(frozen=True)
class Memory:
    """In bytes. `used` is what was touched and belongs to no file. `peak` includes `mapped`."""

    used: int = 0
    mapped: int = 0
    peak: int = 0
    threads: int = 0


def descendants(pid: int) -> list[int]:
    if not _LISTS_CHILDREN:
        # This reads every process on the host.
        with contextlib.suppress(psutil.Error):
            return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    found = [pid]
    for parent in found:
        for children in _of_each_thread(parent, "children"):
            found += map(int, children.split())
    return list(dict.fromkeys(found[1:]))


def is_runnable(pid: int) -> bool:
    """Whether any thread of the process is running or waiting for the disk. False off Linux."""
    states = (stat.rpartition(b") ")[2][:1] for stat in _of_each_thread(pid, "stat"))
    return any(state in (b"R", b"D") for state in states)


def memory(pid: int) -> Memory:
    if sys.platform != "linux":
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            return Memory(process.memory_info().rss, threads=process.num_threads())
    figures = _figures(f"/proc/{pid}/status")
    used = figures.get(b"RssAnon", figures.get(b"VmRSS", 0))
    used += sum(figures.get(name, 0) for name in (b"RssShmem", b"VmSwap", b"VmPTE"))
    sizes = (1024 * size for size in (used, figures.get(b"RssFile", 0), figures.get(b"VmHWM", 0)))
    return Memory(*sizes, threads=figures.get(b"Threads", 0))  # type: ignore[misc]


def memory_share(pid: int) -> int:
    """Like `Memory.used`, but a shared page is split among the processes that share it. Slow."""
    figures = _figures(f"/proc/{pid}/smaps_rollup")
    if b"Pss_Anon" not in figures:
        return memory(pid).used
    return 1024 * sum(figures[name] for name in (b"Pss_Anon", b"Pss_Shmem", b"SwapPss"))


def deleted_files(pid: int) -> dict[int, int]:
    """The bytes on disk, by inode, of the deleted files that the process still has open."""
    sizes = {}
    with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if (status := entry.stat()).st_nlink == 0:
                    sizes[status.st_ino] = status.st_blocks * 512
    return sizes


def failed_connections(counters: int) -> int:
    """Count failed connections and name look-ups. `counters` is an open /proc/net/snmp."""
    return _count_failures(os.pread(counters, 8192, 0))


@lru_cache(maxsize=1)
def _count_failures(table: bytes) -> int:
    lines = table.splitlines()
    return sum(
        int(values.split()[names.split().index(name)])
        for names, values in zip(lines[::2], lines[1::2], strict=True)
        if (name := _FAILURES.get(names[:4]))
    )


def _figures(path: str) -> dict[bytes, int]:
    return {name: int(value) for name, value in _FIGURE.findall(_read(path))}


def _of_each_thread(pid: int, name: str) -> list[bytes]:
    with contextlib.suppress(OSError):
        return [_read(f"/proc/{pid}/task/{t}/{name}") for t in os.listdir(f"/proc/{pid}/task")]
    return []


def _read(path: str) -> bytes:
    """Read a file in /proc. Empty if its process has gone."""
    with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read()
    return b""
