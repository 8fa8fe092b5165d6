"""Who each collected submission came from, kept in collected/NAME/roster.json."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import Refusal
from .layout import Course

FORMAT = 1


@dataclass
class Person:
    lms: str
    lms_id: str
    name: str = ""
    # The LMS says that the current attempt is late, but not when it came.
    is_late: bool = False
    # Each attempt's folder name, oldest first, with the digest of its files.
    attempts: dict[str, str] = field(default_factory=dict)


Roster = dict[str, Person]


def attempts_folder(course: Course, assignment: str) -> Path:
    return course.root / "collected" / assignment


def roster_file(course: Course, assignment: str) -> Path:
    return attempts_folder(course, assignment) / "roster.json"


def read_roster(course: Course, assignment: str) -> Roster:
    file = roster_file(course, assignment)
    if not file.exists():
        return {}
    try:
        document = json.loads(file.read_bytes())
        if document["format"] > FORMAT:
            raise Refusal(f"{file} was written by a newer mlgrader. Upgrade to use it.")
        return {student: Person(**person) for student, person in document["students"].items()}
    except (ValueError, TypeError, KeyError) as error:
        raise Refusal(f"{file} is damaged: {error!r}.") from None


def dump_roster(roster: Roster) -> bytes:
    students = {student: vars(person) for student, person in sorted(roster.items())}
    return json.dumps({"format": FORMAT, "students": students}, indent=1).encode()
