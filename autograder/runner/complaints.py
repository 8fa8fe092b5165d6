"""Collect a test's own stderr, which fails the test, without warnings or the student's output."""

from __future__ import annotations

import inspect
import re
import sys
import threading
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from .failures import place_of

PROCESS_EVENTS = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn"})
_MAY_START_PROGRAMS = re.compile(r"subprocess|system|popen|spawn|%%")
_WARNING = re.compile(r"^.*:\d+: \w*Warning: .*\n(?:  .*\n)?", re.M)
# These libraries write progress to stderr, perhaps at the student's request, and never a failure.
_TALKATIVE = frozenset(
    """absl joblib keras lightgbm matplotlib nltk numba optuna pandas scipy sklearn statsmodels
    tensorflow torch tqdm transformers xgboost""".split()  # noqa: SIM905
)
_MOST_PIECES = 100
_CELL_RUNNER = f"{__package__}.loop"


class Complaints:
    def __init__(self, folder: str, is_instructors: Callable[[str], bool]) -> None:
        self._folder = folder
        self._is_instructors = is_instructors
        self._pieces: list[str] | None = None
        self._unit_results: list[Any] = []
        self._thread_errors: list[BaseException] = []
        self._has_started_program = self._is_listening = False

    def expect(self, instructors_source: str) -> None:
        """Watch for new programs only if this source may start one, as the hook slows all code."""
        if not self._is_listening and _MAY_START_PROGRAMS.search(instructors_source):
            self._is_listening = True
            sys.addaudithook(self._on_event)

    def begin(self) -> None:
        self._pieces, self._unit_results, self._has_started_program = [], [], False
        self._thread_errors = []

    def end(self) -> tuple[str, list[BaseException]]:
        """What the test wrote to stderr, and the errors of its threads and its unittest tests."""
        text, self._pieces = "".join(self._pieces or ()), None
        errors: list[BaseException] = [
            AssertionError(f"{case} failed: {report.strip().splitlines()[-1]}")
            for result in self._unit_results
            for case, report in (*result.failures, *result.errors)
        ]
        return _WARNING.sub("", text), self._thread_errors + errors

    def from_python(self, text: str) -> None:
        if self._pieces is not None and self._test_is_speaking():
            self.add(text)

    def from_thread(self, failed: threading.ExceptHookArgs) -> None:
        threading.__excepthook__(failed)
        frames = (frame for frame, _ in traceback.walk_tb(failed.exc_traceback))
        first = next((frame for frame in frames if place_of(frame, self._folder)), None)
        if failed.exc_value and first and self._is_instructors(first.f_code.co_filename):
            self._thread_errors.append(failed.exc_value)

    def from_programs(self, text: str) -> None:
        if self._has_started_program:
            self.add(text)

    def add(self, text: str) -> None:
        if text and self._pieces is not None and len(self._pieces) < _MOST_PIECES:
            self._pieces.append(text)

    def _on_event(self, event: str, arguments: object) -> None:
        if event in PROCESS_EVENTS and self._pieces is not None:
            self._has_started_program |= self._test_is_speaking()

    def _test_is_speaking(self) -> bool:
        frame, is_test, unit_result = inspect.currentframe(), False, None
        was_logging = False
        # Stop at the runner's loop: the frames beyond it only started this process.
        while frame is not None and frame.f_globals.get("__name__") != _CELL_RUNNER:
            module = frame.f_globals.get("__name__", "")
            if module.endswith("warnings") or module.partition(".")[0] in _TALKATIVE:
                return False
            # Ignore a library's logging: whether it shows depends on the level that the student
            # set.
            if module != "logging" and was_logging and not place_of(frame, self._folder):
                return False
            was_logging = module == "logging"
            if place_of(frame, self._folder) is not None:
                if not self._is_instructors(frame.f_code.co_filename):
                    return False
                is_test = True
            # %%bash copies its program's stderr in a thread of its own.
            is_test |= module == "IPython.core.magics.script"
            if module == "unittest.runner" and not is_test:
                unit_result = _result_in(frame) or unit_result
            frame = frame.f_back
        if is_test and unit_result is not None:
            # unittest writes to stderr and raises nothing, pass or fail, so `end` reads its result.
            if unit_result not in self._unit_results:
                self._unit_results.append(unit_result)
            return False
        return is_test


def _result_in(frame: FrameType) -> Any:
    return frame.f_locals.get("result") if frame.f_code.co_name == "run" else None
