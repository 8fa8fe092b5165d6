"""Take late penalties off the totals in the formgrader's lists, which nbgrader leaves them in."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from nbgrader.apps.api import NbGraderAPI

from ...errors import Refusal
from ...scores import Scores
from ..gradebook.database import open_gradebook
from ..grading.ledger import Ledger
from ..layout import Course

# One line of a list, as nbgrader's API gives it.
Listed = dict[str, Any]


def show_our_totals(api: NbGraderAPI) -> None:
    """Wrap the methods of this one instance that list a submission's or a notebook's total."""

    def wrap(method: str, assignment_at: int, *, of_notebooks: bool) -> None:
        stock: Callable[..., Any] = getattr(api, method)

        def ours(*arguments: str, **options: object) -> Any:
            answer = stock(*arguments, **options)
            assignment = options.get("assignment_id") or arguments[assignment_at]
            lines = answer if isinstance(answer, list) else [answer]
            _correct(api, str(assignment), [e for e in lines if e and e["id"]], of_notebooks)
            return answer

        setattr(api, method, ours)

    wrap("get_submission", 0, of_notebooks=False)
    wrap("get_submissions", 0, of_notebooks=False)
    wrap("get_notebook_submissions", 0, of_notebooks=True)
    wrap("get_student_notebook_submissions", 1, of_notebooks=True)


def _correct(api: NbGraderAPI, assignment: str, lines: list[Listed], of_notebooks: bool) -> None:
    everyone = _scores(api, assignment, [line["student"] for line in lines]) if lines else {}
    for line in lines:
        if (scores := everyone.get(line["student"])) and scores.sheets:
            own = scores.sheets[line["name"]] if of_notebooks else scores
            line["score"] = own.total


def _scores(api: NbGraderAPI, assignment: str, students: list[str]) -> dict[str, Scores]:
    # Marking must go on even if the assignment cannot be graded as it stands.
    with contextlib.suppress(Refusal):
        course = Course(api.config, api.coursedir)
        with open_gradebook(course) as book:
            return Ledger.open(book, assignment).totals_only().scores(students)
    return {}
