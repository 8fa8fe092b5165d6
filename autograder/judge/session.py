"""Drive the process that runs a notebook. When it dies, replay what led up to the fatal line."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ..notebook.cells import Placed
from ..wire.channel import IMPORTED_IN_CALL, Kernel, Stopped
from ..wire.messages import (
    Call,
    CellRun,
    Ended,
    Failure,
    Frame,
    Outcome,
    Raised,
    Step,
    parse_outcome,
)
from ..wire.peer import Peer, RemoteError
from ..wire.values import WireError

MAX_RESTARTS = 40
# How long a package takes to load depends on the host, and must not decide a grade.
IMPORT_SECONDS = 10
OVER_LIMIT = "Over the limit"
CRASH = "Crash"

Reply = TypeVar("Reply")


class TooManyRestarts(Exception):
    """The notebook keeps killing its process."""


class Session:
    """A `Student` whose hangs and crashes cost only the statement or the call that caused them."""

    def __init__(
        self,
        start: Callable[[], Kernel],
        cell_seconds: float,
        answers: Sequence[str],
        pins: Mapping[str, str],
    ) -> None:
        self._start = start
        self._cell_seconds = cell_seconds
        self._preparation = (dict(pins), list(answers))
        self._history: list[Step] = []
        self._live: tuple[Kernel, Peer] | None = None
        self._starts = 0

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *error: object) -> None:
        self._hang_up()

    def run(self, placed: Placed, number: int) -> CellRun:
        """Run the notebook's cell `number`, counted from 1."""
        if placed.run_as is None:
            return CellRun()
        step = Step(f"cell {number}", placed.cell.source, placed.run_as)
        self._revive()
        run, step = self._run_step(step)
        self._history.append(step)
        return run

    def call(self, call: Call, seconds: float, *, may_retry: bool = True) -> Outcome:
        self._revive()
        assert self._live is not None
        try:
            outcome = self._ask("call", call, seconds, parse_outcome)
        except RemoteError as error:
            reason = str(error).removeprefix("WireError: ")
            return Raised(Failure("Unusable answer", reason[:300]))
        except Stopped as stop:
            has_imported = self._live[0].last_line() == IMPORTED_IN_CALL
            self._hang_up()
            if stop.over_limit and has_imported and may_retry:
                return self.call(call, seconds + IMPORT_SECONDS, may_retry=False)
            return Ended(stop.cause, stop.over_limit)
        if isinstance(outcome, Raised) and outcome.failure.kind == "MemoryError":
            # What it hoarded would starve the other exercises.
            self._hang_up()
            return Ended("ran out of memory", over_limit=True)
        return outcome

    def _run_step(self, step: Step) -> tuple[CellRun, Step]:
        """Return the run, and the step as it must be replayed."""
        assert self._live is not None
        line = 0
        try:
            run = self._ask("run_cell", step, self._cell_seconds, CellRun.parse)
            starved = [failure for failure in run.failures if failure.kind == "MemoryError"]
            if not starved:
                return run, step
            line = starved[0].frames[0].line if starved[0].frames else 0
            stop = Stopped("ran out of memory", over_limit=True)
        except RemoteError:
            stop = Stopped("broke the shell that runs the notebook", over_limit=False)
        except Stopped as stopped:
            stop = stopped
        line = line or self._live[0].last_line()
        self._hang_up()
        lines = step.source.split("\n")
        known = 0 < line <= len(lines)
        frames = (Frame(step.place, line, "<module>", lines[line - 1][:300]),) if known else ()
        failure = Failure(OVER_LIMIT if stop.over_limit else CRASH, f"it {stop.cause}", frames)
        # Line 0 stands for the whole cell.
        fatal = (*step.fatal_lines, 0 if line in step.fatal_lines else line)
        return CellRun(failures=(failure,)), step._replace(fatal_lines=fatal)

    def _revive(self) -> None:
        while self._live is None:
            self._starts += 1
            if self._starts > 1 + MAX_RESTARTS:
                raise TooManyRestarts(f"its code hung or crashed more than {MAX_RESTARTS} times")
            kernel = self._start()
            self._live = kernel, Peer(kernel, serve=kernel.serve)
            self._ask("prepare", self._preparation, self._cell_seconds, lambda reply: reply)
            for index, step in enumerate(self._history):
                if self._live is not None:
                    _, self._history[index] = self._run_step(step)

    def _ask(
        self, service: str, args: tuple[Any, ...], seconds: float, parse: Callable[[Any], Reply]
    ) -> Reply:
        assert self._live is not None
        kernel, peer = self._live
        kernel.allow(seconds)
        try:
            return parse(peer.call(service, args, {}))
        except WireError as error:
            raise Stopped("broke the link to the grader", over_limit=False) from error
        finally:
            peer.recall_loans()

    def _hang_up(self) -> None:
        if self._live is not None:
            kernel, self._live = self._live[0], None
            kernel.close()
