"""Store results, and keep nbgrader's tables, autograded/ and feedback/ in step with the scores.

Each batch of students is one transaction. Its files follow, and any that a crash leaves out are
drawn by the next command that writes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from ...crashes import with_log
from ...engine.records import Record, as_stored, is_same_work
from ...engine.results import Result
from ...errors import GraderError, Held
from ...scores import NO_RESPONSE, Scores, State
from ..gradebook import records
from ..gradebook.history import Change, items_to_log, log_changes, unlogged_changes
from ..gradebook.rows import Rows, StudentRow, SubmissionRows, completed
from .ledger import Ledger, Stored, in_batches
from .publishing import Fresh, Publisher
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
        with self.ledger.book.reading() as connection:
            rows = Rows(connection).fetch(StudentRow, id=[each.student for each in batch])
            known = {row.id for row in rows}
        fresh, held = {}, {}
        for graded in batch:
            student, outcome = graded.student, graded.outcome
            if not (self._may_add_students or student in known):
                held[student] = Held(
                    "the student is not in the gradebook, and create_student is off"
                )
            elif isinstance(outcome, Held):
                held[student] = outcome
            elif graded.handed_in:
                record, transcript = as_stored(outcome)
                fresh[student] = Fresh(
                    graded.handed_in, record, transcript, records.packed(transcript)
                )
        self._commit([graded.student for graded in batch], fresh, held)

    def refresh(self, students: Sequence[str] | None = None) -> None:
        """Catch up with hand marks, rulings and dates. By default, for all not yet recorded."""
        if students is None:
            students = [each for each in self.ledger.everyone() if each not in self.scores]
        for batch in in_batches(students):
            self._commit(batch, {}, {})

    def _commit(
        self, students: Sequence[str], fresh: Mapping[str, Fresh], held: Mapping[str, Held]
    ) -> None:
        ledger = self.ledger
        ledger.look_at(students)
        with ledger.book.locked():
            with ledger.book.writing() as connection:
                stored = ledger.fetch(Rows(connection, for_update=True), connection, students)
                before = dict(stored.records)
                known = {row.id for row in stored.rows.fetch(StudentRow, id=list(fresh))}
                for student, result in fresh.items():
                    if student not in known:
                        stored.rows.add(StudentRow(student))
                    self._enter_result(stored, student, result)
                for student, reason in held.items():
                    self._enter_hold(stored, student, reason)
                changes: list[Change] = []
                for student in students:
                    scores = ledger.scores_from(stored, student)
                    replaced = before.get(student, Record()) if student in fresh else None
                    changes += unlogged_changes(scores, replaced)
                    self.scores[student] = self._settle(stored, scores)
                self._store(connection, stored, students, before, fresh)
                log_changes(connection, ledger.assignment.name, changes)
            self.changes += changes
            self.publisher.publish([self.scores[student] for student in students], fresh)

    def _enter_result(self, stored: Stored, student: str, fresh: Fresh) -> None:
        """A hand mark stands unless the work that it was given for has changed."""
        old, handed_in = stored.records.get(student, Record()), fresh.handed_in
        rows = completed(stored.rows, self.ledger.row, student, stored.submissions.get(student))
        new = replace(
            fresh.record,
            submission=handed_in.digest,
            fingerprint=self.ledger.fingerprint,
            timestamp=handed_in.timestamp,
            exchange_files=exchange_files(handed_in.files),
            out_of=old.out_of,
            logged=old.logged,
        )
        # Of work that only nbgrader graded, the time is all that tells a new attempt from the old.
        has_new_time = new.timestamp != (old.timestamp if old.held else rows.row.timestamp)
        for key, mark in new.marks.items():
            has_changed = not is_same_work(old, new, key) if old.is_scored else has_new_time
            rows.grades[key].needs_manual_grade |= has_changed
            if mark.doubt:
                rows.notebooks[key.partition("/")[0]].flagged = True
        rows.row.timestamp = new.timestamp
        stored.submissions[student], stored.records[student] = rows, new

    def _enter_hold(self, stored: Stored, student: str, held: Held) -> None:
        record = stored.records.get(student, Record())
        if student in stored.submissions and not (record.is_scored or record.held):
            record = replace(record, timestamp=stored.submissions[student].row.timestamp)
        stored.records[student] = replace(
            record,
            held=with_log(held, self.ledger.course.logs),
            is_grader_error=isinstance(held, GraderError),
        )

    def _settle(self, stored: Stored, scores: Scores) -> Scores:
        """Copy the scores into nbgrader's rows, and note in the record that this was done."""
        student, record = scores.student, scores.record
        if student not in stored.submissions:
            return scores
        rows = completed(stored.rows, self.ledger.row, student, stored.submissions[student])
        (_show_as_held if scores.state is State.HELD else _copy_scores)(scores, rows)
        if scores.is_current:
            record = replace(record, logged=items_to_log(scores))
        # Work that only nbgrader graded has no fingerprint, so its old `out_of` is kept: that is
        # the only sign that the points have changed.
        if scores.sheets and (record.is_scored or scores.is_current):
            record = replace(record, out_of=self.ledger.assignment.points_by_cell)
        stored.records[student] = record
        return replace(scores, record=record)

    def _store(
        self,
        connection: Connection,
        stored: Stored,
        students: Sequence[str],
        before: Mapping[str, Record],
        fresh: Mapping[str, Fresh],
    ) -> None:
        name = self.ledger.assignment.name
        changed = {
            student: record
            for student, record in stored.records.items()
            if record != before.get(student) or student in stored.unmigrated
        }
        transcripts = {student: each.packed for student, each in fresh.items()}
        # Format 1's pages go into the gradebook before anything is drawn over them.
        for student in stored.unmigrated & changed.keys():
            if changed[student].transcript == "pages":
                transcripts[student] = records.packed(self.ledger.transcript(connection, student))
        stored.rows.flush()
        records.forget(connection, name, set(students) - stored.records.keys())
        records.write_records(connection, name, changed)
        records.write_transcripts(connection, name, transcripts)


def _show_as_held(scores: Scores, rows: SubmissionRows) -> None:
    rows.row.timestamp = _HELD_TIMESTAMP
    for notebook in rows.notebooks.values():
        notebook.late_submission_penalty = None
    # Scores that nbgrader gave are stored nowhere else, so they stay.
    for grade in rows.grades.values() if scores.record.is_scored else ():
        grade.auto_score = None
        grade.needs_manual_grade |= grade.manual_score is None


def _copy_scores(scores: Scores, rows: SubmissionRows) -> None:
    for name, sheet in scores.sheets.items():
        rows.notebooks[name].late_submission_penalty = sheet.penalty if scores.late else None
        for line in sheet.lines.values():
            if line.key in rows.grades:
                rows.grades[line.key].auto_score = line.automatic
                rows.grades[line.key].needs_manual_grade = line.needs_marking
            if scores.record.is_scored and line.key in rows.comments:
                is_blank = line.key in scores.record.blank
                rows.comments[line.key].auto_comment = NO_RESPONSE if is_blank else None
