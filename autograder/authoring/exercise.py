"""An exercise as its author declares it. Its cases, hints and proof all come from here."""

from __future__ import annotations

import inspect
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np

from ..judge.rules import Rule

Function = TypeVar("Function", bound=Callable[..., Any])
Generator = Callable[[np.random.Generator], Any]
Drive = Callable[..., Any]

# Every exercise that was made since the checks began to load.
declared: list[Exercise] = []


@dataclass(frozen=True)
class CaseSource:
    generate: Generator
    hidden: bool
    weight: float
    draws: int
    drive: Drive | None
    rule: Rule | None


class Exercise:
    """A function or a class that students write.

    `reference` gives its name and the right answers. With a `drive`, an answer is what
    `drive(reference or the student's object, *case)` returns. `module` is the file that it is
    written in, without `.py`. `name` tells apart several exercises on one function or class. The
    drive gets the answers to the `partners` too, after this one.

    `uses` lists the earlier exercises that an answer may call, `bans` the dotted names that it may
    not call, and `seconds` is the CPU time of one call. `loops=False` forbids Python loops, and
    a list of names forbids them outside those methods or functions.
    """

    is_variable = False

    def __init__(
        self,
        reference: Callable[..., Any],
        *,
        points: float,
        accept: Rule | None = None,
        drive: Drive | None = None,
        module: str = "",
        name: str = "",
        partners: Sequence[Exercise] = (),
        uses: Sequence[Exercise] = (),
        bans: Sequence[str] = (),
        loops: bool | Sequence[str] = True,
        seconds: float = 10,
    ) -> None:
        if not callable(reference):
            raise TypeError("an Exercise takes a function or a class. For a variable, use Value")
        self.reference = reference
        # What the notebook, or the module, calls the answer.
        self.target: str = getattr(reference, "__name__", "")
        self.name = name or self.target
        if not (self.target.isidentifier() and re.fullmatch(r"\w+", self.name)):
            raise ValueError(f"{self.name!r} cannot name an exercise. Use letters, digits and _")
        if not points > 0:
            raise ValueError(f"{self.name} must be worth more than 0 points")
        if isinstance(bans, str) or not all(
            isinstance(each, Exercise) for each in (*uses, *partners)
        ):
            raise TypeError(
                "bans lists names, while uses and partners list exercises: uses=[ridge]"
            )
        self.points = points
        self.rule = _checked(accept)
        self.drive = drive
        self.module = module.removesuffix(".py").replace("/", ".")
        self.partners = tuple(partners)
        self.uses = tuple(uses)
        self.bans = tuple(bans)
        self.loops = (loops,) if isinstance(loops, str) else loops
        self.seconds = seconds
        self.cases: list[CaseSource] = []
        self.samples: list[Generator] = []
        self.mistakes: list[Callable[..., Any]] = []
        self.solutions: list[Callable[..., Any]] = []
        self.conventions: list[Callable[..., Any]] = []
        # The file and the line that declare it, for error messages.
        self.where = _authors_line()
        declared.append(self)

    def secrets(self) -> Iterator[tuple[str, Callable[..., Any]]]:
        """The functions and classes that students must never see, each with its description."""
        yield f"the reference for {self.name}", self.reference
        for function in (*self.solutions, *self.conventions):
            yield f"the solution {function.__name__}", function
        for function in self.mistakes:
            yield f"the mistake {function.__name__}", function
        for case in self.cases:
            if case.hidden:
                yield f"the hidden case {case.generate.__name__}", case.generate

    @overload
    def case(self, generate: Function, /) -> Function: ...

    @overload
    def case(
        self,
        /,
        *,
        hidden: bool = False,
        weight: float = 1,
        draws: int = 2,
        drive: Drive | None = None,
        accept: Rule | None = None,
    ) -> Callable[[Function], Function]: ...

    def case(
        self,
        generate: Any = None,
        /,
        *,
        hidden: bool = False,
        weight: float = 1,
        draws: int = 2,
        drive: Drive | None = None,
        accept: Rule | None = None,
    ) -> Any:
        """Declare a case: a function from `rng` to the arguments. Students read its docstring.

        A case is drawn `draws` times from the secret seed and, unless hidden, once for students.
        `drive` and `accept` replace the exercise's for this case.
        """
        if weight < 0 or draws < 1:
            raise ValueError("a case needs a weight of 0 or more, and at least one draw")

        def register(generate: Function) -> Function:
            _require_new(generate, [case.generate for case in self.cases], "its title")
            self.cases.append(CaseSource(generate, hidden, weight, draws, drive, _checked(accept)))
            return generate

        return register if generate is None else register(generate)

    def sample(self, generate: Function) -> Function:
        """Small inputs, which earn nothing. A student is shown one on which the answer fails."""
        self.samples.append(generate)
        return generate

    def mistake(self, function: Function) -> Function:
        """A wrong function or class. Its docstring is the hint for answers that behave alike."""
        _require_new(function, self.mistakes, "its hint")
        self.mistakes.append(function)
        return function

    def solution(self, function: Function) -> Function:
        """A right solution in another style, which `verify` requires to get full marks."""
        self.solutions.append(function)
        return function

    def convention(self, function: Function) -> Function:
        """Another definition whose answers are accepted too."""
        self.conventions.append(function)
        return function


def prose(function: Callable[..., Any]) -> str:
    # A class's own docstring alone: one that it inherits is no hint.
    own = vars(function).get("__doc__") if inspect.isclass(function) else inspect.getdoc(function)
    return " ".join((own or "").split())


def where_is(function: object) -> str:
    """The file and the line of a function, or "" if it has none."""
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else ""


def _checked(rule: Rule | None) -> Rule | None:
    if rule is not None and not isinstance(rule, Rule):
        raise TypeError(
            "accept takes a rule, such as close_to(1e-6), exactly() or satisfies(check)"
        )
    return rule


def _authors_line() -> str:
    frames = traceback.walk_stack(inspect.currentframe())
    ours = str(Path(__file__).parent)
    frame, line = next(each for each in frames if not each[0].f_code.co_filename.startswith(ours))
    return f"{frame.f_code.co_filename}, line {line}"


def _require_new(function: Callable[..., Any], others: list[Any], docstring: str) -> None:
    if not prose(function):
        raise ValueError(f"{function.__name__} needs a docstring, which is {docstring}")
    if function.__name__ in [other.__name__ for other in others]:
        raise ValueError(f"{function.__name__} is declared twice for one exercise")
