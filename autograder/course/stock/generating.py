"""nbgrader's own Generate, done aside, so that a failure leaves the release as it was."""

from __future__ import annotations

import logging
import shutil
from pathlib import Path

from nbgrader.converters import GenerateAssignment, NbGraderException

from ...errors import Refusal
from ..assignment.editions import keep_current_edition, keep_edition, notebooks_in
from ..assignment.manifest import require_no_hand_edits
from ..gradebook.cells import cell_tables, restore_cell_tables
from ..gradebook.database import Gradebook, open_gradebook
from ..gradebook.registering import keep_stock_kernels_out
from ..grading.editing import changing_assignment
from ..layout import Course
from ..staging import Staging, keep_repository


def generate(course: Course, converter: GenerateAssignment) -> None:
    found = dict(converter.assignments)
    with open_gradebook(course, create=True) as book:
        for folder, notebooks in sorted(found.items()):
            name = converter.init_single_notebook_resources(notebooks[0])["nbgrader"]["assignment"]
            converter.assignments = {folder: notebooks}
            with course.assignment_locked(name, wait=False), changing_assignment(book, name):
                _generate(book, converter, name)


def _generate(book: Gradebook, converter: GenerateAssignment, name: str) -> None:
    course = book.course
    is_built = course.suite_file(name).exists()
    if is_built and (course.root / "assignments" / name).exists():
        require_no_hand_edits(course, name)
    release = course.folder("release", name)
    release.parent.mkdir(parents=True, exist_ok=True)
    with Staging(course) as staging:
        keep_current_edition(course, name, staging)
        aside = staging.place_for(release)
        if release.exists():
            shutil.copytree(release, aside, symlinks=True)
        with book.reading() as connection:
            cells = cell_tables(connection, name)
        try:
            _convert_into(converter, aside)
        except (NbGraderException, KeyboardInterrupt):
            # nbgrader commits each notebook's cells as it goes.
            with book.writing() as connection:
                restore_cell_tables(connection, name, cells)
            raise Refusal(f"{release} and the tests are left as they were.") from None
        finally:
            if is_built:
                with book.writing() as connection:
                    keep_stock_kernels_out(connection, name)
        keep_repository(release, aside)
        keep_edition(course, name, staging, notebooks_in(aside))
        with book.writing_and_publishing(staging, name):
            pass


def _convert_into(converter: GenerateAssignment, folder: Path) -> None:
    converter._format_dest = lambda *names, **options: str(folder)
    converter.log.addFilter(_without_needless_traceback)
    try:
        type(converter).convert_notebooks(converter)
    finally:
        converter.log.removeFilter(_without_needless_traceback)


def _without_needless_traceback(record: logging.LogRecord) -> bool:
    """nbgrader refuses a notebook with a RuntimeError, whose message says all that matters."""
    start, found, reason = str(record.msg).rpartition("\nRuntimeError: ")
    if found and start.startswith("Traceback"):
        record.msg = reason.strip()
    elif str(record.msg).startswith("Please see the"):
        return False
    return True
