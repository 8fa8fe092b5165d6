"""Keep hidden tests and the host's paths out of what a student reads."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache

from ..judge.session import CRASH, OVER_LIMIT
from ..notebook.cells import Placed, Slot, squeeze
from ..notebook.names import parse
from ..sandbox.layout import Layout
from ..sandbox.paths import OUR_HOME
from ..wire.messages import IMAGE_TYPES, CellRun, Failure, Frame, Output

_WITHHELD = "[withheld, because it quotes a hidden test]"
_PRIVATE = "[withheld, because this cell uses what a hidden test left behind]"
# The least length of a hidden line to withhold. Shorter ones, such as `else:`, occur anywhere.
_TELLING = 10
_LIMITS = [f"{OVER_LIMIT} of {limit}" for limit in ("time", "memory", "disk", "processes")]
# The place of the message among the arguments of nose's and unittest's checks.
_MESSAGE_AT = (
    (re.compile(r"assert_?(true|false|is_?(not_?)?none)|ok_", re.I), 1),
    (
        re.compile(
            r"assert_?((not_?)?(equals?|in)|is(_?not|_?instance)?|(less|greater).*)|eq_", re.I
        ),
        2,
    ),
)


class Censor:
    """Censors one submission's output. Call `shown` on its cells in the order in which they ran."""

    def __init__(self, slots: Iterable[Slot], layout: Layout) -> None:
        self._secret_lines = _secret_lines(tuple((s.source, s.hidden_lines) for s in slots))
        self._is_tainted = False
        self._places = {
            str(layout.root / layout.work): ".",
            str(layout.root): "<sandbox>",
            **dict.fromkeys((sys.prefix, sys.base_prefix, str(OUR_HOME)), "<python>"),
        }
        longest_first = sorted(self._places, key=len, reverse=True)
        self._paths = re.compile(rf"({'|'.join(map(re.escape, longest_first))})\b")

    def shown(self, placed: Placed, run: CellRun, number: int) -> CellRun:
        hidden = placed.slot.hidden_lines if placed.slot else frozenset()
        self._is_tainted |= bool(hidden)
        if hidden and (run.is_private or not _failed_before(run, f"cell {number}", min(hidden))):
            source = placed.cell.source
            return CellRun(failures=tuple(_without_details(f, source) for f in run.failures[:1]))
        outputs, failures = run.outputs, run.failures
        if run.is_private:
            outputs = (Output("stdout", {"text/plain": _PRIVATE}),) * bool(outputs)
            failures = tuple(
                Failure(
                    _standard_kind(f), _fixed_message(f, placed.cell.source, _PRIVATE), f.frames
                )
                for f in failures
            )
        return CellRun(
            tuple(_edit_output(output, self._clean) for output in outputs),
            tuple(_edit_failure(failure, self._clean) for failure in failures),
        )

    def without_paths(self, text: str) -> str:
        return self._paths.sub(lambda found: self._places[found[0]], text)

    def _clean(self, text: str) -> str:
        if self._is_tainted:
            squeezed = squeeze(text)
            if any(line in squeezed for line in self._secret_lines):
                return _WITHHELD
        return self.without_paths(text)


@lru_cache(maxsize=1)
def _secret_lines(cells: tuple[tuple[str, frozenset[int]], ...]) -> list[str]:
    hidden: set[str] = set()
    public: set[str] = set()
    for source, hidden_lines in cells:
        for number, line in enumerate(source.split("\n"), 1):
            (hidden if number in hidden_lines else public).add(squeeze(line))
    return [line for line in hidden - public if len(line) >= _TELLING]


def _failed_before(run: CellRun, place: str, line: int) -> bool:
    frames = run.failures[0].frames if run.failures else ()
    return bool(frames) and frames[0].place == place and frames[0].line < line


def _without_details(failure: Failure, source: str) -> Failure:
    message = _fixed_message(failure, source, "")
    return Failure(_standard_kind(failure), "a hidden test failed" + f": {message}" * bool(message))


def _standard_kind(failure: Failure) -> str:
    is_standard = failure.kind in (*_LIMITS, CRASH) or hasattr(builtins, failure.kind)
    return failure.kind if is_standard else "Error"


def _fixed_message(failure: Failure, source: str, otherwise: str) -> str:
    """The string literal in the cell that is this failure's message. It can leak no value."""
    said = failure.message
    matching = [m for m, is_whole in _messages(source) if m == said or (m in said and not is_whole)]
    return max(matching, key=len, default=otherwise if said else "")


@lru_cache(maxsize=256)
def _messages(source: str) -> list[tuple[str, bool]]:
    """Each literal failure message in the cell, and whether it would be the error's whole text.

    A library's assert function adds the compared values to the message.
    """
    messages = []
    for node in ast.walk(parse(source) or ast.Pass()):
        found: list[ast.expr | None] = []
        if isinstance(node, ast.Assert):
            found = [node.msg]
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            found = [*node.exc.args[:1]]
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            found = [word.value for word in node.keywords if word.arg in ("msg", "err_msg")]
            found += (
                a for check, at in _MESSAGE_AT if check.fullmatch(name) for a in node.args[at:]
            )
        for each in found:
            if isinstance(each, ast.Constant) and isinstance(each.value, str):
                messages.append((each.value, not isinstance(node, ast.Call)))
    return messages


def _edit_output(output: Output, edit: Callable[[str], str]) -> Output:
    data = {mime: text if mime in IMAGE_TYPES else edit(text) for mime, text in output.data.items()}
    return Output(output.kind, data)


def _edit_failure(failure: Failure, edit: Callable[[str], str]) -> Failure:
    frames = tuple(Frame(edit(f.place), f.line, f.function, edit(f.text)) for f in failure.frames)
    return Failure(edit(failure.kind), edit(failure.message), frames)
