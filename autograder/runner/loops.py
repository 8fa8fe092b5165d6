"""Notice a Python loop while it runs, however it is written. A loop that is not reached is none."""

from __future__ import annotations

import dis
import inspect
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cache
from types import CodeType, FrameType
from typing import Any, NoReturn

import numpy as np

from ..wire.messages import LOOP
from .failures import place_of

# A function may call itself on a reshaped input, and a library may try a callback twice.
_MOST_CALLS = 2
_LOOPS_IN_DISGUISE = {
    inspect.unwrap(function).__code__ for function in (np.vectorize.__call__, np.apply_along_axis)
}


class Loops:
    """Traces one call. `catch` is told of the first loop in the student's own code."""

    def __init__(
        self, may_loop: Collection[str], folder: str, catch: Callable[[str], NoReturn]
    ) -> None:
        self._may_loop = {*may_loop, "<module>"}
        self._folder = folder
        self._catch = catch
        self._places: dict[CodeType, str | None] = {}

    def on_call(self, frame: FrameType, is_from_drive: bool) -> _Lines | None:
        """The tracer for a frame that is starting."""
        code, is_disguise = frame.f_code, frame.f_code in _LOOPS_IN_DISGUISE
        if not (is_disguise or self._place(frame)):
            return None
        if isinstance(frame.f_trace, _Lines):
            # A generator that goes on.
            return frame.f_trace
        callers = [each for each in _callers(frame) if self._place(each)]
        above = callers[0].f_trace if callers else None
        # The cell that started the judging, in a live notebook, is not traced.
        callers = [each for each in callers if isinstance(each.f_trace, _Lines)]
        if isinstance(above, _Lines) and above.may_loop:
            return None if is_disguise else _Lines(self, may_loop=True)
        if is_disguise:
            if is_from_drive or frame.f_back in callers[:1]:
                self.found(callers[0] if callers else None)
            return None
        if code.co_name in self._may_loop:
            return _Lines(self, may_loop=True)
        if isinstance(above, _Lines):
            # As `map`, `apply` and recursion do, with no `for`.
            above.calls[site := (callers[0].f_lasti, code)] += 1
            # One decorator's wrapper may be around several functions that call each other.
            is_wrapper = code.co_freevars and code.co_name not in code.co_freevars
            depth = 1 if is_wrapper else 1 + sum(each.f_code is code for each in callers)
            if max(above.calls[site], depth) > _MOST_CALLS:
                self.found(callers[0])
        return _Lines(self, may_loop=False)

    def found(self, frame: FrameType | None) -> NoReturn:
        self._catch(f"{LOOP}, at {self._place(frame)}, line {frame.f_lineno}" if frame else LOOP)

    def _place(self, frame: FrameType) -> str | None:
        if frame.f_code not in self._places:
            self._places[frame.f_code] = place_of(frame, self._folder)
        return self._places[frame.f_code]


class _Lines:
    """Traces one frame. Python reports a line each time that a jump goes back."""

    def __init__(self, loops: Loops, *, may_loop: bool) -> None:
        self.may_loop = may_loop
        self.calls: Counter[tuple[int, CodeType]] = Counter()
        self._loops = loops
        self._seen: set[int] = set()

    def __call__(self, frame: FrameType, event: str, argument: object) -> Any:
        if self.may_loop:
            frame.f_trace_lines = False
        elif event == "line":
            is_mapping = frame.f_lineno in _lines_with_map(frame.f_code)
            if frame.f_lasti in self._seen or (is_mapping and "map" not in frame.f_globals):
                self._loops.found(frame)
            self._seen.add(frame.f_lasti)
        return self


def _callers(frame: FrameType) -> Iterator[FrameType]:
    while frame.f_back is not None:
        frame = frame.f_back
        yield frame


@cache
def _lines_with_map(code: CodeType) -> set[int]:
    lines, line, starts = set(), 0, dict(dis.findlinestarts(code))
    for instruction in dis.get_instructions(code) if "map" in code.co_names else ():
        line = starts.get(instruction.offset) or line
        if (instruction.opname, instruction.argval) == ("LOAD_GLOBAL", "map"):
            lines.add(line)
    return lines
