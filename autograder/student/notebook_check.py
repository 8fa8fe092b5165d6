"""The cell under each answer: the public tests of one exercise, on the live notebook."""

from __future__ import annotations

import contextlib
import importlib
import linecache
import os
import sys
from collections.abc import Iterator

from ..judge.judging import judge
from ..runner.own_modules import own_modules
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
    suite = load_release().suite.only([name])
    if not suite.exercises:
        raise ValueError(f"There is no exercise {name!r} in this assignment.")
    with _modules_as_saved() if suite.exercises[0].module else contextlib.nullcontext():
        [verdict] = judge(suite, DirectStudent(vars(sys.modules["__main__"])))
    if verdict.failed:
        raise NotYetRight(verdict.public_report)
    print(verdict.public_report)
    return None


@contextlib.contextmanager
def _modules_as_saved() -> Iterator[None]:
    """The notebook may hold a module as it was before the student's last edit."""
    loaded = {name: sys.modules.pop(name) for name in own_modules(os.getcwd())}
    importlib.invalidate_caches()
    linecache.checkcache()
    was_off, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = was_off
        for name in own_modules(os.getcwd()):
            del sys.modules[name]
        sys.modules.update(loaded)
