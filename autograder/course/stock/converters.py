"""Take over nbgrader's converters: Generate, Autograde and Generate Feedback."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import (
    Autograde,
    BaseConverter,
    GenerateAssignment,
    GenerateFeedback,
    NbGraderException,
)
from nbgrader.preprocessors import NbGraderPreprocessor

from ...engine.pool import Pool, require_grading_host, usable_cores
from ...errors import Refusal
from ...reports.text import some
from ..gradebook.database import open_gradebook
from ..gradebook.registering import keep_stock_kernels_out
from ..grading.overview import overview
from ..grading.running import Request, grade_class
from ..layout import Course
from .feedback import draw_pages
from .generating import generate
from .session import behind, chosen_assignments

Resources = dict[str, Any]


class Exporter(NotebookExporter):
    """A converter makes its exporter before it deletes or writes anything.

    That is the only moment at which the course's configuration can put our loop in place of its.
    """

    def __init__(self, parent: BaseConverter, **options: object) -> None:
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]
        ours: dict[type, Callable[[Course, Any], None]] = {
            Autograde: _autograde,
            GenerateAssignment: generate,
            GenerateFeedback: _generate_feedback,
        }
        for kind, convert in ours.items():
            if issubclass(type(parent), kind):
                parent.convert_notebooks = partial(_run, convert, parent)


def _run(convert: Callable[[Course, Any], None], converter: BaseConverter) -> None:
    with behind(converter, converter.coursedir, NbGraderException) as course:
        convert(course, converter)


def _autograde(course: Course, converter: Autograde) -> None:
    require_grading_host()
    held: list[str] = []
    with open_gradebook(course) as book:
        for name in chosen_assignments(book):
            request = Request(
                name,
                course.directory.student_id,
                converter.force,
                # Waiting would stop the formgrader's whole server, and everyone who is marking.
                wait=False,
                may_add_students=converter.create_student,
            )
            with Pool() as pool:
                grading = grade_class(book, request, pool, usable_cores())
            for line in overview(grading):
                converter.log.info("%s", line)
            held += [f"{each.student}: {each.record.held}" for each in grading.held]
    if held:
        raise Refusal(f"Held, with no score: {some(held)}.")


def _generate_feedback(course: Course, converter: GenerateFeedback) -> None:
    with open_gradebook(course) as book:
        for name in chosen_assignments(book):
            drawn = draw_pages(book, name)
            converter.log.info("%s: drew the pages of %s.", name, some(drawn) or "nobody")


class Grade(NbGraderPreprocessor):  # type: ignore[misc]
    """For a configuration that lacks `Exporter`: takes over at nbgrader's first notebook."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        converter = self.parent.parent
        # After an ordinary exception, nbgrader would delete that student's autograded/.
        with behind(converter, converter.coursedir, SystemExit) as course:
            _autograde(course, converter)
        for step in ("write_single_notebook", "convert_single_notebook", "init_destination"):
            setattr(converter, step, lambda *arguments: False)
        return nb, resources


class KeepStockKernelsOut(NbGraderPreprocessor):  # type: ignore[misc]
    """For a configuration that lacks `Exporter`. Generate puts the real kernel in the gradebook."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        converter, name = self.parent.parent, resources["nbgrader"]["assignment"]
        course = Course(self.config, converter.coursedir)
        if course.suite_file(name).exists() and not converter.no_database:
            with open_gradebook(course) as book, book.writing() as connection:
                keep_stock_kernels_out(connection, name)
        return nb, resources
