"""A result as it is stored. Every score, page and file is made from this and the hand marks.

These classes, and those that their fields name, are a stored format. A field may be added last,
with a default. Any other change needs a new `FORMAT` and a migration.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal
from urllib.parse import quote

from ..notebook.cells import Cell, squeeze
from .results import GradedNotebook, Mark, Result

FORMAT = 2
_MAX_ANSWER = 20_000


def cell_key(notebook: str, cell: str | None) -> str:
    """A cell's name among all of an assignment's notebooks."""
    return f"{notebook}/{cell}"


@dataclass(frozen=True)
class Record:
    """All that scores need of a submission. Its dicts are by `cell_key`."""

    format: int = FORMAT
    # The digest of the files that were graded, and the fingerprint of what graded them.
    submission: str = ""
    fingerprint: str = ""
    timestamp: datetime | None = None
    # The text of timestamp.txt and submission_secret.txt, which nbgrader's exchange needs.
    exchange_files: dict[str, str] = field(default_factory=dict)
    # Why the newest files have no score. The other fields then describe earlier files, if any.
    held: str = ""
    is_grader_error: bool = False
    notes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    marks: dict[str, Mark] = field(default_factory=dict)
    # A digest of the work that a person would read to mark each cell.
    work: dict[str, str] = field(default_factory=dict)
    # The student's code, for the search for copies, and the answers that were left blank.
    answers: dict[str, str] = field(default_factory=dict)
    blank: tuple[str, ...] = ()
    # Which field of its `Transcript` is filled.
    transcript: Literal["", "notebooks", "pages"] = ""
    # The points that the hand marks were given out of.
    out_of: dict[str, float] = field(default_factory=dict)
    # Each cell's score, and the late penalty, as the history last saw them.
    logged: dict[str, float | None] = field(default_factory=dict)
    # By notebook, for those that were handed in: its path in the submission.
    paths: dict[str, str] = field(default_factory=dict)

    @property
    def is_scored(self) -> bool:
        """Whether mlgrader has ever scored the submission. If not, nbgrader may have."""
        return bool(self.fingerprint)


@dataclass(frozen=True)
class Transcript:
    """The cells as they ran, with their outputs. It is large, and only pages need it."""

    notebooks: tuple[GradedNotebook, ...] = ()
    # Format 1 kept only the finished page. By notebook: HTML, a cell's name, HTML, and so on.
    pages: dict[str, tuple[str, ...]] = field(default_factory=dict)


def as_stored(result: Result) -> tuple[Record, Transcript]:
    """The marks go in the record alone."""
    marks, work, blank = {}, {}, []
    for notebook in result.notebooks:
        digests = _work_digests(notebook)
        for mark in notebook.marks:
            marks[cell_key(notebook.name, mark.name)] = mark
            work[cell_key(notebook.name, mark.name)] = digests[mark.name]
        for placed in (cell.placed for cell in notebook.cells):
            if placed.slot and placed.slot.role == "answer" and not placed.changed:
                blank.append(cell_key(notebook.name, placed.slot.released.grade_id))
    record = Record(notes=result.notes, flags=result.flags, marks=marks, work=work)
    record = replace(record, answers=_code_answers(result), blank=tuple(blank))
    unmarked = result.with_marks(lambda notebook, cell: None)
    paths = {each.name: each.path for each in result.notebooks if each.was_submitted}
    return replace(record, transcript="notebooks", paths=paths), Transcript(unmarked.notebooks)


def _code_answers(result: Result) -> dict[str, str]:
    return {
        cell_key(notebook.name, slot.released.grade_id): placed.cell.source[:_MAX_ANSWER]
        for notebook in result.notebooks
        for placed in (cell.placed for cell in notebook.cells)
        if (slot := placed.slot) and slot.role == "answer" and placed.cell.kind == "code"
        if placed.cell.source != slot.released.source
    }


def _work_digests(notebook: GradedNotebook) -> dict[str, str]:
    """For each graded cell, a digest of what a person who marks it would read.

    That is the answer at or above it with the student's cells that follow that answer. A task
    can be about anything, so it gets all of the student's work.
    """
    everything: list[Cell] = []
    current: list[Cell] = []
    parts = {}
    for cell in notebook.cells:
        slot, own = cell.placed.slot, cell.placed.cell
        if slot and slot.role == "answer":
            current = []
        if cell.placed.changed:
            current.append(own)
            everything.append(own)
        if cell.mark and slot:
            is_answered = slot.role == "answer" and squeeze(own.source) != squeeze(
                slot.released.source
            )
            parts[cell.mark.name] = (
                everything if slot.role == "given" else current,
                own.source * is_answered,
            )
    return {name: _work_digest(*part, notebook) for name, part in parts.items()}


def _work_digest(cells: Sequence[Cell], answer: str, notebook: GradedNotebook) -> str:
    """Three digests: of the text without spacing, of indents and pictures, and of the answer."""
    words = "\n".join(squeeze(cell.source) for cell in cells)
    code = (line for cell in cells if cell.kind == "code" for line in cell.source.split("\n"))
    indents = [len(line) - len(line.lstrip()) for line in code if line.strip()]
    pasted = [cell.attachments for cell in cells if cell.attachments]
    linked = [
        hashlib.sha256(picture).digest()
        for name, picture in sorted(notebook.pictures.items())
        if name not in notebook.saved and (squeeze(name) in words or quote(name) in words)
    ]
    texts = words, ascii((indents, pasted, linked)), squeeze(answer)
    return " ".join(hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts)


def is_same_work(old: Record, new: Record, key: str) -> bool:
    """Whether a hand mark that was given for `old` still fits `new`."""
    if key not in old.work or key not in old.marks:
        return True
    # Format 1 kept only the first digest.
    is_same = [a == b for a, b in zip(old.work[key].split(), new.work[key].split(), strict=False)]
    if old.submission == new.submission:
        # Only the handout has changed. That matters if it puts another answer in this cell.
        return all(is_same[2:])
    # A test can also depend on an earlier answer, or on a module.
    return all(is_same) and old.marks[key].score == new.marks[key].score
