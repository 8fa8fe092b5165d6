"""One call of a student's function on one trial, and what it shows."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..wire.messages import Ended, Forbidden, Outcome, Raised, Returned, Undefined
from .answers import arrays, conform
from .comparing import first_difference, pieces
from .flaws import Flaw
from .plots.findings import plot_distance
from .rules import Measure, Rule, measure
from .suite import FrozenExercise, Trial
from .verdicts import Status

# An answer matches a known mistake if its distance from the mistake's result is at most this share
# of the distance between that result and the right answer.
_RESEMBLANCE = 0.02


@dataclass(frozen=True, eq=False)
class Attempt:
    trial: Trial
    rule: Rule
    outcome: Outcome
    status: Status
    measure: Measure | None = None

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED


def assess(exercise: FrozenExercise, trial: Trial, outcome: Outcome) -> Attempt:
    rule = trial.rule or exercise.rule
    match outcome:
        case Returned(value):
            measures = (measure(rule, value, answer, trial.args) for answer in trial.answers)
            best = min(measures, key=lambda each: each.excess)
            return Attempt(trial, rule, outcome, Status.WRONG if best.flaw else Status.PASSED, best)
        case Raised(failure) if failure.kind == "NotImplementedError" and (
            not failure.frames or failure.frames[-1].function in exercise.parts
        ):
            status = Status.NOT_ATTEMPTED
        case Undefined(failure) if failure is None or failure.kind == "NotImplementedError":
            status = Status.NOT_ATTEMPTED
        case Forbidden():
            status = Status.WRONG
        case Ended(_, limit) if limit:
            status = Status.OVER_LIMIT
        case _:
            status = Status.CRASHED
    return Attempt(trial, rule, outcome, status)


def known_mistake(attempt: Attempt, others: Sequence[Attempt]) -> str:
    """Name the mistake that this failure looks like, given the function's other attempts."""
    distances = {}
    for name, (kind, value) in attempt.trial.mistakes.items():
        distance = _distance(attempt, kind, value)
        if distance is None:
            continue
        # Many faults raise the same error or give the same 0, so such a match needs the rest of
        # the pattern too: failing only where the mistake fails.
        is_distinctive = kind == "returned" and (
            attempt.rule.has_own_form or _is_distinctive(value)
        )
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
    rule, right = attempt.rule, attempt.trial.answers[0]
    if rule.kind == "plot":
        return plot_distance(outcome.value, mistaken)
    if rule.has_own_form:
        return None if measure(rule, outcome.value, mistaken, ()).flaw else 0.0
    try:
        answer = conform(outcome.value, mistaken, labels=rule.labels)
    except Flaw:
        return None
    # As floats, large counts that differ by one would look the same.
    are_counts = all(type(n) is int for n in (mistaken if type(mistaken) is tuple else [mistaken]))
    if first_difference(answer, mistaken, in_numbers=are_counts):
        return None
    got, wrong = _numbers(answer, mistaken)
    finite = np.isfinite(wrong)
    if (np.isfinite(got) != finite).any():
        return None
    allowed = 1e-6 * np.abs(wrong[finite]).max(initial=1e-3)
    with contextlib.suppress(Flaw), np.errstate(all="ignore"):
        off = np.abs(np.subtract(*_numbers(conform(mistaken, right, labels=rule.labels), right)))
        if np.isfinite(off).all() and off.any():
            allowed = _RESEMBLANCE * off.max()
    with np.errstate(all="ignore"):
        distance = float(np.abs(got - wrong)[finite].max(initial=0))
    return distance if distance <= allowed else None


def _numbers(answer: Any, expected: Any) -> tuple[np.ndarray[Any, Any], np.ndarray[Any, Any]]:
    pairs = [piece.floats() for piece in pieces(answer, expected) if piece.is_numeric]
    got, wanted = (np.concatenate([np.empty(0), *(pair[at] for pair in pairs)]) for at in (0, 1))
    return got, wanted


def _is_distinctive(value: Any) -> bool:
    numbers = _flat(value)
    if not numbers.size or not np.isfinite(numbers).all():
        return False
    return bool((numbers != numbers.round()).any() or len(np.unique(numbers)) > 1 or numbers[0] > 9)


def _flat(value: Any) -> np.ndarray[Any, Any]:
    return np.concatenate([np.empty(0), *(array.ravel() for array in arrays(value))])
