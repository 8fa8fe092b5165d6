"""The one function behind every way of grading: an assignment and a submission give a result."""

from __future__ import annotations

import os
import platform
from collections.abc import Sequence
from dataclasses import replace

from ..errors import Held, Refusal
from ..judge.storage import load_suite
from ..judge.verdicts import Status, Verdict
from ..notebook.cells import Placed
from ..notebook.handouts import Handout
from ..notebook.locating import Located, NotLocated, locate
from ..notebook.repair import repair
from ..notebook.revisions import MISSED_CORRECTION
from ..sandbox.client import ForkServer
from ..sandbox.files import Files
from ..sandbox.proof import require_proof
from ..wire.messages import CellRun
from . import pictures
from .assignment import Assignment
from .blame import Blame, has_leads, likeliest
from .denials import Denials, is_installed
from .folder import Leavings, working_folder
from .imports import imported_modules, preloadable, tolerated_packages
from .marking import mark_cell
from .modules import as_cells, gather_modules
from .privacy import Censor
from .results import GradedCell, GradedNotebook, Mark, Result
from .running import Run, Runs


class Grader:
    """Grades one assignment's submissions, one at a time, on a fork server that it has proved."""

    def __init__(self, assignment: Assignment, server: ForkServer) -> None:
        self._assignment = assignment
        self._server = server
        self._suite = load_suite(assignment.suite, assignment.bulk) if assignment.suite else None
        self._exercises = {e.name: e for e in self._suite.exercises} if self._suite else {}
        self._runs = Runs(assignment, self._suite, server)
        packages = {module.partition(".")[0] for module in imported_modules(assignment)}
        packages |= set(self._suite.packages if self._suite else ())
        self._installed = set(filter(is_installed, packages))
        for path in assignment.policy.readable:
            if not os.path.exists(path):
                raise Refusal(f"c.MLGrader.readable names {path}, which {platform.node()} lacks.")
        server.preload(*preloadable(assignment))
        server.configure(assignment.policy)
        if assignment.policy.sandboxed:
            require_proof(server, assignment.policy)
        access = server.access if assignment.policy.sandboxed else None
        allowed = packages - {"google"} | tolerated_packages(assignment)
        self._denials = Denials(
            server.layout, access, allowed, shares_host=server.mode != "namespaces"
        )

    def grade(self, files: Files) -> Result:
        """Raises `Held` where no fair score can be given."""
        handouts = self._assignment.handouts
        try:
            found = locate(self._assignment.name, handouts, files)
        except NotLocated as problem:
            raise Held(str(problem)) from None
        censor = Censor((slot for each in handouts for slot in each.slots), self._server.layout)
        modules = gather_modules(self._assignment, files)
        notebooks, notes, flags = [], modules.notes, modules.flags
        leavings = Leavings(modules.files)
        for handout in handouts:
            located = found.pop(handout.name, None)
            if located is None:
                flags.append(f"{handout.name}.ipynb was not handed in, and scores 0")
                notebooks.append(_absent(handout))
                continue
            if located.path != f"{handout.name}.ipynb":
                notes.append(f"{located.path} was graded as {handout.name}.ipynb")
            notes += located.repair.notes
            flags += (note for note in located.repair.notes if note.endswith(MISSED_CORRECTION))
            notebook, leavings = self._grade_notebook(
                handout, located, files, leavings, censor, is_last=not found
            )
            if not found:
                shown = as_cells(self._assignment, modules)
                notebook = replace(notebook, cells=(*notebook.cells, *shown))
            notebooks.append(notebook)
        return Result(tuple(notebooks), tuple(notes), tuple(flags))

    def _grade_notebook(
        self,
        handout: Handout,
        located: Located,
        files: Files,
        leavings: Leavings,
        censor: Censor,
        *,
        is_last: bool,
    ) -> tuple[GradedNotebook, Leavings]:
        folder = working_folder(self._assignment, files, located.path, self._installed, leavings)
        last_wants = pictures.is_picture if pictures.are_mentioned(located.repair.cells) else None
        wanted = last_wants if is_last else lambda name: True

        def attempt(cells: Sequence[Placed]) -> tuple[Run, list[Mark | None]]:
            run = self._runs.run(handout, cells, folder, leavings, wanted)
            return run, self._mark(run)

        run, marks = attempt(located.repair.cells)
        lost_points = any(
            mark and (mark.doubt or mark.score not in (None, mark.points)) for mark in marks
        )
        if lost_points and located.repair.own_order is not None:
            attempts = (run, marks), attempt(located.repair.own_order)
            run, marks = max(attempts, key=lambda each: sum(m.score or 0 for m in each[1] if m))
        graded = []
        for number, (placed, ran, mark) in enumerate(
            zip(run.cells, run.runs, marks, strict=True), 1
        ):
            if mark and mark.verdict:
                mark = replace(mark, verdict=_without_paths(mark.verdict, censor))
            graded.append(GradedCell(placed, ran, censor.shown(placed, ran, number), mark))
        notebook = GradedNotebook(handout.name, tuple(graded), located.path)
        if wanted is not None:
            work = self._server.layout.root / self._server.layout.work
            private = {os.path.relpath(path, work) for path in run.private_files}
            notebook = pictures.attach(notebook, folder, run.files, private)
        return notebook, leavings.after(folder, run.files, run.private_files)

    def _mark(self, run: Run) -> list[Mark | None]:
        verdicts = {verdict.name: verdict for verdict in run.verdicts}
        pairs = list(zip(run.cells, run.runs, strict=True))
        marks = [mark_cell(placed, ran, verdicts) for placed, ran in pairs]
        failed = [i for i, mark in enumerate(marks) if mark and mark.is_failed_attempt]
        if not failed or not has_leads(run.cells, [*run.runs, *run.calls.values()]):
            return marks
        blame = Blame(self._denials, may_install=self._suite is None)
        causes = [blame.follow(placed, ran) for placed, ran in pairs]
        for index in failed:
            mark = marks[index]
            assert mark is not None
            name = mark.verdict and self._exercises[mark.verdict.name].target
            found = blame.of_function(name, run.calls[name]) if name else causes[index]
            if found:
                marks[index] = mark.doubted(likeliest(found))
        return marks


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
    return GradedNotebook(handout.name, tuple(cells), path="")
