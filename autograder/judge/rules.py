"""The rules that tell a right answer from a wrong one."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .answers import Flaw, arrays, as_numbers, conform, require_finite

_NEARLY_CONVERGED = 30


class BrokenCheck(Exception):
    """The check itself failed, so it says nothing about the answer."""


@dataclass(frozen=True)
class Rule:
    """Make one with `close_to`, `exactly`, `minimises` or `satisfies`."""

    kind: str
    options: dict[str, Any]


@dataclass(frozen=True)
class Measure:
    """How far an answer is from right, in units of the rule's tolerance. Up to 1 passes."""

    excess: float
    flaw: Flaw | None


def close_to(tolerance: float = 1e-8, *, floor: float = 1.0) -> Rule:
    """Every number is within `tolerance * max(|expected|, floor)`.

    Use `floor=0` where tiny values matter, as they do in a tail probability.
    """
    return Rule("close_to", {"tolerance": tolerance, "floor": floor})


def exactly() -> Rule:
    """The same integers, truth values, strings or sets."""
    return Rule("exactly", {})


def minimises(objective: Callable[..., float], *, gap: float, floor: float = 1e-3) -> Rule:
    """`objective(*args, *answer)` exceeds the reference's by at most the relative `gap`.

    The divisor is at least `floor`, because an optimum can be 0.
    """
    return Rule("minimises", {"objective": objective, "gap": gap, "floor": floor})


def satisfies(check: Callable[..., Any], *, any_shape: bool = False) -> Rule:
    """`check(answer, expected, *args)` yields `(excess, advice)` for each requirement.

    An excess is an error divided by its tolerance, or a truth value that says "violated". The
    first one above 1 fails with its advice, which must be fixed text. The answer has the shape
    of the expected one. With `any_shape`, it is None or an array of any shape instead.
    """
    return Rule("satisfies", {"check": check, "any_shape": any_shape})


def measure(rule: Rule, answer: Any, expected: Any, args: tuple[Any, ...]) -> Measure:
    """Measure an answer. Its first flaw counts: None, then shape, NaN or infinity, then values."""
    try:
        answer = _admit(rule, answer, expected)
    except Flaw as flaw:
        return Measure(math.inf, flaw)
    worst = 0.0
    try:
        with np.errstate(all="ignore"):
            for excess, flaw_if_over in _RULES[rule.kind](answer, expected, args, **rule.options):
                if not excess <= 1:
                    return Measure(math.inf if math.isnan(excess) else excess, flaw_if_over)
                worst = max(worst, excess)
    except OverflowError:
        return Measure(math.inf, Flaw("The answer holds a number that is far too large."))
    except Exception as error:
        raise BrokenCheck(f"{type(error).__name__}: {error}") from error
    return Measure(worst, None)


def _admit(rule: Rule, answer: Any, expected: Any) -> Any:
    if answer is None and expected is not None:
        raise Flaw("It returned None. Is a `return` missing?")
    if not rule.options.get("any_shape"):
        answer = conform(answer, expected)
    elif answer is not None:
        answer = as_numbers(answer)
    require_finite(answer, expected)
    return answer


_Findings = Iterator[tuple[float, Flaw]]
_DIFFERS = "The values are not the expected ones."


def _close_to(
    answer: Any, expected: Any, args: object, tolerance: float, floor: float
) -> _Findings:
    if not _same(_without_numbers(answer), _without_numbers(expected)):
        yield math.inf, Flaw(_DIFFERS)
    for got, wanted in zip(arrays(answer), arrays(expected), strict=True):
        scale = np.maximum(np.abs(wanted), max(floor, 1e-300))
        error = float(np.where(got == wanted, 0, np.abs(got - wanted) / scale).max(initial=0))
        detail = f"The largest relative error is {error:.2g}; up to {tolerance:g} is accepted."
        yield error / tolerance, Flaw(_DIFFERS, detail)


def _without_numbers(value: Any) -> Any:
    if isinstance(value, (tuple, list, dict)):
        return [*map(_without_numbers, value.values() if isinstance(value, dict) else value)]
    return value if isinstance(value, (str, frozenset)) else None


def _exactly(answer: Any, expected: Any, args: object) -> _Findings:
    yield (0 if _same(answer, expected) else math.inf), Flaw(_DIFFERS)


def _same(answer: Any, expected: Any) -> bool:
    if isinstance(expected, (tuple, list)):
        return all(map(_same, answer, expected))
    if isinstance(expected, dict):
        return all(_same(answer[key], expected[key]) for key in expected)
    return bool(np.all(answer == expected))


def _minimises(
    answer: Any,
    expected: Any,
    args: tuple[Any, ...],
    objective: Callable[..., float],
    gap: float,
    floor: float,
) -> _Findings:
    reached, best = (
        float(objective(*args, *(point if isinstance(point, tuple) else (point,))))
        for point in (answer, expected)
    )
    excess = (reached - best) / max(abs(best), floor) / gap
    if not math.isfinite(best):
        raise ValueError("the objective is not finite at the reference's answer")
    detail = f"It reaches {reached:.8g}; the minimum is {best:.8g}."
    if excess < _NEARLY_CONVERGED:
        advice = "The answer is close to the minimum, but has not converged to the stated accuracy."
    else:
        advice = "The answer does not minimise the stated objective."
    yield (max(excess, 0) if math.isfinite(excess) else math.inf), Flaw(advice, detail)


def _satisfies(
    answer: Any, expected: Any, args: tuple[Any, ...], check: Callable[..., Any], any_shape: bool
) -> _Findings:
    findings = 0
    for excess, advice in check(*copy.deepcopy((answer, expected, *args))):
        findings += 1
        if isinstance(excess, (bool, np.bool_)):
            excess = math.inf if excess else 0
        yield float(excess), Flaw(advice)
    if not findings:
        raise ValueError(f"{check.__name__} yielded no requirement")


_RULES: dict[str, Callable[..., _Findings]] = {
    "close_to": _close_to,
    "exactly": _exactly,
    "minimises": _minimises,
    "satisfies": _satisfies,
}
