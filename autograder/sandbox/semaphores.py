"""Let `multiprocessing` work with /dev/shm closed, since that folder holds the host's files."""

from __future__ import annotations

import ctypes
import mmap
import multiprocessing.heap
import multiprocessing.synchronize
from types import SimpleNamespace
from typing import Any

from .syscalls import checked, libc

# A semaphore's memory must outlive it in every process that shares it.
_pages: list[mmap.mmap] = []


def use_anonymous_semaphores() -> None:
    synchronize: Any = multiprocessing.synchronize
    native = synchronize._multiprocessing.SemLock

    def make(kind: int, value: int, maximum: int, name: str, unlink: bool) -> object:
        _pages.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(_pages[-1]))
        checked(libc.sem_init(ctypes.c_void_p(address), 1, value))
        return native._rebuild(address, kind, maximum, None)

    synchronize._multiprocessing = SimpleNamespace(SemLock=make)
    arena: Any = multiprocessing.heap.Arena
    arena._dir_candidates = []
