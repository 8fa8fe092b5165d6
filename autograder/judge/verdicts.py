"""What the judge concludes. Every text but `Verdict.signature` is safe to show to the student."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Status(str, Enum):
    PASSED = "passed"
    WRONG = "wrong"
    CRASHED = "crashed"
    OVER_LIMIT = "over limit"
    NOT_ATTEMPTED = "not attempted"


@dataclass(frozen=True)
class CaseVerdict:
    name: str
    title: str
    hidden: bool
    status: Status
    points: float
    # Whether the case's public trial passed. None for a hidden case.
    passed_in_public: bool | None = None
    explanation: str = ""
    # The known mistake that the answer looks like, by name, and what to tell the student.
    mistake: str = ""
    hint: str = ""


@dataclass(frozen=True)
class Verdict:
    """The verdict on one exercise."""

    name: str
    points: float
    cases: tuple[CaseVerdict, ...]
    # A small public input on which the function fails.
    example: str = ""
    # The student's wrong helper functions, for which this exercise lost no points.
    excused: tuple[str, ...] = ()
    # Equal for students whose first wrong answer is the same. For the instructor only.
    signature: str = ""
    # The report on the public inputs, written before any hidden input was sent.
    public_report: str = ""

    @property
    def failed(self) -> tuple[CaseVerdict, ...]:
        return tuple(case for case in self.cases if case.status is not Status.PASSED)

    @property
    def status(self) -> Status:
        return self.failed[0].status if self.failed else Status.PASSED

    @property
    def score(self) -> float:
        if not self.failed:
            return self.points
        return round(sum(case.points for case in self.cases if case.status is Status.PASSED), 4)
