"""Put a built notebook's cells in the gradebook, even after submissions have been graded."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping

from nbgrader import api
from sqlalchemy import Connection, select, update
from sqlalchemy.orm import Session

from ...errors import Refusal
from .cells import NotebookRow

# No kernel has this name, so an nbgrader that lacks our adapter stops before it runs any code.
NO_KERNEL = json.dumps(
    {"display_name": "Python 3", "language": "python", "name": "grade-with-mlgrader"}
)


def keep_stock_kernels_out(connection: Connection, assignment: str) -> None:
    notebooks, assignments = api.Notebook.__table__, api.Assignment.__table__
    owner = select(assignments.c.id).filter_by(name=assignment).scalar_subquery()
    connection.execute(
        update(notebooks).filter_by(assignment_id=owner).values(kernelspec=NO_KERNEL)
    )


def register(connection: Connection, course_id: str, wanted: NotebookRow) -> None:
    """The assignment has this one notebook, and its name."""
    name, cells = wanted.name, wanted.cells
    with Session(connection) as session:
        assignment = session.query(api.Assignment).filter_by(name=name).one_or_none()
        if assignment is None:
            assignment = api.Assignment(name=name, course_id=course_id)
            session.add(assignment)
        if others := [each.name for each in assignment.notebooks if each.name != name]:
            raise Refusal(
                f"The gradebook already has an assignment {name}, with {others[0]}.ipynb."
            )
        if not assignment.notebooks:
            session.add(api.Notebook(name=name, assignment=assignment))
        [notebook] = assignment.notebooks
        notebook.kernelspec = wanted.kernelspec
        sources = {
            c.name: {
                "cell_type": c.kind,
                "locked": c.is_locked,
                "checksum": c.checksum,
                "source": c.source,
            }
            for c in cells
        }
        graded = {
            c.name: {"cell_type": c.kind, "max_score": c.points}
            for c in cells
            if c.points is not None
        }
        _match(session, notebook, api.SourceCell, notebook.source_cells, sources)
        _match(session, notebook, api.GradeCell, notebook.grade_cells, graded)
        answers = {c.name: dict[str, object]() for c in cells if c.is_answer}
        _match(session, notebook, api.SolutionCell, notebook.solution_cells, answers)
        session.commit()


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
        # The formgrader expects a row for each cell in each submission.
        dependent = {api.GradeCell: api.Grade, api.SolutionCell: api.Comment}.get(kind)
        if dependent is not None:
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
