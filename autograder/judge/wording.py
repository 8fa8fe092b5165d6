"""Explain an attempt to the student: what was called, what came back, what was expected."""

from __future__ import annotations

import textwrap
from functools import partial
from typing import Any

import numpy as np

from ..wire.messages import Ended, Forbidden, Raised, Returned, Undefined
from ..wire.values import Opaque
from .attempts import Attempt
from .suite import FrozenExercise
from .verdicts import CaseVerdict, Status, Verdict

# Up to this many numbers, an array is written out so that it can be pasted into a cell.
_WRITTEN_OUT = 24

_WITHHELD = {
    Status.WRONG: "It called something that this exercise does not allow.",
    Status.CRASHED: "It raised an error or crashed.",
    Status.NOT_ATTEMPTED: "It is not written for this kind of input.",
}


def explain(exercise: FrozenExercise, attempt: Attempt, packages: tuple[str, ...]) -> str:
    """Explain an attempt in full. Only for one that was made before any hidden input was sent."""
    rows = [("Called", _call(exercise, attempt))]
    match attempt.outcome:
        case _ if attempt.status is Status.NOT_ATTEMPTED:
            return f"{exercise.name} is not attempted yet."
        case Undefined(failure):
            lines = failure.lines() if failure else []
            return "\n".join([f"{exercise.name} is not defined, because its cell fails:", *lines])
        case Forbidden(name) if name in exercise.bans:
            return f"It calls {name}, which is what this exercise asks you to write."
        case Forbidden(name):
            allowed = ", ".join(packages)
            return (
                f"It calls {name}. Answers may use only {allowed}, the standard library,\n"
                "and modules of your own that you hand in with the notebook."
            )
        case Ended(cause, _):
            rows.append(("Stopped", f"It {cause}."))
        case Raised(failure):
            rows.append(("Raised", "\n".join(failure.lines())))
            if failure.kind == "NotImplementedError" and failure.frames:
                rows.append(("Problem", f"It needs {failure.frames[-1].function}: write it first."))
        case Returned(value):
            rows += [("Returned", show(value)), _expected(exercise, attempt)]
            if attempt.measure and (flaw := attempt.measure.flaw):
                rows.append(("Problem", f"{flaw.advice} {flaw.detail}".strip()))
    return _table(rows)


def explain_withheld(attempt: Attempt) -> str:
    """Explain an attempt in fixed words, with nothing that the student's code produced."""
    if attempt.measure and attempt.measure.flaw:
        return attempt.measure.flaw.advice
    if isinstance(attempt.outcome, Ended) and attempt.outcome.limit:
        return f"It went over the limit of {attempt.outcome.limit}."
    return _WITHHELD[attempt.status]


def invite(exercise: FrozenExercise, attempt: Attempt) -> str:
    """Show a public input and its expected answer, but not what the student's code returned."""
    return _table([("Call", _call(exercise, attempt)), _expected(exercise, attempt)])


def advise(verdict: Verdict, case: CaseVerdict) -> str:
    """All that there is to say about one failed case."""
    if case.status is Status.NOT_ATTEMPTED:
        return case.explanation
    parts = [f"{verdict.name}: {case.status.value}. {case.title}", case.explanation]
    if case.hint:
        parts[-1] += "\n" + _table([("Hint", textwrap.fill(case.hint, 88))])
    # An error that ends the same way on both inputs needs no second telling.
    is_repeat = (
        verdict.example.rpartition("Raised:")[2] == case.explanation.rpartition("Raised:")[2]
    )
    if verdict.example and case is verdict.failed[0] and not is_repeat:
        parts.append(f"It also fails on this small input:\n{verdict.example}")
    return "\n\n".join(parts)


def summarise(verdict: Verdict, has_odd_form: bool) -> str:
    """The verdict on an exercise's public cases."""
    public = [case.status is Status.PASSED for case in verdict.cases if not case.hidden]
    if verdict.status is Status.NOT_ATTEMPTED:
        return verdict.failed[0].explanation
    count = f"{verdict.name}: {sum(public)} of {len(public)} public tests passed."
    if verdict.failed:
        return f"{count}\n\n{advise(verdict, verdict.failed[0])}"
    if has_odd_form:
        count += (
            "\nIts arrays are not quite of the type or shape that the docstring gives. That costs "
            "nothing,\nbut the cells that use this function may go wrong."
        )
    additions = [f"  - {title}" for title in hidden_additions(verdict)]
    return "\n".join([count, *["The hidden tests also try:"] * bool(additions), *additions])


def hidden_additions(verdict: Verdict) -> list[str]:
    return [case.title for case in verdict.cases if case.hidden]


def show(value: Any, room: int = 2000) -> str:
    """A value as Python source if it is small, and summarised if not."""
    if isinstance(value, np.ndarray):
        return _show_array(value)
    if isinstance(value, (tuple, list, frozenset, dict)):
        return _show_collection(value, room)
    if isinstance(value, Opaque):
        return f"<{value.type_name} object>"
    if isinstance(value, partial):
        return f"<function {value.func.__name__}>"
    if callable(value):
        return f"<function {getattr(value, '__name__', '')}>"
    if isinstance(value, int) and value.bit_length() > 2000:
        return f"<an integer of {value.bit_length():,} bits>"
    if isinstance(value, float):
        return repr(float(f"{value:.10g}"))
    return repr(value[:200] if isinstance(value, str) else value)


def _show_collection(value: Any, room: int) -> str:
    shown: list[str] = []
    for item in value:
        if room <= 0 or len(shown) >= _WRITTEN_OUT:
            shown.append(f"... {len(value)} in all")
            break
        text = show(item, room)
        shown.append(f"{text}: {show(value[item], room)}" if isinstance(value, dict) else text)
        room -= len(shown[-1]) + 2
    if isinstance(value, tuple):
        return f"({', '.join(shown)}{',' * (len(shown) == 1)})"
    if isinstance(value, list):
        return f"[{', '.join(shown)}]"
    return f"{{{', '.join(sorted(shown))}}}"


def _show_array(array: np.ndarray[Any, Any]) -> str:
    if array.ndim == 0 or 0 < array.size <= _WRITTEN_OUT:
        return f"np.array({show(array.tolist())})"
    start = ", ".join(f"{number:.4g}" for number in array.flat[:3].tolist())
    return f"<array of shape {array.shape}: {start}, ...>"


def _call(exercise: FrozenExercise, attempt: Attempt) -> str:
    pairs = zip(exercise.parameters, attempt.trial.args, strict=False)
    arguments = [f"{name}={show(value)}" for name, value in pairs]
    if sum(map(len, arguments)) < 70:
        return f"{exercise.name}({', '.join(arguments)})"
    return "\n".join([f"{exercise.name}(", *(f"    {argument}," for argument in arguments), ")"])


def _expected(exercise: FrozenExercise, attempt: Attempt) -> tuple[str, str]:
    text = " or ".join(dict.fromkeys(map(show, attempt.trial.answers)))
    is_unique = exercise.rule.kind in ("close_to", "exactly")
    return "Expected", text if is_unique else f"{text}, or an answer as good"


def _table(rows: list[tuple[str, str]]) -> str:
    return "\n".join(
        f"{label + ':':<10}{textwrap.indent(text, ' ' * 10).lstrip()}" for label, text in rows
    )
