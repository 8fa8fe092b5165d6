"""Migrate a record of format 1, which kept its scores in nbgrader's tables and its page on disk."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from ...engine.assignment import Assignment, digest_files
from ...engine.folder import BOOKKEEPING
from ...engine.records import Record, Transcript
from ...engine.results import Mark
from ...judge.verdicts import CaseVerdict, Status, Verdict
from ...scores import NO_RESPONSE
from .rows import SubmissionRows

# A student can write anything into nbgrader's page, but not at its very start.
_OUR_PAGE = re.compile(
    r'<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
    r'<meta http-equiv="Content-Security-Policy" .*?<!--gap \*-->.*?<!--end-->'
    r".*?<h2>Your notebook, as it was graded</h2>(.*)</main>",
    re.S,
)
_GAP = re.compile(r"<!--gap ([^ >]+)-->.*?<!--end-->", re.S)


@dataclass(frozen=True)
class _Finding:
    status: Status | None = None
    work: str = ""
    cause: str = ""
    doubt: str = ""
    fell: float | None = None
    # For a judged exercise: the known mistake, if any, by failed case.
    failed: dict[str, str] | None = None
    signature: str = ""


@dataclass(frozen=True)
class OldRecord:
    submission: str = ""
    tests: str = ""
    held: str = ""
    is_our_fault: bool = False
    is_worth_retrying: bool = False
    notes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    scores: dict[str, float | None] = field(default_factory=dict)
    cells: dict[str, _Finding] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    published: bool = False


def old_fingerprint(assignment: Assignment) -> str:
    """Format 1's fingerprint was a digest of exactly this text."""
    slots = []
    for handout in assignment.handouts:
        for slot in handout.slots:
            shown = ("kind", "source", "grade_id", "id", "attachments")
            cell = ", ".join(f"{name}={getattr(slot.released, name)!r}" for name in shown)
            rest = f"{slot.role!r}, {slot.source!r}, {slot.points!r}"
            slots.append(f"({handout.name!r}, Cell({cell}), {rest})")
    shown = ("memory_mb", "file_mb", "disk_mb", "files", "processes")
    limits = "".join(f"{name}={getattr(assignment.policy.limits, name)}, " for name in shown)
    settings = repr((assignment.editable, assignment.cell_seconds, assignment.ignored_stderr))[:-1]
    text = f"([{', '.join(slots)}], {settings}, Limits({limits}open_files=256)))"
    facts = {"suite": assignment.suite or b"", "rest": text.encode()}
    return digest_files(facts) + digest_files(assignment.files)


def migrated(
    old: OldRecord,
    submission: SubmissionRows | None,
    assignment: Assignment,
    feedback: Path,
    fingerprints: Mapping[str, str],
) -> tuple[Record, Transcript]:
    """`fingerprints` maps the assignment's fingerprint of format 1 to today's."""
    record = Record(held=old.held, is_grader_error=old.is_our_fault, logged=old.scores)
    if submission is None or not old.tests:
        return record, Transcript()
    points = assignment.points_by_cell
    marks, flags = {}, list(old.flags)
    for key, finding in old.cells.items():
        if key in points and key in submission.grades:
            marks[key] = _mark(key, points[key], submission.grades[key].auto_score, finding, flags)
    pages = _pages(assignment, feedback) if old.published else {}
    is_in_doubt = old.is_worth_retrying and any(
        mark.doubt and submission.grades[key].manual_score is None for key, mark in marks.items()
    )
    files = (feedback / name for name in BOOKKEEPING)
    record = replace(
        record,
        submission=old.submission,
        fingerprint=old.tests if is_in_doubt else fingerprints.get(old.tests, old.tests),
        timestamp=submission.row.timestamp,
        exchange_files={f.name: f.read_text("utf-8", "replace") for f in files if f.is_file()},
        notes=old.notes,
        flags=tuple(flags),
        marks=marks,
        work={key: finding.work for key, finding in old.cells.items()},
        answers=old.answers,
        blank=tuple(k for k, row in submission.comments.items() if row.auto_comment == NO_RESPONSE),
        transcript="pages" if pages else "",
        out_of=points,
        paths={
            name: f"{name}.ipynb"
            for name in (handout.name for handout in assignment.handouts)
            if not any(flag.startswith(f"{name}.ipynb was not handed in") for flag in flags)
        },
    )
    return record, Transcript(pages=pages)


def _mark(
    key: str, points: float, score: float | None, finding: _Finding, flags: list[str]
) -> Mark:
    """A doubt that has no cause was kept among the `flags`, and is taken out of them."""
    name, doubt, verdict = key.partition("/")[2], finding.doubt, None
    for flag in [flag for flag in flags if flag.startswith(f"{name}: ")][: score is None]:
        flags.remove(flag)
        doubt = flag.removeprefix(f"{name}: ")
    if finding.failed is not None:
        cases = tuple(
            CaseVerdict(case, case, False, finding.status or Status.WRONG, 0, mistake=mistake)
            for case, mistake in finding.failed.items()
        )
        verdict = Verdict(name, points, cases, signature=finding.signature)
    score = None if finding.cause else score
    return Mark(name, points, score, finding.status, doubt, verdict, finding.cause, finding.fell)


def _pages(assignment: Assignment, feedback: Path) -> dict[str, tuple[str, ...]]:
    """All of them, or none if one is missing or is nbgrader's."""
    pages = {}
    for handout in assignment.handouts:
        file = feedback / f"{handout.name}.html"
        found = _OUR_PAGE.match(file.read_text("utf-8", "replace")) if file.is_file() else None
        if found is None:
            return {}
        parts = _GAP.split(found[1])
        parts[1::2] = map(unquote, parts[1::2])
        pages[handout.name] = tuple(parts)
    return pages
