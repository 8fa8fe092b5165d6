"""Draw feedback/ and autograded/ again where they are missing, stale or not ours."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...engine.folder import with_handout_files
from ...engine.records import Record, Transcript
from ...errors import Held
from ...notebook.locating import is_notebook
from ...reports.autograded import autograded_notebook, banner
from ...reports.feedback import draw_page
from ...reports.pages import templates_digest
from ...sandbox.files import Files, overlay
from ...scores import Scores, State
from ..staging import Staging, remove
from .ledger import Ledger
from .submissions import HandedIn, exchange_files

_STAMP = "\n<!-- mlgrader {} -->\n"
_STAMP_LENGTH = len(_STAMP.format("0" * 24))


@dataclass(frozen=True)
class Fresh:
    """A result that has just been made, and so need not be read back."""

    handed_in: HandedIn
    record: Record
    transcript: Transcript
    # The transcript as it is stored.
    packed: bytes


def feedback_pages(ledger: Ledger, scores: Scores, transcript: Transcript) -> Files:
    """By file name. Each ends in a stamp: a digest of itself and of all that it was drawn from."""
    basis, pages = _basis_of_pages(ledger, scores), {}
    for handout in ledger.assignment.handouts:
        page = draw_page(ledger.assignment, handout, scores, transcript).encode()
        pages[f"{handout.name}.html"] = page + _page_stamp(basis, page)
    return pages


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:24]


def _page_stamp(basis: bytes, page: bytes) -> bytes:
    return _STAMP.format(_digest(basis, page)).encode()


def _basis_of_pages(ledger: Ledger, scores: Scores) -> bytes:
    record = scores.record
    graded = record.submission, record.fingerprint, record.transcript, scores.status
    drawn = ledger.assignment.wording, templates_digest()
    return ascii((scores.student, graded, scores.sheets, scores.late, drawn)).encode()


class Publisher:
    """Use one inside `Gradebook.locked`."""

    def __init__(self, ledger: Ledger) -> None:
        # Also draw the pages that a student lacks because the work is held or nbgrader graded it.
        self.is_handing_out = False
        # Those whose page was replaced because mlgrader had not drawn it.
        self.had_foreign_pages: list[str] = []
        self._ledger = ledger
        self._assignment = ledger.assignment
        course = ledger.course
        self._folder = partial(course.folder, assignment=ledger.assignment.name)
        self._mode = int(str(course.autograde.permissions), 8)

    def publish(self, everyone: Iterable[Scores], fresh: Mapping[str, Fresh]) -> None:
        with Staging(self._ledger.course) as staging:
            for scores in everyone:
                student = scores.student
                new = fresh.get(student)
                handed_in, transcript = (new.handed_in, new.transcript) if new else (None, None)
                needs_pages = student in fresh or self._needs_pages(scores)
                needs_notebooks = student in fresh or self._needs_notebooks(scores)
                if transcript is None and (needs_pages or needs_notebooks):
                    with self._ledger.book.reading() as connection:
                        transcript = self._ledger.transcript(connection, student)
                if transcript and needs_pages:
                    self._stage_pages(staging, scores, transcript)
                if transcript and needs_notebooks:
                    self._stage_notebooks(staging, scores, transcript, handed_in)
                if scores.state is State.NOT_SUBMITTED:
                    self._remove_own_pages(student)
            staging.publish()

    def _pages_of(self, student: str) -> list[Path]:
        folder = self._folder("feedback", student=student)
        return [folder / f"{handout.name}.html" for handout in self._assignment.handouts]

    def _needs_pages(self, scores: Scores) -> bool:
        if scores.state in (State.NOT_GRADED, State.NOT_SUBMITTED):
            return False
        if self.is_handing_out:
            return True
        pages = list(map(_read, self._pages_of(scores.student)))
        if not (scores.record.is_scored or any(map(_is_stamped, pages))):
            # Without a result of ours, nbgrader's page is all the feedback that there is.
            return False
        if any(page and not _is_stamped(page) for page in pages):
            self.had_foreign_pages += [scores.student] * (scores.record.transcript != "pages")
        basis = _basis_of_pages(self._ledger, scores)
        folder = self._folder("feedback", student=scores.student)
        return not (
            all(page.endswith(_page_stamp(basis, page[:-_STAMP_LENGTH])) for page in pages)
            and all((folder / name).exists() for name in scores.record.exchange_files)
        )

    def _stage_pages(self, staging: Staging, scores: Scores, transcript: Transcript) -> None:
        pages = feedback_pages(self._ledger, scores, transcript)
        exchange = scores.record.exchange_files
        if scores.state is State.HELD or not exchange:
            # The page must be found under the secret of the attempt that is in submitted/.
            newest: Files = {}
            with contextlib.suppress(Held):
                newest = self._ledger.handed_in(scores.student).files
            if "submission_secret.txt" in newest or not exchange:
                exchange = exchange_files(newest)
        # `nbgrader fetch_feedback` asks for each page by the name that its notebook came under.
        aliases = {
            f"{path.removesuffix('.ipynb')}.html": pages[f"{name}.html"]
            for name, path in scores.record.paths.items()
            if path.endswith(".ipynb") and "/" not in path and f"{name}.html" in pages
        }
        files = aliases | pages | {name: text.encode() for name, text in exchange.items()}
        staging.folder(self._folder("feedback", student=scores.student), files)

    def _remove_own_pages(self, student: str) -> None:
        if any(_is_stamped(_read(page)) for page in self._pages_of(student)):
            remove(self._folder("feedback", student=student))

    def _notebooks_stamp(self, scores: Scores) -> str:
        record = scores.record
        basis = record.submission, record.fingerprint, banner(scores), self._assignment.wording
        return _digest(ascii(basis).encode())

    def _needs_notebooks(self, scores: Scores) -> bool:
        folder = self._folder("autograded", student=scores.student)
        stamp = self._notebooks_stamp(scores).encode()
        names = scores.record.paths.keys() & {each.name for each in self._assignment.handouts}
        return scores.record.transcript == "notebooks" and not all(
            stamp in _read(folder / f"{name}.ipynb") for name in names
        )

    def _stage_notebooks(
        self, staging: Staging, scores: Scores, transcript: Transcript, handed_in: HandedIn | None
    ) -> None:
        handouts = {handout.name: handout for handout in self._assignment.handouts}
        stamp, folder = (
            self._notebooks_stamp(scores),
            self._folder("autograded", student=scores.student),
        )
        notebooks = {
            f"{each.name}.ipynb": autograded_notebook(handouts[each.name], each, scores, stamp)
            for each in transcript.notebooks
            if each.was_submitted and each.name in handouts
        }
        with contextlib.suppress(Held):
            handed_in = handed_in or self._ledger.handed_in(scores.student)
        own: Files = {}
        if handed_in and handed_in.digest == scores.record.submission:
            own = {name: data for name, data in handed_in.files.items() if not is_notebook(name)}
        elif folder.is_dir():
            # The other files that were graded are no longer in submitted/, so these copies stay.
            for name, content in notebooks.items():
                staging.file(folder / name, content, self._mode)
            return
        for notebook in transcript.notebooks:
            own = overlay(own, notebook.pictures | notebook.saved)
        exchange = {name: text.encode() for name, text in scores.record.exchange_files.items()}
        files = overlay(with_handout_files(self._assignment, own), notebooks | exchange)
        staging.folder(folder, files, self._mode)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _is_stamped(page: bytes) -> bool:
    return page[-_STAMP_LENGTH:].startswith(b"\n<!-- mlgrader ")
