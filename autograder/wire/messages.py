"""What the runner reports. Each `parse` takes hostile data and raises `WireError` on a surprise."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from .values import WireError

MAX_FRAMES = 8
MAX_MESSAGE = 2000
IMAGE_TYPES = ("image/png", "image/jpeg")
DISPLAY_TYPES = ("text/plain", "text/html", "text/markdown", *IMAGE_TYPES)


def is_base64(text: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9+/=\n]*", text) is not None


class Frame(NamedTuple):
    """A line of the notebook, or of a module beside it."""

    place: str
    line: int
    function: str
    text: str


class Failure(NamedTuple):
    """An exception, with none of the grader's or a library's frames."""

    kind: str
    message: str
    frames: tuple[Frame, ...] = ()

    @staticmethod
    def parse(data: object) -> Failure:
        match data:
            case (str(kind), str(message), tuple(frames)):
                parsed = tuple(map(_parse_frame, frames[-MAX_FRAMES:]))
                return Failure(kind[:100], message[:MAX_MESSAGE], parsed)
        raise WireError("it is malformed")

    def summary(self) -> str:
        return f"{self.kind}: {self.message}" if self.message else self.kind

    def lines(self) -> list[str]:
        where = []
        for place, line, function, text in self.frames:
            inside = "" if function == "<module>" else f", in {function}"
            where += [f"{place}, line {line}{inside}", f"    {text}"]
        return [*where, self.summary()]


def _parse_frame(data: object) -> Frame:
    match data:
        case (str(place), int(line), str(function), str(text)) if 0 <= line < 2**31:
            return Frame(place[:200], line, function[:200], text[:300])
    raise WireError("it is malformed")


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
    # What the test's own code wrote to stderr, which nbgrader takes for a failure.
    complaint: str = ""
    # Library functions that were replaced while the test ran.
    tampered: tuple[str, ...] = ()

    @staticmethod
    def parse(data: object) -> CellRun:
        match data:
            case (
                tuple(outputs),
                tuple(failures),
                None | bool() | float() as value,
                str(complaint),
                tuple(tampered),
            ) if all(isinstance(name, str) for name in tampered):
                return CellRun(
                    tuple(map(Output.parse, outputs[:1000])),
                    tuple(map(Failure.parse, failures[:20])),
                    value,
                    complaint[:MAX_MESSAGE],
                    tuple(name[:100] for name in tampered[:5]),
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
    """There is no such function. `failure` is the error in the cell that should define it."""

    failure: Failure | None


@dataclass(frozen=True)
class Forbidden:
    """The function called `name`, which the exercise bans or the handout does not list."""

    name: str


@dataclass(frozen=True)
class Ended:
    """The process did not survive the call."""

    cause: str
    over_limit: bool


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


class Step(NamedTuple):
    """A request to run one cell."""

    place: str
    source: str
    # student: carries on with its definitions after an error. given: the instructor's code.
    # test: the instructor's, and scored. definitions: only its imports, functions and classes.
    role: str = "student"
    # Statements that killed an earlier process: each now fails without running.
    fatal_lines: tuple[int, ...] = ()


class Call(NamedTuple):
    """A request to call one of the notebook's functions."""

    name: str
    args: tuple[Any, ...]
    bans: tuple[str, ...]
    packages: tuple[str, ...]
    # Functions of the notebook that the judge answers in its place during this call.
    stand_ins: dict[str, Any]
