"""The one place where a stored result, the hand marks and the late policy become scores.

Every page, file and message about a class takes its numbers from a `Scores`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import starmap

from .engine.assignment import Assignment
from .engine.causes import Rulings
from .engine.records import Record, cell_key
from .engine.results import Mark

NO_RESPONSE = "No response."


class State(Enum):
    """Whether a submission's total is final, and if not, why not."""

    FINAL = "final"
    TO_MARK = "has answers to mark by hand"
    CHANGED = "the submission or the tests changed after grading"
    OVERWRITTEN = "the gradebook holds other scores than mlgrader gave; run `mlgrader grade`"
    HELD = "held"
    NOT_GRADED = "not graded yet"
    NOT_SUBMITTED = "not submitted"


@dataclass(frozen=True)
class Entry:
    """What nbgrader's tables hold for one cell of a submission."""

    automatic: float | None = None
    by_hand: float | None = None
    extra_credit: float | None = None
    # nbgrader's `needs_manual_grade`. Beside a hand mark, it means that the mark is out of date.
    needs_marking: bool = False
    automatic_comment: str | None = None
    comment_by_hand: str | None = None


@dataclass(frozen=True)
class Late:
    """How late a submission is."""

    # None where the LMS says only that it is late.
    seconds: float | None
    # What comes off each notebook.
    penalties: Callable[[list[Sheet]], list[float]] = field(repr=False, compare=False)


@dataclass(frozen=True)
class Line:
    """One cell's score. A cell that only takes a comment has no points."""

    key: str
    name: str
    # Its name in tables.
    label: str
    points: float | None
    # The engine's mark, after any ruling. None if mlgrader has not graded this cell.
    mark: Mark | None
    automatic: float | None
    by_hand: float | None
    extra_credit: float
    comment: str
    has_comment_by_hand: bool
    # The answer or its points have changed since it was marked by hand.
    must_be_marked_again: bool

    @property
    def earned(self) -> float | None:
        """Without extra credit."""
        return self.automatic if self.by_hand is None else self.by_hand

    @property
    def score(self) -> float | None:
        return None if self.earned is None else round(self.earned + self.extra_credit, 6)

    @property
    def is_overridden(self) -> bool:
        return self.automatic is not None and self.by_hand not in (None, self.automatic)

    @property
    def needs_marking(self) -> bool:
        return self.points is not None and (self.score is None or self.must_be_marked_again)


@dataclass(frozen=True)
class Sheet:
    """One notebook's lines, by cell name. Its total is after the penalty."""

    lines: dict[str, Line]
    penalty: float = 0

    @property
    def graded(self) -> list[Line]:
        return [line for line in self.lines.values() if line.points is not None]

    @property
    def points(self) -> float:
        return sum(line.points or 0 for line in self.graded)

    @property
    def total(self) -> float:
        return round(sum(line.score or 0 for line in self.graded) - self.penalty, 6)


@dataclass(frozen=True)
class Scores:
    """Where one student stands on one assignment."""

    student: str
    state: State
    record: Record = field(default_factory=Record)
    # By notebook. Empty for a submission that has no score.
    sheets: dict[str, Sheet] = field(default_factory=dict)
    late: Late | None = None

    @property
    def status(self) -> str:
        return f"held: {self.record.held}" if self.state is State.HELD else self.state.value

    @property
    def is_current(self) -> bool:
        """Whether its lines are those of today's submission and tests."""
        return self.state in (State.FINAL, State.TO_MARK)

    @property
    def lines(self) -> Iterator[Line]:
        """Those that have points."""
        return (line for sheet in self.sheets.values() for line in sheet.graded)

    @property
    def penalty(self) -> float:
        return round(sum(sheet.penalty for sheet in self.sheets.values()), 6)

    @property
    def total(self) -> float:
        """So far: a cell without a score adds nothing."""
        return round(sum(sheet.total for sheet in self.sheets.values()), 6)

    @property
    def final_total(self) -> float | None:
        return self.total if self.state is State.FINAL else None


def derive(
    assignment: Assignment,
    student: str,
    record: Record,
    entries: Mapping[str, Entry],
    rulings: Rulings,
    late: Late | None,
    *,
    has_changed: bool,
) -> Scores:
    """`entries` are by cell key. `has_changed` if the record is of other files or tests."""
    if record.held:
        return Scores(student, State.HELD, record)
    sheets = {}
    for handout in assignment.handouts:
        lines = {}
        for slot in handout.slots:
            if slot.takes_marks and (name := slot.released.grade_id):
                key, label = cell_key(handout.name, name), assignment.label(handout, slot)
                entry = entries.get(key, Entry())
                lines[name] = _line(key, name, label, slot.points, record, entry, rulings)
        sheets[handout.name] = Sheet(lines)
    if late:
        pairs = zip(sheets.items(), late.penalties(list(sheets.values())), strict=True)
        sheets = {name: replace(sheet, penalty=penalty) for (name, sheet), penalty in pairs}
    scores = Scores(student, State.FINAL, record, sheets, late)
    return replace(scores, state=_state(scores, has_changed))


def unless_overwritten(scores: Scores, entries: Mapping[str, Entry]) -> Scores:
    """For a reader, which cannot put right the copy of the scores that the formgrader shows."""
    copies = ((line.automatic, entries.get(line.key, Entry()).automatic) for line in scores.lines)
    is_overwritten = scores.is_current and not all(starmap(_is_same, copies))
    return replace(scores, state=State.OVERWRITTEN) if is_overwritten else scores


def _line(
    key: str,
    name: str,
    label: str,
    points: float | None,
    record: Record,
    entry: Entry,
    rulings: Rulings,
) -> Line:
    mark = record.marks.get(key)
    # A mark out of other points than today's says nothing until the notebook is graded again.
    mark = mark.ruled(rulings) if mark and mark.points == points else None
    if record.is_scored:
        automatic = mark.score if mark else None
        comment = NO_RESPONSE if key in record.blank else ""
    else:
        automatic, comment = entry.automatic, entry.automatic_comment or ""
    is_out_of_others = _is_out_of_other_points(entry.by_hand, record.out_of.get(key), points)
    return Line(
        key=key,
        name=name,
        label=label,
        points=points,
        mark=mark,
        automatic=automatic,
        by_hand=entry.by_hand,
        extra_credit=entry.extra_credit or 0,
        comment=comment if entry.comment_by_hand is None else entry.comment_by_hand,
        has_comment_by_hand=bool(entry.comment_by_hand),
        must_be_marked_again=entry.by_hand is not None
        and (entry.needs_marking or is_out_of_others),
    )


def _is_out_of_other_points(score: float | None, then: float | None, now: float | None) -> bool:
    """A zero is a zero out of any points."""
    return bool(score) and (then not in (None, now) or (score or 0) > (now or 0) + 1e-9)


def _is_same(ours: float | None, stored: float | None) -> bool:
    """Some databases keep only single precision."""
    if ours is None or stored is None:
        return ours is stored
    return math.isclose(ours, stored, rel_tol=1e-5)


def _state(scores: Scores, has_changed: bool) -> State:
    record, lines = scores.record, list(scores.lines)
    if not record.is_scored:
        # With no fingerprint, other points are the only change to the tests that can be seen.
        has_changed |= any(
            _is_out_of_other_points(line.automatic, record.out_of.get(line.key), line.points)
            for line in lines
        )
    if has_changed:
        return State.CHANGED
    return State.TO_MARK if any(line.needs_marking for line in lines) else State.FINAL
