"""nbgrader's rows for many submissions at once. Its own API takes dozens of commits for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from nbgrader import api
from sqlalchemy import Table, bindparam, insert, select, update
from sqlalchemy.engine import Connection

from ..engine.assignment import Assignment
from ..reports.feedback import Entry, Sheet

Row = dict[str, Any]

_STUDENT: Table = api.Student.__table__
_SUBMISSION: Table = api.SubmittedAssignment.__table__
_NOTEBOOK: Table = api.SubmittedNotebook.__table__
_GRADE: Table = api.Grade.__table__
_COMMENT: Table = api.Comment.__table__
NO_RESPONSE = "No response."


@dataclass(frozen=True)
class CellIds:
    points: float | None
    grade: str | None
    comment: str | None


@dataclass(frozen=True)
class Shape:
    """The gradebook's ids for an assignment, its notebooks, and their cells in handout order."""

    id: str
    notebooks: dict[str, str]
    cells: dict[str, dict[str, CellIds]]

    @staticmethod
    def of(row: Any, assignment: Assignment) -> Shape:
        cells = {}
        for notebook, handout in zip(row.notebooks, assignment.handouts, strict=True):
            grades = {c.name: c.id for c in (*notebook.grade_cells, *notebook.task_cells)}
            comments = {c.name: c.id for c in (*notebook.solution_cells, *notebook.task_cells)}
            cells[notebook.name] = {
                name: CellIds(slot.points, grades.get(name), comments.get(name))
                for slot in handout.slots
                if (name := slot.released.grade_id) and (name in grades or name in comments)
            }
        return Shape(row.id, {notebook.name: notebook.id for notebook in row.notebooks}, cells)


@dataclass
class NotebookRows:
    row: Row
    grades: dict[str, Row] = field(default_factory=dict)
    comments: dict[str, Row] = field(default_factory=dict)


@dataclass
class SubmissionRows:
    row: Row
    notebooks: dict[str, NotebookRows] = field(default_factory=dict)

    @property
    def timestamp(self) -> datetime | None:
        return self.row["timestamp"]  # type: ignore[no-any-return]


class Rows:
    """Read rows, edit them as dicts, and `flush`. Only the columns that changed are written."""

    def __init__(self, connection: Connection, shape: Shape, students: Collection[str]) -> None:
        self.submissions: dict[str, SubmissionRows] = {}
        self._connection = connection
        self._shape = shape
        self._seen: list[tuple[Table, Row, Row]] = []
        self._new: dict[Table, list[Row]] = defaultdict(list)
        known = select(_STUDENT.c.id).where(_STUDENT.c.id.in_(students))
        self.known_students = set(connection.scalars(known))
        self._load(students)

    def _fetch(self, table: Table, *conditions: Any) -> Iterator[Row]:
        result = self._connection.execute(select(table).where(*conditions))
        columns = list(result.keys())
        for values in result.all():
            row = dict(zip(columns, values, strict=True))
            self._seen.append((table, row, row.copy()))
            yield row

    def _load(self, students: Collection[str]) -> None:
        shape, by_id, notebooks = self._shape, {}, {}
        ours = _SUBMISSION.c.assignment_id == shape.id, _SUBMISSION.c.student_id.in_(students)
        for row in self._fetch(_SUBMISSION, *ours):
            by_id[row["id"]] = self.submissions[row["student_id"]] = SubmissionRows(row)
        if not by_id:
            return
        names = {identity: name for name, identity in shape.notebooks.items()}
        for row in self._fetch(_NOTEBOOK, _NOTEBOOK.c.assignment_id.in_(by_id)):
            notebooks[row["id"]] = NotebookRows(row)
            by_id[row["assignment_id"]].notebooks[names[row["notebook_id"]]] = notebooks[row["id"]]
        cells = [item for cells in shape.cells.values() for item in cells.items()]
        for table, kind, names in (
            (_GRADE, "grades", {ids.grade: name for name, ids in cells if ids.grade}),
            (_COMMENT, "comments", {ids.comment: name for name, ids in cells if ids.comment}),
        ):
            # With the cells named too, the database can use its index on both columns.
            among = table.c.cell_id.in_(names), table.c.notebook_id.in_(notebooks)
            for row in self._fetch(table, *among):
                getattr(notebooks[row["notebook_id"]], kind)[names[row["cell_id"]]] = row

    def _add(self, table: Table, **values: object) -> Row:
        row = {**dict.fromkeys(table.columns.keys()), "id": api.new_uuid(), **values}
        self._new[table].append(row)
        return row

    def ensure(self, student: str) -> SubmissionRows:
        """The student's rows, with any that are missing added."""
        shape = self._shape
        if student not in self.known_students:
            self._add(_STUDENT, id=student)
        if student not in self.submissions:
            row = self._add(_SUBMISSION, assignment_id=shape.id, student_id=student)
            self.submissions[student] = SubmissionRows(row)
        submission = self.submissions[student]
        for name, identity in shape.notebooks.items():
            if name not in submission.notebooks:
                parent = submission.row["id"]
                row = self._add(
                    _NOTEBOOK, assignment_id=parent, notebook_id=identity, flagged=False
                )
                submission.notebooks[name] = NotebookRows(row)
            notebook = submission.notebooks[name]
            parent = notebook.row["id"]
            for cell, ids in shape.cells[name].items():
                if ids.grade and cell not in notebook.grades:
                    notebook.grades[cell] = self._add(
                        _GRADE, notebook_id=parent, cell_id=ids.grade, needs_manual_grade=True
                    )
                if ids.comment and cell not in notebook.comments:
                    row = self._add(_COMMENT, notebook_id=parent, cell_id=ids.comment)
                    notebook.comments[cell] = row
        return submission

    def sheets(self, student: str) -> dict[str, Sheet]:
        submission = self.submissions[student]
        sheets = {}
        for name, cells in self._shape.cells.items():
            notebook = submission.notebooks.get(name) or NotebookRows({})
            entries = {
                cell: _entry(ids.points, notebook.grades.get(cell), notebook.comments.get(cell))
                for cell, ids in cells.items()
            }
            sheets[name] = Sheet(entries, notebook.row.get("late_submission_penalty") or 0)
        return sheets

    def flush(self) -> None:
        for table in (_STUDENT, _SUBMISSION, _NOTEBOOK, _GRADE, _COMMENT):
            if self._new[table]:
                self._connection.execute(insert(table), self._new[table])
        edits = defaultdict(list)
        for table, row, before in self._seen:
            if row != before:
                changed = {key: value for key, value in row.items() if value != before[key]}
                edits[table, tuple(changed)].append({"row_id": row["id"], **changed})
        for (table, _), values in edits.items():
            self._connection.execute(update(table).where(table.c.id == bindparam("row_id")), values)


def _entry(points: float | None, grade: Row | None, comment: Row | None) -> Entry:
    text = ""
    if comment is not None:
        manual = comment["manual_comment"]
        text = (comment["auto_comment"] if manual is None else manual) or ""
    if grade is None:
        return Entry(points, None, text, needs_review=points is not None)
    is_manual = grade["manual_score"] is not None
    score = grade["manual_score" if is_manual else "auto_score"]
    if score is not None:
        score += grade["extra_credit"] or 0
    return Entry(points, score, text, is_manual, score is None or grade["needs_manual_grade"])


def graded_students(connection: Connection, shape: Shape) -> set[str]:
    return set(
        connection.scalars(select(_SUBMISSION.c.student_id).filter_by(assignment_id=shape.id))
    )
