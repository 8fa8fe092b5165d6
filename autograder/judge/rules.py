"""The rules that tell a right answer from a wrong one."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..wire.tables import is_table
from .answers import as_numbers, conform, require_finite
from .comparing import first_difference, pieces
from .flaws import DIFFERS, Flaw, wrong_kind
from .forms import chosen, require_form
from .plain import as_expected
from .plots.findings import ASPECTS, plot_findings
from .tables import Labels, conform_columns

Order = bool | str | Sequence[str]
USUAL_TOLERANCE = 1e-8
_NEARLY_CONVERGED = 30


class BrokenCheck(Exception):
    """The check itself failed, so it says nothing about the answer."""


@dataclass(frozen=True)
class Rule:
    """Make one with `close_to`, `exactly`, `minimises`, `satisfies`, `same_plot` or `at_least`.

    A table's rows and columns are matched by their labels, in any order unless it is `ordered`.
    That may name the columns that the rows are sorted by, which leaves ties free. With
    `index=False`, its row labels do not count.
    """

    kind: str
    options: dict[str, Any]
    ordered: bool | tuple[str, ...] = False
    index: bool = True

    @property
    def labels(self) -> Labels:
        return Labels(self.ordered, self.index)

    @property
    def has_own_form(self) -> bool:
        """Whether it takes an answer as it comes, and not in the form of the expected one."""
        return self.kind in ("plot", "choice", "form")


@dataclass(frozen=True)
class Measure:
    """How far an answer is from right, in units of the rule's tolerance. Up to 1 passes."""

    excess: float
    flaw: Flaw | None


def close_to(
    tolerance: float | None = None,
    *,
    floor: float = 1.0,
    ordered: Order = False,
    index: bool = True,
) -> Rule:
    """Every number is within `tolerance * max(|expected|, floor)`, and all else is equal.

    The tolerance is 1e-8, or what float32 allows if the exercise has any. Use `floor=0` where tiny
    values matter, as they do in a tail probability.
    """
    if tolerance is not None and not tolerance > 0:
        raise ValueError("a tolerance must be above 0. For none, use exactly()")
    return Rule("close_to", {"tolerance": tolerance, "floor": floor}, _order(ordered), index)


def exactly(*, ordered: Order = False, index: bool = True) -> Rule:
    """The same integers, truth values, strings, dates or sets."""
    return Rule("exactly", {}, _order(ordered), index)


def minimises(objective: Callable[..., float], *, gap: float, floor: float = 1e-3) -> Rule:
    """`objective(*args, *answer)` exceeds the reference's by at most the relative `gap`.

    The divisor is at least `floor`, because an optimum can be 0.
    """
    return Rule("minimises", {"objective": objective, "gap": gap, "floor": floor})


def satisfies(
    check: Callable[..., Any],
    *,
    any_shape: bool = False,
    ordered: Order = False,
    index: bool = True,
) -> Rule:
    """`check(answer, expected, *args)` yields `(excess, advice)` for each requirement.

    An excess is an error divided by its tolerance, or a truth value that says "violated". The
    first one above 1 fails with its advice, which must be fixed text. The answer has the shape
    of the expected one. With `any_shape`, it is None or of the same kind instead.
    """
    return Rule("satisfies", {"check": check, "any_shape": any_shape}, _order(ordered), index)


def same_plot(
    tolerance: float = 1e-6, *, exact_labels: bool = False, ignore: Collection[str] = ()
) -> Rule:
    """What `drawn` found is the same, in any style. `ignore` lists the parts that do not count."""
    if isinstance(ignore, str) or not set(ignore) <= set(ASPECTS):
        raise ValueError(f"ignore takes a list out of {', '.join(ASPECTS)}")
    options = {"tolerance": tolerance, "exact_labels": exact_labels, "ignore": tuple(ignore)}
    return Rule("plot", options)


def at_least(metric: Callable[..., float], bounds: float | Mapping[float, float]) -> Rule:
    """`metric(answer, expected)` reaches a bound.

    For partial credit, `bounds` maps each to the share of the points that it earns.
    """
    return _thresholds(metric, bounds, 1)


def at_most(metric: Callable[..., float], bounds: float | Mapping[float, float]) -> Rule:
    """As `at_least`, for a metric such as an error."""
    return _thresholds(metric, bounds, -1)


def _order(ordered: Order) -> bool | tuple[str, ...]:
    if isinstance(ordered, bool):
        return ordered
    return (ordered,) if isinstance(ordered, str) else tuple(ordered) or False


def _thresholds(
    metric: Callable[..., float], bounds: float | Mapping[float, float], sign: int
) -> Rule:
    given = bounds if isinstance(bounds, Mapping) else {bounds: 1}
    steps = sorted(((float(b), float(s)) for b, s in given.items()), key=lambda x: sign * x[0])
    shares = [share for _, share in steps]
    if shares != sorted(set(shares)) or shares[-1:] != [1] or shares[0] <= 0:
        raise ValueError(
            "each bound needs its share of the points, which grows with it up to 1, as in "
            "{0.9: 0.5, 0.95: 1}"
        )
    return Rule("threshold", {"metric": metric, "steps": tuple(steps), "sign": sign})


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
    except Flaw as flaw:
        return Measure(math.inf, flaw)
    except OverflowError:
        return Measure(math.inf, Flaw("The answer holds a number that is far too large."))
    except Exception as error:
        raise BrokenCheck(f"{type(error).__name__}: {error}") from error
    return Measure(worst, None)


def _admit(rule: Rule, answer: Any, expected: Any) -> Any:
    if answer is None and expected is not None:
        raise Flaw("It returned None. Is a `return` missing?")
    if rule.has_own_form:
        return answer
    if not rule.options.get("any_shape"):
        answer = conform(answer, expected, labels=rule.labels)
    elif answer is not None:
        answer = _of_the_same_kind(answer, expected, rule.labels)
    require_finite(answer, expected)
    return answer


def _of_the_same_kind(answer: Any, expected: Any, labels: Labels) -> Any:
    if is_table(expected):
        return conform_columns(answer, expected, "The answer", labels)
    try:
        as_numbers(0 if expected is None else expected)
    except Flaw:
        answer = as_expected(answer)
        kinds = (list, tuple) if isinstance(expected, (list, tuple)) else type(expected)
        if not isinstance(answer, kinds):
            raise wrong_kind("The answer", answer, f"a {type(expected).__name__}") from None
        return answer
    return as_numbers(answer)


_Findings = Iterator[tuple[float, Flaw]]


def _close_to(
    answer: Any, expected: Any, args: object, tolerance: float | None, floor: float
) -> _Findings:
    tolerance = tolerance or USUAL_TOLERANCE
    for piece in pieces(answer, expected):
        if not piece.is_numeric:
            unequal = np.flatnonzero(piece.got != piece.wanted)
            yield from ((math.inf, piece.flaw(at)) for at in unequal[:1])
        elif piece.wanted.size:
            got, wanted = piece.floats()
            scale = np.maximum(np.abs(wanted), max(floor, 1e-300))
            errors = np.where(got == wanted, 0, np.abs(got - wanted) / scale)
            error = float(errors[at := int(errors.argmax())])
            detail = f"The largest relative error is {error:.2g}; up to {tolerance:g} is accepted."
            yield error / tolerance, Flaw(DIFFERS) if error <= tolerance else piece.flaw(at, detail)


def _exactly(answer: Any, expected: Any, args: object) -> _Findings:
    if flaw := first_difference(answer, expected, in_numbers=True):
        yield math.inf, flaw


def _threshold(
    answer: Any,
    expected: Any,
    args: object,
    metric: Callable[..., float],
    steps: tuple[tuple[float, float], ...],
    sign: int,
) -> _Findings:
    # As arrays: between two lists of labels, == gives one truth value for them all.
    pair = (np.array(e) if isinstance(e, list) else copy.deepcopy(e) for e in (answer, expected))
    name = metric.__name__.replace("_", " ")
    try:
        reached, bound = float(metric(*pair)), steps[-1][0]
    except (ValueError, TypeError) as error:
        # At `build` it scored the expected answer, so the fault is in this one.
        advice = f"Its {name} cannot be computed. Are its values of the kind asked for?"
        raise Flaw(advice, str(error)[:200]) from None
    shortfall = sign * (bound - reached) / (abs(bound) or 1) - 1e-12
    advice = f"Its {name} is {'below' if sign > 0 else 'above'} {bound:g}."
    yield (max(1 + shortfall, 0) if math.isfinite(reached) else math.inf), Flaw(advice)


def _choice(
    answer: Any, expected: Any, args: object, choices: tuple[Any, ...], several: bool
) -> _Findings:
    own, right = (chosen(each, choices, several=several) for each in (answer, expected))
    yield (0 if own == right else math.inf), Flaw("That is not the right choice.")


def _form(answer: Any, expected: None, args: object, **form: Any) -> _Findings:
    (chosen if "choices" in form else require_form)(answer, **form)
    yield from ()


def _plot(answer: Any, expected: Any, args: object, **options: Any) -> _Findings:
    return plot_findings(answer, expected, **options)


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
    "threshold": _threshold,
    "choice": _choice,
    "form": _form,
    "plot": _plot,
}
