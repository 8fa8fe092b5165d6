"""Record results: the gradebook, autograded/ and feedback/, each submission wholly or not at all.

Files are written aside, the gradebook is committed, and the files are then renamed into place. A
record counts as published only after that, so the next run redoes one that a crash cut short.
"""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from nbgrader.converters import Autograde

from ..engine.assignment import Assignment
from ..engine.causes import may_clear_by_itself, ruled_score
from ..engine.folder import with_handout_files
from ..engine.locating import is_notebook
from ..engine.results import Result
from ..errors import GraderError, Held
from ..reports.autograded import autograded_notebook
from ..reports.feedback import Sheet, draw_page, fill_page
from ..sandbox.files import Files, overlay
from . import records
from .findings import cell_findings, code_answers
from .folders import Staging
from .gradebook import find_assignment
from .lateness import Lateness, require_known_assignments
from .layout import Course
from .lms.roster import read_roster
from .records import LATE_PENALTY, Change, Record
from .rows import NO_RESPONSE, Rows, Shape, SubmissionRows, graded_students

BATCH = 200


@dataclass(frozen=True)
class Graded:
    student: str
    # The digest of `files`.
    digest: str
    files: Files
    timestamp: datetime | None
    outcome: Result | Held


class Recorder:
    """Hold the course's lock while using one."""

    def __init__(self, course: Course, book: Any, assignment: Assignment) -> None:
        self.changes: list[Change] = []
        self.assignment = assignment
        self._course = course
        self._engine = book.engine
        row = find_assignment(book, assignment.name)
        self._shape = Shape.of(row, assignment)
        require_known_assignments(course, [each.name for each in book.assignments])
        self.roster = read_roster(course, assignment.name)
        self.lateness = Lateness(course, row, {s for s, p in self.roster.items() if p.is_late})
        book.db.commit()
        self._autograde = course.configured(partial(Autograde, course.directory))
        with self._engine.begin() as connection:
            self.records = records.read_records(connection, assignment.name)
            self.in_gradebook = graded_students(connection, self._shape)
        # Each student's marks, as of the last `record` or `refresh`.
        self.sheets: dict[str, dict[str, Sheet]] = {}
        self.undated: set[str] = set()

    def is_current(self, student: str, digest: str) -> bool:
        record = self.records.get(student)
        folder = partial(self._course.folder, assignment=self.assignment.name, student=student)
        return (
            record is not None
            and (record.submission, record.tests) == (digest, self.assignment.fingerprint)
            and record.published
            and not record.held
            and student in self.in_gradebook
            and folder("autograded").is_dir()
            and folder("feedback").is_dir()
        )

    def open_flags(self, student: str) -> list[str]:
        """The student's flags that have no cause, and whose cell has not been marked by hand."""
        sheets = self.sheets[student].values()
        marked = {n for sheet in sheets for n, entry in sheet.entries.items() if entry.is_manual}
        flags = [f for f in self.records[student].flags if f.partition(": ")[0] not in marked]
        if student in self.undated and student in self.lateness.marked_late:
            flags.append("the LMS says late but not how late: put the time in timestamp.txt")
        return flags

    def is_unscored(self, student: str, cell: str) -> bool:
        notebook, _, name = cell.partition("/")
        sheet = self.sheets[student].get(notebook)
        return sheet is not None and name in sheet.entries and sheet.entries[name].score is None

    def is_worth_retrying(self, student: str) -> bool:
        """Whether a test has no score for a cause that may have been cured since."""
        record = self.records.get(student, Record())
        causes = {finding.get("cause", "") for finding in record.cells.values()}
        open_causes = causes - self.assignment.rulings.keys()
        return record.is_worth_retrying or any(map(may_clear_by_itself, open_causes))

    def record(self, batch: Sequence[Graded], *, with_autograded: bool = True) -> None:
        self._commit({graded.student: graded for graded in batch}, with_autograded)

    def refresh(self) -> None:
        """Bring penalties and feedback up to date with marks and dates that have changed."""
        rest = sorted(self.in_gradebook - self.sheets.keys())
        for start in range(0, len(rest), BATCH):
            self._commit(dict.fromkeys(rest[start : start + BATCH]), True)

    def _commit(self, batch: dict[str, Graded | None], with_autograded: bool) -> None:
        name = self.assignment.name
        updated: dict[str, Record] = {}
        changes: list[Change] = []
        with Staging(self._course) as staging:
            with self._engine.begin() as connection:
                rows = Rows(connection, self._shape, list(batch))
                for student, graded in batch.items():
                    old = self.records.get(student, Record())
                    new = self._update(student, graded, old, rows, staging, with_autograded)
                    if new != old:
                        updated[student] = new
                        changes += _changes(student, old, new, self.sheets.get(student, {}))
                rows.flush()
                unpublished = {s: replace(r, published=False) for s, r in updated.items()}
                records.write_records(connection, name, unpublished)
                records.log_changes(connection, name, changes)
            staging.publish()
            if published := [student for student, record in updated.items() if record.published]:
                with self._engine.begin() as connection:
                    records.mark_published(connection, name, published)
        self.records |= updated
        self.in_gradebook |= rows.submissions.keys()
        self.changes += changes

    def _update(
        self,
        student: str,
        graded: Graded | None,
        old: Record,
        rows: Rows,
        staging: Staging,
        with_autograded: bool,
    ) -> Record:
        outcome = graded.outcome if graded else None
        is_admitted = self._autograde.create_student or student in rows.known_students
        if outcome is not None and not is_admitted:
            outcome = Held("the student is not in the gradebook, and create_student is off")
        if isinstance(outcome, Held):
            return replace(old, held=str(outcome), is_our_fault=isinstance(outcome, GraderError))
        new = replace(old)
        if graded and outcome:
            new = Record(
                submission=graded.digest,
                tests=self.assignment.fingerprint,
                notes=list(outcome.notes),
                flags=[
                    *outcome.alerts,
                    *(f"{m.name}: {m.doubt}" for m in outcome.marks if m.doubt and not m.cause),
                ],
                cells=cell_findings(outcome),
                answers=code_answers(outcome),
                published=True,
            )
            _enter(outcome, graded.timestamp, rows.ensure(student), old, new)
        self._apply_rulings(new, rows.submissions[student])
        sheets = self.sheets[student] = self._settle(student, rows)
        new.scores = _scores(sheets)
        new.page = hashlib.sha256(repr(sheets).encode(errors="replace")).hexdigest()[:16]
        if graded and outcome:
            self._stage(graded, outcome, sheets, staging, with_autograded)
        elif new.page != old.page and new.tests:
            self._stage_marks(student, sheets, staging)
        return new

    def _apply_rulings(self, record: Record, rows: SubmissionRows) -> None:
        for key, finding in record.cells.items():
            notebook, _, cell = key.partition("/")
            ids = self._shape.cells.get(notebook, {}).get(cell)
            if "cause" in finding and ids and ids.points is not None and notebook in rows.notebooks:
                grade = rows.notebooks[notebook].grades[cell]
                rulings = self.assignment.rulings
                score = ruled_score(finding["cause"], finding["fell"], ids.points, rulings)
                grade["auto_score"] = score
                if grade["manual_score"] is None:
                    grade["needs_manual_grade"] = score is None

    def _settle(self, student: str, rows: Rows) -> dict[str, Sheet]:
        submission = rows.submissions[student]
        if submission.timestamp is None:
            self.undated.add(student)
        sheets = rows.sheets(student)
        for name, notebook in submission.notebooks.items():
            sheet = replace(sheets[name], penalty=0)
            penalty = self.lateness.penalty(student, sheet.score, sheet.points, submission.row)
            notebook.row["late_submission_penalty"] = penalty
            sheets[name] = replace(sheet, penalty=penalty or 0)
        return sheets

    def _stage(
        self,
        graded: Graded,
        result: Result,
        sheets: dict[str, Sheet],
        staging: Staging,
        with_autograded: bool,
    ) -> None:
        assignment, student = self.assignment, graded.student
        # `nbgrader release_feedback` stops for the whole class if one of these is missing.
        stamps = {
            "timestamp.txt": graded.files.get("timestamp.txt", b""),
            "submission_secret.txt": graded.files.get("submission_secret.txt")
            or secrets.token_hex(32).encode(),
        }
        pages, notebooks = {}, {}
        for handout, notebook in zip(assignment.handouts, result.notebooks, strict=True):
            page = draw_page(assignment, student, notebook, result.notes)
            pages[f"{notebook.name}.html"] = fill_page(page, sheets[notebook.name]).encode()
            if notebook.was_submitted and with_autograded:
                notebooks[f"{notebook.name}.ipynb"] = autograded_notebook(handout, notebook)
        folder = partial(self._course.folder, assignment=assignment.name, student=student)
        staging.folder(folder("feedback"), pages | stamps)
        if with_autograded:
            own = {name: data for name, data in graded.files.items() if not is_notebook(name)}
            for notebook in result.notebooks:
                own = overlay(own, notebook.pictures | notebook.saved)
            files = overlay(with_handout_files(assignment, own), notebooks | stamps)
            staging.folder(folder("autograded"), files, int(str(self._autograde.permissions), 8))

    def _stage_marks(self, student: str, sheets: dict[str, Sheet], staging: Staging) -> None:
        for name, sheet in sheets.items():
            page = self._course.folder("feedback", self.assignment.name, student) / f"{name}.html"
            if page.exists():
                staging.file(page, fill_page(page.read_text("utf-8"), sheet).encode())


def _enter(
    result: Result, timestamp: datetime | None, rows: SubmissionRows, old: Record, new: Record
) -> None:
    is_resubmission = rows.timestamp != timestamp
    rows.row["timestamp"] = timestamp
    for notebook in result.notebooks:
        target = rows.notebooks[notebook.name]
        target.row["flagged"] = bool(target.row["flagged"] or any(m.doubt for m in notebook.marks))
        for mark in notebook.marks:
            grade, key = target.grades[mark.name], f"{notebook.name}/{mark.name}"
            grade["auto_score"] = mark.score
            if grade["manual_score"] is None:
                grade["needs_manual_grade"] = mark.score is None
            elif key in old.cells:
                grade["needs_manual_grade"] |= old.cells[key]["work"] != new.cells[key]["work"]
            else:
                grade["needs_manual_grade"] |= is_resubmission
        for placed in (cell.placed for cell in notebook.cells):
            if placed.slot and placed.slot.role == "answer":
                comment = target.comments[placed.slot.released.grade_id or ""]
                comment["auto_comment"] = None if placed.changed else NO_RESPONSE


def _scores(sheets: dict[str, Sheet]) -> dict[str, float | None]:
    scores = {
        f"{name}/{cell}": entry.score
        for name, sheet in sheets.items()
        for cell, entry in sheet.graded.items()
    }
    return {**scores, LATE_PENALTY: sum(sheet.penalty for sheet in sheets.values())}


def _changes(student: str, old: Record, new: Record, sheets: dict[str, Sheet]) -> Iterator[Change]:
    if not old.scores:
        return
    for item in {**old.scores, **new.scores}:
        before, after = old.scores.get(item), new.scores.get(item)
        if before == after:
            continue
        notebook, _, cell = item.partition("/")
        if item == LATE_PENALTY:
            reason = "the dates, the late policy or the score changed"
        elif item not in new.scores:
            reason = "the exercise was removed"
        elif item not in old.scores or (old.cells and item not in old.cells):
            reason = "the exercise was added"
        elif sheets[notebook].entries[cell].is_manual:
            reason = "marked by hand"
        elif new.cells is old.cells:
            cause = new.cells.get(item, {}).get("cause")
            reason = f"`mlgrader accept` for {cause}" if cause else "marked by hand"
        elif old.submission != new.submission:
            reason = "a new submission"
        elif old.tests != new.tests:
            reason = "the tests or the points changed"
        else:
            reason = "graded again, with the same tests"
        yield Change(student, item, before, after, reason)
