"""Why a test has no score, and what cures it. A cause's key is what `mlgrader accept` takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

# The instructor's ruling on a cause: its tests keep the scores that they got, or count as passed.
Ruling = Literal["fell", "passed"]
Rulings = Mapping[str, Ruling]

# What the instructor can do about each kind of cause. The kind is the key up to any colon.
_CURES = {
    "path": "add it to c.MLGrader.readable if it is data for the course",
    "write": "the notebook should write in its own folder",
    "private": "these files are never opened to a notebook",
    "network": "put what it fetches in the assignment's source folder",
    "system-call": "`mlgrader doctor` says what this host's sandbox lacks",
    "package": "install it",
    "solution": "mend the test or the solution",
    "value": "say whether that value is the score, or only shown",
    "stderr": "say whether that text means failure",
}
_FOR_STUDENTS = {
    "path": "it uses a file that the grader keeps closed",
    "write": "it writes outside its own folder",
    "private": "it uses a file that the grader keeps closed",
    "network": "it uses the network, which the grader does not allow",
    "system-call": "it needs something that the grader's sandbox does not allow",
    "package": "it needs a package that the grader lacks",
    "solution": "the instructor's own solution fails it on the grader too",
}
# With these kinds of cause the test raised nothing, so a ruling may take it as passed.
_ABOUT_MEANING = ("value", "stderr")


@dataclass(frozen=True, order=True)
class Cause:
    key: str
    reason: str
    # Whether the only evidence is a try of the network by a cell that the student did not change.
    is_weak: bool = False


def kind_of(key: str) -> str:
    return key.partition(":")[0]


def cure(key: str) -> str:
    return _CURES[kind_of(key)]


def for_students(key: str) -> str:
    """The cause as students read it, with no path or value, which could come from a hidden test."""
    return _FOR_STUDENTS.get(kind_of(key), "the instructor has to look at how it ended")


def is_about_meaning(key: str) -> bool:
    return kind_of(key) in _ABOUT_MEANING


def may_clear_by_itself(key: str) -> bool:
    """Whether fixing the host or the solution could cure the cause, so that a regrade may help."""
    return bool(key) and kind_of(key) not in ("private", "write")


def ruled_score(key: str, fell: float | None, points: float, rulings: Rulings) -> float | None:
    return {"fell": fell, "passed": points, None: None}[rulings.get(key)]
