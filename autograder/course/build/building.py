"""Build assignments/NAME into source/, release/, its frozen tests and the gradebook."""

from __future__ import annotations

import contextlib
import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors

from ...authoring.checks import Checks, load_checks
from ...authoring.freezing import freeze, store, store_public
from ...authoring.handout import source_notebook
from ...errors import Refusal
from ...judge.storage import bulk_files
from ...notebook.handouts import Handout
from ...sandbox.files import Files
from ..assignment.assembling import assemble_handout, cell_seconds
from ..assignment.editions import keep_current_edition, keep_edition
from ..assignment.files import read_folder
from ..assignment.manifest import manifest_of, require_no_hand_edits
from ..gradebook.cells import CellRow, NotebookRow
from ..gradebook.database import Gradebook, course_id
from ..gradebook.registering import NO_KERNEL, register
from ..grading.editing import changing_assignment
from ..layout import Course
from ..packaging import as_zip
from ..staging import Staging, keep_repository
from .kit import kit_files
from .leaks import require_no_leak

_AUTHORED = ["checks.py", "notebook.py", "notebook.ipynb", "*.pyc", "*~", ".*"]
_RELEASE_STEPS = ["IncludeHeaderFooter", "LockCells", "ClearSolutions", "ClearHiddenTests"]
_RELEASE_STEPS += ["ClearMarkScheme", "ComputeChecksums", "CheckCellMetadata"]


@dataclass(frozen=True)
class Built:
    """All that a build writes, while it is still only in memory."""

    name: str
    checks: Checks
    source: Files
    release: Files
    notebook: NotebookRow
    handout: Handout
    suite: bytes

    @property
    def points(self) -> float:
        return sum(cell.points or 0 for cell in self.notebook.cells)


def prepare(course: Course, folder: Path, seed: str) -> Built:
    name, checks = folder.name, load_checks(folder, seed)
    source = source_notebook(checks)
    release = _release_notebook(course, name, source)
    suite = freeze(checks, seed)
    public, bundle = store_public(checks, suite)
    solved, released = (nbformat.writes(each).encode() for each in (source, release))
    notebook = _notebook_row(name, release)
    handout = assemble_handout(course, name, notebook, solved, released)
    kit = kit_files(name, [handout], public, checks, cell_seconds(course))
    data = read_folder(folder, _AUTHORED)
    if "README.md" in data:
        data["README.md"] = kit["README.md"] + b"\n" + data["README.md"]
    source_files = kit | data | {f"{name}.ipynb": solved}
    release_files = kit | data | {f"{name}.ipynb": released}
    with checks.active():
        require_no_leak(release_files, checks, source, suite, bundle, seed)
    manifest = manifest_of(folder, source_files)
    frozen, _ = store(checks, suite)
    return Built(
        name, checks, source_files | manifest, release_files | manifest, notebook, handout, frozen
    )


def build(book: Gradebook, folder: Path, *, overwrite: bool = False) -> Built:
    """If this is refused, nothing that students or scores depend on has changed."""
    course, name = book.course, folder.name
    seed = course.seed()
    built = prepare(course, folder, seed)
    practice, _ = store(built.checks, freeze(built.checks, f"{seed} practice").for_practice())
    bulk = built.checks.bulk.files({*bulk_files(built.suite), *bulk_files(practice)})
    zipped = as_zip({f"{name}/{file}": data for file, data in built.release.items()})
    with (
        course.assignment_locked(name),
        changing_assignment(book, name),
        Staging(course) as staging,
    ):
        if not overwrite:
            require_no_hand_edits(course, name)
        keep_current_edition(course, name, staging)
        keep_edition(course, name, staging, built.release)
        staging.file(course.suite_file(name), built.suite, 0o600)
        staging.file(course.suite_file(name, practice=True), practice, 0o600)
        if bulk or course.bulk_folder(name).exists():
            staging.folder(course.bulk_folder(name), bulk, 0o600)
        for step, files in (("source", built.source), ("release", built.release)):
            place = course.folder(step, name)
            keep_repository(place, staging.folder(place, files))
        staging.file(course.root / "uploads" / f"{name}.zip", zipped)
        with book.writing_and_publishing(staging, name) as connection:
            register(connection, course_id(course), built.notebook)
    return built


def _release_notebook(course: Course, name: str, source: Any) -> Any:
    """nbgrader's own steps, so that its Generate button gives the same release."""
    notebook, resources = copy.deepcopy(source), dict[str, Any]()
    with contextlib.chdir(course.root):
        for step in _RELEASE_STEPS:
            try:
                notebook, resources = course.configured(getattr(preprocessors, step))(
                    notebook, resources
                )
            except (RuntimeError, nbformat.ValidationError) as error:
                raise Refusal(f"assignments/{name}/notebook.py: {error}") from error
    return notebook


def _notebook_row(name: str, release: nbformat.NotebookNode) -> NotebookRow:
    cells = (
        CellRow(
            name=labels.grade_id,
            kind=cell.cell_type,
            source=cell.source,
            is_locked=labels.locked,
            checksum=labels.checksum,
            points=float(labels.points) if labels.grade else None,
            is_answer=labels.solution,
            is_task=False,
        )
        for cell in release.cells
        if (labels := cell.metadata.get("nbgrader"))
    )
    return NotebookRow(name, NO_KERNEL, tuple(cells))
