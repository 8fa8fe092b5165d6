"""Keep hidden tests and the host's paths out of what a student reads."""

from __future__ import annotations

import builtins
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from ..judge.session import CRASH, OVER_LIMIT
from ..notebook.cells import Placed, Slot, squeeze
from ..sandbox.paths import OUR_HOME
from ..wire.messages import IMAGE_TYPES, CellRun, Failure, Frame, Output

_WITHHELD = "[withheld, because it quotes a hidden test]"
# Shorter lines, such as `else:`, say nothing and occur anywhere.
_TELLING = 10


class Censor:
    """For one notebook. `shown` must see its cells in the order in which they ran."""

    def __init__(self, slots: Iterable[Slot], scratch: Path) -> None:
        hidden: set[str] = set()
        public: set[str] = set()
        for slot in slots:
            for number, line in enumerate(slot.source.split("\n"), 1):
                (hidden if number in slot.hidden_lines else public).add(squeeze(line))
        self._secret_lines = [line for line in hidden - public if len(line) >= _TELLING]
        self._is_tainted = False
        self._places = {
            f"{scratch}/work": ".",
            str(scratch): "<sandbox>",
            **dict.fromkeys((sys.prefix, sys.base_prefix, str(OUR_HOME)), "<python>"),
        }
        longest_first = sorted(self._places, key=len, reverse=True)
        self._paths = re.compile(rf"({'|'.join(map(re.escape, longest_first))})\b")

    def shown(self, placed: Placed, run: CellRun, number: int) -> CellRun:
        hidden = placed.slot.hidden_lines if placed.slot else frozenset()
        self._is_tainted |= bool(hidden)
        if hidden and not _failed_before(run, f"cell {number}", min(hidden)):
            return CellRun(failures=tuple(map(_without_details, run.failures[:1])))
        return CellRun(
            tuple(_edit_output(output, self._clean) for output in run.outputs),
            tuple(_edit_failure(failure, self._clean) for failure in run.failures),
        )

    def without_paths(self, text: str) -> str:
        return self._paths.sub(lambda found: self._places[found[0]], text)

    def _clean(self, text: str) -> str:
        if self._is_tainted:
            squeezed = squeeze(text)
            if any(line in squeezed for line in self._secret_lines):
                return _WITHHELD
        return self.without_paths(text)


def _failed_before(run: CellRun, place: str, line: int) -> bool:
    frames = run.failures[0].frames if run.failures else ()
    return bool(frames) and frames[0].place == place and frames[0].line < line


def _without_details(failure: Failure) -> Failure:
    is_standard = failure.kind in (OVER_LIMIT, CRASH) or hasattr(builtins, failure.kind)
    return Failure(failure.kind if is_standard else "Error", "a hidden test failed")


def _edit_output(output: Output, edit: Callable[[str], str]) -> Output:
    data = {mime: text if mime in IMAGE_TYPES else edit(text) for mime, text in output.data.items()}
    return Output(output.kind, data)


def _edit_failure(failure: Failure, edit: Callable[[str], str]) -> Failure:
    frames = tuple(Frame(edit(f.place), f.line, f.function, edit(f.text)) for f in failure.frames)
    return Failure(edit(failure.kind), edit(failure.message), frames)
