"""An assignment's class report and history, read from the gradebook."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ...errors import Refusal
from ...reports.class_report import draw_report
from ...reports.text import one_line
from ...scores import State
from ..gradebook.history import read_changes, unlogged_changes
from ..layout import Course
from ..staging import write_whole
from .ledger import Ledger


def write_report(ledger: Ledger) -> Path:
    course, assignment = ledger.course, ledger.assignment
    name, file = assignment.name, course.root / "reports" / f"{assignment.name}.html"
    everyone = {
        s: each for s, each in ledger.scores().items() if each.state is not State.NOT_SUBMITTED
    }
    if all(scores.state is State.NOT_GRADED for scores in everyone.values()):
        raise Refusal(f"Nothing of {name} is graded yet. Run `mlgrader grade {name}`.")
    links = {}
    for student in (student for student, scores in everyone.items() if scores.sheets):
        page = course.folder("feedback", name, student) / f"{assignment.handouts[0].name}.html"
        links[student] = quote(Path(os.path.relpath(page, file.parent)).as_posix())
    report = draw_report(assignment, everyone, links, _reference_code(course, name))
    write_whole(file, report.encode())
    return file


def _reference_code(course: Course, name: str) -> dict[str, str]:
    from ...authoring.checks import load_checks

    folder = course.root / "assignments" / name
    try:
        exercises = load_checks(folder, "any seed").exercises if folder.is_dir() else ()
    except Refusal as refusal:
        course.notify(f"Answers are not compared with the reference, because of {refusal}")
        return {}
    functions = (e for e in exercises if inspect.isfunction(e.reference) and not e.is_variable)
    return {e.name: inspect.getsource(e.reference) for e in functions}


def history(ledger: Ledger, student: str | None) -> Iterator[str]:
    """The changes that are logged, and then those that the next `grade` will log."""
    with ledger.book.reading() as connection:
        logged = read_changes(connection, ledger.assignment.name)
    dated = [(f"{time:%Y-%m-%d %H:%M} UTC", change) for time, change in logged]
    for scores in ledger.scores([student] if student else None).values():
        dated += [("since the last grade", change) for change in unlogged_changes(scores)]
    for when, change in dated:
        if student in (None, change.student):
            yield one_line(f"{when} {change.student}: {change}")
