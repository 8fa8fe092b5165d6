"""Our engine behind stock `nbgrader autograde` and the formgrader's Autograde button."""

from __future__ import annotations

import atexit
import json
from functools import cache, partial
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor

from ..engine.assignment import Assignment
from ..engine.oracle import Oracle, run_solution
from ..engine.pool import Pool, require_grading_host
from ..errors import Held, Refusal
from ..reports.autograded import autograded_notebook
from .gradebook import find_assignment, open_gradebook
from .grading import grade_student, with_oracle
from .layout import Course
from .loading import load_assignment
from .recorder import Graded, Recorder
from .registering import keep_stock_kernels_out

_oracles: dict[str, Oracle] = {}


@cache
def _pool() -> Pool:
    """nbgrader makes a preprocessor for each notebook, so the fork server has to outlive them."""
    pool = Pool()
    atexit.register(pool.close)
    return pool


def _course(step: Any) -> Course:
    converter = step.parent.parent
    directory: CourseDirectory = converter.coursedir
    return Course(step.config, directory)


class Exporter(NotebookExporter):
    """nbgrader makes this before it empties autograded/, so a refusal here loses nothing."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        try:
            require_grading_host()
        except Refusal as refusal:
            options["parent"].log.error(str(refusal))
            raise NbGraderException(str(refusal)) from None


class Grade(NbGraderPreprocessor):  # type: ignore[misc]
    """Takes the place of all of nbgrader's sanitising and autograding steps."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        course, ids = _course(self), resources["nbgrader"]
        converter = self.parent.parent
        # A submission with several notebooks is graded whole when its first one comes by.
        if converter.notebooks[0].endswith(f"/{ids['notebook']}.ipynb"):
            converter.mlgrader_graded = _grade(course, ids["assignment"], ids["student"])
        assignment, graded = converter.mlgrader_graded
        if isinstance(graded.outcome, Held):
            raise Held(f"{graded.student} is held, with no score: {graded.outcome}")
        pairs = zip(assignment.handouts, graded.outcome.notebooks, strict=True)
        [(handout, notebook)] = (pair for pair in pairs if pair[0].name == ids["notebook"])
        # nbgrader writes these beside the notebook.
        resources["outputs"] = notebook.saved
        return nbformat.from_dict(json.loads(autograded_notebook(handout, notebook))), resources


def _grade(course: Course, name: str, student: str) -> tuple[Assignment, Graded]:
    with course.locked(), open_gradebook(course) as book:
        assignment = load_assignment(course, book, name)
        if assignment.fingerprint not in _oracles:
            _oracles[assignment.fingerprint] = run_solution(
                assignment, partial(_pool().grade, assignment)
            )
        graded = grade_student(course, assignment, _pool(), student)
        graded = with_oracle(assignment, graded, _oracles[assignment.fingerprint])
        Recorder(course, book, assignment).record([graded], with_autograded=False)
    return assignment, graded


class KeepStockKernelsOut(NbGraderPreprocessor):  # type: ignore[misc]
    """After the formgrader's Generate button, which puts the real kernel back in the gradebook."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        course, name = _course(self), resources["nbgrader"]["assignment"]
        if course.frozen_tests(name).exists() and not self.parent.parent.no_database:
            with open_gradebook(course) as book:
                for notebook in find_assignment(book, name).notebooks:
                    keep_stock_kernels_out(notebook)
                book.db.commit()
        return nb, resources
