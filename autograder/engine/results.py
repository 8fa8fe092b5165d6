"""What grading a submission gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..judge.verdicts import Status, Verdict
from ..notebook.cells import Placed
from ..wire.messages import CellRun


@dataclass(frozen=True)
class Mark:
    """The automatic grade of one cell. A score of None is left to a person."""

    name: str
    points: float
    score: float | None
    status: Status | None = None
    # Why a test that should have decided did not. For the instructor.
    doubt: str = ""
    verdict: Verdict | None = None
    # The doubt is about the host, so grading again may clear it.
    is_hosts_fault: bool = False

    def doubted(self, fault_of_host: str) -> Mark:
        return replace(self, score=None, doubt=fault_of_host, is_hosts_fault=True)


@dataclass(frozen=True)
class GradedCell:
    placed: Placed
    run: CellRun
    # The part of the run that the student may see.
    shown: CellRun
    mark: Mark | None


@dataclass(frozen=True)
class GradedNotebook:
    name: str
    cells: tuple[GradedCell, ...]
    was_submitted: bool = True

    @property
    def marks(self) -> list[Mark]:
        return [cell.mark for cell in self.cells if cell.mark is not None]


@dataclass(frozen=True)
class Result:
    notebooks: tuple[GradedNotebook, ...]
    # What was repaired. The student sees these too.
    notes: tuple[str, ...] = ()
    # What the instructor should look at, besides any doubtful marks.
    alerts: tuple[str, ...] = ()

    @property
    def marks(self) -> Iterator[Mark]:
        return (mark for notebook in self.notebooks for mark in notebook.marks)

    @property
    def score(self) -> float:
        return round(sum(mark.score or 0 for mark in self.marks), 6)

    @property
    def points(self) -> float:
        return sum(mark.points for mark in self.marks)

    @property
    def flags(self) -> list[str]:
        return [*self.alerts, *(f"{mark.name}: {mark.doubt}" for mark in self.marks if mark.doubt)]
