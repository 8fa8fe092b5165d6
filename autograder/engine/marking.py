"""Turn a cell's run, or the judge's verdict, into a mark."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from ..judge.session import OVER_LIMIT
from ..judge.verdicts import Status, Verdict
from ..notebook.cells import Placed
from ..wire.messages import CellRun
from .results import Mark

_STATUS_OF_ERROR = {"AssertionError": Status.WRONG, "NotImplementedError": Status.NOT_ATTEMPTED}


def mark_cell(placed: Placed, run: CellRun, verdicts: Mapping[str, Verdict]) -> Mark | None:
    slot = placed.slot
    if slot is None or slot.points is None or slot.released.grade_id is None:
        return None
    mark = partial(Mark, slot.released.grade_id, slot.points)
    if slot.role == "check":
        verdict = verdicts[slot.exercise]
        # The gradebook has the last word on what an exercise is worth.
        score = slot.points * verdict.score / verdict.points if verdict.failed else slot.points
        return mark(round(score, 4), verdict.status, verdict=verdict)
    if slot.role == "answer" and not placed.changed:
        return mark(0.0, Status.NOT_ATTEMPTED)
    if slot.role != "test":
        return mark(None)
    if run.failures:
        kind = run.failures[0].kind
        elsewise = Status.OVER_LIMIT if kind.startswith(OVER_LIMIT) else Status.CRASHED
        return mark(0.0, _STATUS_OF_ERROR.get(kind, elsewise))
    if run.tampered:
        return mark(None, doubt=f"the student's code replaced {', '.join(run.tampered)}")
    return mark_ending(slot.released.grade_id, slot.points, run)


def mark_ending(name: str, points: float, run: CellRun) -> Mark:
    """For an assert cell that raised nothing: its stderr fails it, and its last value decides."""
    mark = partial(Mark, name, points)
    if run.value is False or run.complaint:
        return mark(0.0, Status.WRONG)
    if run.value is None or run.value is True:
        return mark(points, Status.PASSED)
    if not 0 <= run.value <= points * (1 + 1e-9):
        doubt = f"the test gave {run.value:g}, not a score up to {points:g}"
        return mark(None, Status.WRONG, doubt)
    is_full = run.value >= points * (1 - 1e-9)
    return mark(points, Status.PASSED) if is_full else mark(run.value, Status.WRONG)
