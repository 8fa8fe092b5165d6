"""Put a built assignment's cells in the gradebook, even after submissions have been graded."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence

from nbgrader import api
from sqlalchemy import Connection, select, update
from sqlalchemy.orm import Session

from ...errors import Refusal
from .cells import CellRow, NotebookRow

# No kernel has this name, so an nbgrader that lacks our adapter stops before it runs any code.
NO_KERNEL = json.dumps(
    {"display_name": "Python 3", "language": "python", "name": "grade-with-mlgrader"}
)
# The formgrader expects these rows for each cell in each submission.
_DEPENDENTS = {
    api.GradeCell: (api.Grade,),
    api.SolutionCell: (api.Comment,),
    api.TaskCell: (api.Grade, api.Comment),
}


def keep_stock_kernels_out(connection: Connection, assignment: str) -> None:
    notebooks, assignments = api.Notebook.__table__, api.Assignment.__table__
    owner = select(assignments.c.id).filter_by(name=assignment).scalar_subquery()
    connection.execute(
        update(notebooks).filter_by(assignment_id=owner).values(kernelspec=NO_KERNEL)
    )


def register(
    connection: Connection, course_id: str, name: str, notebooks: Sequence[NotebookRow]
) -> None:
    """The assignment then has these notebooks and no others."""
    with Session(connection) as session:
        assignment = session.query(api.Assignment).filter_by(name=name).one_or_none()
        if assignment is None:
            assignment = api.Assignment(name=name, course_id=course_id)
            session.add(assignment)
        existing = {notebook.name: notebook for notebook in assignment.notebooks}
        for gone in sorted(existing.keys() - {notebook.name for notebook in notebooks}):
            _remove_notebook(session, existing[gone])
        for wanted in notebooks:
            notebook = existing.get(wanted.name)
            if notebook is None:
                notebook = api.Notebook(name=wanted.name, assignment=assignment)
                session.add(notebook)
            notebook.kernelspec = wanted.kernelspec
            _match_cells(session, notebook, wanted.cells)
        session.commit()


def _remove_notebook(session: Session, notebook: api.Notebook) -> None:
    if notebook.submissions and (notebook.grade_cells or notebook.task_cells):
        raise Refusal(
            f"Work on {notebook.name}.ipynb is graded already, and removing or renaming that "
            f"notebook would lose its marks. Keep it, as notebooks/{notebook.name}.ipynb or .py."
        )
    _match_cells(session, notebook, ())
    session.flush()
    session.expire(notebook)
    for row in (*notebook.submissions, notebook):
        session.delete(row)


def _match_cells(session: Session, notebook: api.Notebook, cells: Sequence[CellRow]) -> None:
    sources = {
        c.name: {
            "cell_type": c.kind,
            "locked": c.is_locked,
            "checksum": c.checksum,
            "source": c.source,
        }
        for c in cells
    }
    _match(session, notebook, api.SourceCell, notebook.source_cells, sources)
    for kind, rows in ((api.GradeCell, notebook.grade_cells), (api.TaskCell, notebook.task_cells)):
        scored = {
            c.name: {"cell_type": c.kind, "max_score": c.points}
            for c in cells
            if c.points is not None and c.is_task == (kind is api.TaskCell)
        }
        _match(session, notebook, kind, rows, scored)
    answers = {c.name: dict[str, object]() for c in cells if c.is_answer}
    _match(session, notebook, api.SolutionCell, notebook.solution_cells, answers)


def _match(
    session: Session,
    notebook: api.Notebook,
    kind: type[api.Base],
    rows: Iterable[api.Base],
    wanted: Mapping[str, Mapping[str, object]],
) -> None:
    existing = {row.name: row for row in rows}
    for name in sorted(existing.keys() - wanted.keys()):
        _remove(session, existing[name])
    for name, values in wanted.items():
        if name in existing:
            for column, value in values.items():
                setattr(existing[name], column, value)
            continue
        cell = kind(name=name, notebook=notebook, **values)
        session.add(cell)
        for dependent in _DEPENDENTS.get(kind, ()):
            session.flush()
            session.add_all(dependent(cell_id=cell.id, notebook=s) for s in notebook.submissions)


def _remove(session: Session, cell: api.Base) -> None:
    grades = session.query(api.Grade).filter_by(cell_id=cell.id).all()
    comments = session.query(api.Comment).filter_by(cell_id=cell.id).all()
    by_hand = [grade for grade in grades if grade.manual_score is not None or grade.extra_credit]
    by_hand += [comment for comment in comments if comment.manual_comment]
    if by_hand:
        raise Refusal(
            f"{cell.name} has marks, extra credit or comments made by hand ({len(by_hand)}), which "
            "removing or renaming it would lose. Keep its name, or clear them in the formgrader."
        )
    for row in (*grades, *comments, cell):
        session.delete(row)
