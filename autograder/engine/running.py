"""Run one notebook in the sandbox: its cells, and then the judge's calls."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..errors import GraderError, Held
from ..judge.judging import judge
from ..judge.rules import BrokenCheck
from ..judge.session import TooManyRestarts
from ..judge.suite import Suite
from ..judge.variables import SuiteSession
from ..judge.verdicts import Verdict
from ..notebook.cells import Placed
from ..notebook.handouts import Handout
from ..notebook.repair import repair
from ..sandbox.client import ForkServer
from ..sandbox.files import Files
from ..wire.channel import Stopped
from ..wire.messages import ALL_PATCHES, CellRun, Output, Preparation
from .assignment import Assignment
from .folder import Leavings
from .imports import pins

MAX_OUTPUT_BYTES = 20 * 2**20
# Parsing HTML and markdown can take far longer than copying it.
MAX_MARKUP_BYTES = 200_000
_MARKUP = ("text/html", "text/markdown", "text/latex")

# The library functions that a cell may replace.
Patches = Callable[[Placed], tuple[str, ...]]


@dataclass(frozen=True)
class Run:
    """One run of a notebook, before it is marked."""

    cells: Sequence[Placed]
    runs: list[CellRun]
    verdicts: tuple[Verdict, ...]
    # By the name of the function, class or variable.
    calls: Mapping[str, CellRun]
    # The files that were asked for, as they were before any hidden input of the judge's was sent.
    files: Files
    private_files: tuple[str, ...]


class Runs:
    """Makes the runs of one assignment's notebooks."""

    def __init__(self, assignment: Assignment, suite: Suite | None, server: ForkServer) -> None:
        self._assignment = assignment
        self._suite = suite or Suite((), ())
        self._server = server
        self._pins = {handout.name: pins(assignment, handout) for handout in assignment.handouts}
        # By notebook, and then by the identity of the slot. Learned when first needed.
        self._patches: dict[str, dict[int, tuple[str, ...]]] = {}

    def run(
        self,
        handout: Handout,
        cells: Sequence[Placed],
        folder: Files,
        leavings: Leavings,
        wanted: Callable[[str], bool] | None,
    ) -> Run:
        """`wanted` picks the files to bring back.

        Where a library function was replaced, the solution's run says whose doing that is.
        """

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
        files = self._assignment.files | self._assignment.solved_files
        runs = self._run(handout, cells, files, patches, Leavings(), None).runs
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
    ) -> Run:
        assignment, server = self._assignment, self._server
        suite = self._suite.only(handout.exercises)
        given = assignment.files.keys() - set(assignment.editable)
        preparation = Preparation(
            pins=tuple(self._pins[handout.name].items()),
            modules=tuple(name for name in given if name.endswith(".py")),
            private_files=leavings.private,
        )
        files: Files = {}
        private: tuple[str, ...] | None = ()
        try:
            with SuiteSession(
                partial(server.spawn, folder), assignment.cell_seconds, preparation, suite
            ) as session:
                runs = _run_cells(session, cells, patches, assignment.ignored_stderr)
                if wanted is not None:
                    private, files = session.private_files(), server.collect(wanted)
                verdicts = judge(suite, session)
        except TooManyRestarts as error:
            raise Held(str(error)) from None
        except BrokenCheck as error:
            raise GraderError(f"a check failed on this submission's answer: {error}") from error
        except Stopped as stop:
            raise GraderError(f"a fresh process {stop.cause}") from stop
        if private is None:
            private = tuple(server.layout.inside(name) for name in files)
        return Run(cells, runs, verdicts, session.call_runs, files, private)


def _run_cells(
    session: SuiteSession, cells: Sequence[Placed], patches: Patches, ignored_stderr: str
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
