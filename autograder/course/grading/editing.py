"""Keep a graded class in step while `build` or Generate changes its assignment."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ...errors import Refusal
from ..gradebook.database import Gradebook
from ..gradebook.rows import graded_students
from .ledger import Ledger
from .recording import Recorder


@contextlib.contextmanager
def changing_assignment(book: Gradebook, name: str) -> Iterator[None]:
    """Takes the course's lock. The class is recorded before, under the old points, and after."""

    def refresh() -> None:
        with book.reading() as connection:
            if not graded_students(connection, name):
                return
        Recorder(Ledger.open(book, name)).refresh()

    with book.locked():
        # Carry on if the assignment cannot be loaded now, since this change may fix that.
        with contextlib.suppress(Refusal):
            refresh()
        yield
        try:
            refresh()
        except Refusal as refusal:
            book.course.notify(f"The scores of {name} are not brought up to date: {refusal}")
