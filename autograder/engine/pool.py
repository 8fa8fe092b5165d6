"""Grading processes for all cores. Each keeps its fork server warm between submissions."""

from __future__ import annotations

import contextlib
import os
import pickle
import subprocess
import threading
from typing import TYPE_CHECKING, Any

from ..errors import GraderError, Held, Refusal

if TYPE_CHECKING:
    from .assignment import Assignment
    from .results import Result
    from .submission import Files

_CAN_FORK = hasattr(os, "fork")


def require_grading_host() -> None:
    if not _CAN_FORK:
        raise Refusal(
            "Notebooks cannot be run on Windows. Run this in WSL, or grade on a Linux cluster "
            "with `mlgrader grade NAME --scheduler ADDRESS`."
        )


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Worker:
    def __init__(self) -> None:
        require_grading_host()
        # Imported here, because it does not import on Windows and this module must.
        from ..sandbox.environment import ONE_THREAD, python_command

        self.prepared_for: object = None
        self.process = subprocess.Popen(
            python_command("autograder.engine.worker"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
            start_new_session=True,
        )

    def ask(self, kind: str, content: object) -> Any:
        assert self.process.stdin is not None and self.process.stdout is not None
        # If the worker has died, reading its reply below reports that.
        with contextlib.suppress(OSError, ValueError):
            pickle.dump((kind, content), self.process.stdin)
            self.process.stdin.flush()
        try:
            reply = pickle.load(self.process.stdout)
        except (EOFError, ValueError, pickle.UnpicklingError):
            raise GraderError("a grading process died") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def hang_up(self) -> None:
        assert self.process.stdin is not None
        with contextlib.suppress(OSError):
            self.process.stdin.close()

    def wait(self) -> None:
        assert self.process.stdout is not None
        self.process.stdout.close()
        self.process.wait()


class Pool:
    """Any thread may call `grade`. Each call that is under way has a process to itself."""

    def __init__(self, warm: int = 1) -> None:
        """Start `warm` processes now, so that they are ready when the assignment is."""
        self._lock = threading.Lock()
        self._is_closed = False
        # On Windows, fail only once a notebook must run: `grade` may only have pages to redraw.
        self._idle = [_Worker() for _ in range(warm if _CAN_FORK else 0)]
        self._all = set(self._idle)

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop all work, and return when no process is left."""
        with self._lock:
            self._is_closed = True
            workers, self._all = self._all, set()
        for worker in workers:
            worker.hang_up()
        for worker in workers:
            worker.wait()

    def grade(self, assignment: Assignment, files: Files) -> Result:
        """Raises `Held` for this submission, or `Refusal` if none can be graded here."""
        try:
            return self._grade(assignment, files)
        except GraderError:
            # Perhaps the process was at fault. The second try gets a fresh one.
            return self._grade(assignment, files)

    def _grade(self, assignment: Assignment, files: Files) -> Result:
        purpose = assignment.fingerprint, assignment.wording, assignment.policy
        worker = self._take(purpose)
        is_sound = False
        try:
            if worker.prepared_for is None:
                worker.ask("assignment", assignment)
                worker.prepared_for = purpose
            result: Result = worker.ask("submission", files)
            is_sound = True
            return result
        except Held as held:
            is_sound = not isinstance(held, GraderError)
            raise
        finally:
            if is_sound:
                with self._lock:
                    self._idle.append(worker)
            else:
                self._retire(worker)

    def _take(self, purpose: object) -> _Worker:
        while True:
            with self._lock:
                if self._is_closed:
                    raise Refusal("Grading was stopped.")
                worker = self._idle.pop() if self._idle else _Worker()
                self._all.add(worker)
            if worker.prepared_for in (None, purpose):
                return worker
            self._retire(worker)

    def _retire(self, worker: _Worker) -> None:
        with self._lock:
            if worker not in self._all:
                return
            self._all.remove(worker)
        worker.hang_up()
        worker.wait()
