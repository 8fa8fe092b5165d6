"""Each student's scores on an assignment, beside the names and ids that an LMS knows them by."""

from __future__ import annotations

from dataclasses import dataclass

from ...scores import Scores, State
from ..gradebook.cells import assignment_names
from ..gradebook.database import Gradebook
from ..gradebook.rows import Rows, StudentRow, graded_students
from ..grading.ledger import Ledger
from ..roster import Person


@dataclass(frozen=True)
class Standing:
    student: StudentRow
    # As the LMS's download named them, if their work was collected from one.
    person: Person | None
    scores: Scores


@dataclass(frozen=True)
class Standings:
    ledger: Ledger
    students: list[Standing]

    @property
    def name(self) -> str:
        return self.ledger.assignment.name

    @property
    def points(self) -> float:
        return self.ledger.assignment.points


def assignments_with_work(book: Gradebook) -> list[str]:
    with book.reading() as connection:
        names = assignment_names(connection)
        return [n for n in names if graded_students(connection, n) or book.course.students(n)]


def read_standings(book: Gradebook, name: str) -> Standings:
    """Of every student in the gradebook, whether or not they handed anything in."""
    ledger = Ledger.open(book, name)
    scores = ledger.scores()
    with book.reading() as connection:
        rows = {row.id: row for row in Rows(connection).fetch(StudentRow)}
    submitted = (student for student in scores if scores[student].state is not State.NOT_SUBMITTED)
    students = [
        Standing(
            rows.get(student, StudentRow(student)),
            ledger.roster.get(student),
            scores.get(student, Scores(student, State.NOT_SUBMITTED)),
        )
        for student in sorted({*rows, *submitted})
    ]
    return Standings(ledger, students)
