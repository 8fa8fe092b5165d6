"""Read an assignment out of a course. As in nbgrader, its tests come from the gradebook."""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nbgrader import preprocessors
from nbgrader.converters import Autograde

from ..engine.assignment import Assignment, Handout, digest_files
from ..engine.submission import CLUTTER, is_ignored, link_to_shared
from ..errors import Refusal
from ..notebook.cells import EXPLORE_TAG, Cell, Role, Slot
from ..notebook.reading import UnreadableNotebook, read_cells
from ..student.release import KIT
from .gradebook import find_assignment
from .honoured import require_honoured, require_python
from .layout import Course
from .rulings import read_rulings

MANIFEST = f"{KIT}/built.json"
# What `Execute.timeout = None` comes to. A loop that never ends must not stop the class.
_NO_TIMEOUT_SECONDS = 3600
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def load_assignment(
    course: Course, book: Any, name: str, *, sandboxed: bool = True, practice: bool = False
) -> Assignment:
    row = find_assignment(book, name)
    autograde = course.configured(partial(Autograde, course.directory))
    execute = course.configured(preprocessors.Execute)
    require_honoured(course, autograde, execute)
    ignore_pattern = course.configured(preprocessors.IgnorePattern)
    handouts = tuple(
        _handout(course, name, each, execute.skip_cells_with_tag) for each in row.notebooks
    )
    suite = None
    if any(slot.role == "check" for handout in handouts for slot in handout.slots):
        frozen = course.frozen_tests(name, practice=practice)
        if not frozen.exists():
            raise Refusal(f"{frozen} is missing. Run `mlgrader build {name}`.")
        suite = frozen.read_bytes()
    elif practice:
        raise Refusal(f"{name} has only assert cells, so it has no other inputs for --practice.")
    kit = [f"test_{name}.py", "README.md", "requirements.txt"] if suite else []
    editable = map(posixpath.normpath, autograde.exclude_overwriting.get(name, ()))
    policy = course.policy(name, sandboxed=sandboxed)
    ignore = [*course.directory.ignore, *kit, "*.ipynb"]
    return Assignment(
        name=name,
        handouts=handouts,
        files=read_folder(course.folder("source", name), ignore, policy.readable),
        editable=tuple(editable),
        suite=suite,
        cell_seconds=cell_seconds(course),
        ignored_stderr=ignore_pattern.pattern if ignore_pattern.enabled else "",
        policy=policy,
        rulings=read_rulings(book, name),
    )


def cell_seconds(course: Course) -> float:
    timeout = course.configured(preprocessors.Execute).timeout
    return float(timeout) if timeout and timeout > 0 else _NO_TIMEOUT_SECONDS


def read_folder(folder: Path, ignore: list[str], shared: Sequence[str] = ()) -> dict[str, bytes]:
    """The instructor's own files. Links are followed, unless they lead to `shared` data."""
    files: dict[str, bytes] = {}
    patterns = [*CLUTTER, *ignore]
    for parent, folders, names in os.walk(folder, followlinks=True):
        inside, folders[:] = set(folders), []
        for name in (each for each in (*inside, *names) if not is_ignored(each, patterns)):
            path = Path(parent, name)
            link = link_to_shared(path, shared) if path.is_symlink() else None
            if link is None and name in inside:
                folders.append(name)
            else:
                files[path.relative_to(folder).as_posix()] = link or path.read_bytes()
    return files


def authored_digest(folder: Path) -> str:
    return digest_files(read_folder(folder, ["*.pyc", "*~", ".*"]))


def is_built_from_older_files(course: Course, name: str) -> bool:
    manifest, folder = course.folder("source", name) / MANIFEST, course.root / "assignments" / name
    if not (manifest.exists() and folder.exists()):
        return False
    return bool(json.loads(manifest.read_bytes())["authored"] != authored_digest(folder))


def _handout(course: Course, assignment: str, notebook: Any, skip_tag: str) -> Handout:
    require_python(notebook)
    source, release = (
        course.folder(step, assignment) / f"{notebook.name}.ipynb" for step in ("source", "release")
    )
    solution = _read(source) if source.exists() else []
    layout = _read(release) if release.exists() else solution
    recorded = dict(_recorded_slots(course, notebook))
    slots = []
    for cell, tags in layout:
        if cell.grade_id in recorded:
            slot = recorded.pop(cell.grade_id)
            released = replace(slot.released, id=cell.id, attachments=cell.attachments)
            slots.append(replace(slot, released=released, is_skipped=skip_tag in tags))
        elif "BEGIN SOLUTION" not in cell.source and "BEGIN HIDDEN" not in cell.source:
            role: Role = "explore" if EXPLORE_TAG in tags else "plain"
            plain = replace(cell, grade_id=None)
            slots.append(Slot(plain, role, cell.source, is_skipped=skip_tag in tags))
    kernel = {**_KERNEL, **json.loads(notebook.kernelspec or "{}")}
    solved = tuple(cell for cell, _ in solution)
    return Handout(notebook.name, (*slots, *recorded.values()), solved, {"kernelspec": kernel})


def _read(path: Path) -> list[tuple[Cell, list[str]]]:
    data = path.read_bytes()
    try:
        cells = read_cells(data)
    except UnreadableNotebook as error:
        raise Refusal(f"{path} {error}.") from None
    saved = json.loads(data, strict=False)["cells"]
    return [(c, s.get("metadata", {}).get("tags", [])) for c, s in zip(cells, saved, strict=True)]


def _recorded_slots(course: Course, notebook: Any) -> Iterator[tuple[str | None, Slot]]:
    hidden = course.configured(preprocessors.ClearHiddenTests)
    scheme = course.configured(preprocessors.ClearMarkScheme)
    begins = (hidden.begin_test_delimeter, scheme.begin_mark_scheme_delimeter)
    ends = (hidden.end_test_delimeter, scheme.end_mark_scheme_delimeter)
    graded = {cell.name: cell.max_score for cell in notebook.grade_cells}
    tasks = {cell.name: cell.max_score for cell in notebook.task_cells}
    answers = {cell.name for cell in notebook.solution_cells}
    for cell in notebook.source_cells:
        name, lines = cell.name, cell.source.split("\n")
        secret = _lines_between(lines, begins, ends)
        public = "\n".join(line for number, line in enumerate(lines, 1) if number not in secret)
        role: Role = "given"
        if name in answers:
            role = "answer"
        elif name in graded and cell.cell_type == "code":
            role = "check" if cell.source.startswith(f"from {KIT} import check") else "test"
        points = graded.get(name, tasks.get(name))
        labels = {
            "cell_type": cell.cell_type,
            "checksum": cell.checksum,
            "grade": name in graded,
            "grade_id": name,
            "locked": cell.locked,
            "points": points,
            "schema_version": 3,
            "solution": name in answers,
            "task": name in tasks,
        }
        metadata = {"nbgrader": {key: value for key, value in labels.items() if value is not None}}
        yield (
            name,
            Slot(Cell(cell.cell_type, public, name), role, cell.source, points, secret, metadata),
        )


def _lines_between(
    lines: list[str], begins: tuple[str, ...], ends: tuple[str, ...]
) -> frozenset[int]:
    numbers, inside = set(), False
    for number, line in enumerate(lines, 1):
        inside = inside or any(mark in line for mark in begins)
        if inside:
            numbers.add(number)
        inside = inside and not any(mark in line for mark in ends)
    return frozenset(numbers)
