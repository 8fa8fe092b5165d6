"""Turn an assignment's notebook.py into nbgrader's source notebook."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from typing import Any

import jupytext
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ..errors import Refusal
from ..notebook.cells import EXPLORE_TAG
from ..notebook.names import definitions
from ..student.release import KIT, check_cell
from .checks import Checks
from .exercise import Exercise

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"

_SET_UP = f'''\
# Google Colab opens only the notebook. There, this cell asks for the zip that it came in.
import os
import sys

if "google.colab" in sys.modules and not os.path.isdir("{KIT}"):
    import zipfile

    from google.colab import files

    print("Choose {{name}}.zip")
    with zipfile.ZipFile(next(iter(files.upload()))) as release:
        for member in release.infolist():
            member.filename = member.filename.removeprefix("{{name}}/")
            if member.filename and not member.filename.endswith(".ipynb"):
                release.extract(member)'''


def source_notebook(checks: Checks) -> NotebookNode:
    path = checks.folder / "notebook.py"
    if not path.is_file():
        raise Refusal(f"{path} does not exist. `mlgrader new NAME` starts an assignment.")
    try:
        written = jupytext.reads(path.read_text("utf-8-sig"), fmt="py:percent")
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not saved as UTF-8.") from None
    waiting = {exercise.name: exercise for exercise in checks.exercises}
    cells: list[NotebookNode] = []
    for cell in (cell for cell in written.cells if cell.source.strip()):
        if cell.cell_type == "code" and not any(c.cell_type == "code" for c in cells):
            cells.append(_code(_SET_UP.format(name=checks.folder.name), "set_up", locked=True))
        try:
            cells += _markdown(cell) if cell.cell_type != "code" else _code_cells(cell, waiting)
        except ValueError as error:
            raise Refusal(f"{path}: {error}.") from None
    if waiting:
        raise Refusal(f"{path} has no cell with {BEGIN} that defines {', '.join(waiting)}.")
    _make_ids_unique(cells)
    grade_ids = Counter(c.metadata.nbgrader.grade_id for c in cells if "nbgrader" in c.metadata)
    if repeated := [name for name, count in grade_ids.items() if count > 1]:
        raise Refusal(f"{path} has two cells called {repeated[0]}.")
    kernelspec = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook: NotebookNode = new_notebook(cells=cells, metadata={"kernelspec": kernelspec})
    return notebook


def _markdown(cell: NotebookNode) -> list[NotebookNode]:
    name, points = cell.metadata.get("answer"), cell.metadata.get("points")
    if name is None and points is None:
        return [new_markdown_cell(cell.source, id=_digest(cell.source))]
    if not re.fullmatch(r"[\w-]{1,64}", str(name or ""), re.A) or type(points) not in (int, float):
        raise ValueError('a written answer starts with # %% [markdown] answer="name" points=2')
    labels = _labels(name, grade=True, solution=True, points=points)
    return [new_markdown_cell(cell.source, id=name, metadata=labels)]


def _code_cells(cell: NotebookNode, waiting: dict[str, Exercise]) -> list[NotebookNode]:
    source = cell.source
    if BEGIN not in source and END not in source:
        if EXPLORE_TAG in cell.metadata.get("tags", ()):
            return [new_code_cell(source, id=_digest(source), metadata={"tags": [EXPLORE_TAG]})]
        return [_code(source, f"given_{_digest(source)}", locked=True)]
    defined = sorted(definitions(source) & waiting.keys())
    if len(defined) != 1:
        start = source.split("\n")[0]
        raise ValueError(f"the cell `{start}` must define exactly one exercise of checks.py")
    if source.count(BEGIN) != source.count(END):
        raise ValueError(f"in {defined[0]}, {BEGIN} and {END} do not pair up")
    exercise = waiting.pop(defined[0])
    name = exercise.name
    return [
        _code(source, name, solution=True),
        _code(check_cell(name), f"test_{name}", grade=True, locked=True, points=exercise.points),
    ]


def _code(source: str, name: str, **labels: Any) -> NotebookNode:
    cell: NotebookNode = new_code_cell(source, id=name[:64], metadata=_labels(name, **labels))
    return cell


def _labels(name: str, **labels: Any) -> dict[str, Any]:
    defaults = {"grade": False, "locked": False, "solution": False, "task": False}
    return {"nbgrader": {**defaults, "grade_id": name, "schema_version": 3, **labels}}


def _digest(source: str) -> str:
    """An id that stays the same when other cells are added."""
    return hashlib.sha256(source.encode()).hexdigest()[:8]


def _make_ids_unique(cells: list[NotebookNode]) -> None:
    seen: Counter[str] = Counter()
    for cell in cells:
        seen[cell.id] += 1
        if seen[cell.id] > 1:
            cell.id = f"{cell.id[:58]}-{seen[cell.id]}"
            if cell.id.startswith("given_"):
                cell.metadata.nbgrader.grade_id = cell.id
