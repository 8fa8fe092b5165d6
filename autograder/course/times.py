"""Read times as people and tools write them. The gradebook keeps them in UTC, without a zone."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser

from ..errors import Held, Refusal
from .layout import Course

_NUMERIC_DATE = re.compile(r"\b(\d\d?)[/.-](\d\d?)[/.-]\d{2,4}\b")
_ZONE = re.compile(r"\s+([A-Za-z_]+/[\w/+-]+|[A-Z]{3,5})$")


def read_timestamp(course: Course, data: bytes | None) -> datetime | None:
    """The time in a submission's timestamp.txt. As in nbgrader, one without a zone is in UTC."""
    text = (data or b"").decode("utf-8-sig", errors="replace").strip()[:100]
    try:
        return _parse(text, "UTC", _local_zones(course)) if text else None
    except (ValueError, OverflowError) as error:
        raise Held(f"timestamp.txt holds {text!r}: {error}") from None


def read_time(course: Course, value: object, setting: str) -> datetime:
    """A time in the course's own zone, unless it names another."""
    try:
        return _parse(str(value).strip(), course.settings.timezone, _local_zones(course))
    except (ValueError, OverflowError) as error:
        raise Refusal(f"{setting} is {str(value)!r}: {error}.") from None


def _local_zones(course: Course) -> list[str]:
    return list(filter(None, (course.settings.timezone, course.config.Exchange.get("timezone"))))


def _parse(text: str, zone: str, local_zones: Sequence[str]) -> datetime:
    """A date without a time means the end of that day."""
    if named := _ZONE.search(text):
        zone, text = named[1], text[: named.start()]
    date = _NUMERIC_DATE.search(text)
    if date and int(date[1]) != int(date[2]) and max(int(date[1]), int(date[2])) <= 12:
        raise ValueError("day and month could be either way round; write it as YYYY-MM-DD")
    # What the text leaves out comes from the default, so two defaults show what is missing.
    time, other = (parser.parse(text, default=datetime(n, n, 1 + n, n)) for n in (1, 3))
    if time.date() != other.date():
        raise ValueError("it needs a year, a month and a day")
    if time.hour != other.hour:
        time = time.replace(hour=23, minute=59, second=59)
    if time.tzinfo is None:
        time = time.replace(tzinfo=_zone(zone, time, local_zones))
    return time.astimezone(timezone.utc).replace(tzinfo=None)


def _zone(name: str, time: datetime, local_zones: Sequence[str]) -> tzinfo:
    if not name:
        raise ValueError("it needs a time zone, such as Europe/Paris, or c.MLGrader.timezone")
    try:
        # nbgrader's exchange writes abbreviations such as PST, which are unique only locally.
        for local in map(ZoneInfo, local_zones):
            for reading in (time.replace(tzinfo=local, fold=fold) for fold in (0, 1)):
                if reading.tzname() == name and (offset := reading.utcoffset()) is not None:
                    return timezone(offset)
        return timezone.utc if name == "UTC" else ZoneInfo(name)
    except ZoneInfoNotFoundError as error:
        unknown = str(error).rpartition(" ")[2].strip("'")
        raise ValueError(
            f"there is no time zone {unknown}; set c.MLGrader.timezone to one like Europe/Paris"
        ) from None
