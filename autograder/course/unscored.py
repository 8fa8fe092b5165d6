"""The tests of a class that have no score, grouped by cause."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..engine.causes import cure, is_about_meaning
from ..reports.text import count, some
from .recorder import Recorder


@dataclass
class Unscored:
    cause: str
    # That of the first test. Others may name another file or value.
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


def unscored_by_cause(recorder: Recorder, students: Iterable[str]) -> list[Unscored]:
    groups: dict[str, Unscored] = {}
    for student in students:
        for key, finding in recorder.records[student].cells.items():
            if "cause" in finding and recorder.is_unscored(student, key):
                cause = finding["cause"]
                group = groups.setdefault(cause, Unscored(cause, finding["doubt"]))
                group.tests += 1
                group.students += [student] * (group.students[-1:] != [student])
    return sorted(groups.values(), key=lambda group: -group.tests)
