"""The cell under each answer: the public tests of one exercise, on the live notebook."""

from __future__ import annotations

import os
import sys
from dataclasses import replace

from ..judge.judging import judge
from .direct import DirectStudent
from .release import load_release


class NotYetRight(AssertionError):
    """Jupyter shows its message without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).split("\n")


def check(name: str) -> float | None:
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        # Only the public tests are here. nbgrader would record an error as a zero, but it
        # refuses to record a score that is above the cell's points.
        return float("inf")
    suite = load_release().suite
    exercises = tuple(exercise for exercise in suite.exercises if exercise.name == name)
    if not exercises:
        raise ValueError(f"There is no exercise {name!r} in this assignment.")
    [verdict] = judge(
        replace(suite, exercises=exercises), DirectStudent(vars(sys.modules["__main__"]))
    )
    if verdict.failed:
        raise NotYetRight(verdict.public_report)
    print(verdict.public_report)
    return None
