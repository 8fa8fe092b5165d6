"""Write an assignment's class report from the gradebook."""

from __future__ import annotations

import inspect
import os
from pathlib import Path
from urllib.parse import quote

from ..reports.class_report import Submission, draw_report
from .folders import Staging
from .layout import Course
from .recorder import Recorder
from .records import Record
from .unscored import unscored_by_cause


def write_report(course: Course, recorder: Recorder) -> Path:
    """`recorder` must have been refreshed."""
    assignment = recorder.assignment
    report = course.root / "reports" / f"{assignment.name}.html"
    everyone = {}
    for student in sorted({*recorder.records, *recorder.sheets, *course.students(assignment.name)}):
        record = recorder.records.get(student, Record())
        sheets = recorder.sheets.get(student, {})
        folder = os.path.relpath(course.folder("feedback", assignment.name, student), report.parent)
        everyone[student] = Submission(
            links={name: quote(Path(folder, f"{name}.html").as_posix()) for name in sheets},
            sheets=sheets,
            held=record.held or ("" if sheets else "not graded yet"),
            flags=recorder.open_flags(student) if sheets else [],
            notes=record.notes,
            cells=record.cells,
            answers=record.answers,
        )
    scored = [student for student, each in everyone.items() if each.sheets and not each.held]
    unscored = [
        (group.describe(), group.advise(assignment.name), group.students)
        for group in unscored_by_cause(recorder, scored)
    ]
    page = draw_report(assignment, everyone, unscored, _reference_code(course, assignment.name))
    with Staging(course) as staging:
        staging.file(report, page.encode())
        staging.publish()
    return report


def _reference_code(course: Course, name: str) -> dict[str, str]:
    from ..authoring.checks import load_checks

    folder = course.root / "assignments" / name
    exercises = load_checks(folder).exercises if (folder / "checks.py").exists() else ()
    return {
        e.name: inspect.getsource(e.reference) for e in exercises if inspect.isfunction(e.reference)
    }
