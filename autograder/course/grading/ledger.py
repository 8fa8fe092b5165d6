"""Read an assignment's class out of the gradebook, as scores. Nothing here writes."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection

from ...engine.assignment import Assignment
from ...engine.causes import Rulings
from ...engine.records import Record, Transcript
from ...errors import Held
from ...scores import Scores, State, derive, unless_overwritten
from ..assignment.editions import added_editions_digest
from ..assignment.files import shared_data_digest
from ..assignment.loading import load_assignment
from ..gradebook import format_1
from ..gradebook.cells import assignment_names, read_assignment
from ..gradebook.database import Gradebook
from ..gradebook.records import read_records, read_transcript, recorded_students
from ..gradebook.rows import Rows, SubmissionRows, fetch_submissions, graded_students
from ..gradebook.rulings import read_rulings
from ..roster import read_roster
from .lateness import Lateness, require_known_assignments
from .submissions import HandedIn, is_student_id, read_handed_in

# Students in one transaction. The formgrader waits for each, so none may take long.
BATCH = 200


@dataclass
class Stored:
    """What the gradebook holds for some students, at one moment."""

    rows: Rows
    submissions: dict[str, SubmissionRows]
    rulings: Rulings
    records: dict[str, Record] = field(default_factory=dict)
    # Those whose record is still stored in format 1.
    unmigrated: set[str] = field(default_factory=set)


class Ledger:
    def __init__(
        self, book: Gradebook, assignment: Assignment, *, checks_files: bool = True
    ) -> None:
        """`checks_files=False` is quicker. Totals are the same, but no change is noticed."""
        self.book = book
        self.course = course = book.course
        self.assignment = assignment
        with book.reading() as connection:
            self.row = read_assignment(connection, assignment.name)
            require_known_assignments(course, assignment_names(connection, with_notebooks=False))
        self.roster = read_roster(course, assignment.name)
        self.lateness = Lateness(course, self.row, {s for s, p in self.roster.items() if p.is_late})
        # Those who have a folder in submitted/.
        self.submitted = set(course.students(assignment.name))
        # Those whose submission in the gradebook has no time, among those that were read.
        self.undated: set[str] = set()
        # Of everything but the submission that a score depends on. It is taken now, because it
        # can be slow and no transaction may wait for it.
        self.fingerprint = ""
        if checks_files:
            outside = (
                shared_data_digest(assignment.policy),
                added_editions_digest(course, self.row.name),
            )
            self.fingerprint = assignment.fingerprint + "".join(outside)
        # The digest and time of each folder that has been read. None if it could not be.
        self._seen: dict[str, tuple[str, datetime | None] | None] = {}

    @classmethod
    def open(cls, book: Gradebook, name: str, *, sandboxed: bool = True) -> Ledger:
        return cls(book, load_assignment(book, name, sandboxed=sandboxed))

    def everyone(self) -> list[str]:
        """Those who have handed something in, or once had."""
        name = self.assignment.name
        with self.book.reading() as connection:
            known = graded_students(connection, name) | recorded_students(connection, name)
        return sorted(known | set(filter(is_student_id, self.submitted)))

    def scores(self, students: Sequence[str] | None = None) -> dict[str, Scores]:
        """Of everyone, by default."""
        scores: dict[str, Scores] = {}
        for batch in in_batches(self.everyone() if students is None else students):
            with self.book.reading() as connection:
                stored = self.fetch(Rows(connection), connection, batch)
            for student in batch:
                rows = stored.submissions.get(student)
                derived = self.scores_from(stored, student)
                scores[student] = unless_overwritten(derived, rows.entries() if rows else {})
        return scores

    def fetch(self, rows: Rows, connection: Connection, students: Collection[str]) -> Stored:
        name = self.assignment.name
        submissions = fetch_submissions(rows, self.row, students)
        stored = Stored(rows, submissions, read_rulings(connection, name))
        for student, record in read_records(connection, name, students).items():
            if isinstance(record, format_1.OldRecord):
                record, _ = self._migrated(student, record, submissions.get(student))
                stored.unmigrated.add(student)
            # Ignore a record whose rows nbgrader has deleted. A hold may never have had any.
            if student in submissions or (record.held and student in self.submitted):
                stored.records[student] = record
        return stored

    def scores_from(self, stored: Stored, student: str) -> Scores:
        submission = stored.submissions.get(student)
        record = stored.records.get(student, Record())
        if submission is None:
            unscored = State.NOT_GRADED if student in self.submitted else State.NOT_SUBMITTED
            return Scores(student, State.HELD if record.held else unscored, record)
        (self.undated.discard if submission.row.timestamp else self.undated.add)(student)
        late, has_changed = self.lateness.of(submission.row), self._has_changed(submission, record)
        entries = submission.entries()
        return derive(
            self.assignment, student, record, entries, stored.rulings, late, has_changed=has_changed
        )

    def transcript(self, connection: Connection, student: str) -> Transcript:
        name = self.assignment.name
        record = read_records(connection, name, [student]).get(student, Record())
        if isinstance(record, format_1.OldRecord):
            submissions = fetch_submissions(Rows(connection), self.row, [student])
            return self._migrated(student, record, submissions.get(student))[1]
        return read_transcript(connection, name, student) if record.transcript else Transcript()

    def handed_in(self, student: str) -> HandedIn:
        """Raises `Held`."""
        if student not in self.submitted:
            raise Held("its folder is gone")
        self._seen[student] = None
        handed_in = read_handed_in(self.course, self.assignment, student)
        self._seen[student] = handed_in.digest, handed_in.timestamp
        return handed_in

    def look_at(self, students: Collection[str]) -> None:
        """Digest their files now, so that `scores_from` keeps no transaction waiting for that."""
        for student in self.submitted.intersection(students).difference(self._seen):
            try:
                self.handed_in(student)
            except Held:
                continue

    def _has_changed(self, submission: SubmissionRows, record: Record) -> bool:
        """Whether the scores are of other files or tests. A deleted folder changes no score."""
        student = submission.row.student_id
        if not self.fingerprint:
            return False
        if not record.is_scored:
            return student in self.submitted and not self._has_nbgraders_time(submission)
        self.look_at([student])
        graded = record.submission, record.timestamp
        return record.fingerprint != self.fingerprint or self._seen.get(student, graded) != graded

    def _has_nbgraders_time(self, submission: SubmissionRows) -> bool:
        """Whether timestamp.txt, as nbgrader reads it, still says what it did when graded."""
        folder = self.course.folder("submitted", self.row.name, submission.row.student_id)
        # nbgrader's way of reporting a bad timestamp itself fails, with AttributeError.
        with contextlib.suppress(AttributeError, OSError, OverflowError, ValueError):
            time = self.course.directory.get_existing_timestamp(folder)
            return bool(time == submission.row.timestamp)
        return False

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        return {format_1.old_fingerprint(self.assignment): self.fingerprint}

    def _migrated(
        self, student: str, old: format_1.OldRecord, submission: SubmissionRows | None
    ) -> tuple[Record, Transcript]:
        feedback = self.course.folder("feedback", self.assignment.name, student)
        return format_1.migrated(old, submission, self.assignment, feedback, self._fingerprints)


def in_batches(students: Sequence[str]) -> Iterator[Sequence[str]]:
    return (students[start : start + BATCH] for start in range(0, len(students), BATCH))
