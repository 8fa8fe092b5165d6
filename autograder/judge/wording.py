"""Explain an attempt to the student: what was called, what came back, what was expected."""

from __future__ import annotations

import textwrap
from itertools import zip_longest

from ..wire.messages import LOOP, Ended, Forbidden, Raised, Returned, Undefined
from .attempts import Attempt
from .plots.findings import describe_plot
from .showing import show
from .suite import FrozenExercise
from .verdicts import CaseVerdict, Status, Verdict

_WITHHELD = {
    Status.WRONG: "It called something that this exercise does not allow.",
    Status.CRASHED: "It raised an error or crashed.",
    Status.NOT_ATTEMPTED: "It is not written for this kind of input.",
}
_NO_LOOPS = "This exercise allows none: use operations on whole arrays."


def explain(exercise: FrozenExercise, attempt: Attempt, packages: tuple[str, ...]) -> str:
    """Explain an attempt in full. Only for one that was made before any hidden input was sent."""
    rows = _request(exercise, attempt, "Called")
    match attempt.outcome:
        case Raised(failure) if attempt.status is Status.NOT_ATTEMPTED and failure.frames:
            name = failure.frames[-1].function
            return (
                f"{f'{exercise.target}.' * (name in exercise.methods)}{name} is not attempted yet."
            )
        case _ if attempt.status is Status.NOT_ATTEMPTED:
            return f"{exercise.name} is not attempted yet."
        case Undefined(failure):
            home = f"importing {exercise.module}" if exercise.module else "its cell"
            lines = failure.lines() if failure else []
            return "\n".join([f"{exercise.target} is not defined, because {home} fails:", *lines])
        case Forbidden(name) if name.startswith(LOOP):
            return f"It runs {name}. {_NO_LOOPS}"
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
            if not exercise.is_variable:
                label = "Drew" if attempt.rule.kind == "plot" else "Returned"
                rows += [(label, _show_answer(attempt, value)), _expected(attempt)]
            if attempt.measure and (flaw := attempt.measure.flaw):
                rows.append(("Problem", f"{flaw.advice} {flaw.detail}".strip()))
    return _table(rows)


def explain_withheld(attempt: Attempt, *, with_clue: bool) -> str:
    """Explain an attempt in fixed words, and with a clue only if its code has seen no secret."""
    if attempt.measure and (flaw := attempt.measure.flaw):
        return f"{flaw.advice} {flaw.clue * with_clue}".strip()
    if isinstance(attempt.outcome, Ended) and attempt.outcome.limit:
        return f"It went over the limit of {attempt.outcome.limit}."
    if isinstance(attempt.outcome, Forbidden) and attempt.outcome.name.startswith(LOOP):
        return f"It runs {LOOP}. {_NO_LOOPS}"
    return _WITHHELD[attempt.status]


def invite(exercise: FrozenExercise, attempt: Attempt) -> str:
    """Show a public input and its expected answer, but not what the student's code returned."""
    return _table([*_request(exercise, attempt, "Call"), _expected(attempt)])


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


def summarise(exercise: FrozenExercise, verdict: Verdict, has_odd_form: bool) -> str:
    """The verdict on an exercise's public cases."""
    public = [case.status is Status.PASSED for case in verdict.cases if not case.hidden]
    if verdict.status is Status.NOT_ATTEMPTED:
        return verdict.failed[0].explanation
    if exercise.is_variable:
        right = (
            f"{verdict.name} has the right form. Whether its value is right is not checked here."
        )
        return advise(verdict, verdict.failed[0]) if verdict.failed else right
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


def _request(exercise: FrozenExercise, attempt: Attempt, label: str) -> list[tuple[str, str]]:
    drive, args = exercise.drive_of(attempt.trial), attempt.trial.args
    if exercise.is_variable and not (drive and drive.text):
        return []
    names = (drive.parameters if drive else exercise.parameters)[: len(args)]
    arguments = [f"{name}=" * bool(name) + show(value) for name, value in zip_longest(names, args)]
    # A drive of ours only looks on, so the call that matters is the student's function's.
    if drive and drive.text:
        partners = (name for _, name in exercise.partners)
        function, arguments = drive.name, [exercise.target, *partners, *arguments]
    else:
        function = exercise.target
    call = f"{function}({', '.join(arguments)})"
    if sum(map(len, arguments)) >= 70 or "\n" in call:
        lines = (textwrap.indent(f"{argument},", "    ") for argument in arguments)
        call = "\n".join([f"{function}(", *lines, ")"])
    return [(label, call), *([("Where", drive.text)] if drive and drive.text else [])]


def _show_answer(attempt: Attempt, value: object) -> str:
    return describe_plot(value) if attempt.rule.kind == "plot" else show(value)


def _expected(attempt: Attempt) -> tuple[str, str]:
    answers = (_show_answer(attempt, answer) for answer in attempt.trial.answers)
    text = " or ".join(dict.fromkeys(answers))
    is_unique = attempt.rule.kind in ("close_to", "exactly", "plot")
    return "Expected", text if is_unique else f"{text}, or an answer as good"


def _table(rows: list[tuple[str, str]]) -> str:
    return "\n".join(
        f"{label + ':':<10}{textwrap.indent(text, ' ' * 10).lstrip()}" for label, text in rows
    )
