"""nbgrader's own Generate, done aside, so that a failure leaves the release as it was."""

from __future__ import annotations

import shutil
from pathlib import Path

from nbgrader.converters import GenerateAssignment, NbGraderException

from ...errors import Refusal
from ..assignment.editions import keep_current_edition, keep_edition, notebooks_in
from ..assignment.manifest import require_no_hand_edits
from ..gradebook.database import Gradebook, open_gradebook
from ..gradebook.registering import keep_stock_kernels_out
from ..grading.recording import changing_assignment
from ..layout import Course
from ..staging import Staging


def generate(course: Course, converter: GenerateAssignment) -> None:
    found = dict(converter.assignments)
    with open_gradebook(course, create=True) as book:
        for folder, notebooks in sorted(found.items()):
            name = converter.init_single_notebook_resources(notebooks[0])["nbgrader"]["assignment"]
            converter.assignments = {folder: notebooks}
            with course.reserved(name, wait=False), changing_assignment(book, name):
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
        try:
            _convert_into(converter, aside)
        except NbGraderException:
            raise Refusal(f"{release} is left as it was.") from None
        finally:
            if is_built:
                with book.writing() as connection:
                    keep_stock_kernels_out(connection, name)
        keep_edition(course, name, staging, notebooks_in(aside))
        with book.writing_with(staging, name):
            pass


def _convert_into(converter: GenerateAssignment, folder: Path) -> None:
    converter._format_dest = lambda *names, **options: str(folder)
    type(converter).convert_notebooks(converter)
