"""Show that an exercise's cases are fair: right answers pass, and mistakes fail with a hint."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..judge.attempts import assess
from ..judge.judging import judge
from ..judge.suite import FrozenExercise, Suite, Trial
from ..judge.verdicts import Status, Verdict
from ..student.direct import DirectStudent
from ..wire.messages import Call, Outcome, Returned
from .checks import Checks
from .exercise import Exercise
from .model import Model

# A mistake that always raises one of these has a fault that its author did not mean.
_SLIPS = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError")


@dataclass
class Proof:
    """What trying one exercise's right answers and known mistakes showed.

    `worst_right` and `best_wrong` are errors in units of the tolerance, so up to 1 passes.
    """

    name: str
    right: int = 0
    mistakes: int = 0
    worst_right: float = 0
    best_wrong: float = math.inf
    problems: list[str] = field(default_factory=list)

    def add(self, other: Proof, seed: int) -> None:
        """Take in the same exercise's proof on another seed."""
        self.worst_right = max(self.worst_right, other.worst_right)
        self.best_wrong = min(self.best_wrong, other.best_wrong)
        self.problems += (f"seed {seed}: {problem}" for problem in other.problems)


class _Recorder:
    """A `Student` that notes how far each answer to a case was from right."""

    def __init__(self, frozen: FrozenExercise, namespace: dict[str, Any]) -> None:
        self.excesses: list[float] = []
        self._frozen = frozen
        self._student = DirectStudent(namespace)
        # The last, since a variable's trials all have the same empty arguments.
        self._trials = {
            (id(trial.args), frozen.call(trial, ()).drive): trial
            for case in frozen.cases
            for trial in case.trials
        }

    def call(self, call: Call, seconds: float) -> Outcome:
        outcome = self._student.call(call, seconds)
        if trial := self._trials.get((id(call.args), call.drive)):
            measure = assess(self._frozen, trial, outcome).measure
            self.excesses.append(measure.excess if measure else math.inf)
        return outcome


def try_answer(
    suite: Suite, frozen: FrozenExercise, namespace: dict[str, Any]
) -> tuple[Verdict, float]:
    """The verdict on the answer in `namespace`, and its largest error."""
    recorder = _Recorder(frozen, namespace)
    [verdict] = judge(replace(suite, exercises=(frozen,)), recorder)
    return verdict, max(recorder.excesses, default=math.inf)


def prove(checks: Checks, suite: Suite, model: Model) -> list[Proof]:
    """Call this in a folder with the solved assignment's files."""
    # The checks' own functions may call the reference.
    own = (*suite.packages, "reference", "clarabel", *checks.own_modules.names)
    suite, proofs = replace(suite, packages=own), []
    for exercise, frozen in zip(checks.exercises, suite.exercises, strict=True):
        proofs.append(proof := Proof(exercise.name, mistakes=len(exercise.mistakes)))
        _prove_right("the model solution", suite, frozen, model.namespace_of(frozen.name), proof)
        frozen = frozen.unhoused([each.module for each in checks.exercises])
        with checks.active():
            for solution in exercise.solutions:
                _prove_right(solution.__name__, suite, frozen, _holding(exercise, solution), proof)
            _prove_wrong(exercise, suite, frozen, proof)
        proof.problems += _verdicts_of_drives(frozen)
    return proofs


def _holding(exercise: Exercise, function: Callable[..., Any]) -> dict[str, Any]:
    partners = {partner.target: partner.reference for partner in exercise.partners}
    return {**partners, exercise.target: function() if exercise.is_variable else function}


def _prove_right(
    name: str, suite: Suite, frozen: FrozenExercise, namespace: dict[str, Any], proof: Proof
) -> None:
    verdict, excess = try_answer(suite, frozen, namespace)
    proof.right += 1
    proof.worst_right = max(proof.worst_right, excess)
    for case in verdict.failed[:1]:
        proof.problems.append(f"{name} fails {case.name}: {case.explanation}")


def _prove_wrong(exercise: Exercise, suite: Suite, frozen: FrozenExercise, proof: Proof) -> None:
    unbound = replace(frozen, bans=(), may_loop=None)
    for mistake in exercise.mistakes:
        name = mistake.__name__
        verdict, excess = try_answer(suite, unbound, _holding(exercise, mistake))
        proof.best_wrong = min(proof.best_wrong, excess)
        hinted = {case.mistake for case in verdict.failed if case.mistake}
        results = [trial.mistakes.get(name, ("", "")) for c in frozen.cases for trial in c.trials]
        if all(kind == "raised" and error in _SLIPS for kind, error in results):
            proof.problems.append(f"the mistake {name} only raises {results[0][1]}. Correct it")
        elif verdict.score >= frozen.points:
            proof.problems.append(f"the mistake {name} gets full marks")
        elif name not in hinted:
            instead = f"that of {min(hinted)}" if hinted else "none"
            proof.problems.append(f"the mistake {name} does not get its own hint, but {instead}")
    for name, blank in _blanks(frozen).items():
        verdict, _ = try_answer(
            suite, frozen, {**_holding(exercise, exercise.reference), frozen.target: blank}
        )
        passed = [c for c in verdict.cases if c.status is Status.PASSED and c.points]
        if passed:
            proof.problems.append(f"{name} earns points on {passed[0].name}")


def _blanks(frozen: FrozenExercise) -> dict[str, Any]:
    def unwritten(*args: object, **kwargs: object) -> None:
        raise NotImplementedError

    if not frozen.is_variable:
        return {
            "the unwritten stub": unwritten,
            "a function that returns nothing": lambda *args, **kwargs: None,
            "a function that returns NaN": lambda *args, **kwargs: math.nan,
        }
    blanks: dict[str, Any] = {"NaN": math.nan}
    last = frozen.cases[-1].trials[0]
    if (
        (last.rule or frozen.rule).kind == "threshold"
        and np.ndim(last.answers[0]) > 0
        and last.drive is None
    ):
        labels, counts = np.unique(np.asarray(last.answers[0]), return_counts=True)
        guess = np.full(np.shape(last.answers[0]), labels[counts.argmax()])
        blanks["the same prediction everywhere"] = guess
    return blanks


def _verdicts_of_drives(frozen: FrozenExercise) -> list[str]:
    """Student code can make a drive return what it likes, so its result must not be guessable."""

    def passes(trials: list[Trial], guess: object) -> bool:
        return all(assess(frozen, trial, Returned(guess)).passed for trial in trials)

    cure = "Let the drive return the values themselves, from inputs that depend on rng"
    if frozen.is_variable or not frozen.drives:
        return []
    cases = [case for case in frozen.cases if case.weight]
    trials = [trial for case in cases for trial in case.trials]
    if passes(trials, trials[0].answers[0]):
        return [f"one constant result gets full marks. {cure}"]
    return [
        f"the drive of {case.name} returns a verdict, so a constant passes. {cure}"
        for case in cases
        if case.trials[0].drive is not None and type(guess := case.trials[0].answers[0]) is bool
        if passes(list(case.trials), guess)
    ]
