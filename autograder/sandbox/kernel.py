"""The grader's end of one confined fork. The fork's limits are checked while the grader waits."""

from __future__ import annotations

import contextlib
import os
import resource
import select
import signal
import socket
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import IO

import psutil

from ..errors import GraderError
from ..wire.channel import Stopped, read_progress
from .referee import Referee
from .supervisor import Supervisor


class ConfinedKernel:
    """A `Kernel` in a sandbox. Use it from the main thread, since it sets a signal handler."""

    def __init__(
        self,
        channel: socket.socket,
        progress: IO[bytes],
        supervisor: Supervisor,
        referee: Referee | None,
        count_network_tries: Callable[[], int] | None,
        finish: Callable[[], int],
    ) -> None:
        channel.setblocking(False)
        self._channel = channel
        self._progress = progress
        self._supervisor = supervisor
        self._referee = referee
        self._count_network_tries = count_network_tries
        self._finish = finish
        self._is_finished = False
        self._is_serving = False
        self._received = bytearray()
        self._poller = select.poll()
        if referee is not None:
            self._poller.register(referee.listener, select.POLLIN)

    def allow(self, seconds: float) -> None:
        self._supervisor.begin(seconds)

    def read(self, size: int) -> bytes:
        while len(self._received) < size:
            self._wait_for(select.POLLIN)
            try:
                data = self._channel.recv(2**16)
            except ConnectionError:
                data = b""
            if not data:
                raise self._death()
            self._received += data
            self._supervisor.glance()
        message = bytes(self._received[:size])
        del self._received[:size]
        return message

    def write(self, data: bytes | memoryview) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._channel.send(rest) :]
            except BlockingIOError:
                self._wait_for(select.POLLOUT)
            except ConnectionError:
                raise self._death() from None

    def serve(self, callback: Callable[[], object]) -> object:
        with contextlib.nullcontext() if self._is_serving else self._limited():
            return callback()

    def last_line(self) -> int:
        return read_progress(self._progress)

    def network_tries(self) -> int:
        if self._count_network_tries is not None:
            return self._count_network_tries()
        return self._referee.network_tries if self._referee else 0

    def close(self) -> None:
        try:
            if not self._is_finished:
                self._finish()
            self._supervisor.require_room()
        finally:
            self._channel.close()
            self._progress.close()
            if self._referee is not None:
                os.close(self._referee.listener)

    def _wait_for(self, event: int) -> None:
        supervisor = self._supervisor
        self._poller.register(self._channel, event)
        while True:
            ready = dict(self._poller.poll(max(0, supervisor.next_check - time.monotonic()) * 1000))
            if self._referee and ready.get(self._referee.listener, 0) & select.POLLIN:
                self._referee.answer()
            # A child of the notebook may keep the socket open after the notebook has died.
            is_alive = time.monotonic() < supervisor.next_check or supervisor.check()
            if self._channel.fileno() in ready:
                return
            if not is_alive:
                raise self._death()

    def _death(self) -> Stopped:
        # The socket closes a moment before the process ends, if it is ending at all.
        is_ending = self._supervisor.await_exit()
        code = self._finish()
        self._is_finished = True
        if not is_ending:
            return Stopped("closed its link to the grader")
        if code == -signal.SIGKILL and not (self._referee and self._referee.has_seen_kill):
            raise GraderError(
                "something on the host killed its process, perhaps for lack of memory"
            )
        if code < 0:
            return Stopped(f"crashed Python ({signal.strsignal(-code)})")
        return Stopped(f"ended Python with exit status {code}")

    @cached_property
    def _own_size(self) -> int:
        return psutil.Process().memory_info().vms

    @contextlib.contextmanager
    def _limited(self) -> Iterator[None]:
        """Limit a callback's CPU time and memory, since student code chooses its arguments."""

        def give_up(*signal_and_frame: object) -> None:
            raise self._supervisor.out_of_time()

        memory = resource.getrlimit(resource.RLIMIT_AS)
        allowed = self._own_size + self._supervisor.limits.memory_mb * 2**20
        handler = signal.signal(signal.SIGPROF, give_up)
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_AS, (allowed, memory[1]))
        signal.setitimer(signal.ITIMER_PROF, self._supervisor.seconds)
        self._is_serving = True
        try:
            yield
        finally:
            self._is_serving = False
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, handler)
            resource.setrlimit(resource.RLIMIT_AS, memory)
