"""A student's feedback page.

The page is drawn once, with gaps for its marks. Those are filled from the gradebook, and filled
again when a mark is entered by hand, with no need to run the notebook again.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, unquote

from markupsafe import Markup

from ..engine.assignment import Assignment
from ..engine.results import GradedCell, GradedNotebook
from ..judge.verdicts import Status
from ..notebook.cells import Cell
from ..wire.messages import CHART_TYPES, IMAGE_TYPES, Output
from . import markup
from .pages import template

# No student can forge one: their text is escaped, and their HTML loses its comments.
_GAP = re.compile(r"<!--gap ([^ >]+)-->.*?<!--end-->", re.S)
_MAX_FORMATTED_PAGE = 500_000
# A cell can link to one file any number of times.
_MAX_LINKED_BYTES = 40 * 2**20
_IMAGE_SUBTYPES = {".jpg": "jpeg", ".svg": "svg+xml"}


@dataclass(frozen=True)
class Entry:
    """One cell's line in the gradebook. A cell that only takes a comment has no points."""

    points: float | None
    # None until it is graded.
    score: float | None
    comment: str = ""
    is_manual: bool = False
    needs_review: bool = False


@dataclass(frozen=True)
class Sheet:
    """A notebook's lines in the gradebook."""

    entries: dict[str, Entry]
    penalty: float = 0

    @property
    def graded(self) -> dict[str, Entry]:
        return {name: entry for name, entry in self.entries.items() if entry.points is not None}

    @property
    def points(self) -> float:
        return sum(entry.points or 0 for entry in self.entries.values())

    @property
    def score(self) -> float:
        return sum(entry.score or 0 for entry in self.entries.values()) - self.penalty

    @property
    def pending(self) -> float:
        return sum(entry.points or 0 for entry in self.entries.values() if entry.score is None)


def draw_page(
    assignment: Assignment, student: str, notebook: GradedNotebook, notes: Sequence[str]
) -> str:
    blocks, room = [], _MAX_FORMATTED_PAGE
    album = _Album(assignment.files | notebook.pictures)
    for number, cell in enumerate(notebook.cells, 1):
        room -= len(cell.placed.cell.source)
        blocks.append(_block(album, cell, number, is_formatted=room > 0))
    title = (
        assignment.name if len(assignment.handouts) == 1 else f"{assignment.name}: {notebook.name}"
    )
    if not notebook.was_submitted:
        notes, blocks = ["This notebook was not handed in."], []
    unlinked = sorted(notebook.saved.keys() & notebook.pictures.keys() - album.linked)
    saved = {name: album.data_uri(Cell("code", ""), quote(name)) for name in unlinked}
    page = template("feedback.html")
    return page.render(title=title, student=student, notes=notes, cells=blocks, saved=saved)


def fill_page(page: str, sheet: Sheet) -> str:
    macros: Any = template("marks.html").module

    def fill(gap: re.Match[str]) -> str:
        if gap[1] == "*":
            content = macros.summary(sheet)
        else:
            entry = sheet.entries.get(unquote(gap[1]))
            content = macros.mark(entry, markup.markdown(entry.comment)) if entry else ""
        return f"<!--gap {gap[1]}-->{content}<!--end-->"

    return _GAP.sub(fill, page)


def _block(
    album: _Album, cell: GradedCell, number: int, *, is_formatted: bool
) -> Mapping[str, object]:
    slot, mark = cell.placed.slot, cell.mark
    content = slot.released if slot and slot.is_locked else cell.placed.cell
    image = partial(album.data_uri, content)
    if not is_formatted or content.kind == "raw":
        source = markup.preformatted(content.source)
    elif content.kind == "code":
        source = markup.code(content.source)
    else:
        source = markup.markdown(content.source, trusted=not cell.placed.changed, image=image)
    name = slot.released.grade_id if slot and (mark or slot.role == "answer") else None
    return {
        "number": number,
        "is_code": content.kind == "code",
        "role": slot.role if slot else "plain",
        "name": name,
        "gap": quote(name or "", safe=""),
        "source": source,
        "is_skipped": bool(slot and slot.role == "explore" and cell.placed.run_as is None),
        "has_hidden_tests": bool(slot and slot.role == "test" and slot.hidden_lines),
        "outputs": [_output(output, image) for output in cell.shown.outputs],
        "failures": ["\n".join(failure.lines()) for failure in cell.shown.failures],
        "verdict": mark.verdict if mark else None,
        "is_blank": bool(mark and mark.status is Status.NOT_ATTEMPTED),
    }


def _output(output: Output, image: Callable[[str], str | None]) -> Markup:
    data = output.data
    for mime in IMAGE_TYPES:
        if mime in data:
            return Markup('<img alt="A plot" src="data:{};base64,{}">').format(mime, data[mime])
    if not data.keys().isdisjoint(CHART_TYPES):
        return Markup('<p class="faint">An interactive chart. It needs Jupyter to be drawn.</p>')
    if data.get("text/html"):
        return markup.sanitise(data["text/html"], image)
    if "text/markdown" in data:
        return markup.markdown(data["text/markdown"], image=image)
    if "text/latex" in data:
        return markup.latex(data["text/latex"])
    return markup.preformatted(data["text/plain"])


class _Album:
    """The pictures that one page may show."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.linked: set[str] = set()
        self._files = files
        self._room = _MAX_LINKED_BYTES

    def data_uri(self, cell: Cell, link: str) -> str | None:
        name = unquote(link).removeprefix("./")
        if name in self._files:
            self.linked.add(name)
            ending = PurePosixPath(name).suffix.lower()
            mime = f"image/{_IMAGE_SUBTYPES.get(ending, ending[1:])}"
            bundle = {mime: base64.b64encode(self._files[name]).decode()} if self._room > 0 else {}
        else:
            bundle = cell.attachments.get(name.removeprefix("attachment:"), {})
        for mime, content in bundle.items():
            self._room -= len(content)
            return f"data:{mime};base64,{content}" if self._room > 0 else None
        return None
