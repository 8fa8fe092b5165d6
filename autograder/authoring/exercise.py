"""An exercise as its author declares it. Its cases, hints and proof all come from here."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import numpy as np

from ..judge.rules import Rule, close_to

Function = TypeVar("Function", bound=Callable[..., Any])
Generator = Callable[[np.random.Generator], Any]


@dataclass(frozen=True)
class CaseSource:
    generate: Generator
    hidden: bool
    weight: float
    draws: int


class Exercise:
    """A function that students write.

    `reference` gives the function's name, its parameters and the right answers. `uses` lists the
    earlier exercises that an answer may call, `bans` the dotted names that an answer may not call,
    and `seconds` is the CPU time of one call.
    """

    def __init__(
        self,
        reference: Callable[..., Any],
        *,
        points: float,
        accept: Rule | None = None,
        uses: Sequence[Exercise] = (),
        bans: Sequence[str] = (),
        seconds: float = 10,
    ) -> None:
        if not points > 0:
            raise ValueError(f"{reference.__name__} must be worth more than 0 points")
        self.reference = reference
        self.name: str = reference.__name__
        self.points = points
        self.rule = accept or close_to()
        self.uses = tuple(uses)
        self.bans = tuple(bans)
        self.seconds = seconds
        self.cases: list[CaseSource] = []
        self.samples: list[Generator] = []
        self.mistakes: list[Callable[..., Any]] = []
        self.solutions: list[Callable[..., Any]] = []
        self.conventions: list[Callable[..., Any]] = []

    @overload
    def case(self, generate: Function, /) -> Function: ...

    @overload
    def case(
        self, /, *, hidden: bool = False, weight: float = 1, draws: int = 2
    ) -> Callable[[Function], Function]: ...

    def case(
        self, generate: Any = None, /, *, hidden: bool = False, weight: float = 1, draws: int = 2
    ) -> Any:
        """Declare a case: a function from `rng` to the arguments. Students read its docstring.

        A case is drawn `draws` times from the secret seed and, unless hidden, once for students.
        """
        if weight < 0 or draws < 1:
            raise ValueError("a case needs a weight of 0 or more, and at least one draw")

        def register(generate: Function) -> Function:
            _require_new(generate, [case.generate for case in self.cases], "its title")
            self.cases.append(CaseSource(generate, hidden, weight, draws))
            return generate

        return register if generate is None else register(generate)

    def sample(self, generate: Function) -> Function:
        """Small inputs, which earn nothing. A student is shown one on which the answer fails."""
        self.samples.append(generate)
        return generate

    def mistake(self, function: Function) -> Function:
        """A wrong solution. Its docstring is the hint for answers that behave as it does."""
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
    return " ".join((inspect.getdoc(function) or "").split())


def _require_new(function: Callable[..., Any], others: list[Any], docstring: str) -> None:
    if not prose(function):
        raise ValueError(f"{function.__name__} needs a docstring, which is {docstring}")
    if function.__name__ in [other.__name__ for other in others]:
        raise ValueError(f"{function.__name__} is declared twice for one exercise")
