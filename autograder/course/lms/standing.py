"""Each student's standing on an assignment: a final score, or the reason that there is none."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from nbgrader import api

from ..grading import stale_students
from ..layout import Course
from ..loading import load_assignment
from ..recorder import Recorder
from .roster import Person

NOT_SUBMITTED = "not submitted"


@dataclass(frozen=True)
class Standing:
    student: str
    name: str = ""
    email: str = ""
    lms_user_id: str = ""
    person: Person | None = None
    # Empty if `total` is final.
    problem: str = NOT_SUBMITTED
    scores: dict[str, float | None] = field(default_factory=dict)
    penalty: float | None = None
    total: float | None = None


@dataclass(frozen=True)
class Standings:
    assignment: str
    # The points of each exercise.
    points: dict[str, float]
    students: list[Standing]


def settled(course: Course, book: Any, name: str) -> Recorder:
    """A recorder that has caught up with marks made by hand and with changed dates."""
    recorder = Recorder(course, book, load_assignment(course, book, name))
    recorder.refresh()
    return recorder


def standings(course: Course, book: Any, recorder: Recorder) -> Standings:
    assignment = recorder.assignment
    submitted = set(course.students(assignment.name))
    # A submission that nbgrader alone graded has no record of ours to compare with.
    stale = set(stale_students(course, recorder, submitted & recorder.records.keys()))
    stale = {student for student in stale if recorder.records[student].tests}
    columns = {
        (handout.name, slot.released.grade_id): (assignment.label(handout, slot), slot.points)
        for handout in assignment.handouts
        for slot in handout.slots
        if slot.points is not None
    }
    people = {student.id: student for student in book.db.query(api.Student)}
    result = []
    for student in sorted(people.keys() | submitted):
        row, record = people.get(student), recorder.records.get(student)
        facts: dict[str, Any] = {"person": recorder.roster.get(student)}
        if row is not None:
            name = " ".join(filter(None, (row.first_name, row.last_name)))
            facts |= {"name": name, "email": row.email or "", "lms_user_id": row.lms_user_id or ""}
        sheets = recorder.sheets.get(student)
        if record and record.held:
            facts["problem"] = f"held: {record.held}"
        elif student in stale:
            facts["problem"] = "the submission or the tests changed after grading"
        elif sheets is None:
            facts["problem"] = "not graded yet" if student in submitted else NOT_SUBMITTED
        else:
            entries = {
                label: sheets[nb].entries[cell or ""] for (nb, cell), (label, _) in columns.items()
            }
            scores = {label: None if e.needs_review else e.score for label, e in entries.items()}
            is_final = None not in scores.values()
            facts |= {
                "problem": "" if is_final else "has answers to mark by hand",
                "scores": scores,
                "penalty": sum(sheet.penalty for sheet in sheets.values()),
                "total": sum(sheet.score for sheet in sheets.values()) if is_final else None,
            }
        result.append(Standing(student, **facts))
    return Standings(assignment.name, dict(columns.values()), result)
