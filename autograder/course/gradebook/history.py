"""The log of changes to scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

from sqlalchemy import Connection, insert, select

from ...engine.records import Record
from ...reports.text import number
from ...scores import Line, Scores
from .tables import CHANGES, exists

LATE_PENALTY = "late penalty"


@dataclass(frozen=True)
class Change:
    student: str
    # A cell's key, or the late penalty.
    item: str
    old: float | None
    new: float | None
    reason: str

    def __str__(self) -> str:
        old, new = ("none" if score is None else number(score) for score in (self.old, self.new))
        return f"{self.item.rpartition('/')[2]} {old} -> {new} ({self.reason})"


def items_to_log(scores: Scores) -> dict[str, float | None]:
    return {**{line.key: line.score for line in scores.lines}, LATE_PENALTY: scores.penalty}


def unlogged_changes(scores: Scores, replaced: Record | None = None) -> Iterator[Change]:
    """Since the history last saw these scores. `replaced` is the old record, after a regrade."""
    before, after = scores.record.logged, items_to_log(scores)
    lines = {line.key: line for line in scores.lines}
    for item in {**before, **after} if before and scores.is_current else ():
        if before.get(item) == after.get(item):
            continue
        if item == LATE_PENALTY:
            reason = "the dates, the late policy or the score changed"
        elif item not in after:
            reason = "the exercise was removed"
        elif item not in before:
            reason = "the exercise was added"
        else:
            reason = _reason(lines[item], scores.record, replaced)
        yield Change(scores.student, item, before.get(item), after.get(item), reason)


def _reason(line: Line, record: Record, replaced: Record | None) -> str:
    mark = record.marks.get(line.key)
    if line.by_hand is not None:
        return "marked by hand"
    if replaced is None:
        if line.extra_credit:
            return "extra credit"
        return f"`mlgrader accept` for {mark.cause}" if mark and mark.cause else "marked by hand"
    if replaced.submission != record.submission:
        return "a new submission"
    if replaced.fingerprint != record.fingerprint:
        return "the tests or the points changed"
    return "graded again, with the same tests"


def log_changes(connection: Connection, assignment: str, changes: Sequence[Change]) -> None:
    common = {"assignment": assignment, "time": datetime.now(timezone.utc).replace(tzinfo=None)}
    if changes:
        connection.execute(insert(CHANGES), [{**common, **vars(change)} for change in changes])


def read_changes(connection: Connection, assignment: str) -> list[tuple[datetime, Change]]:
    if not exists(connection, CHANGES):
        return []
    query = select(CHANGES).filter_by(assignment=assignment).order_by(CHANGES.c.id)
    return [
        (row.time, Change(row.student, row.item, row.old, row.new, row.reason))
        for row in connection.execute(query)
    ]
