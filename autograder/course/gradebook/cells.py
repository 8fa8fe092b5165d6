"""An assignment's notebooks and labelled cells, as nbgrader's tables hold them."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from nbgrader import api
from sqlalchemy import Connection, Table, delete, insert, select, update

from ...errors import Refusal
from .tables import exists

_ASSIGNMENT: Table = api.Assignment.__table__
_NOTEBOOK: Table = api.Notebook.__table__
_SOURCE: Table = api.SourceCell.__table__
_CELL: Table = api.BaseCell.__table__
_GRADED: Table = api.GradeCell.__table__
_TASK: Table = api.TaskCell.__table__
_ANSWER: Table = api.SolutionCell.__table__
# By table and id.
CellTables = dict[Table, dict[str, dict[str, object]]]


@dataclass(frozen=True)
class CellRow:
    name: str
    kind: str
    # With any hidden tests, but with no solution.
    source: str
    is_locked: bool
    checksum: str | None
    points: float | None
    is_answer: bool
    is_task: bool
    # The ids that a submission's grade and comment refer to. None if it takes none, or is unsaved.
    for_grades: str | None = None
    for_comments: str | None = None


@dataclass(frozen=True)
class NotebookRow:
    name: str
    # As JSON.
    kernelspec: str | None
    cells: tuple[CellRow, ...]
    id: str = ""


@dataclass(frozen=True)
class AssignmentRow:
    id: str
    name: str
    due: datetime | None
    notebooks: tuple[NotebookRow, ...]


def assignment_names(connection: Connection, *, with_notebooks: bool = True) -> list[str]:
    if not exists(connection, _ASSIGNMENT):
        return []
    query = select(_ASSIGNMENT.c.name)
    query = query.join(_NOTEBOOK).distinct() if with_notebooks else query
    return sorted(connection.scalars(query))


def read_assignment(connection: Connection, name: str) -> AssignmentRow:
    if name not in (known := assignment_names(connection)):
        raise Refusal(
            f"The gradebook has no assignment {name}. It has: {', '.join(known) or 'none'}. "
            f"Run `mlgrader build {name}` or `nbgrader generate_assignment {name}`."
        )
    row = connection.execute(select(_ASSIGNMENT).filter_by(name=name)).one()
    query = select(_NOTEBOOK).filter_by(assignment_id=row.id).order_by(_NOTEBOOK.c.name)
    notebooks = tuple(
        NotebookRow(each.name, each.kernelspec, _read_cells(connection, each.id), each.id)
        for each in connection.execute(query).all()
    )
    return AssignmentRow(row.id, name, row.duedate, notebooks)


def _read_cells(connection: Connection, notebook: str) -> tuple[CellRow, ...]:
    columns = _CELL.c.name, _CELL.c.type, _CELL.c.id, _GRADED.c.max_score, _TASK.c.max_score
    query = select(*columns).select_from(_CELL.outerjoin(_GRADED).outerjoin(_TASK))
    points, for_grades, for_comments, tasks = {}, {}, {}, set()
    for name, kind, identity, *maxima in connection.execute(
        query.where(_CELL.c.notebook_id == notebook)
    ):
        if kind != "SolutionCell":
            for_grades[name], points[name] = identity, maxima[kind == "TaskCell"]
        if kind != "GradeCell":
            for_comments[name] = identity
        if kind == "TaskCell":
            tasks.add(name)
    return tuple(
        CellRow(
            name=row.name,
            kind=row.cell_type,
            source=row.source,
            is_locked=row.locked,
            checksum=row.checksum,
            points=points.get(row.name),
            is_answer=row.name in for_comments and row.name not in tasks,
            is_task=row.name in tasks,
            for_grades=for_grades.get(row.name),
            for_comments=for_comments.get(row.name),
        )
        for row in connection.execute(select(_SOURCE).filter_by(notebook_id=notebook))
    )


def cell_tables(connection: Connection, assignment: str) -> CellTables:
    """Every row that nbgrader's Generate may change, each table after those that it refers to."""
    owner = select(_ASSIGNMENT.c.id).filter_by(name=assignment)
    notebooks = select(_NOTEBOOK.c.id).where(_NOTEBOOK.c.assignment_id.in_(owner))
    cells = select(_CELL.c.id).where(_CELL.c.notebook_id.in_(notebooks))
    conditions = {
        _NOTEBOOK: _NOTEBOOK.c.id.in_(notebooks),
        _SOURCE: _SOURCE.c.notebook_id.in_(notebooks),
        **{table: table.c.id.in_(cells) for table in (_CELL, _GRADED, _TASK, _ANSWER)},
    }
    return {
        table: {
            row["id"]: dict(row) for row in connection.execute(select(table).where(c)).mappings()
        }
        for table, c in conditions.items()
    }


def restore_cell_tables(connection: Connection, assignment: str, before: CellTables) -> None:
    now = cell_tables(connection, assignment)
    for table in reversed(before):
        connection.execute(delete(table).where(table.c.id.in_(now[table].keys() - before[table])))
    for table, rows in before.items():
        for identity, row in rows.items():
            if identity not in now[table]:
                connection.execute(insert(table), row)
            elif row != now[table][identity]:
                connection.execute(update(table).filter_by(id=identity), row)
