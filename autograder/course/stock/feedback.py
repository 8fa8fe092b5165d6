"""Draw the pages that nbgrader is about to hand out."""

from __future__ import annotations

import fnmatch

from ...reports.text import some
from ...scores import State
from ..gradebook.database import Gradebook
from ..grading.ledger import Ledger
from ..grading.recording import Recorder


def draw_pages(book: Gradebook, name: str) -> list[str]:
    """Of the students whom nbgrader was asked about. Returns those who now have a page."""
    pattern = book.course.directory.student_id or "*"
    with book.locked():
        ledger = Ledger.open(book, name)
        everyone = ledger.everyone()
        recorder = Recorder(ledger)
        recorder.publisher.is_handing_out = True
        recorder.refresh([pattern] if pattern in everyone else fnmatch.filter(everyone, pattern))
    for state in (State.TO_MARK, State.CHANGED, State.HELD, State.NOT_GRADED):
        if students := [s for s, scores in recorder.scores.items() if scores.state is state]:
            book.course.notify(f"{name} is not final for {some(students)}: {state.value}.")
    return [s for s, scores in recorder.scores.items() if scores.sheets or scores.record.held]
