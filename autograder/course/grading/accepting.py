"""Record a ruling on the tests that have no score for one cause."""

from __future__ import annotations

from ...engine.causes import Ruling, is_about_meaning
from ...errors import Refusal
from ..gradebook.database import Gradebook
from ..gradebook.history import Change
from ..gradebook.rulings import write_ruling
from .ledger import Ledger
from .recording import Recorder


def accept(book: Gradebook, name: str, cause: str, ruling: Ruling | None) -> list[Change]:
    """None takes the ruling back. Returns the changes to scores."""
    if ruling == "passed" and not is_about_meaning(cause):
        raise Refusal(f"Those tests failed, so --as-passed is not for {cause}. Mark them by hand.")
    with book.locked():
        ledger = Ledger.open(book, name)
        marks = (mark for each in ledger.scores().values() for mark in each.record.marks.values())
        known = {mark.cause for mark in marks if mark.cause} | ledger.assignment.rulings.keys()
        if cause not in known:
            listed = ", ".join(sorted(known)) or "none"
            raise Refusal(f"No test of {name} lacks a score for {cause}. The causes are: {listed}.")
        with book.writing() as connection:
            write_ruling(connection, name, cause, ruling)
        recorder = Recorder(ledger)
        recorder.refresh()
    return recorder.changes
