"""nbgrader's exchange: Release Feedback, and the formgrader's lists."""

from __future__ import annotations

import glob

from nbgrader.apps.api import NbGraderAPI
from nbgrader.exchange import ExchangeError, default

from ..gradebook.database import open_gradebook
from .feedback import draw_pages
from .formgrader import show_our_totals
from .session import behind, chosen_assignments


class ReleaseFeedback(default.ExchangeReleaseFeedback):  # type: ignore[misc]
    """Releases only pages that were drawn just now."""

    def copy_files(self) -> None:
        with (
            behind(self, self.coursedir, ExchangeError) as course,
            open_gradebook(course) as book,
            book.locked(),
        ):
            for name in chosen_assignments(book):
                for student in draw_pages(book, name):
                    step = self.coursedir.feedback_directory
                    self.src_path = glob.escape(self.coursedir.format_path(step, student, name))
                    super().copy_files()


class ListExchange(default.ExchangeList):  # type: ignore[misc]
    """Lists as nbgrader's does.

    The formgrader makes one for each request, which is the only way for a course's configuration
    to reach the numbers that it shows.
    """

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        if isinstance(self.parent, NbGraderAPI):
            show_our_totals(self.parent)
