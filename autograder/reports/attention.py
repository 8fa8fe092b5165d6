"""What needs the instructor: tests that have no score, by cause, and flags."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..engine.causes import cure, is_about_meaning
from ..scores import Scores
from .text import count, some


@dataclass
class Unscored:
    cause: str
    # The first test's reason. The others' may name another file or value.
    reason: str
    students: list[str] = field(default_factory=list)
    tests: int = 0

    def describe(self) -> str:
        verb = "has" if self.tests == 1 else "have"
        return (
            f"{count(self.tests, 'test')} of {some(self.students)} {verb} no score: {self.reason}"
        )

    def advise(self, assignment: str) -> list[str]:
        accept = f"mlgrader accept {assignment} {shlex.quote(self.cause)}"
        if is_about_meaning(self.cause):
            return [
                f"{cure(self.cause).capitalize()}.",
                f"It decides:  {accept}",
                f"It does not: {accept} --as-passed",
            ]
        return [f"Cure: {cure(self.cause)}.", f"Or keep the scores as they fell: {accept}"]


def unscored_by_cause(everyone: Iterable[Scores]) -> list[Unscored]:
    groups: dict[str, Unscored] = {}
    for scores in everyone:
        for line in scores.lines:
            if line.mark and line.mark.cause and line.score is None:
                cause = line.mark.cause
                group = groups.setdefault(cause, Unscored(cause, line.mark.doubt))
                group.tests += 1
                if scores.student not in group.students[-1:]:
                    group.students.append(scores.student)
    return sorted(groups.values(), key=lambda group: -group.tests)


def open_flags(scores: Scores) -> list[str]:
    """With each doubt that has no cause to be grouped under, until its cell is marked by hand."""
    flags = list(scores.record.flags)
    for line in scores.lines:
        if line.mark and line.mark.doubt and not line.mark.cause and line.by_hand is None:
            flags.append(f"{line.name}: {line.mark.doubt}")
    if scores.late and scores.late.seconds is None:
        flags.append("the LMS says late but not how late: put the time in timestamp.txt")
    return flags
