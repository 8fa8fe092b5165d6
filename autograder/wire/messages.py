"""The requests to the runner, and its reports.

Each `parse` takes hostile data, and raises `WireError` if the data is malformed.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from .values import WireError

MAX_FRAMES = 8
MAX_MESSAGE = 2000
MAX_DENIALS = 8
# These are sent as base64.
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
CHART_TYPES = (
    "application/vnd.plotly.v1+json",
    "application/vnd.vegalite.v5+json",
    "application/vnd.vegalite.v6+json",
)
# These are sent as JSON text.
JSON_TYPES = ("application/json", *CHART_TYPES)
DISPLAY_TYPES = (
    "text/plain",
    "text/html",
    "text/markdown",
    "text/latex",
    *JSON_TYPES,
    *IMAGE_TYPES,
)
# A `Step` with these patches keeps whatever it changes in the watched libraries.
ALL_PATCHES = ("*",)
# How the name of a `Forbidden` starts, if it is a loop.
LOOP = "a Python loop"


def is_base64(text: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9+/=\n]*", text) is not None


class Frame(NamedTuple):
    """A line of the notebook, or of a module beside it."""

    place: str
    line: int
    function: str
    text: str


class Denial(NamedTuple):
    """Something the notebook could not get. The grader checks if the sandbox or host is why."""

    # "missing" or "refused" for a path, or else "network", "system call" or "package".
    kind: str
    subject: str = ""


class Failure(NamedTuple):
    """An exception, with none of the grader's or a library's frames."""

    kind: str
    message: str
    frames: tuple[Frame, ...] = ()
    denials: tuple[Denial, ...] = ()

    @staticmethod
    def parse(data: object) -> Failure:
        match data:
            case (str(kind), str(message), tuple(frames), tuple(denials)):
                return Failure(
                    kind[:100],
                    message[:MAX_MESSAGE],
                    tuple(map(_parse_frame, frames[-MAX_FRAMES:])),
                    tuple(map(_parse_denial, denials[:MAX_DENIALS])),
                )
        raise WireError("it is malformed")

    def summary(self) -> str:
        return f"{self.kind}: {self.message}" if self.message else self.kind

    def lines(self) -> list[str]:
        where = []
        for place, line, function, text in self.frames:
            # Colab's IPython calls a cell's top-level code "<cell line: N>", not "<module>".
            inside = "" if function.startswith(("<module>", "<cell line")) else f", in {function}"
            where += [f"{place}, line {line}{inside}", f"    {text}"]
        return [*where, self.summary()]


def _parse_frame(data: object) -> Frame:
    match data:
        case (str(place), int(line), str(function), str(text)) if 0 <= line < 2**31:
            return Frame(place[:200], line, function[:200], text[:300])
    raise WireError("it is malformed")


def _parse_denial(data: object) -> Denial:
    match data:
        case (str(kind), str(subject)):
            return Denial(kind[:20], subject[:1000])
    raise WireError("it is malformed")


def parse_names(data: object, most: int = 50_000) -> tuple[str, ...]:
    if not isinstance(data, tuple) or not all(isinstance(name, str) for name in data):
        raise WireError("it is malformed")
    return tuple(name[:4096] for name in data[:most])


class Output(NamedTuple):
    """Something that a cell showed: its content by MIME type."""

    kind: str  # stdout, stderr, display or result
    data: dict[str, str]

    @staticmethod
    def parse(data: object) -> Output:
        match data:
            case (str(kind), dict(bundle)) if kind in ("stdout", "stderr", "display", "result"):
                kept = {
                    mime: content
                    for mime in DISPLAY_TYPES
                    if isinstance(content := bundle.get(mime), str)
                    and (mime not in IMAGE_TYPES or is_base64(content))
                }
                return Output(kind, {"text/plain": "", **kept})
        raise WireError("it is malformed")


class CellRun(NamedTuple):
    """What came of running one cell."""

    outputs: tuple[Output, ...] = ()
    failures: tuple[Failure, ...] = ()
    # Only for a test cell: its last expression, if that is a truth value or a number.
    value: bool | float | None = None
    # If the last expression was an array of truth values, a digest of the array.
    mask: str = ""
    # What the test, or a program that it started, wrote to stderr.
    complaint: str = ""
    # Library functions that were replaced while the test ran, and were put back.
    tampered: tuple[str, ...] = ()
    # Library functions that were found replaced before or after the cell, put back or not.
    patched: tuple[str, ...] = ()
    # Whether the cell ran hidden tests, or used a variable or a file that they had changed.
    is_private: bool = False
    # Set by the grader, never taken from the runner's report.
    tried_network: bool = False

    @staticmethod
    def parse(data: object) -> CellRun:
        match data:
            case (
                tuple(outputs),
                tuple(failures),
                None | bool() | float() as value,
                str(mask),
                str(complaint),
                tampered,
                patched,
                bool(is_private),
                False,
            ):
                return CellRun(
                    tuple(map(Output.parse, outputs[:1000])),
                    tuple(map(Failure.parse, failures[:20])),
                    value,
                    mask[:100],
                    complaint[:MAX_MESSAGE],
                    tuple(name[:100] for name in parse_names(tampered, 5)),
                    parse_names(patched, 2000),
                    is_private,
                )
        raise WireError("it is malformed")


@dataclass(frozen=True)
class Returned:
    value: Any


@dataclass(frozen=True)
class Raised:
    failure: Failure


@dataclass(frozen=True)
class Undefined:
    """There is no such answer. `failure` is the error in the code that should define it."""

    failure: Failure | None


@dataclass(frozen=True)
class Forbidden:
    """The function called `name`, which the exercise bans or the handout does not list."""

    name: str


@dataclass(frozen=True)
class Ended:
    """The process did not survive the call."""

    cause: str
    # The limit that the process went over, if any.
    limit: str = ""


Outcome = Returned | Raised | Undefined | Forbidden | Ended


def parse_outcome(data: object) -> Outcome:
    match data:
        case ("returned", value):
            return Returned(value)
        case ("raised", failure):
            return Raised(Failure.parse(failure))
        case ("undefined", failure):
            return Undefined(None if failure is None else Failure.parse(failure))
        case ("forbidden", str(name)):
            return Forbidden(name[:100])
    raise WireError("it is malformed")


class Preparation(NamedTuple):
    """What the runner is told before the first cell."""

    # The functions and classes that will be called after the last cell.
    answers: tuple[str, ...] = ()
    # See `runner.guard.Guard.pin`.
    pins: tuple[tuple[str, str], ...] = ()
    # The handout's Python files, whose code is the instructor's.
    modules: tuple[str, ...] = ()
    # What the hidden tests of earlier notebooks wrote, by absolute path.
    private_files: tuple[str, ...] = ()


class Step(NamedTuple):
    """A request to run one cell."""

    place: str
    source: str
    # "student", "given" (the instructor's code) or "test" (the instructor's, and scored). After an
    # error a test stops, while the other cells still run their remaining definitions.
    role: str = "student"
    # The lines of statements that killed an earlier process. Each is skipped, and the cell goes on
    # as after an error. 0 skips the whole cell.
    fatal_lines: tuple[int, ...] = ()
    # The first line of the cell's hidden tests, or 0.
    hidden_from: int = 0
    # The library functions that this cell replaces in the solution.
    patches: tuple[str, ...] = ()


class Call(NamedTuple):
    """A request for one answer."""

    name: str
    args: tuple[Any, ...]
    bans: tuple[str, ...]
    packages: tuple[str, ...]
    # The judge's right versions of helpers, by module and name. They replace the student's during
    # this call.
    stand_ins: dict[tuple[str, str], Any]
    # Where the answer is, if not in the notebook.
    module: str = ""
    # A bundle, and the key of the function in it that is given the answer and then `args`.
    drive: tuple[str, str] | None = None
    # Whether the answer is read and not called.
    is_variable: bool = False
    # If Python loops are forbidden, the functions that may have them all the same.
    may_loop: tuple[str, ...] | None = None
    # The student's other answers that the drive gets after this one, by module and name.
    partners: tuple[tuple[str, str], ...] = ()
    # For a variable: as it was after the cells that the student added below its check cell.
    is_later: bool = False
