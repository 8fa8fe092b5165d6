"""Let `multiprocessing` work with no sockets and no /dev/shm. All its processes are then forks."""

from __future__ import annotations

import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
import multiprocessing.managers
import multiprocessing.synchronize
import os
import sys
import tempfile
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from types import SimpleNamespace
from typing import Any

from .syscalls import checked, libc

# A semaphore's memory must outlive it in every process that shares it.
_pages: list[mmap.mmap] = []


def work_without_the_host(private_memory: str) -> None:
    library: Any = multiprocessing
    contexts = library.context._concrete_contexts
    contexts.update(dict.fromkeys(contexts, contexts["fork"]))
    native = library.synchronize._multiprocessing.SemLock

    def make_semaphore(kind: int, value: int, maximum: int, name: str, unlink: bool) -> object:
        _pages.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(_pages[-1]))
        checked(libc.sem_init(ctypes.c_void_p(address), 1, value))
        return native._rebuild(address, kind, maximum, None)

    library.synchronize._multiprocessing = SimpleNamespace(SemLock=make_semaphore)
    library.heap.Arena._dir_candidates = []
    library.managers.listener_client["pickle"] = _Listener, _connect
    vars(sys.modules["_posixshmem"]).update(
        shm_open=lambda name, flags, mode=0o600: os.open(f"{private_memory}/{name}", flags, mode),
        shm_unlink=lambda name: os.unlink(f"{private_memory}/{name}"),
    )


class _Pipes:
    """A manager's connection, over two named pipes."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming: Connection[Any, Any] = Connection(incoming, writable=False)
        self._outgoing: Connection[Any, Any] = Connection(outgoing, readable=False)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._outgoing if name.startswith("send") else self._incoming, name)

    def close(self) -> None:
        self._incoming.close()
        self._outgoing.close()


class _Listener:
    """A manager's listener: a named pipe, to which each client writes the folder of its pipes."""

    def __init__(self, address: object = None, **options: object) -> None:
        self.address = os.path.join(tempfile.mkdtemp(), "listener")
        os.mkfifo(self.address)
        self._requests = open(os.open(self.address, os.O_RDWR), "rb")  # noqa: SIM115

    def accept(self) -> _Pipes:
        folder = self._requests.readline().rstrip(b"\n")
        return _Pipes(
            os.open(folder + b"/up", os.O_RDONLY), os.open(folder + b"/down", os.O_WRONLY)
        )

    def close(self) -> None:
        self._requests.close()


def _connect(address: str, authkey: bytes | None = None) -> _Pipes:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("up", "down"):
            os.mkfifo(f"{folder}/{name}")
        # Without blocking, this fails at once if the manager has gone.
        with open(os.open(address, os.O_WRONLY | os.O_NONBLOCK), "w") as requests:
            print(folder, file=requests)
        outgoing = os.open(f"{folder}/up", os.O_WRONLY)
        connection: Any = _Pipes(os.open(f"{folder}/down", os.O_RDONLY), outgoing)
    if authkey is not None:
        answer_challenge(connection, authkey)
        deliver_challenge(connection, authkey)
    return connection  # type: ignore[no-any-return]
