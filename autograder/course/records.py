"""What mlgrader remembers about each submission, and the log of changes to its scores."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

from sqlalchemy import delete, insert, select, update
from sqlalchemy.engine import Connection

from ..errors import Refusal
from ..reports.text import number
from .gradebook import CHANGES, OUR_TABLES, RECORDS

FORMAT = 1
LATE_PENALTY = "late penalty"


@dataclass
class Record:
    """Cells are named "notebook/cell". Fields may be added, with a default, but never changed."""

    format: int = FORMAT
    # Digests of what was graded, with what, and of the marks that the feedback shows.
    submission: str = ""
    tests: str = ""
    page: str = ""
    held: str = ""
    is_our_fault: bool = False
    # Only in records without causes: a test was in doubt because of the host.
    is_worth_retrying: bool = False
    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    # Each cell's score, and the late penalty, when we last looked.
    scores: dict[str, float | None] = field(default_factory=dict)
    # Each graded cell's status, a digest of the work that it grades, and what the judge found.
    cells: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The student's code, by answer cell, for the search for copies.
    answers: dict[str, str] = field(default_factory=dict)
    # Whether autograded/ and feedback/ have caught up with the gradebook.
    published: bool = False


@dataclass(frozen=True)
class Change:
    student: str
    item: str
    old: float | None
    new: float | None
    reason: str

    def __str__(self) -> str:
        old, new = ("none" if score is None else number(score) for score in (self.old, self.new))
        return f"{self.item.rpartition('/')[2]} {old} -> {new} ({self.reason})"


def read_records(connection: Connection, assignment: str) -> dict[str, Record]:
    OUR_TABLES.create_all(connection)
    records = {}
    for row in connection.execute(select(RECORDS).where(RECORDS.c.assignment == assignment)):
        details = json.loads(row.details)
        if details["format"] > FORMAT:
            raise Refusal("This gradebook was written by a newer mlgrader. Upgrade to use it.")
        records[row.student] = Record(**{**details, "published": row.published})
    return records


def write_records(connection: Connection, assignment: str, records: dict[str, Record]) -> None:
    if records:
        connection.execute(delete(RECORDS).where(*_of(assignment, records)))
        rows = [
            {"student": student, "published": record.published, "details": json.dumps(vars(record))}
            for student, record in records.items()
        ]
        connection.execute(insert(RECORDS), [{"assignment": assignment, **row} for row in rows])


def mark_published(connection: Connection, assignment: str, students: Iterable[str]) -> None:
    connection.execute(update(RECORDS).where(*_of(assignment, students)).values(published=True))


def log_changes(connection: Connection, assignment: str, changes: Sequence[Change]) -> None:
    common = {"assignment": assignment, "time": datetime.now(timezone.utc).replace(tzinfo=None)}
    if changes:
        connection.execute(insert(CHANGES), [{**common, **vars(change)} for change in changes])


def read_changes(connection: Connection, assignment: str) -> list[tuple[datetime, Change]]:
    OUR_TABLES.create_all(connection)
    rows = connection.execute(
        select(CHANGES).filter_by(assignment=assignment).order_by(CHANGES.c.id)
    )
    return [(row.time, Change(row.student, row.item, row.old, row.new, row.reason)) for row in rows]


def _of(assignment: str, students: Iterable[str]) -> tuple[Any, ...]:
    return RECORDS.c.assignment == assignment, RECORDS.c.student.in_(list(students))
