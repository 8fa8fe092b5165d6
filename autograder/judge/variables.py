"""Read a notebook's variables, and read them again with right values in place of wrong ones."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from ..notebook.cells import Placed
from ..notebook.names import may_bind
from ..wire.channel import Kernel, Stopped
from ..wire.messages import Call, CellRun, Failure, Outcome, Preparation, Step, Undefined
from ..wire.peer import RemoteError
from .session import Session, TooManyRestarts
from .suite import STAND_IN_SLOWDOWN, FrozenExercise, Suite

# See `FrozenExercise.address`.
Address = tuple[str, str]
_NOT_SET = Undefined(None)


class SuiteSession(Session):
    """A variable is read once, at its check cell, since later cells may use its name again.

    One that is not set by then is read after the last cell.
    """

    def __init__(
        self,
        start: Callable[[], Kernel],
        cell_seconds: float,
        preparation: Preparation,
        suite: Suite,
    ) -> None:
        super().__init__(start, cell_seconds, preparation._replace(answers=suite.answers))
        self._suite = suite
        self._variables = {each.name: each for each in suite.exercises if each.is_variable}
        self._cells: list[tuple[Placed, int, tuple[str, ...]]] = []
        self._readings: dict[Address, Outcome] = {}
        self._later: dict[Address, Outcome] = {}
        # The variables whose check cells no code of the handout has followed yet.
        self._open: list[FrozenExercise] = []
        self._reruns: dict[frozenset[Address], Mapping[Address, Outcome]] = {}
        # Why each cell failed. The runner cannot say that of one which killed its process.
        self._failures: list[tuple[str, Failure]] = []

    def run(self, placed: Placed, number: int, patches: tuple[str, ...] = ()) -> CellRun:
        self._cells.append((placed, number, patches))
        if placed.slot and (variable := self._variables.get(placed.slot.exercise)):
            self._read(variable)
            self._open.append(variable)
        run = super().run(placed, number, patches)
        if placed.run_as and placed.slot:
            self._open.clear()
        for each in self._open if placed.run_as else ():
            if each.target in placed.cell.source:
                self._later[each.address] = super().call(each.reading(), each.seconds)
        if run.failures and placed.run_as == "student" and not run.is_private:
            self._failures.append((placed.cell.source, run.failures[0]))
        return run

    def call(self, call: Call, seconds: float) -> Outcome:
        if not call.is_variable:
            return super().call(call, seconds)
        address = call.module, call.name
        if call.is_later:
            return self._later.get(address, _NOT_SET)
        if call.stand_ins:
            return self._rerun(call.stand_ins).get(address, _NOT_SET)
        if isinstance(self._readings.get(address, _NOT_SET), Undefined):
            self._readings[address] = super().call(call, seconds)
        if isinstance(read := self._readings[address], Undefined) and read.failure is None:
            causes = (failure for source, failure in self._failures if may_bind(source, call.name))
            return Undefined(next(causes, None))
        return read

    def _read(self, variable: FrozenExercise) -> Outcome:
        return self.call(variable.reading(), variable.seconds)

    def _rerun(self, stand_ins: Mapping[Address, Any]) -> Mapping[Address, Outcome]:
        if (key := frozenset(stand_ins)) not in self._reruns:
            self._reruns[key] = {}
            # The sandbox runs one process at a time.
            self._hang_up()
            with (
                contextlib.suppress(Stopped, RemoteError, TooManyRestarts),
                _Rerun(self, stand_ins) as rerun,
            ):
                for cell in self._cells:
                    rerun.run(*cell)
                variables = self._variables.values()
                self._reruns[key] = {v.address: rerun._read(v) for v in variables}
        return self._reruns[key]


class _Rerun(SuiteSession):
    """The notebook once more, with right helpers. Nobody sees what it prints."""

    _keeps_loans = True

    def __init__(self, first: SuiteSession, stand_ins: Mapping[Address, Any]) -> None:
        seconds = STAND_IN_SLOWDOWN * first._cell_seconds
        super().__init__(first._start, seconds, first._preparation, first._suite)
        self._functions = {address: each for address, each in stand_ins.items() if callable(each)}
        self._stand_ins = stand_ins
        # The right values that went in before each cell, for a replay.
        self._before: dict[str, dict[Address, Any]] = {}

    def _run_step(self, step: Step) -> tuple[CellRun, Step]:
        # A value goes in before each cell up to the handout's next code, since the student's own
        # cells may change it.
        addresses = (each.address for each in self._open)
        values = {each: self._stand_ins[each] for each in addresses if each in self._stand_ins}
        due = self._functions | self._before.setdefault(step.place, values)
        self._ask("stand_in", (due,), self._cell_seconds, lambda reply: reply)
        return super()._run_step(step)
