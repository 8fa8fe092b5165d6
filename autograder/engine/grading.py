"""The one function behind every way of grading: an assignment and a submission give a result."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..errors import GraderError, Held, Refusal
from ..judge.judging import judge
from ..judge.rules import BrokenCheck
from ..judge.session import Session, TooManyRestarts
from ..judge.storage import load_suite
from ..judge.verdicts import Status, Verdict
from ..notebook.cells import Placed
from ..notebook.repair import repair
from ..sandbox.client import ForkServer
from ..sandbox.files import Files
from ..sandbox.proof import require_proof
from ..wire.channel import Stopped
from ..wire.messages import ALL_PATCHES, CellRun, Output, Preparation
from . import pictures
from .assignment import Assignment, Handout
from .blame import Blame, has_leads, likeliest
from .denials import Denials, is_installed
from .folder import Leavings, working_folder
from .imports import imported_modules, pins, preloadable, tolerated_packages
from .locating import Located, locate
from .marking import mark_cell
from .privacy import Censor
from .results import GradedCell, GradedNotebook, Mark, Result

MAX_OUTPUT_BYTES = 20 * 2**20
# Parsing HTML and markdown can take far longer than copying it.
MAX_MARKUP_BYTES = 200_000
_MARKUP = ("text/html", "text/markdown", "text/latex")

# The library functions that a cell may replace.
Patches = Callable[[Placed], tuple[str, ...]]


@dataclass(frozen=True)
class _Run:
    """One run of a notebook, before it is marked."""

    cells: Sequence[Placed]
    runs: list[CellRun]
    verdicts: tuple[Verdict, ...]
    calls: Mapping[str, CellRun]
    # The files that were asked for, as they were before any hidden input of the judge's was sent.
    files: Files
    private_files: tuple[str, ...]


class Grader:
    """Grades one assignment's submissions, one at a time, on a fork server that it has proved."""

    def __init__(self, assignment: Assignment, server: ForkServer) -> None:
        self._assignment = assignment
        self._server = server
        self._suite = load_suite(assignment.suite) if assignment.suite else None
        self._pins = {handout.name: pins(assignment, handout) for handout in assignment.handouts}
        # By notebook, and then by the identity of the slot. Learned when first needed.
        self._patches: dict[str, dict[int, tuple[str, ...]]] = {}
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
        found = locate(self._assignment, files)
        censor = Censor((slot for each in handouts for slot in each.slots), self._server.layout)
        notebooks, notes, alerts, leavings = [], [], [], Leavings()
        for handout in handouts:
            located = found.pop(handout.name, None)
            if located is None:
                alerts.append(f"{handout.name}.ipynb was not handed in, and scores 0")
                notebooks.append(_absent(handout))
                continue
            if located.path != f"{handout.name}.ipynb":
                notes.append(f"{located.path} was graded as {handout.name}.ipynb")
            notes += located.repair.notes
            notebook, leavings = self._grade_notebook(
                handout, located, files, leavings, censor, is_last=not found
            )
            notebooks.append(notebook)
        return Result(tuple(notebooks), tuple(notes), tuple(alerts))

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
        wanted: Callable[[str], bool] | None = lambda name: True  # noqa: E731
        if is_last:
            wanted = pictures.is_picture if pictures.are_mentioned(located.repair.cells) else None

        def attempt(cells: Sequence[Placed]) -> tuple[_Run, list[Mark | None]]:
            run = self._run_with_patches(handout, cells, folder, leavings, wanted)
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
        notebook = GradedNotebook(handout.name, tuple(graded))
        if wanted is not None:
            work = self._server.layout.root / self._server.layout.work
            private = {os.path.relpath(path, work) for path in run.private_files}
            notebook = pictures.attach(notebook, folder, run.files, private)
        return notebook, leavings.after(folder, run.files, run.private_files)

    def _run_with_patches(
        self,
        handout: Handout,
        cells: Sequence[Placed],
        folder: Files,
        leavings: Leavings,
        wanted: Callable[[str], bool] | None,
    ) -> _Run:
        """Where a library function was replaced, the solution's run says whose doing that is."""

        def patches(placed: Placed) -> tuple[str, ...]:
            return self._patches.get(handout.name, {}).get(id(placed.slot), ())

        run = self._run(handout, cells, folder, patches, leavings, wanted)
        if handout.name not in self._patches and any(each.patched for each in run.runs):
            self._patches[handout.name] = self._learn_patches(handout)
            if self._patches[handout.name]:
                return self._run(handout, cells, folder, patches, leavings, wanted)
        return run

    def _learn_patches(self, handout: Handout) -> dict[int, tuple[str, ...]]:
        def patches(placed: Placed) -> tuple[str, ...]:
            return ALL_PATCHES if placed.slot and placed.slot.role != "answer" else ()

        cells = repair(handout.slots, handout.solution).cells
        runs = self._run(handout, cells, self._assignment.files, patches, Leavings(), None).runs
        pairs = zip(cells, runs, strict=True)
        return {id(placed.slot): run.patched for placed, run in pairs if run.patched}

    def _run(
        self,
        handout: Handout,
        cells: Sequence[Placed],
        folder: Files,
        patches: Patches,
        leavings: Leavings,
        wanted: Callable[[str], bool] | None,
    ) -> _Run:
        assignment, server = self._assignment, self._server
        is_judged = self._suite and any(slot.role == "check" for slot in handout.slots)
        suite = self._suite if is_judged else None
        given = assignment.files.keys() - set(assignment.editable)
        preparation = Preparation(
            tuple(task.name for task in suite.tasks) if suite else (),
            tuple(self._pins[handout.name].items()),
            tuple(name for name in given if name.endswith(".py")),
            leavings.private,
        )
        files: Files = {}
        private: tuple[str, ...] | None = ()
        try:
            with Session(
                partial(server.spawn, folder), assignment.cell_seconds, preparation
            ) as session:
                runs = _run_cells(session, cells, patches, assignment.ignored_stderr)
                if wanted is not None:
                    private, files = session.private_files(), server.collect(wanted)
                verdicts = judge(suite, session) if suite else ()
        except TooManyRestarts as error:
            raise Held(str(error)) from None
        except BrokenCheck as error:
            raise GraderError(f"a check failed on this submission's answer: {error}") from error
        except Stopped as stop:
            raise GraderError(f"a fresh process {stop.cause}") from stop
        if private is None:
            private = tuple(server.layout.inside(name) for name in files)
        return _Run(cells, runs, verdicts, session.call_runs, files, private)

    def _mark(self, run: _Run) -> list[Mark | None]:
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
            name = mark.verdict and mark.verdict.name
            found = blame.of_function(name, run.calls[name]) if name else causes[index]
            if found:
                marks[index] = mark.doubted(likeliest(found))
        return marks


def _run_cells(
    session: Session, cells: Sequence[Placed], patches: Patches, ignored_stderr: str
) -> list[CellRun]:
    runs, room, markup_room = [], MAX_OUTPUT_BYTES, MAX_MARKUP_BYTES
    for number, placed in enumerate(cells, 1):
        run = session.run(placed, number, patches(placed))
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
        is_ignored = ignored_stderr and re.search(ignored_stderr, run.complaint)
        complaint = "" if is_ignored else run.complaint
        runs.append(run._replace(outputs=tuple(outputs), complaint=complaint))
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
