"""Turn a cell's run, or the judge's verdict, into a mark."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial

from ..judge.session import OVER_LIMIT
from ..judge.verdicts import Status, Verdict
from ..notebook.cells import Placed
from ..wire.messages import CellRun
from .results import Mark

_STATUS_OF_ERROR = {
    "AssertionError": Status.WRONG,
    "NotImplementedError": Status.NOT_ATTEMPTED,
    OVER_LIMIT: Status.OVER_LIMIT,
}


def mark_cell(
    placed: Placed, run: CellRun, verdicts: Mapping[str, Verdict], ignored_stderr: str
) -> Mark | None:
    slot = placed.slot
    if slot is None or slot.points is None or slot.released.grade_id is None:
        return None
    mark = partial(Mark, slot.released.grade_id, slot.points)
    if slot.role == "check":
        verdict = verdicts[slot.released.grade_id.removeprefix("test_")]
        # The gradebook has the last word on what an exercise is worth.
        score = slot.points * verdict.score / verdict.points if verdict.failed else slot.points
        return mark(round(score, 4), verdict.status, verdict=verdict)
    if slot.role == "answer" and not placed.changed:
        return mark(0.0, Status.NOT_ATTEMPTED)
    if slot.role != "test":
        return mark(None)
    if run.tampered:
        return mark(None, doubt=f"the student's code replaced {', '.join(run.tampered)}")
    if run.failures:
        return mark(0.0, _STATUS_OF_ERROR.get(run.failures[0].kind, Status.CRASHED))
    is_ignored = ignored_stderr and re.search(ignored_stderr, run.complaint)
    if run.value is False or (run.complaint and not is_ignored):
        return mark(0.0, Status.WRONG)
    if run.value is None or run.value is True:
        return mark(slot.points, Status.PASSED)
    if not 0 <= run.value <= slot.points * (1 + 1e-9):
        return mark(None, doubt=f"the test gave {run.value:g}, not a score up to {slot.points:g}")
    is_full = run.value >= slot.points * (1 - 1e-9)
    return mark(slot.points, Status.PASSED) if is_full else mark(run.value, Status.WRONG)
