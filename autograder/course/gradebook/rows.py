"""nbgrader's rows for many submissions at once. Its own API takes dozens of commits for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from typing import TypeVar

from nbgrader import api
from sqlalchemy import ColumnElement, Connection, Table, bindparam, insert, select, update

from ...engine.records import cell_key
from ...scores import Entry
from .cells import AssignmentRow

# Each class has the columns of nbgrader's table, under nbgrader's names.


@dataclass
class StudentRow:
    id: str
    first_name: str | None = None
    last_name: str | None = None
    email: str | None = None
    lms_user_id: str | None = None

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.first_name, self.last_name)))


@dataclass
class SubmissionRow:
    id: str
    assignment_id: str
    student_id: str
    timestamp: datetime | None = None
    extension: timedelta | None = None


@dataclass
class SubmittedNotebookRow:
    id: str
    # The id of the `SubmissionRow`.
    assignment_id: str
    notebook_id: str
    flagged: bool | None = False
    late_submission_penalty: float | None = None


@dataclass
class GradeRow:
    id: str
    # The id of the `SubmittedNotebookRow`.
    notebook_id: str
    cell_id: str
    auto_score: float | None = None
    manual_score: float | None = None
    extra_credit: float | None = None
    needs_manual_grade: bool = True


@dataclass
class CommentRow:
    id: str
    notebook_id: str
    cell_id: str
    auto_comment: str | None = None
    manual_comment: str | None = None


Row = TypeVar("Row", StudentRow, SubmissionRow, SubmittedNotebookRow, GradeRow, CommentRow)
# Each comes after those that it refers to.
_TABLES: dict[type, Table] = {
    StudentRow: api.Student.__table__,
    SubmissionRow: api.SubmittedAssignment.__table__,
    SubmittedNotebookRow: api.SubmittedNotebook.__table__,
    GradeRow: api.Grade.__table__,
    CommentRow: api.Comment.__table__,
}


class Rows:
    """Fetch rows or add them, edit them, and `flush`. Only the columns that changed are written."""

    def __init__(self, connection: Connection, *, for_update: bool = False) -> None:
        self._connection = connection
        self._for_update = for_update
        self._fetched: list[tuple[object, dict[str, object]]] = []
        self._added: dict[type, list[object]] = defaultdict(list)

    def fetch(self, kind: type[Row], **among: Collection[str]) -> Iterator[Row]:
        """The rows whose columns each have one of the given values."""
        table = _TABLES[kind]
        conditions: list[ColumnElement[bool]] = [table.c[n].in_(v) for n, v in among.items()]
        query = select(*(table.c[column.name] for column in fields(kind))).where(*conditions)
        for values in self._connection.execute(
            query.with_for_update() if self._for_update else query
        ).all():
            row = kind(*values)
            if self._for_update:
                self._fetched.append((row, vars(row).copy()))
            yield row

    def add(self, row: Row) -> Row:
        self._added[type(row)].append(row)
        return row

    def flush(self) -> None:
        for kind, table in _TABLES.items():
            if self._added[kind]:
                self._connection.execute(insert(table), list(map(vars, self._added[kind])))
        edits = defaultdict(list)
        for row, before in self._fetched:
            if vars(row) != before:
                changed = {name: new for name, new in vars(row).items() if new != before[name]}
                edits[type(row), tuple(changed)].append({"row_id": before["id"], **changed})
        for (kind, _), values in edits.items():
            table = _TABLES[kind]
            self._connection.execute(update(table).where(table.c.id == bindparam("row_id")), values)


@dataclass
class SubmissionRows:
    """One student's rows for one assignment."""

    row: SubmissionRow
    # By notebook.
    notebooks: dict[str, SubmittedNotebookRow] = field(default_factory=dict)
    # By cell key.
    grades: dict[str, GradeRow] = field(default_factory=dict)
    comments: dict[str, CommentRow] = field(default_factory=dict)

    def entries(self) -> dict[str, Entry]:
        no_grade, no_comment = GradeRow("", "", ""), CommentRow("", "", "")
        entries = {}
        for key in self.grades.keys() | self.comments.keys():
            grade, comment = self.grades.get(key, no_grade), self.comments.get(key, no_comment)
            entries[key] = Entry(
                automatic=grade.auto_score,
                by_hand=grade.manual_score,
                extra_credit=grade.extra_credit,
                needs_marking=grade.needs_manual_grade,
                automatic_comment=comment.auto_comment,
                comment_by_hand=comment.manual_comment,
            )
        return entries


def graded_students(connection: Connection, assignment: str) -> set[str]:
    submissions, assignments = _TABLES[SubmissionRow], api.Assignment.__table__
    query = select(submissions.c.student_id).join(assignments)
    return set(connection.scalars(query.where(assignments.c.name == assignment)))


def fetch_submissions(
    rows: Rows, assignment: AssignmentRow, students: Collection[str]
) -> dict[str, SubmissionRows]:
    found = rows.fetch(SubmissionRow, assignment_id=[assignment.id], student_id=students)
    submissions = {row.id: SubmissionRows(row) for row in found}
    if not submissions:
        return {}
    names = {notebook.id: notebook.name for notebook in assignment.notebooks}
    owners = {}
    for notebook in rows.fetch(SubmittedNotebookRow, assignment_id=list(submissions)):
        owners[notebook.id] = submissions[notebook.assignment_id]
        owners[notebook.id].notebooks[names[notebook.notebook_id]] = notebook
    cells = {cell_key(n.name, c.name): c for n in assignment.notebooks for c in n.cells}
    # With the cells named too, the database can use its index on both columns.
    keys = {cell.for_grades: key for key, cell in cells.items() if cell.for_grades}
    for grade in rows.fetch(GradeRow, cell_id=list(keys), notebook_id=list(owners)):
        owners[grade.notebook_id].grades[keys[grade.cell_id]] = grade
    keys = {cell.for_comments: key for key, cell in cells.items() if cell.for_comments}
    for comment in rows.fetch(CommentRow, cell_id=list(keys), notebook_id=list(owners)):
        owners[comment.notebook_id].comments[keys[comment.cell_id]] = comment
    return {submission.row.student_id: submission for submission in submissions.values()}


def completed(
    rows: Rows, assignment: AssignmentRow, student: str, submission: SubmissionRows | None
) -> SubmissionRows:
    """The student's rows, with any that are missing added."""
    new_id = api.new_uuid
    own = submission or SubmissionRows(rows.add(SubmissionRow(new_id(), assignment.id, student)))
    for notebook in assignment.notebooks:
        if notebook.name not in own.notebooks:
            row = SubmittedNotebookRow(new_id(), own.row.id, notebook.id)
            own.notebooks[notebook.name] = rows.add(row)
        parent = own.notebooks[notebook.name].id
        for cell in notebook.cells:
            key = cell_key(notebook.name, cell.name)
            if cell.for_grades and key not in own.grades:
                own.grades[key] = rows.add(GradeRow(new_id(), parent, cell.for_grades))
            if cell.for_comments and key not in own.comments:
                own.comments[key] = rows.add(CommentRow(new_id(), parent, cell.for_comments))
    return own
