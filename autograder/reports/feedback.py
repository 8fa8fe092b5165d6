"""A student's feedback page, drawn from their scores and the transcript of their notebook."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping
from functools import partial
from itertools import zip_longest
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from markupsafe import Markup

from ..engine.assignment import Assignment
from ..engine.records import Transcript, cell_key
from ..engine.results import GradedCell, GradedNotebook
from ..judge.verdicts import Status
from ..notebook.cells import Cell
from ..notebook.handouts import Handout
from ..scores import Line, Scores, Sheet, State
from ..wire.messages import CHART_TYPES, IMAGE_TYPES, Output
from . import markup
from .pages import template
from .remarks import lateness

_MAX_FORMATTED_PAGE = 500_000
# A cell can link to one file any number of times.
_MAX_LINKED_BYTES = 40 * 2**20
_IMAGE_SUBTYPES = {".jpg": "jpeg", ".svg": "svg+xml"}


def draw_page(
    assignment: Assignment, handout: Handout, scores: Scores, transcript: Transcript
) -> str:
    """With only the scores, if the transcript lacks this notebook."""
    record, sheet = scores.record, scores.sheets.get(handout.name)
    notebook = next((n for n in transcript.notebooks if sheet and n.name == handout.name), None)
    notes = record.notes if sheet else ()
    cells: list[Mapping[str, object]] = []
    saved: dict[str, str | None] = {}
    if notebook and notebook.was_submitted:
        cells, saved = _cells(assignment, handout, notebook, scores)
    elif notebook:
        notes = ("This notebook was not handed in.",)
    parts = transcript.pages.get(handout.name, ()) if sheet else ()
    lines = map((sheet.lines if sheet else {}).get, parts[1::2])
    # A crash's message may quote a hidden test.
    why = "the grader failed, through no fault of yours" if record.is_grader_error else record.held
    return template("feedback.html").render(
        title=assignment.name + f": {handout.name}" * (len(assignment.handouts) > 1),
        student=scores.student,
        sheet=sheet,
        rows=_summary_rows(sheet) if sheet else [],
        held=f"It could not be graded: {why}.",
        has_changed=scores.state is State.CHANGED,
        late=lateness(scores.late) if scores.late else "",
        notes=notes,
        cells=cells,
        saved=saved,
        old_page=list(zip_longest(map(Markup, parts[::2]), lines)),
    )


def _summary_rows(sheet: Sheet) -> list[list[Line]]:
    """An exercise's answer and its check have one label, and so share a row."""
    rows: dict[str, list[Line]] = {}
    for line in sheet.lines.values():
        if line.points is not None or line.has_comment_by_hand:
            rows.setdefault(line.label, []).append(line)
    return list(rows.values())


def _cells(
    assignment: Assignment, handout: Handout, notebook: GradedNotebook, scores: Scores
) -> tuple[list[Mapping[str, object]], dict[str, str | None]]:
    """What the template shows of each cell, and the saved pictures that no cell links to."""
    blocks, room = [], _MAX_FORMATTED_PAGE
    album = _Album(assignment.files | notebook.pictures)
    for number, cell in enumerate(notebook.cells, 1):
        room -= len(cell.placed.cell.source)
        blocks.append(_block(album, handout, cell, scores, number, is_formatted=room > 0))
    unlinked = sorted(notebook.saved.keys() & notebook.pictures.keys() - album.linked)
    return blocks, {name: album.data_uri(Cell("code", ""), quote(name)) for name in unlinked}


def _block(
    album: _Album,
    handout: Handout,
    cell: GradedCell,
    scores: Scores,
    number: int,
    *,
    is_formatted: bool,
) -> Mapping[str, object]:
    placed = handout.reworded(cell.placed)
    slot = placed.slot
    name = slot.released.grade_id if slot and slot.takes_marks else None
    mark = scores.record.marks.get(cell_key(handout.name, name)) if name else None
    content = slot.released if slot and slot.is_locked else placed.cell
    image = partial(album.data_uri, content)
    if not is_formatted or content.kind == "raw":
        source = markup.preformatted(content.source)
    elif content.kind == "code":
        source = markup.code(content.source)
    else:
        source = markup.markdown(content.source, trusted=not placed.changed, image=image)
    return {
        "number": number,
        "is_code": content.kind == "code",
        "role": slot.role if slot else "plain",
        "name": name,
        "line": scores.sheets[handout.name].lines.get(name or ""),
        "source": source,
        "is_skipped": bool(slot and slot.role == "explore" and placed.run_as is None),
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
