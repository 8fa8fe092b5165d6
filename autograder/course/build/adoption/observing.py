"""Run a solution in the sandbox with the probe beside it, and read what the probe reports."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from typing import Any

from ....engine.assignment import Assignment
from ....engine.oracle import as_notebook
from ....engine.pool import Pool
from ....judge.rules import Rule
from ....notebook.cells import Cell, Slot
from ....notebook.handouts import Handout
from ....notebook.names import names
from ....sandbox.files import Files
from ....student.release import KIT
from ....wire.messages import CellRun
from ....wire.values import decode, encode
from ..kit import kit_code
from .solved import Function, Solved, only_definitions

# No notebook can import mlgrader, so the probe and what it imports go along under this name.
_PACKAGE = "mlgrader_probe"
_PROBE = f"__import__('importlib').import_module('{_PACKAGE}.course.build.adoption.probe')"
_BEYOND_THE_KIT = (
    "errors",
    "authoring/crossing",
    "authoring/examples",
    "course/build/adoption/probe",
)


@dataclass(frozen=True)
class Call:
    function: str
    args: tuple[Any, ...]
    keywords: dict[str, Any]
    answer: Any = None
    # The names of the error's class and its bases.
    raised: tuple[str, ...] = ()
    # Why no case can be made of it.
    problem: str = ""
    is_hidden: bool = True

    @property
    def key(self) -> bytes:
        return encode((self.function, self.args, self.keywords))


@dataclass(frozen=True)
class Observed:
    """One cell in the solution's run."""

    calls: list[Call]
    error: str


@dataclass(frozen=True)
class Replayed:
    problem: str
    # `like` or `some_rows`, if it gives inputs that the reference accepts, with other answers.
    vary: str = ""


@dataclass(frozen=True)
class Observer:
    pool: Pool
    # Its files, limits and sandbox are used, but not its handouts.
    assignment: Assignment

    def calls(
        self, notebooks: Sequence[Solved], in_modules: Sequence[Function]
    ) -> list[list[Observed]]:
        """By notebook and cell. A call is public only if students could make it with no answer."""
        solved = self._watch(notebooks, in_modules, is_public=False)
        public = self._watch(notebooks, in_modules, is_public=True)
        known = {call.key for cells in public for cell in cells for call in cell.calls}
        for cell in (cell for cells in solved for cell in cells):
            cell.calls[:] = [replace(call, is_hidden=call.key not in known) for call in cell.calls]
        return solved

    def _watch(
        self, notebooks: Sequence[Solved], in_modules: Sequence[Function], *, is_public: bool
    ) -> list[list[Observed]]:
        scripts = {}
        for notebook in notebooks:
            functions = [f for f in (*notebook.functions, *in_modules) if not f.is_class]
            read = {
                each.cell for test in notebook.tests for each in notebook.origins(test).values()
            }
            scripts[notebook.name] = [
                source
                for index, cell in enumerate(notebook.cells)
                for source in _watched(cell, functions, index in read, is_public=is_public)
            ]
        return [
            [
                Observed(_calls(runs[index + 2]), _error(runs[index + 1]))
                for index in range(0, len(runs), 3)
            ]
            for runs in self._run(scripts, {})
        ]

    def replay(
        self, drafts: Sequence[tuple[str, str, Rule, Sequence[Call]]]
    ) -> list[list[Replayed]]:
        """Try each function's name, source, rule and calls, with no notebook run before."""
        files, cells = {}, []
        for number, (name, source, rule, calls) in enumerate(drafts):
            made = [
                ((c.args, c.keywords), c.answer, c.raised[0] if c.raised else "") for c in calls
            ]
            file = f"{_PACKAGE}/{number}.json"
            files[file] = encode((name, source, (rule.kind, rule.options), made))
            cells.append(f"{_PROBE}.replay({file!r})")
        [runs] = self._run({"drafts": cells}, files)
        return [_replayed(run, len(draft[-1])) for run, draft in zip(runs, drafts, strict=True)]

    def _run(self, scripts: dict[str, list[str]], files: Files) -> list[list[CellRun]]:
        cells = {
            name: [Cell("code", source, id=f"cell-{n}") for n, source in enumerate(sources)]
            for name, sources in scripts.items()
        }
        handouts = tuple(
            Handout(name, tuple(Slot(cell, "plain", cell.source) for cell in cells[name]))
            for name in cells
        )
        given = self.assignment.files | _probe_files() | files
        assignment = replace(self.assignment, handouts=handouts, files=given, editable=())
        submission = {f"{name}.ipynb": as_notebook(cells[name]) for name in cells}
        result = self.pool.grade(assignment, submission)
        return [[cell.run for cell in notebook.cells] for notebook in result.notebooks]


def _watched(
    cell: Slot, functions: Collection[Function], is_read: bool, *, is_public: bool
) -> tuple[str, str, str]:
    """The cell between two of the probe's. `is_read` if a test reads a variable that it sets."""
    if cell.role == "answer":
        return (
            "pass",
            (only_definitions(cell.source) if is_public else cell.source) or "pass",
            "pass",
        )
    source = (cell.released.source if is_public else cell.source) or "pass"
    is_test = cell.role == "test"
    if not (is_test or is_public or (is_read and names(source).needed)):
        return "pass", source, "pass"
    pairs = [(function.module, function.name) for function in functions]
    options = f"notes={is_test or is_read}, answers={is_test or not is_public}"
    return f"{_PROBE}.watch({pairs!r}, {options})", source, f"{_PROBE}.report()"


@cache
def _probe_files() -> Files:
    files = {name.replace(KIT, _PACKAGE, 1): data for name, data in kit_code().items()}
    for name in _BEYOND_THE_KIT:
        files[f"{_PACKAGE}/{name}.py"] = (resources.files("autograder") / f"{name}.py").read_bytes()
    return files


def _error(run: CellRun) -> str:
    return run.failures[0].summary()[:200] if run.failures else ""


def _report(run: CellRun) -> Any:
    """Raises `ValueError`, `TypeError` or `LookupError` if the notebook has spoilt it."""
    [text] = (
        each.data["application/json"] for each in run.outputs if "application/json" in each.data
    )
    return decode(str(json.loads(text)["report"]).encode())


def _calls(run: CellRun) -> list[Call]:
    if not (run.outputs or run.failures):
        return []
    try:
        return [_call(**noted) for noted in _report(run)]
    except (ValueError, TypeError, LookupError):
        return [Call("", (), {}, problem="the calls could not be brought out of the sandbox")]


def _call(
    function: str,
    inputs: str = "",
    answer: str = "null",
    raised: Sequence[str] = (),
    problem: str = "",
) -> Call:
    if problem:
        return Call(str(function), (), {}, problem=str(problem)[:300])
    (args, keywords), result = (decode(str(text).encode()) for text in (inputs, answer))
    return Call(str(function), tuple(args), dict(keywords), result, tuple(map(str, raised)))


def _replayed(run: CellRun, count: int) -> list[Replayed]:
    try:
        report = _report(run)
        known = {"like": "like", "some_rows": "some_rows", "": ""}
        return [Replayed(str(report[n][0])[:300], known[report[n][1]]) for n in range(count)]
    except (ValueError, TypeError, LookupError):
        return [Replayed(f"does not run apart from its notebook ({_error(run)})")] * count
