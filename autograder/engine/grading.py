"""The one function behind every way of grading: an assignment and a submission give a result."""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..errors import GraderError, Held
from ..judge.judging import judge
from ..judge.rules import BrokenCheck
from ..judge.session import Session, TooManyRestarts
from ..judge.storage import load_suite
from ..judge.verdicts import Status, Verdict
from ..notebook.cells import Placed
from ..notebook.repair import repair
from ..sandbox.client import ForkServer
from ..sandbox.proof import require_proof
from ..wire.channel import Stopped
from ..wire.messages import CellRun, Output
from .assignment import Assignment, Handout
from .folder import working_folder
from .imports import imported_modules, pins, preloadable
from .locating import Located, locate
from .marking import mark_cell
from .privacy import Censor
from .results import GradedCell, GradedNotebook, Mark, Result
from .submission import Files

MAX_OUTPUT_BYTES = 20 * 2**20
# Parsing HTML and markdown can take far longer than copying it.
MAX_MARKUP_BYTES = 200_000
_MARKUP = ("text/html", "text/markdown")
_MISSING_MODULE = re.compile(r"No module named '(\w+)'")


class Grader:
    """Grades one assignment's submissions, one at a time, on a fork server that it has proved."""

    def __init__(self, assignment: Assignment, server: ForkServer) -> None:
        self._assignment = assignment
        self._server = server
        self._suite = load_suite(assignment.suite) if assignment.suite else None
        self._pins = {handout.name: pins(assignment, handout) for handout in assignment.handouts}
        self._packages = {module.partition(".")[0] for module in imported_modules(assignment)}
        self._packages |= set(self._suite.packages if self._suite else ())
        self._installed = {name for name in self._packages if importlib.util.find_spec(name)}
        server.preload(*preloadable(assignment))
        server.configure(assignment.policy)
        if assignment.policy.sandboxed:
            require_proof(server, assignment.policy)

    def grade(self, files: Files) -> Result:
        """Raises `Held` where no fair score can be given."""
        found = locate(self._assignment, files)
        notebooks, notes, alerts = [], [], []
        for handout in self._assignment.handouts:
            located = found.get(handout.name)
            if located is None:
                alerts.append(f"{handout.name}.ipynb was not handed in, and scores 0")
                notebooks.append(_absent(handout))
                continue
            if located.path != f"{handout.name}.ipynb":
                notes.append(f"{located.path} was graded as {handout.name}.ipynb")
            notes += located.repair.notes
            notebooks.append(self._best_order(handout, located, files))
        return Result(tuple(notebooks), tuple(notes), tuple(alerts))

    def _best_order(self, handout: Handout, located: Located, files: Files) -> GradedNotebook:
        folder = working_folder(self._assignment, files, located.path, self._installed)
        graded = self._run(handout, located.repair.cells, folder)
        lost_points = any(mark.score not in (None, mark.points) for mark in graded.marks)
        if lost_points and located.repair.own_order is not None:
            other = self._run(handout, located.repair.own_order, folder)
            graded = max(graded, other, key=lambda each: Result((each,)).score)
        return graded

    def _run(self, handout: Handout, cells: Sequence[Placed], folder: Files) -> GradedNotebook:
        assignment = self._assignment
        is_judged = self._suite and any(slot.role == "check" for slot in handout.slots)
        suite = self._suite if is_judged else None
        answers = [task.name for task in suite.tasks] if suite else []
        start = partial(self._server.spawn, folder)
        try:
            with Session(
                start, assignment.cell_seconds, answers, self._pins[handout.name]
            ) as session:
                runs = _run_cells(session, cells)
                verdicts = judge(suite, session) if suite else ()
        except TooManyRestarts as error:
            raise Held(str(error)) from None
        except BrokenCheck as error:
            raise GraderError(f"a check failed on this submission's answer: {error}") from error
        except Stopped as stop:
            raise GraderError(f"a fresh process {stop.cause}") from stop
        censor = Censor(handout.slots, self._server.root)
        by_name = {verdict.name: _without_paths(verdict, censor) for verdict in verdicts}
        missing = self._missing_package(runs)
        graded = []
        for number, (placed, run) in enumerate(zip(cells, runs, strict=True), 1):
            mark = mark_cell(placed, run, by_name, assignment.ignored_stderr)
            if missing and mark and mark.status is Status.CRASHED:
                mark = mark.doubted(f"{missing} is not installed on this host")
            graded.append(GradedCell(placed, run, censor.shown(placed, run, number), mark))
        return GradedNotebook(handout.name, tuple(graded))

    def _missing_package(self, runs: Sequence[CellRun]) -> str | None:
        """A package that students were entitled to, and that this host lacks."""
        for failure in (failure for run in runs for failure in run.failures):
            found = _MISSING_MODULE.fullmatch(failure.message)
            if found and found[1] in self._packages - self._installed - {"google"}:
                return found[1]
        return None


def _run_cells(session: Session, cells: Sequence[Placed]) -> list[CellRun]:
    runs, room, markup_room = [], MAX_OUTPUT_BYTES, MAX_MARKUP_BYTES
    for number, placed in enumerate(cells, 1):
        run = session.run(placed, number)
        outputs = []
        for kind, data in run.outputs:
            markup_room -= sum(len(data.get(mime, "")) for mime in _MARKUP)
            if markup_room < 0:
                data = {mime: part for mime, part in data.items() if mime not in _MARKUP}
            # Even an empty output takes room on the page.
            room -= 200 + sum(map(len, data.values()))
            if room < 0:
                outputs.append(Output("stdout", {"text/plain": "[more output is not shown]"}))
                break
            outputs.append(Output(kind, data))
        runs.append(run._replace(outputs=tuple(outputs)))
    return runs


def _without_paths(verdict: Verdict, censor: Censor) -> Verdict:
    cases = (replace(c, explanation=censor.without_paths(c.explanation)) for c in verdict.cases)
    example, report = map(censor.without_paths, (verdict.example, verdict.public_report))
    return replace(verdict, cases=tuple(cases), example=example, public_report=report)


def _absent(handout: Handout) -> GradedNotebook:
    cells = []
    for placed in repair(handout.slots, ()).cells:
        slot, mark = placed.slot, None
        if slot and slot.points is not None and slot.released.grade_id:
            mark = Mark(slot.released.grade_id, slot.points, 0.0, Status.NOT_ATTEMPTED)
        cells.append(GradedCell(placed, CellRun(), CellRun(), mark))
    return GradedNotebook(handout.name, tuple(cells), was_submitted=False)
