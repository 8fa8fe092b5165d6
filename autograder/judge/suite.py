"""An assignment's exercises, frozen into inputs and answers."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..wire.messages import Call
from .rules import Rule

# A time limit grows by this factor with stand-in helpers, whose calls go to the judge and back.
STAND_IN_SLOWDOWN = 3


class Drive(NamedTuple):
    """The author's function that uses the student's object. It runs beside the student's code."""

    # A bundle that defines it, and its key in there.
    source: str
    key: str
    name: str
    # The names of its parameters that a case fills.
    parameters: tuple[str, ...]
    # Its definition, for students to read. Empty if it is one of ours.
    text: str


@dataclass(frozen=True)
class Trial:
    """One input, with the results of the right and the mistaken functions on it."""

    args: tuple[Any, ...]
    # The reference's answer, then those of the other accepted conventions.
    answers: tuple[Any, ...]
    # For each known mistake that fails here: ("returned", value) or ("raised", type name).
    mistakes: dict[str, tuple[str, Any]]
    secret: bool
    # A position in the exercise's `drives`, and a rule in place of the exercise's.
    drive: int | None = None
    rule: Rule | None = None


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
    # The right version of each earlier exercise that this one may use.
    helpers: dict[str, Any]
    cases: tuple[Case, ...]
    # Small public inputs that earn nothing, to show a student where an answer fails.
    samples: tuple[Trial, ...]
    hints: dict[str, str]
    # What the notebook, or else the module, calls the answer.
    target: str
    module: str = ""
    is_variable: bool = False
    # The names of the methods, if it is a class.
    methods: tuple[str, ...] = ()
    drives: tuple[Drive, ...] = ()
    # See `Call` for these two.
    may_loop: tuple[str, ...] | None = None
    partners: tuple[tuple[str, str], ...] = ()

    @property
    def parts(self) -> set[str]:
        """The functions that must all be written for it to count as attempted."""
        return {self.target, *self.methods, *(name for _, name in self.partners)}

    def unhoused(self, modules: Collection[str]) -> FrozenExercise:
        """As if what it needs from these modules were in the notebook."""
        partners = tuple(("" if home in modules else home, name) for home, name in self.partners)
        return replace(
            self, module="" if self.module in modules else self.module, partners=partners
        )

    def drive_of(self, trial: Trial) -> Drive | None:
        return None if trial.drive is None else self.drives[trial.drive]

    def call(
        self,
        trial: Trial,
        packages: tuple[str, ...],
        stand_ins: Mapping[tuple[str, str], Any] | None = None,
    ) -> Call:
        drive = self.drive_of(trial)
        return Call(
            self.target,
            trial.args,
            self.bans,
            packages,
            dict(stand_ins or {}),
            self.module,
            drive and (drive.source, drive.key),
            self.is_variable,
            self.may_loop,
            self.partners,
        )

    @property
    def address(self) -> tuple[str, str]:
        """The module, or "" for the notebook, and the name in it."""
        return self.module, self.target

    def reading(self) -> Call:
        """The request for a variable, which is the same for all of its cases."""
        return self.call(self.cases[0].trials[0], ())

    def form_only(self) -> FrozenExercise:
        """A variable with nothing that tells of its value, its rule or its mistakes."""
        if not self.is_variable:
            return self
        form = self.cases[0]
        assert form.trials[0].rule is not None
        cases, rule = (replace(form, weight=1),), form.trials[0].rule
        return replace(self, cases=cases, rule=rule, hints={}, helpers={})

    def public(self) -> FrozenExercise:
        own = self.form_only()
        cases = tuple(
            replace(case, trials=tuple(trial for trial in case.trials if not trial.secret))
            for case in own.cases
        )
        trials = [trial for case in cases for trial in (*case.trials, *self.samples)]
        shown = {trial.drive for trial in trials}
        hints = {n: h for n, h in own.hints.items() if any(n in each.mistakes for each in trials)}
        drives = (
            d if at in shown else Drive("", "", "", (), "") for at, d in enumerate(own.drives)
        )
        return replace(own, cases=cases, helpers={}, hints=hints, drives=tuple(drives))


@dataclass(frozen=True)
class Suite:
    exercises: tuple[FrozenExercise, ...]
    packages: tuple[str, ...]

    @property
    def answers(self) -> tuple[str, ...]:
        """The functions and classes that the notebook itself must define."""
        return tuple(e.target for e in self.exercises if not (e.is_variable or e.module))

    def only(self, names: Collection[str]) -> Suite:
        return replace(self, exercises=tuple(e for e in self.exercises if e.name in names))

    def public(self) -> Suite:
        """The suite as students get it, with no secret trials and no helpers."""
        return replace(self, exercises=tuple(exercise.public() for exercise in self.exercises))

    def for_practice(self) -> Suite:
        """A variable has no other inputs to practise on, so a score would give its value away."""
        return replace(self, exercises=tuple(exercise.form_only() for exercise in self.exercises))
