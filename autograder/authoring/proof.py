"""Show that an exercise's cases are fair: right answers pass, and mistakes fail with a hint."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..judge.attempts import assess
from ..judge.judging import judge
from ..judge.suite import FrozenExercise, Suite
from ..judge.verdicts import Status, Verdict
from ..notebook.names import parse
from ..student.direct import DirectStudent
from ..wire.messages import Call, Outcome
from .checks import Checks
from .exercise import Exercise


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


class _Recorder:
    """A `Student` that notes how far each answer to a case was from right."""

    def __init__(self, frozen: FrozenExercise, namespace: dict[str, Any]) -> None:
        self.excesses: list[float] = []
        self._frozen = frozen
        self._student = DirectStudent(namespace)
        self._trials = {id(trial.args): trial for case in frozen.cases for trial in case.trials}

    def call(self, call: Call, seconds: float) -> Outcome:
        outcome = self._student.call(call, seconds)
        if trial := self._trials.get(id(call.args)):
            measure = assess(self._frozen, trial, outcome).measure
            self.excesses.append(measure.excess if measure else math.inf)
        return outcome


def try_answer(
    suite: Suite, frozen: FrozenExercise, namespace: dict[str, Any]
) -> tuple[Verdict, float]:
    """The verdict on the function in `namespace`, and its largest error."""
    recorder = _Recorder(frozen, namespace)
    [verdict] = judge(replace(suite, exercises=(frozen,)), recorder)
    return verdict, max(recorder.excesses, default=math.inf)


def model_namespace(sources: Iterable[str]) -> dict[str, Any]:
    """Run the instructor's own given and answer cells, here and unconfined."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for source in sources:
        if tree := parse(source):
            exec(compile(tree, "<cell model>", "exec"), namespace)
    return namespace


def prove(checks: Checks, suites: Iterable[Suite], model: dict[str, Any]) -> list[Proof]:
    proofs = [Proof(exercise.name) for exercise in checks.exercises]
    for number, suite in enumerate(suites):
        # The checks' own functions may call the reference.
        suite = replace(suite, packages=(*suite.packages, "reference", *_modules(checks)))
        for exercise, frozen, proof in zip(checks.exercises, suite.exercises, proofs, strict=True):
            before = len(proof.problems)
            _prove_right(exercise, suite, frozen, model, proof)
            _prove_wrong(exercise, suite, frozen, proof)
            if number:
                proof.problems[before:] = [f"seed {number}: {p}" for p in proof.problems[before:]]
    return proofs


def _modules(checks: Checks) -> Sequence[str]:
    return [*checks.own_modules.names, "clarabel"]


def _prove_right(
    exercise: Exercise, suite: Suite, frozen: FrozenExercise, model: dict[str, Any], proof: Proof
) -> None:
    solutions = [("the model solution", model)]
    solutions += [(f.__name__, {frozen.name: f}) for f in exercise.solutions]
    proof.right = len(solutions)
    for name, namespace in solutions:
        verdict, excess = try_answer(suite, frozen, namespace)
        proof.worst_right = max(proof.worst_right, excess)
        for case in verdict.failed[:1]:
            proof.problems.append(f"{name} fails {case.name}: {case.explanation}")


def _prove_wrong(exercise: Exercise, suite: Suite, frozen: FrozenExercise, proof: Proof) -> None:
    proof.mistakes = len(exercise.mistakes)
    for mistake in exercise.mistakes:
        name = mistake.__name__
        verdict, excess = try_answer(suite, replace(frozen, bans=()), {frozen.name: mistake})
        proof.best_wrong = min(proof.best_wrong, excess)
        hinted = {case.mistake for case in verdict.failed if case.mistake}
        if verdict.score >= frozen.points:
            proof.problems.append(f"the mistake {name} gets full marks")
        elif name not in hinted:
            instead = f"that of {min(hinted)}" if hinted else "none"
            proof.problems.append(f"the mistake {name} does not get its own hint, but {instead}")
    for name, blank in _BLANKS.items():
        verdict, _ = try_answer(suite, frozen, {frozen.name: blank})
        passed = [c for c in verdict.cases if c.status is Status.PASSED and c.points]
        if passed:
            proof.problems.append(f"{name} earns points on {passed[0].name}")


def _unwritten(*args: object) -> None:
    raise NotImplementedError


_BLANKS: dict[str, Callable[..., Any]] = {
    "the unwritten stub": _unwritten,
    "a function that returns nothing": lambda *args: None,
    "a function that returns NaN": lambda *args: math.nan,
}
