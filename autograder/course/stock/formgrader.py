"""Take late penalties off the totals in the formgrader's lists, where nbgrader leaves them on."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from nbgrader.apps.api import NbGraderAPI

from ...errors import Refusal
from ...scores import Scores
from ..assignment.loading import load_assignment
from ..gradebook.database import Gradebook, open_gradebook
from ..grading.ledger import Ledger
from ..layout import Course
from ..lms.standing import assignments_with_work

# One line of a list, as nbgrader's API gives it.
Listed = dict[str, Any]


def show_our_totals(api: NbGraderAPI) -> None:
    """Wrap those methods of this one instance that list totals."""
    under_way: list[str] = []

    def wrap(method: str, correct: Callable[..., None]) -> None:
        stock = getattr(api, method)

        def ours(*arguments: object, **options: object) -> object:
            # nbgrader's methods call each other, and only the outer answer is shown.
            under_way.append(method)
            try:
                answer = stock(*arguments, **options)
            finally:
                under_way.pop()
            if under_way:
                return answer
            lines = answer if isinstance(answer, list) else [answer]
            if lines := [line for line in lines if line and line["id"]]:
                # Marking must go on even if the assignment cannot be graded as it stands.
                with (
                    contextlib.suppress(Refusal, OSError),
                    open_gradebook(Course(api.config, api.coursedir)) as book,
                ):
                    correct(book, lines, *arguments, **options)
            return answer

        setattr(api, method, ours)

    wrap("get_submission", _correct_submissions)
    wrap("get_submissions", _correct_submissions)
    wrap("get_notebook_submissions", _correct_notebooks)
    wrap("get_student_notebook_submissions", _correct_students_notebooks)
    wrap("get_student", _correct_students)
    wrap("get_students", _correct_students)


def _scores(
    book: Gradebook, assignment: str, lines: list[Listed]
) -> Iterator[tuple[Listed, Scores]]:
    ledger = Ledger(book, load_assignment(book, assignment), checks_files=False)
    everyone = ledger.scores([line["student"] for line in lines])
    return ((line, scores) for line in lines if (scores := everyone[line["student"]]).sheets)


def _correct_submissions(
    book: Gradebook, lines: list[Listed], *rest: object, **more: object
) -> None:
    for line, scores in _scores(book, lines[0]["name"], lines):
        line["score"] = scores.total


def _correct_notebooks(
    book: Gradebook, lines: list[Listed], assignment_id: str, notebook_id: str = ""
) -> None:
    for line, scores in _scores(book, assignment_id, lines):
        line["score"] = scores.sheets[line["name"]].total


def _correct_students_notebooks(
    book: Gradebook, lines: list[Listed], student_id: str, assignment_id: str
) -> None:
    _correct_notebooks(book, lines, assignment_id)


def _correct_students(book: Gradebook, lines: list[Listed], *rest: object, **more: object) -> None:
    for name in assignments_with_work(book):
        ledger = Ledger(book, load_assignment(book, name), checks_files=False)
        if ledger.lateness.due:
            everyone = ledger.scores([line["id"] for line in lines])
            for line in lines:
                line["score"] -= everyone[line["id"]].penalty
