"""Store results, and keep nbgrader's tables, autograded/ and feedback/ in step with the scores.

Each batch of students is one transaction. Its files follow, and any that a crash leaves out are
drawn by the next command that writes.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from ...crashes import with_log
from ...engine.records import Record, Transcript, as_stored
from ...engine.results import Result
from ...errors import GraderError, Held, Refusal
from ...scores import NO_RESPONSE, Scores, State
from ..gradebook import records
from ..gradebook.database import Gradebook
from ..gradebook.history import Change, items_to_log, log_changes, unlogged_changes
from ..gradebook.rows import Rows, StudentRow, Submission, completed, graded_students
from .ledger import Ledger, Stored, in_batches
from .publishing import Publisher
from .submissions import HandedIn, exchange_files

# The formgrader shows a submission as needing autograding, with no score, when the time in its
# row is not the one in its folder. That is the nearest that it has to "held".
_HELD_TIMESTAMP = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Graded:
    student: str
    # None if the folder could not be read.
    handed_in: HandedIn | None
    outcome: Result | Held


class Recorder:
    def __init__(self, ledger: Ledger, *, may_add_students: bool | None = None) -> None:
        self.ledger = ledger
        self.publisher = Publisher(ledger)
        # Each student's scores as they were last recorded, and what was added to the history.
        self.scores: dict[str, Scores] = {}
        self.changes: list[Change] = []
        if may_add_students is None:
            may_add_students = ledger.course.autograde.create_student
        self._may_add_students = may_add_students

    def record(self, batch: Sequence[Graded]) -> None:
        self._commit([each.student for each in batch], {each.student: each for each in batch})

    def refresh(self, students: Sequence[str] | None = None) -> None:
        """Catch up with hand marks, rulings and dates. By default, for all not yet recorded."""
        if students is None:
            students = [each for each in self.ledger.everyone() if each not in self.scores]
        for batch in in_batches(students):
            self._commit(batch, {})

    def _commit(self, students: Sequence[str], graded: Mapping[str, Graded]) -> None:
        ledger, name = self.ledger, self.ledger.assignment.name
        ledger.look_at(students)
        results = {s: as_stored(g.outcome) for s, g in graded.items() if type(g.outcome) is Result}
        packed = {s: records.packed(transcript) for s, (_, transcript) in results.items()}
        with ledger.book.changing():
            with ledger.book.writing() as connection:
                stored = ledger.fetch(Rows(connection, for_update=True), connection, students)
                before = {s: r for s, r in stored.records.items() if s not in stored.unmigrated}
                graded = self._admit(stored, graded)
                results = {s: r for s, r in results.items() if type(graded[s].outcome) is Result}
                scores, changes = self._update(stored, students, graded, results)
                packed = {s: packed[s] for s in results} | self._old_pages(stored, connection)
                stored.rows.flush()
                changed = {s: r for s, r in stored.records.items() if r != before.get(s)}
                records.forget(connection, name, set(students) - stored.records.keys())
                records.write_records(connection, name, changed)
                records.write_transcripts(connection, name, packed)
                log_changes(connection, name, changes)
            self.scores |= scores
            self.changes += changes
            fresh = {s: (graded[s].handed_in, transcript) for s, (_, transcript) in results.items()}
            self.publisher.publish(scores.values(), fresh)

    def _admit(self, stored: Stored, graded: Mapping[str, Graded]) -> dict[str, Graded]:
        """Add new students to the gradebook, or hold their work if the course forbids that."""
        admitted = dict(graded)
        known = {row.id for row in stored.rows.fetch(StudentRow, id=list(graded))}
        for student in sorted(graded.keys() - known):
            if not self._may_add_students:
                held = Held("the student is not in the gradebook, and create_student is off")
                admitted[student] = replace(graded[student], outcome=held)
            elif isinstance(graded[student].outcome, Result):
                stored.rows.add(StudentRow(student))
        return admitted

    def _old_pages(self, stored: Stored, connection: Connection) -> dict[str, bytes]:
        """Format 1's pages go into the gradebook before anything is drawn over them."""
        return {
            student: records.packed(self.ledger.transcript(connection, student))
            for student in stored.unmigrated & stored.records.keys()
            if stored.records[student].transcript == "pages"
        }

    def _update(
        self,
        stored: Stored,
        students: Sequence[str],
        graded: Mapping[str, Graded],
        results: Mapping[str, tuple[Record, Transcript]],
    ) -> tuple[dict[str, Scores], list[Change]]:
        everyone, changes = {}, list[Change]()
        for student in students:
            old = stored.records.get(student, Record())
            if student in results:
                self._enter(stored, graded[student], results[student][0], old)
            elif student in graded:
                stored.records[student] = self._held(graded[student], old)
            scores = self.ledger.scores_from(stored, student)
            if student in stored.submissions:
                rows = completed(stored.rows, self.ledger.row, student, stored.submissions[student])
                if _write_rows(scores, rows):
                    scores = self.ledger.scores_from(stored, student)
                changes += unlogged_changes(scores, old if student in results else None)
                stored.records[student] = self._caught_up(scores)
                scores = replace(scores, record=stored.records[student])
            everyone[student] = scores
        return everyone, changes

    def _enter(self, stored: Stored, graded: Graded, new: Record, old: Record) -> None:
        """A new result. A hand mark stands unless the work that it was given for has changed."""
        student, handed_in = graded.student, graded.handed_in
        assert handed_in is not None
        rows = completed(stored.rows, self.ledger.row, student, stored.submissions.get(student))
        stored.submissions[student] = rows
        for key, mark in new.marks.items():
            grade = rows.grades[key]
            grade.auto_score = mark.ruled(stored.rulings).score
            if key in old.work:
                grade.needs_manual_grade |= old.work[key] != new.work[key]
            elif not old.fingerprint:
                grade.needs_manual_grade |= rows.row.timestamp != handed_in.timestamp
            if mark.doubt:
                rows.notebooks[key.partition("/")[0]].flagged = True
        rows.row.timestamp = handed_in.timestamp
        stored.records[student] = replace(
            new,
            submission=handed_in.digest,
            fingerprint=self.ledger.fingerprint,
            timestamp=handed_in.timestamp,
            exchange_files=exchange_files(handed_in.files),
            out_of=old.out_of,
            logged=old.logged,
        )

    def _held(self, graded: Graded, old: Record) -> Record:
        held = graded.outcome
        assert isinstance(held, Held)
        is_ours, reason = isinstance(held, GraderError), with_log(held, self.ledger.course.logs)
        return replace(old, held=reason, is_grader_error=is_ours)

    def _caught_up(self, scores: Scores) -> Record:
        """The record, once the rows and the history reflect these scores."""
        record = scores.record
        if scores.is_current:
            record = replace(record, logged=items_to_log(scores))
        # Of work that nbgrader alone graded, only the old points show that it is out of date.
        if scores.sheets and (record.fingerprint or scores.is_current):
            record = replace(record, out_of=self.ledger.assignment.points_by_cell)
        return record


def _write_rows(scores: Scores, rows: Submission) -> bool:
    """Make nbgrader's rows say what `scores` do. Returns whether they said something else."""
    is_ours = bool(scores.record.fingerprint)
    if scores.state is State.HELD:
        rows.row.timestamp = _HELD_TIMESTAMP
        for notebook in rows.notebooks.values():
            notebook.late_submission_penalty = None
        for grade in rows.grades.values() if is_ours else ():
            grade.auto_score = None
            grade.needs_manual_grade |= grade.manual_score is None
    for name, sheet in scores.sheets.items():
        rows.notebooks[name].late_submission_penalty = sheet.penalty if scores.late else None
        for line in sheet.lines.values():
            if line.key in rows.grades:
                rows.grades[line.key].auto_score = line.automatic
                rows.grades[line.key].needs_manual_grade = line.needs_marking
            if is_ours and line.key in rows.comments:
                is_blank = line.key in scores.record.blank
                rows.comments[line.key].auto_comment = NO_RESPONSE if is_blank else None
    return scores.state is State.OVERWRITTEN


@contextlib.contextmanager
def changing_assignment(book: Gradebook, name: str) -> Iterator[None]:
    """Around a change to an assignment, which takes the course's lock.

    Its class is recorded before, while the old points and formats still hold, and again after.
    """

    def refresh() -> None:
        with book.reading() as connection:
            if not graded_students(connection, name):
                return
        Recorder(Ledger.open(book, name)).refresh()

    with book.changing():
        # The change may be the very cure for an assignment that cannot be loaded.
        with contextlib.suppress(Refusal):
            refresh()
        yield
        try:
            refresh()
        except Refusal as refusal:
            book.course.notify(f"The scores of {name} are not brought up to date: {refusal}")
