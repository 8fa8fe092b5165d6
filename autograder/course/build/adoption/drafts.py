"""From an adopted assignment's notebooks to its drafts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader import preprocessors, utils

from ....engine.pool import Pool
from ....errors import Held, Refusal
from ....notebook.cells import Cell, Role, Slot
from ....sandbox.files import Files
from ...assignment.assembling import assemble
from ...layout import Course
from .observing import Observer
from .planning import plan
from .solved import Solved, written_by_students
from .writing import NameClash, write_draft


@dataclass
class Drafts:
    files: Files = field(default_factory=dict)
    # By function: what its draft has.
    made: dict[str, str] = field(default_factory=dict)
    # By function: why it has no draft.
    left_out: dict[str, str] = field(default_factory=dict)
    # Why there could be none at all.
    problem: str = ""


def make_drafts(
    course: Course,
    name: str,
    editions: dict[str, tuple[NotebookNode, NotebookNode]],
    files: Files,
    stubs: dict[str, str],
) -> Drafts:
    """`editions` has each notebook solved and released. `stubs` has the modules as released."""
    notebooks = [Solved(key, list(_code_cells(course, *both))) for key, both in editions.items()]
    modules = [
        function
        for file, stub in stubs.items()
        for function in written_by_students(
            files[file].decode("utf-8-sig", "replace").replace("\r\n", "\n"),
            stub,
            file.removesuffix(".py").replace("/", "."),
        )
    ]
    notebooks = [notebook for notebook in notebooks if notebook.cells]
    if not any(notebook.tests for notebook in notebooks):
        return Drafts(problem="It has no assert cells.")
    if not (modules or any(notebook.functions for notebook in notebooks)):
        return Drafts(problem="No answer defines a function.")
    try:
        with Pool() as pool:
            assignment = assemble(course, name, (), files, None, sandboxed=True, solved_files={})
            planned = plan(Observer(pool, assignment), notebooks, modules)
    except (Refusal, Held) as error:
        return Drafts(problem=f"The solution cannot run here: {error}")
    drafts = Drafts(left_out=planned.left_out)
    for draft in planned.drafts:
        try:
            files, drafts.made[draft.function.name] = write_draft(draft)
            drafts.files |= files
        except NameClash as clash:
            drafts.left_out[draft.function.name] = str(clash)
    return drafts


def _code_cells(course: Course, solved: NotebookNode, released: NotebookNode) -> Iterator[Slot]:
    skip_tag = course.configured(preprocessors.Execute).skip_cells_with_tag
    for cell, public in zip(solved.cells, released.cells, strict=True):
        if cell.cell_type == "code" and skip_tag not in cell.metadata.get("tags", ()):
            labels = cell.metadata.get("nbgrader", {})
            role: Role = "test" if utils.is_grade(cell) else "plain"
            role = "answer" if utils.is_solution(cell) else role
            shown = Cell("code", public.source, labels.get("grade_id"))
            yield Slot(shown, role, cell.source, labels.get("points"))
