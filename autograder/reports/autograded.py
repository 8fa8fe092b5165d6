"""The graded notebook, as nbgrader's formgrader shows it to the instructor."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from ..engine.records import cell_key
from ..engine.results import GradedCell, GradedNotebook, Mark
from ..notebook.handouts import Handout
from ..scores import Scores
from ..wire.messages import JSON_TYPES, Output
from .markup import images_as_markdown, sanitise
from .remarks import lateness
from .summary import explain_verdict
from .text import one_line, printable

# The formgrader renders HTML in markdown, scripts included. A space makes a tag into text, and
# changes nothing in a formula such as $a<b$.
_TAG = re.compile(r"<(?!/?(?:b|br|code|em|hr|i|li|ol|p|strong|sub|sup|u|ul)/?>)(?=[A-Za-z/!?])")


def autograded_notebook(
    handout: Handout, notebook: GradedNotebook, scores: Scores, stamp: str
) -> bytes:
    """`stamp` goes in its metadata, to tell later what it was made from."""
    cells = [_cell(handout, cell, scores, number) for number, cell in enumerate(notebook.cells, 1)]
    if text := banner(scores):
        cells.insert(0, {"cell_type": "markdown", "id": "banner", "metadata": {}, "source": text})
    metadata = {**handout.metadata, "mlgrader": stamp}
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document).encode()


def banner(scores: Scores) -> str:
    """What a marker should know, and the formgrader has no place for."""
    if scores.record.held:
        reason = _TAG.sub("< ", one_line(scores.record.held))
        return f"**Held, with no score.** Below is what was graded before.\n\n    {reason}"
    if scores.late:
        return f"**This is {lateness(scores.late)}.** Any penalty comes off the total."
    return ""


def _cell(handout: Handout, graded: GradedCell, scores: Scores, number: int) -> dict[str, Any]:
    placed = handout.reworded(graded.placed)
    cell = {
        "cell_type": placed.cell.kind,
        "id": f"cell-{number}",
        "metadata": placed.slot.metadata if placed.slot else {},
        "source": placed.cell.source,
    }
    if placed.cell.kind == "code":
        count = number if placed.run_as else None
        name = placed.slot.released.grade_id if placed.slot else None
        mark = scores.record.marks.get(cell_key(handout.name, name)) if name else None
        return {**cell, "execution_count": count, "outputs": list(_outputs(graded, mark, number))}
    if placed.changed:
        cell["source"] = _TAG.sub("< ", images_as_markdown(placed.cell.source))
    return {**cell, "attachments": placed.cell.attachments} if placed.cell.attachments else cell


def _outputs(graded: GradedCell, mark: Mark | None, number: int) -> Iterator[dict[str, Any]]:
    if mark and mark.verdict:
        yield _output(Output("stdout", {"text/plain": explain_verdict(mark.verdict)}), number)
    for output in graded.run.outputs:
        yield _output(output, number)
    for failure in graded.run.failures:
        kind, message = printable(failure.kind), printable(failure.message)
        lines = list(map(printable, failure.lines()))
        yield {"output_type": "error", "ename": kind, "evalue": message, "traceback": lines}


def _output(output: Output, number: int) -> dict[str, Any]:
    data: dict[str, Any] = {**output.data, "text/plain": printable(output.data["text/plain"])}
    if output.kind in ("stdout", "stderr"):
        return {"output_type": "stream", "name": output.kind, "text": data["text/plain"]}
    if "text/html" in data:
        data["text/html"] = str(sanitise(data["text/html"]))
    for mime in ("text/markdown", "text/latex"):
        if mime in data:
            data[mime] = _TAG.sub("< ", printable(data[mime]))
    if svg := data.pop("image/svg+xml", None):
        # The formgrader would put it in its own page, where its scripts could run.
        data["text/html"] = f'<img alt="A plot" src="data:image/svg+xml;base64,{svg}">'
    for mime in data.keys() & JSON_TYPES:
        with contextlib.suppress(ValueError, RecursionError):
            data[mime] = json.loads(data.pop(mime), parse_constant=lambda name: None)
    if output.kind == "display":
        return {"output_type": "display_data", "data": data, "metadata": {}}
    return {
        "output_type": "execute_result",
        "data": data,
        "metadata": {},
        "execution_count": number,
    }
