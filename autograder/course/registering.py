"""Put a built notebook's cells in the gradebook, even after submissions have been graded."""

from __future__ import annotations

import json
from typing import Any

from nbgrader import api

from ..errors import Refusal

_NO_KERNEL = {"display_name": "Python 3", "language": "python", "name": "grade-with-mlgrader"}


def keep_stock_kernels_out(notebook: Any) -> None:
    """No kernel has this name, so an nbgrader that lacks our adapter stops before it runs code."""
    notebook.kernelspec = json.dumps(_NO_KERNEL)


def register(book: Any, name: str, release: Any) -> None:
    """Change the session, and leave it to the caller to commit."""
    session = book.db
    assignment = session.query(api.Assignment).filter_by(name=name).one_or_none()
    if assignment is None:
        assignment = api.Assignment(name=name, course_id=book.course_id)
        session.add(assignment)
    if others := [each.name for each in assignment.notebooks if each.name != name]:
        raise Refusal(f"The gradebook already has an assignment {name}, with {others[0]}.ipynb.")
    notebook = assignment.notebooks[0] if assignment.notebooks else None
    if notebook is None:
        notebook = api.Notebook(name=name, assignment=assignment)
        session.add(notebook)
    keep_stock_kernels_out(notebook)
    sources, grades, solutions = {}, {}, {}
    for cell in (cell for cell in release.cells if "nbgrader" in cell.metadata):
        labels = cell.metadata.nbgrader
        kept = {"locked": labels.locked, "checksum": labels.checksum, "source": cell.source}
        sources[labels.grade_id] = {"cell_type": cell.cell_type, **kept}
        if labels.grade:
            grades[labels.grade_id] = {
                "cell_type": cell.cell_type,
                "max_score": float(labels.points),
            }
        if labels.solution:
            solutions[labels.grade_id] = dict[str, object]()
    _match(session, notebook, api.SourceCell, list(notebook.source_cells), sources)
    _match(session, notebook, api.GradeCell, notebook.grade_cells, grades)
    _match(session, notebook, api.SolutionCell, notebook.solution_cells, solutions)
    session.flush()


def _match(session: Any, notebook: Any, kind: Any, rows: list[Any], wanted: dict[str, Any]) -> None:
    existing = {row.name: row for row in rows}
    for name in existing.keys() - wanted.keys():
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


def _remove(session: Any, cell: Any) -> None:
    grades = session.query(api.Grade).filter_by(cell_id=cell.id).all()
    comments = session.query(api.Comment).filter_by(cell_id=cell.id).all()
    by_hand = [grade for grade in grades if grade.manual_score is not None]
    by_hand += [comment for comment in comments if comment.manual_comment]
    if by_hand:
        raise Refusal(
            f"{cell.name} has marks or comments made by hand ({len(by_hand)}), which removing or "
            "renaming it would lose. Keep its name, or clear them in the formgrader first."
        )
    for row in (*grades, *comments, cell):
        session.delete(row)
