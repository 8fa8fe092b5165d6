"""Due dates, extensions and late penalties."""

from __future__ import annotations

import math
from datetime import timedelta
from functools import partial

from nbgrader.preprocessors import AssignLatePenalties

from ...errors import Refusal
from ...scores import Late, Sheet
from ..gradebook.cells import AssignmentRow
from ..gradebook.rows import SubmissionRow
from ..layout import Course
from ..times import read_time

_DAY = 24 * 3600


def require_known_assignments(course: Course, names: list[str]) -> None:
    """A misspelt name would silently switch an assignment's penalties or extensions off."""
    known = {*names, *(path.name for path in course.root.glob("assignments/*"))}
    for setting in ("due", "extensions"):
        for name in getattr(course.settings, setting).keys() - known:
            if not course.folder("source", name).exists():
                raise Refusal(f"c.MLGrader.{setting} names {name!r}, which is not an assignment.")


class Lateness:
    """One assignment's rules.

    A date in the settings overrides the gradebook's. It is not copied there, so that deleting
    the setting undoes it.
    """

    def __init__(self, course: Course, assignment: AssignmentRow, marked_late: set[str]) -> None:
        self.marked_late = marked_late
        self._course = course
        name, settings = assignment.name, course.settings
        self.due = assignment.due
        if name in settings.due:
            self.due = read_time(course, settings.due[name], f"c.MLGrader.due[{name!r}]")
        self.extensions = {
            str(student): self._extension(f"c.MLGrader.extensions[{name!r}][{student!r}]", value)
            for student, value in settings.extensions.get(name, {}).items()
        }
        with course.modules.first():
            self._step = course.configured(AssignLatePenalties)
            self._step.init_plugin()

    def _extension(self, setting: str, value: object) -> timedelta:
        if self.due is None:
            raise Refusal(f"{setting} is set, but the assignment has no date in c.MLGrader.due.")
        if isinstance(value, (int, float)):
            return timedelta(days=value)
        return read_time(self._course, value, setting) - self.due

    def of(self, submission: SubmissionRow) -> Late | None:
        """None if it is on time, or within the grace period."""
        student = submission.student_id
        if self.due is None or not self._step.enabled:
            return None
        extension = self.extensions.get(student, submission.extension) or timedelta()
        if submission.timestamp is not None:
            seconds = (submission.timestamp - self.due - extension).total_seconds()
        else:
            # The LMS's mark proves one second of lateness, and no more.
            seconds = 1 if student in self.marked_late and not extension else 0
        if seconds <= 60 * self._course.settings.grace_minutes:
            return None
        known = None if submission.timestamp is None else seconds
        return Late(known, partial(self._penalties, student, seconds))

    def _penalties(self, student: str, seconds: float, sheets: list[Sheet]) -> list[float]:
        share = self._course.settings.late_penalty_per_day * math.ceil(seconds / _DAY)
        earned = [max(sheet.total, 0) for sheet in sheets]
        plugin = self._step.plugin_inst.late_submission_penalty
        due = [
            sheet.points * share if share else plugin(student, sheet.total, seconds) or 0
            for sheet in sheets
        ]
        taken = [min(max(float(each), 0), most) for each, most in zip(due, earned, strict=True)]
        # The share is of the whole assignment. What one notebook cannot pay comes off the others.
        for index, most in enumerate(earned if share else ()):
            taken[index] = min(most, taken[index] + sum(due) - sum(taken))
        return [round(each, 6) for each in taken]
