"""An assignment's exercises, frozen into inputs and answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .rules import Rule


@dataclass(frozen=True)
class Trial:
    """One input, with the results of the right and the mistaken functions on it."""

    args: tuple[Any, ...]
    # The reference's answer, then those of the other accepted conventions.
    answers: tuple[Any, ...]
    # For each known mistake that fails here: ("returned", value) or ("raised", type name).
    mistakes: dict[str, tuple[str, Any]]
    secret: bool


@dataclass(frozen=True)
class Case:
    """A kind of input. It earns its weight only if every one of its trials passes."""

    name: str
    title: str
    weight: float
    trials: tuple[Trial, ...]

    @property
    def hidden(self) -> bool:
        return all(trial.secret for trial in self.trials)


@dataclass(frozen=True)
class FrozenExercise:
    """An exercise with its inputs drawn and its answers computed."""

    name: str
    parameters: tuple[str, ...]
    points: float
    rule: Rule
    seconds: float
    bans: tuple[str, ...]
    # The right version of each earlier exercise that this one may call.
    helpers: dict[str, Callable[..., Any]]
    cases: tuple[Case, ...]
    # Small public inputs that earn nothing, to show a student where an answer fails.
    samples: tuple[Trial, ...]
    hints: dict[str, str]

    def public(self) -> FrozenExercise:
        cases = tuple(
            replace(case, trials=tuple(trial for trial in case.trials if not trial.secret))
            for case in self.cases
        )
        return replace(self, cases=cases, helpers={})


@dataclass(frozen=True)
class Suite:
    exercises: tuple[FrozenExercise, ...]
    packages: tuple[str, ...]

    def public(self) -> Suite:
        """The suite as students get it, with no secret trials and no helpers."""
        return replace(self, exercises=tuple(exercise.public() for exercise in self.exercises))
