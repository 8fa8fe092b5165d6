"""Due dates, extensions and late penalties. Times in the gradebook are in UTC, without a zone."""

from __future__ import annotations

import math
import re
from datetime import datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser
from nbgrader.preprocessors import AssignLatePenalties
from nbgrader.utils import parse_utc

from ..errors import Held, Refusal
from .layout import Course

_DAY = 24 * 3600
_NUMERIC_DATE = re.compile(r"\b(\d\d?)[/.-](\d\d?)[/.-]\d{2,4}\b")
_ZONE = re.compile(r"\s+([A-Za-z_]+/[\w/+-]+|[A-Z]{3,5})$")


def read_timestamp(data: bytes | None) -> datetime | None:
    """The time in a submission's timestamp.txt."""
    text = (data or b"").decode("utf-8-sig", errors="replace").strip()[:100]
    if not text:
        return None
    try:
        _require_unambiguous(text)
        stamp: datetime = parse_utc(text)
    except (ValueError, OverflowError) as error:
        raise Held(f"timestamp.txt holds {text!r}: {error}") from None
    return stamp


def read_time(value: object, default_zone: str, setting: str) -> datetime:
    """A time from the settings. One without a time of day means the end of that day."""
    try:
        zone, text = default_zone, str(value).strip()
        if named := _ZONE.search(text):
            zone, text = named[1], text[: named.start()]
        _require_unambiguous(text)
        # What the text leaves out comes from the default, so two defaults show what is missing.
        time, other = (parser.parse(text, default=datetime(y, y, y, 23, 59, 59)) for y in (1, 2))
        if time != other:
            raise ValueError("it needs a year, a month and a day")
        if time.hour != 23 or time.minute != 59:
            time = parser.parse(text)
        if time.tzinfo is None and not zone:
            raise ValueError("it needs a time zone, such as Europe/Paris, or c.MLGrader.timezone")
        time = time if time.tzinfo else time.replace(tzinfo=ZoneInfo(zone))
    except ZoneInfoNotFoundError:
        raise Refusal(
            f"{setting}: there is no time zone {zone}. Use one like Europe/Paris."
        ) from None
    except (ValueError, OverflowError) as error:
        raise Refusal(f"{setting} is {str(value)!r}: {error}.") from None
    return time.astimezone(timezone.utc).replace(tzinfo=None)


def _require_unambiguous(text: str) -> None:
    found = _NUMERIC_DATE.search(text)
    if found and int(found[1]) != int(found[2]) and max(int(found[1]), int(found[2])) <= 12:
        raise ValueError("day and month could be either way round; write it as YYYY-MM-DD")


class Lateness:
    """One assignment's rules. The settings override the gradebook's dates where they name any."""

    def __init__(self, course: Course, assignment: Any, marked_late: set[str]) -> None:
        self.marked_late = marked_late
        self._settings = settings = course.settings
        name = assignment.name
        self.due: datetime | None = assignment.duedate
        if name in settings.due:
            self.due = read_time(settings.due[name], settings.timezone, f"c.MLGrader.due[{name!r}]")
        self.extensions: dict[str, timedelta] | None = None
        if name in settings.extensions:
            extensions = settings.extensions[name].items()
            self.extensions = {str(s): self._extension(name, s, value) for s, value in extensions}
        self._step = course.configured(AssignLatePenalties)
        self._step.init_plugin()

    def _extension(self, name: str, student: str, value: object) -> timedelta:
        setting = f"c.MLGrader.extensions[{name!r}][{student!r}]"
        if self.due is None:
            raise Refusal(f"{setting} is set, but {name} has no due date in c.MLGrader.due.")
        if isinstance(value, (int, float)):
            return timedelta(days=value)
        return read_time(value, self._settings.timezone, setting) - self.due

    def penalty(
        self, student: str, score: float, points: float, submission: dict[str, Any]
    ) -> float | None:
        if self.due is None or not self._step.enabled:
            return None
        grace, extension = 60 * self._settings.grace_minutes, submission["extension"]
        if submission["timestamp"] is not None:
            late = (submission["timestamp"] - self.due - (extension or timedelta())).total_seconds()
        else:
            # The LMS's mark proves one second of lateness, and no more.
            late = 1 if student in self.marked_late and not extension else 0
        if late <= grace:
            return None
        if self._settings.late_penalty_per_day:
            penalty = points * self._settings.late_penalty_per_day * math.ceil(late / _DAY)
        else:
            penalty = self._step.plugin_inst.late_submission_penalty(student, score, late)
        return None if penalty is None else round(float(min(max(penalty, 0), max(score, 0))), 6)
