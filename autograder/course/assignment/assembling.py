"""The one way that an `Assignment` is made: for grading, for `verify` and for the students' kit."""

from __future__ import annotations

import contextlib
import json
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nbgrader import preprocessors

from ...engine.assignment import Assignment
from ...engine.submission import CLUTTER, is_ignored
from ...errors import Refusal
from ...notebook.cells import EXPLORE_TAG, Cell, Role, Slot
from ...notebook.editions import Edition
from ...notebook.handouts import Handout
from ...notebook.reading import UnreadableNotebook, read_cells
from ...sandbox.files import Files
from ...student.release import KIT, checked_exercise
from ..gradebook.cells import CellRow, NotebookRow
from ..layout import Course
from .honoured import require_honoured, require_python

# What `Execute.timeout = None` comes to. A loop that never ends must not stop the class.
_NO_TIMEOUT_SECONDS = 3600
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


class _Saved(NamedTuple):
    """A cell of one of the instructor's notebooks."""

    cell: Cell
    tags: list[str]
    # nbgrader's: grade, solution, locked and so on.
    labels: dict[str, object]


def assemble(
    course: Course,
    name: str,
    handouts: Sequence[Handout],
    source: Files,
    suite: bytes | None,
    *,
    sandboxed: bool,
    solved_files: Files,
) -> Assignment:
    """`source` has the files of source/NAME, in which the `solved_files` are cleared."""
    autograde = course.autograde
    require_honoured(course)
    ignore_pattern = course.configured(preprocessors.IgnorePattern)
    kit = [f"test_{name}.py", "README.md", "requirements.txt"] if suite else []
    ignore = [*CLUTTER, *course.directory.ignore, *kit, "*.ipynb"]
    editable = map(posixpath.normpath, autograde.exclude_overwriting.get(name, ()))
    return Assignment(
        name=name,
        handouts=tuple(handouts),
        files={
            path: data
            for path, data in source.items()
            if not any(is_ignored(part, ignore) for part in path.split("/"))
        },
        editable=(*editable, *sorted(solved_files)),
        solved_files=solved_files,
        suite=suite,
        cell_seconds=cell_seconds(course),
        ignored_stderr=ignore_pattern.pattern if ignore_pattern.enabled else "",
        policy=course.policy(name, sandboxed=sandboxed),
    )


def cell_seconds(course: Course) -> float:
    timeout = course.configured(preprocessors.Execute).timeout
    return float(timeout) if timeout and timeout > 0 else _NO_TIMEOUT_SECONDS


def assemble_handout(
    course: Course,
    assignment: str,
    notebook: NotebookRow,
    source: bytes | None,
    release: bytes | None,
    editions: Sequence[tuple[Path, bytes]] = (),
) -> Handout:
    """The labelled cells come from the gradebook, as in nbgrader, and the rest from the release."""
    require_python(notebook)
    file = f"{notebook.name}.ipynb"
    solution = _read(course.folder("source", assignment) / file, source)
    labelled = {row.name: _labelled_slot(course, assignment, row) for row in notebook.cells}
    earlier = tuple(_earlier(file, editions, release))
    if release is None:
        _require_stubs(course, assignment, file, solution, labelled)
        # A note that was added to the source since must not reach students' pages.
        released_texts = {slot.source for edition in earlier for slot in edition}
        layout = [
            saved
            for saved in solution
            if saved.cell.grade_id in labelled or saved.cell.source in released_texts or not earlier
        ]
    else:
        layout = _read(course.folder("release", assignment) / file, release)
    skip_tag = course.configured(preprocessors.Execute).skip_cells_with_tag
    slots = []
    for cell, tags, _ in layout:
        if cell.grade_id in labelled:
            slot = labelled.pop(cell.grade_id or "")
            released = replace(slot.released, id=cell.id, attachments=cell.attachments)
            released = replace(released, checksum=cell.checksum) if release else released
            slots.append(replace(slot, released=released, is_skipped=skip_tag in tags))
        elif not any(mark in cell.source for mark in _secret_beginnings(course)):
            role: Role = "explore" if EXPLORE_TAG in tags else "plain"
            plain = replace(cell, grade_id=None)
            slots.append(Slot(plain, role, cell.source, is_skipped=skip_tag in tags))
    if unreleased := [name for name, slot in labelled.items() if slot.takes_marks and layout]:
        raise Refusal(
            f"The gradebook has a cell {unreleased[0]}, which "
            f"{course.folder('release' if release else 'source', assignment) / file} lacks. "
            f"Run `mlgrader build {assignment}` or `nbgrader generate_assignment {assignment} -f`."
        )
    return Handout(
        name=notebook.name,
        slots=(*slots, *labelled.values()),
        solution=tuple(saved.cell for saved in solution),
        metadata={"kernelspec": {**_KERNEL, **json.loads(notebook.kernelspec or "{}")}},
        earlier=earlier,
    )


def _read(path: Path, data: bytes | None) -> list[_Saved]:
    if data is None:
        return []
    try:
        cells = read_cells(data)
    except UnreadableNotebook as error:
        raise Refusal(f"{path} {error}.") from None
    metadata = (each.get("metadata", {}) for each in json.loads(data, strict=False)["cells"])
    return [
        _Saved(cell, own.get("tags", []), own.get("nbgrader", {}))
        for cell, own in zip(cells, metadata, strict=True)
    ]


def _role(labels: dict[str, object], kind: str) -> Role:
    if labels.get("solution"):
        return "answer"
    if labels.get("grade") and kind == "code":
        return "test"
    return "given" if any(map(labels.get, ("grade", "locked", "task"))) else "plain"


def _earlier(
    file: str, editions: Sequence[tuple[Path, bytes]], release: bytes | None
) -> Iterator[Edition]:
    for path, data in editions:
        # No student can have worked on one that cannot be read.
        with contextlib.suppress(Refusal):
            if path.name == file and data != release:
                saved = _read(path, data)
                yield tuple(Slot(c, _role(labels, c.kind), c.source) for c, _, labels in saved)


def _require_stubs(
    course: Course, assignment: str, file: str, solution: list[_Saved], labelled: dict[str, Slot]
) -> None:
    """The solved notebook can stand in for the release only if every answer has a stub."""
    for cell, _, labels in solution:
        role, slot = _role(labels, cell.kind), labelled.get(cell.grade_id or "")
        if role != "plain" and (slot is None or (role == "answer") != (slot.role == "answer")):
            raise Refusal(
                f"{course.folder('release', assignment) / file} is missing, and the cell "
                f"{cell.grade_id} in its source is not in the gradebook as it is there. Undo that "
                f"edit, then run `mlgrader build {assignment} --force`, or for a plain assignment "
                f"`nbgrader generate_assignment {assignment}`."
            )


def _secret_beginnings(course: Course) -> tuple[str, ...]:
    solutions = course.configured(preprocessors.ClearSolutions).begin_solution_delimeter
    return "BEGIN SOLUTION", "BEGIN HIDDEN", solutions, *_hidden_regions(course)[0]


def _hidden_regions(course: Course) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The marks that begin what students never see of a locked cell, and those that end it."""
    tests = course.configured(preprocessors.ClearHiddenTests)
    scheme = course.configured(preprocessors.ClearMarkScheme)
    return (
        (tests.begin_test_delimeter, scheme.begin_mark_scheme_delimeter),
        (tests.end_test_delimeter, scheme.end_mark_scheme_delimeter),
    )


def _labelled_slot(course: Course, assignment: str, row: CellRow) -> Slot:
    lines = row.source.split("\n")
    secret = frozenset(_lines_between(lines, *_hidden_regions(course)))
    public = "\n".join(line for number, line in enumerate(lines, 1) if number not in secret)
    labels: dict[str, object] = {
        "cell_type": row.kind,
        "checksum": row.checksum,
        "grade": row.points is not None and not row.is_task,
        "grade_id": row.name,
        "locked": row.is_locked,
        "points": row.points,
        "schema_version": 3,
        "solution": row.is_answer,
        "task": row.is_task,
    }
    role, exercise = _role({**labels, "locked": True}, row.kind), ""
    if role == "test" and f"from {KIT} import check" in row.source:
        role, exercise = "check", checked_exercise(row.source) or ""
        if not exercise:
            raise Refusal(
                f"Code was added by hand to {row.name} in {course.folder('source', assignment)}, "
                f"and would never run. Make it a case in assignments/{assignment}/checks.py, then "
                f"run `mlgrader build {assignment} --force`."
            )
    return Slot(
        released=Cell(row.kind, public, row.name, checksum=row.checksum, is_locked=row.is_locked),
        role=role,
        source=row.source,
        points=row.points,
        hidden_lines=secret,
        metadata={"nbgrader": {key: value for key, value in labels.items() if value is not None}},
        exercise=exercise,
    )


def _lines_between(
    lines: list[str], begins: tuple[str, ...], ends: tuple[str, ...]
) -> Iterator[int]:
    inside = False
    for number, line in enumerate(lines, 1):
        inside = inside or any(mark in line for mark in begins)
        if inside:
            yield number
        inside = inside and not any(mark in line for mark in ends)
