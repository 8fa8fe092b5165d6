"""The engine in this process, on an assignment from a course on disk."""

import contextlib
from dataclasses import replace

from autograder.course.assignment.loading import load_assignment
from autograder.course.gradebook.database import open_gradebook
from autograder.course.layout import Course
from autograder.engine.grading import Grader
from autograder.engine.records import as_stored
from autograder.reports.feedback import draw_page
from autograder.sandbox.client import ForkServer
from autograder.sandbox.policy import Limits
from autograder.scores import Entry, derive

from . import notebooks as nb

SMALL_LIMITS = Limits(memory_mb=256, file_mb=4, disk_mb=16, files=500, processes=16)


def load(folder, name):
    course = Course.open(folder)
    with open_gradebook(course) as book:
        return load_assignment(book, name)


@contextlib.contextmanager
def grader_of(assignment, limits=SMALL_LIMITS):
    """Gives a function from a notebook, and other files, to its result."""
    assignment = replace(assignment, policy=replace(assignment.policy, limits=limits))
    with ForkServer() as server:
        grader = Grader(assignment, server)

        def grade(document=None, files=None):
            own = {f"{assignment.name}.ipynb": document} if document else {}
            own |= files or {}
            return grader.grade(
                {n: nb.dump(d) if isinstance(d, dict) else d for n, d in own.items()}
            )

        grade.assignment = assignment
        yield grade


def scores(result):
    """The automatic tests' scores, by name without "test_"."""
    return {
        m.name.removeprefix("test_"): m.score for m in result.marks if m.name.startswith("test_")
    }


def verdict(result, name):
    return next(mark.verdict for mark in result.marks if mark.name == f"test_{name}")


def shown(result):
    """All the text of the cells' runs that the student may see."""
    runs = [cell.shown for notebook in result.notebooks for cell in notebook.cells]
    parts = [output.data["text/plain"] for run in runs for output in run.outputs]
    return "\n".join(parts + [line for run in runs for f in run.failures for line in f.lines()])


def feedback(assignment, result):
    """The first notebook's page, as it would be with no hand marks."""
    record, transcript = as_stored(result)
    record = replace(record, fingerprint=assignment.fingerprint)
    entries = {key: Entry(mark.score) for key, mark in record.marks.items()}
    own = derive(assignment, "someone", record, entries, {}, None, has_changed=False)
    return draw_page(assignment, assignment.handouts[0], own, transcript)
