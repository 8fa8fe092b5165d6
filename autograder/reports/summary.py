"""One result in plain text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from ..engine.results import GradedCell, Result
from ..judge.verdicts import Status, Verdict
from ..judge.wording import advise
from .text import number, printable


def explain_verdict(verdict: Verdict) -> str:
    if not verdict.failed:
        return f"All {len(verdict.cases)} cases passed."
    return "\n\n".join(dict.fromkeys(advise(verdict, case) for case in verdict.failed))


def explain_cell(cell: GradedCell) -> str:
    """Why the cell lost points, in words that the student may read."""
    mark = cell.mark
    if mark is None or mark.status is Status.PASSED:
        return ""
    if mark.score is None:
        return "To be marked by hand."
    if mark.verdict is not None:
        return printable(explain_verdict(mark.verdict))
    lines = [line for failure in cell.shown.failures for line in failure.lines()]
    is_blank = mark.status is Status.NOT_ATTEMPTED
    return printable("\n".join(lines)) or ("Not attempted." if is_blank else "The test failed.")


def marked_cells(result: Result) -> Iterator[tuple[str, GradedCell]]:
    """Each cell that has points, under a name that is unique in the assignment."""
    for notebook in result.notebooks:
        prefix = f"{notebook.name}/" if len(result.notebooks) > 1 else ""
        for cell in notebook.cells:
            if cell.mark is not None:
                exercise = cell.placed.slot and cell.placed.slot.exercise
                yield prefix + (exercise or cell.mark.name), cell


def summarise(result: Result) -> str:
    cells = dict(marked_cells(result))
    width = max(map(len, cells), default=0)
    rows, reasons = [], []
    for name, cell in cells.items():
        mark = cell.mark
        assert mark is not None
        score = "-" if mark.score is None else number(mark.score)
        status = mark.status.value if mark.status and mark.score is not None else "to mark by hand"
        rows.append(f"{name:<{width}}  {score:>5} / {number(mark.points):<4} {status}")
        if mark.score is not None and mark.status not in (Status.PASSED, Status.NOT_ATTEMPTED):
            reasons.append(f"{name}\n{textwrap.indent(explain_cell(cell), '    ')}\n")
    total = f"{'Total':<{width}}  {number(result.score):>5} / {number(result.points)}"
    notes = [f"Note: {note}" for note in dict.fromkeys((*result.notes, *result.flags_and_doubts))]
    return printable("\n".join([*reasons, *notes, *rows, total]))
