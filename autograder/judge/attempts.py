"""One call of a student's function on one trial, and what it shows."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..wire.messages import Ended, Forbidden, Outcome, Raised, Returned, Undefined
from .answers import Flaw, arrays, conform
from .rules import Measure, measure
from .suite import FrozenExercise, Trial
from .verdicts import Status

# An answer matches a known mistake if its distance from the mistake's result is at most this share
# of the distance between that result and the right answer.
_RESEMBLANCE = 0.02


@dataclass(frozen=True, eq=False)
class Attempt:
    trial: Trial
    outcome: Outcome
    status: Status
    measure: Measure | None = None

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED


def assess(exercise: FrozenExercise, trial: Trial, outcome: Outcome) -> Attempt:
    match outcome:
        case Returned(value):
            measures = (
                measure(exercise.rule, value, answer, trial.args) for answer in trial.answers
            )
            best = min(measures, key=lambda each: each.excess)
            return Attempt(trial, outcome, Status.WRONG if best.flaw else Status.PASSED, best)
        case Raised(failure) if failure.kind == "NotImplementedError" and (
            not failure.frames or failure.frames[-1].function == exercise.name
        ):
            status = Status.NOT_ATTEMPTED
        case Undefined(None):
            status = Status.NOT_ATTEMPTED
        case Forbidden():
            status = Status.WRONG
        case Ended(_, limit) if limit:
            status = Status.OVER_LIMIT
        case _:
            status = Status.CRASHED
    return Attempt(trial, outcome, status)


def known_mistake(attempt: Attempt, others: Sequence[Attempt]) -> str:
    """Name the mistake that this failure looks like, given the function's other attempts."""
    distances = {}
    for name, (kind, value) in attempt.trial.mistakes.items():
        distance = _distance(attempt, kind, value)
        if distance is None:
            continue
        # Many faults raise the same error or give the same 0, so such a match needs the rest of
        # the pattern too: failing only where the mistake fails.
        is_distinctive = kind == "returned" and _is_distinctive(value)
        in_step = all(other.passed != (name in other.trial.mistakes) for other in others)
        agreeing = sum(
            _distance(other, *other.trial.mistakes[name]) is not None
            for other in others
            if name in other.trial.mistakes
        )
        if is_distinctive or in_step:
            distances[name] = (-agreeing, not in_step, distance)
    return min(distances, key=distances.__getitem__, default="")


def signature(attempt: Attempt) -> str:
    """A digest of a wrong answer, to four significant figures."""
    if not isinstance(attempt.outcome, Returned) or not _flat(attempt.outcome.value).size:
        return ""
    numbers = _flat(attempt.outcome.value)[:50].tolist()
    digits = " ".join(f"{round(number, 9) + 0:.3e}" for number in numbers)
    return hashlib.sha256(digits.encode()).hexdigest()[:12]


def _distance(attempt: Attempt, kind: str, mistaken: Any) -> float | None:
    """How far the attempt is from a mistake's result. None if it is another result."""
    outcome = attempt.outcome
    if isinstance(outcome, Raised):
        return 0.0 if (kind, mistaken) == ("raised", outcome.failure.kind) else None
    if not isinstance(outcome, Returned) or kind != "returned":
        return None
    try:
        answer = conform(outcome.value, mistaken)
    except Flaw:
        return None
    if all(type(part) is int for part in (mistaken if isinstance(mistaken, tuple) else [mistaken])):
        # As floats, large counts that differ by one would look the same.
        return 0.0 if answer == mistaken else None
    got, wrong, right = _flat(answer), _flat(mistaken), _flat(attempt.trial.answers[0])
    if not wrong.size:
        return 0.0 if isinstance(mistaken, np.ndarray) or answer == mistaken else None
    finite = np.isfinite(wrong)
    if got.shape != wrong.shape or (np.isfinite(got) != finite).any():
        return None
    allowed = 1e-6 * np.abs(wrong[finite]).max(initial=1e-3)
    with contextlib.suppress(Flaw), np.errstate(all="ignore"):
        comparable = _flat(conform(mistaken, attempt.trial.answers[0]))
        if finite.all() and comparable.shape == right.shape and np.isfinite(right).all():
            allowed = _RESEMBLANCE * np.abs(wrong - right).max()
    with np.errstate(all="ignore"):
        distance = float(np.abs(got - wrong)[finite].max(initial=0))
    return distance if distance <= allowed else None


def _is_distinctive(value: Any) -> bool:
    numbers = _flat(value)
    if not numbers.size or not np.isfinite(numbers).all():
        return False
    return bool((numbers != numbers.round()).any() or len(np.unique(numbers)) > 1 or numbers[0] > 9)


def _flat(value: Any) -> np.ndarray[Any, Any]:
    return np.concatenate([np.empty(0), *(array.ravel() for array in arrays(value))])
