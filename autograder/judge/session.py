"""Drive the process that runs a notebook. When it dies, replay what led up to the fatal line."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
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
    Preparation,
    Raised,
    Step,
    Undefined,
    parse_names,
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
Own = TypeVar("Own", bound="Session")


class TooManyRestarts(Exception):
    """The notebook keeps killing its process."""


class Session:
    """A `Student` whose hangs and crashes cost only the statement or the call that caused them."""

    # Whether a function that one request lends can still be called during the next.
    _keeps_loans = False

    def __init__(
        self, start: Callable[[], Kernel], cell_seconds: float, preparation: Preparation
    ) -> None:
        # What went wrong in each function's calls, on hidden inputs too, so not for students.
        self.call_runs: dict[str, CellRun] = defaultdict(CellRun)
        self._start = start
        self._cell_seconds = cell_seconds
        self._preparation = preparation
        self._history: list[Step] = []
        self._live: tuple[Kernel, Peer] | None = None
        self._starts = self._network_tries = 0

    def __enter__(self: Own) -> Own:
        return self

    def __exit__(self, *error: object) -> None:
        self._hang_up()

    def run(self, placed: Placed, number: int, patches: tuple[str, ...] = ()) -> CellRun:
        """Run the notebook's cell `number`, counted from 1."""
        if placed.run_as is None:
            return CellRun()
        hidden_from = min(placed.slot.hidden_lines, default=0) if placed.slot else 0
        step = Step(f"cell {number}", placed.cell.source, placed.run_as, (), hidden_from, patches)
        self._revive()
        run, step = self._run_step(step)
        self._history.append(step)
        return run

    def private_files(self) -> tuple[str, ...] | None:
        """The files that hidden tests wrote, or None if the runner cannot say.

        A dead process is replayed first, so the folder holds the notebook's files afterwards.
        """
        self._revive()
        try:
            return self._ask("private_files", (), self._cell_seconds, parse_names)
        except (RemoteError, Stopped):
            self._hang_up()
            return None

    def call(self, call: Call, seconds: float) -> Outcome:
        return self._call(call, seconds, may_retry=True)

    def _call(self, call: Call, seconds: float, *, may_retry: bool) -> Outcome:
        self._revive()
        assert self._live is not None
        kernel = self._live[0]
        try:
            outcome = self._ask("call", call, seconds, parse_outcome)
        except RemoteError as error:
            reason = str(error).removeprefix("WireError: ")
            return Raised(Failure("Unusable answer", reason[:300]))
        except Stopped as stop:
            has_imported = kernel.last_line() == IMPORTED_IN_CALL
            self._note_call(call.name, None, kernel)
            self._hang_up()
            if stop.limit == "time" and has_imported and may_retry:
                return self._call(call, seconds + IMPORT_SECONDS, may_retry=False)
            return Ended(stop.cause, stop.limit)
        failure = outcome.failure if isinstance(outcome, (Raised, Undefined)) else None
        self._note_call(call.name, failure, kernel)
        if isinstance(outcome, Raised) and outcome.failure.kind == "MemoryError":
            # Restart, since the memory that the call holds on to would starve the other exercises.
            self._hang_up()
            return Ended("ran out of memory", limit="memory")
        if isinstance(outcome, Raised) and _is_out_of_processes(outcome.failure):
            self._hang_up()
            return Ended("started too many processes or threads", limit="processes")
        return outcome

    def _note_call(self, name: str, failure: Failure | None, kernel: Kernel) -> None:
        if self._has_tried_network(kernel):
            self.call_runs[name] = self.call_runs[name]._replace(tried_network=True)
        if failure is not None:
            run = self.call_runs[name]
            self.call_runs[name] = run._replace(failures=(*run.failures, failure))

    def _has_tried_network(self, kernel: Kernel) -> bool:
        """Whether the notebook has tried the network since the previous call of this method."""
        before, self._network_tries = self._network_tries, kernel.network_tries()
        return self._network_tries != before

    def _run_step(self, step: Step) -> tuple[CellRun, Step]:
        """Return the run, and the step as it must be replayed."""
        assert self._live is not None
        kernel, line = self._live[0], 0
        try:
            run = self._ask("run_cell", step, self._cell_seconds, CellRun.parse)
            starved = [failure for failure in run.failures if failure.kind == "MemoryError"]
            if not starved:
                run = run._replace(failures=tuple(map(_naming_the_limit, run.failures)))
                return run._replace(tried_network=self._has_tried_network(kernel)), step
            line = starved[0].frames[0].line if starved[0].frames else 0
            stop = Stopped("ran out of memory", limit="memory")
        except RemoteError:
            stop = Stopped("broke the shell that runs the notebook")
        except Stopped as stopped:
            stop = stopped
        line = line or kernel.last_line()
        tried_network = self._has_tried_network(kernel)
        self._hang_up()
        lines = step.source.split("\n")
        known = 0 < line <= len(lines)
        frames = (Frame(step.place, line, "<module>", lines[line - 1][:300]),) if known else ()
        kind = f"{OVER_LIMIT} of {stop.limit}" if stop.limit else CRASH
        run = CellRun(failures=(Failure(kind, f"it {stop.cause}", frames),))
        # Line 0 stands for the whole cell.
        fatal = (*step.fatal_lines, 0 if line in step.fatal_lines else line)
        return run._replace(tried_network=tried_network), step._replace(fatal_lines=fatal)

    def _revive(self) -> None:
        while self._live is None:
            self._starts += 1
            if self._starts > 1 + MAX_RESTARTS:
                raise TooManyRestarts(f"its code hung or crashed more than {MAX_RESTARTS} times")
            kernel = self._start()
            # `memory_grew` need do nothing: any message makes the sandbox check the memory peak.
            self._live = (
                kernel,
                Peer(kernel, {"memory_grew": lambda: None}, kernel.serve, sends_bulk=True),
            )
            self._network_tries = kernel.network_tries()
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
            raise Stopped("broke the link to the grader") from error
        finally:
            if not self._keeps_loans:
                peer.recall_loans()

    def _hang_up(self) -> None:
        if self._live is not None:
            kernel, self._live = self._live[0], None
            kernel.close()


def _is_out_of_processes(failure: Failure) -> bool:
    return failure.message in (
        "can't start new thread",
        "[Errno 11] Resource temporarily unavailable",
    )


def _naming_the_limit(failure: Failure) -> Failure:
    if not _is_out_of_processes(failure):
        return failure
    return failure._replace(kind=f"{OVER_LIMIT} of processes", message=failure.summary())
