"""Clear solutions by nbgrader's own steps, so that its Generate button gives the same release."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Sequence
from typing import Any

import nbformat
from nbformat import NotebookNode, v4
from nbgrader import preprocessors, utils

from ....authoring.handout.labels import Label
from ....authoring.handout.markers import Markers
from ....authoring.handout.passages import Passage
from ....authoring.handout.reading import module_encoding
from ....errors import Refusal
from ...gradebook.cells import CellRow, NotebookRow
from ...gradebook.registering import NO_KERNEL
from ...layout import Course

# The gradebook keeps the cells as they are between these two.
_FOR_GRADEBOOK = ["IncludeHeaderFooter", "LockCells", "ClearSolutions", "ClearOutput"]
_FOR_GRADEBOOK += ["ComputeChecksums"]
_FOR_RELEASE = ["ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums", "CheckCellMetadata"]


def markers_of(course: Course) -> Markers:
    steps = preprocessors.ClearSolutions, preprocessors.ClearHiddenTests
    solutions, tests, scheme = every = [
        course.configured(step) for step in (*steps, preprocessors.ClearMarkScheme)
    ]
    if off := [type(step).__name__ for step in every if not step.enabled]:
        raise Refusal(
            f"nbgrader_config.py sets c.{off[0]}.enabled, so secrets would be released. Remove it."
        )
    if "python" not in solutions.code_stub:
        raise Refusal('nbgrader_config.py: c.ClearSolutions.code_stub lacks "python". Add it.')
    return Markers(
        {
            "solution": (solutions.begin_solution_delimeter, solutions.end_solution_delimeter),
            "hidden tests": (tests.begin_test_delimeter, tests.end_test_delimeter),
            "mark scheme": (scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter),
        },
        course.configured(preprocessors.Execute).skip_cells_with_tag,
    )


def clear_notebook(course: Course, name: str, source: Any) -> tuple[NotebookNode, NotebookRow]:
    """The notebook that students get, and the gradebook's rows for it."""
    notebook = _through(course, _FOR_GRADEBOOK, copy.deepcopy(source), name)
    # A header or a footer in an older format has no cell ids.
    for number, cell in enumerate(notebook.cells):
        cell.setdefault("id", f"included-{number}")
    rows = tuple(
        CellRow(
            name=labels.grade_id,
            kind=cell.cell_type,
            source=cell.source,
            is_locked=utils.is_locked(cell),
            checksum=labels.get("checksum"),
            points=float(labels.points) if labels.grade or utils.is_task(cell) else None,
            is_answer=labels.solution,
            is_task=utils.is_task(cell),
        )
        for cell in notebook.cells
        if (labels := cell.metadata.get("nbgrader"))
        and any(map(labels.get, ("grade", "locked", "solution", "task")))
    )
    return _through(course, _FOR_RELEASE, notebook, name), NotebookRow(name, NO_KERNEL, rows)


def clear_module(course: Course, module: Passage, solved: bytes) -> bytes:
    cell = v4.new_code_cell(module.text, metadata=Label("module", solution=True).metadata())
    [cell] = _through(course, ["ClearSolutions"], v4.new_notebook(cells=[cell]), "").cells
    return str(cell.source).encode(module_encoding(solved), "backslashreplace")


def _through(course: Course, steps: Sequence[str], notebook: Any, name: str) -> Any:
    with contextlib.chdir(course.root):
        for step in steps:
            try:
                notebook, _ = course.configured(getattr(preprocessors, step))(notebook, {})
            except (RuntimeError, nbformat.ValidationError) as error:
                raise Refusal(
                    f"nbgrader's {step} refuses {name}.ipynb, or the header or footer that "
                    f"nbgrader_config.py gives it: {error}"
                ) from error
    return notebook
