"""`nbgrader export`, with its own columns and mlgrader's scores."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from nbgrader.plugins import ExportPlugin

from ...reports.text import one_line
from ...scores import State
from ..gradebook.cells import assignment_names
from ..gradebook.database import open_gradebook
from ..gradebook.rows import Rows, SubmissionRow
from ..lms.exporting import not_final
from ..lms.standing import Standings, read_standings
from ..lms.tables import Table, as_text
from ..staging import write_whole
from .session import behind

_COLUMNS = """assignment duedate timestamp student_id last_name first_name email raw_score
    late_submission_penalty score max_score status"""


class Export(ExportPlugin):  # type: ignore[misc]
    """A score that is not final is left blank, and the last column says why."""

    def export(self, gradebook: object) -> None:
        students, assignments = ({*map(str, each)} for each in (self.student, self.assignment))
        table = [_COLUMNS.split()]
        with (
            behind(self, self.parent.coursedir, SystemExit) as course,
            open_gradebook(course) as book,
        ):
            with book.reading() as connection:
                names = assignment_names(connection)
            for name in (name for name in names if name in assignments or not assignments):
                standings = read_standings(book, name)
                table += [row for row in _rows(standings) if row[3] in students or not students]
                for warning in not_final(standings):
                    course.notify(warning)
            file = Path(self.to or "grades.csv")
            safe = [[as_text(one_line(cell)) for cell in row] for row in table]
            write_whole(file, Table(safe, has_bom=False).encode())
        self.log.info("Exported grades to %s", file)


def _rows(standings: Standings) -> Iterator[list[str]]:
    ledger = standings.ledger
    with ledger.book.reading() as connection:
        submissions = Rows(connection).fetch(SubmissionRow, assignment_id=[ledger.row.id])
        times = {row.student_id: row.timestamp for row in submissions}
    for each in standings.students:
        student, scores = each.student, each.scores
        figures: tuple[float | None, ...] = (None, None, None)
        # As in nbgrader, whoever handed in nothing has 0.
        if scores.state in (State.FINAL, State.NOT_SUBMITTED):
            raw = round(scores.total + scores.penalty, 6)
            figures = tuple(map(float, (raw, scores.penalty, scores.total)))
        time = times.get(student.id) if scores.sheets else None
        who = student.id, student.last_name, student.first_name, student.email
        row = standings.name, ledger.lateness.due, time, *who, *figures, standings.points
        yield ["" if value is None else str(value) for value in (*row, scores.status)]
