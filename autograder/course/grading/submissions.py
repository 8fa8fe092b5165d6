"""Read what a student has in submitted/."""

from __future__ import annotations

import fnmatch
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from ...engine.assignment import Assignment, digest_files
from ...engine.submission import read_submission
from ...errors import Held, Refusal
from ...sandbox.files import Files
from ..layout import Course
from ..times import read_timestamp


@dataclass(frozen=True)
class HandedIn:
    files: Files
    digest: str
    timestamp: datetime | None


def choose_students(everyone: Collection[str], pattern: str) -> list[str]:
    chosen = [pattern] if pattern in everyone else sorted(fnmatch.filter(everyone, pattern))
    for name in chosen:
        if not is_student_id(name):
            raise Refusal(f"The submitted folder {name!a} cannot be a student's id. Rename it.")
    return chosen


def is_student_id(name: str) -> bool:
    return len(name) <= 128 and name.isprintable()


def read_handed_in(course: Course, assignment: Assignment, student: str) -> HandedIn:
    """Raises `Held`."""
    if student.startswith("."):
        raise Held("its folder's name begins with a dot, which hides it from nbgrader. Rename it")
    folder = course.folder("submitted", assignment.name, student)
    files = read_submission(folder, course.directory.ignore, assignment)
    return HandedIn(files, digest_files(files), read_timestamp(course, files.get("timestamp.txt")))


def exchange_files(files: Files) -> dict[str, str]:
    """`nbgrader release_feedback` stops for the whole class if one of these is missing or odd."""
    timestamp, secret = (
        files.get(name, b"")[:1000].decode("ascii", "ignore")
        for name in ("timestamp.txt", "submission_secret.txt")
    )
    return {"timestamp.txt": timestamp, "submission_secret.txt": secret or secrets.token_hex(32)}
