"""What goes to where student code runs must work there, and must give nothing away."""

from __future__ import annotations

import ast
import inspect
import pkgutil
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..errors import Refusal
from ..judge import suite
from ..notebook.names import parse
from ..runner.bans import HARMLESS
from ..wire.bundles import run_bundle
from .bundling import Bundle
from .checks import Checks, shown_cure
from .exercise import Drive, Exercise, where_is
from .held_out import contents, held_out
from .trials import Unfit
from .value import Value

_TAGS_THAT_NEED = {"pandas": ("frame", "series", "index", "timestamp"), "scipy": ("sparse",)}


def shipped_drive(checks: Checks, exercise: Exercise, drive: Drive) -> suite.Drive:
    where = where_is(drive) or exercise.where
    if not inspect.isfunction(drive):
        raise Refusal(f"{where}: a drive must be a function. Its case gives it its arguments.")
    bundle = Bundle(checks.folder)
    key = bundle.add(drive)
    for what, secret, cure in (
        each for other in checks.exercises for each in secret_code(checks, other)
    ):
        if any(secret is copied for copied in bundle.functions):
            raise Refusal(
                f"{where}: the drive {drive.__name__} needs {what}, and students can read a drive. "
                "Let it use only what it is given. To give it another of the student's "
                f"answers, list that exercise in partners=[...].{cure}"
            )
    if unlisted := bundle.packages - {*checks.packages, *HARMLESS}:
        raise Refusal(
            f"{where}: the drive {drive.__name__} uses {min(unlisted)}, and runs under the same "
            f"rules as an answer. Add {min(unlisted)!r} to PACKAGES."
        )
    is_ours = drive.__module__.startswith(__name__.rpartition(".")[0])
    taken = list(inspect.signature(exercise.reference if is_ours else drive).parameters.values())
    names = (
        p.name
        for p in taken[0 if is_ours else 1 + len(exercise.partners) :]
        if p.kind <= p.POSITIONAL_OR_KEYWORD
    )
    text = "" if is_ours else textwrap.dedent(inspect.getsource(drive)).strip()
    if drive.__name__ == "<lambda>":
        raise Refusal(f"{where}: students read a drive, so write it with def, and name it.")
    return suite.Drive(bundle.source(), key, drive.__name__, tuple(names), text)


def secret_code(checks: Checks, exercise: Exercise) -> Iterator[tuple[str, object, str]]:
    """With the helper to which its reference leaves all of the work.

    Each comes after its description, and before any cure that it has besides removing it.
    """
    yield from ((what, code, "") for what, code in exercise.secrets())
    chain = [exercise.reference]
    while exercise.name not in checks.shown and (helper := _delegate(chain[-1])):
        if helper in chain:
            return
        chain.append(helper)
        what = f"{helper.__name__}, which does the work of the reference for {exercise.name}"
        yield what, helper, f" {shown_cure(exercise.name)}."


def _delegate(function: Callable[..., Any]) -> Callable[..., Any] | None:
    """The function that it calls, if all that it does is pass its arguments on."""
    try:
        tree = parse(textwrap.dedent(inspect.getsource(function)))
        known = inspect.getclosurevars(function)
    except (OSError, TypeError, ValueError):
        return None
    if not (tree and isinstance(definition := tree.body[0], ast.FunctionDef)):
        return None
    body = definition.body[bool(ast.get_docstring(definition)) :]
    nodes = [node for statement in body for node in ast.walk(statement)]
    calls = [ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)]
    calls = [name for name in calls if not re.fullmatch(r"float|int|\w+\.(as)?array", name)]
    computes = any(isinstance(node, (ast.operator, ast.cmpop)) for node in nodes)
    if len(body) != 1 or len(calls) != 1 or computes:
        return None
    helper = {**known.globals, **known.nonlocals}.get(calls[0])
    return helper if inspect.isfunction(helper) else None


def require_bannable(bans: Iterable[str]) -> None:
    for name in bans:
        if inspect.ismethoddescriptor(pkgutil.resolve_name(name)):
            raise Unfit(f"{name} is a compiled method, whose calls cannot be seen. Remove that ban")


def require_packages(checks: Checks, stored: bytes) -> None:
    """The kit installs only `PACKAGES`, so its tests cannot need a table or a matrix of another."""
    for package, tags in _TAGS_THAT_NEED.items():
        is_needed = any(rb"{\"%s\":[" % tag.encode() in stored for tag in tags)
        if is_needed and package not in checks.packages:
            raise Refusal(
                f"{checks.folder}: the public cases hold values of {package}. Add {package!r} to "
                "PACKAGES."
            )


def require_labels_unseen(checks: Checks, frozen: suite.Suite, public: Bundle) -> None:
    """No drive, public rule or public case may hold what a variable is judged against."""

    def refusal(value: Exercise, what: str) -> Refusal:
        return Refusal(
            f"{value.where}: student code could read this value in {what}. Leave it out of there. "
            f"{shown_cure(value.name)}."
        )

    labels = held_out(checks, frozen)
    numbers = [e for e in checks.exercises if isinstance(e, Value) and e.name not in checks.shown]
    numbers = [each for each in numbers if _is_telling_number(each.expected)]
    for what, source in _within_reach(frozen, public) if labels or numbers else ():
        written = [n.value for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Constant)]
        for number in (each for each in numbers if abs(each.expected) in written):
            raise refusal(number, what)
        constants = run_bundle(source, "<checks>").items()
        content = contents({name: value for name, value in constants if name[:2] != "__"})
        for each in (each for each in labels if any(each.found_in(content))):
            raise refusal(each.value, what)
    predicted = [each for each in labels if each.is_predicted]
    for exercise in frozen.public().exercises if predicted else ():
        trials = {f"the public case {case.name}": case.trials for case in exercise.cases}
        for what, own in (trials | {"a sample": exercise.samples}).items():
            content = contents([(trial.args, trial.answers) for trial in own])
            for each in (each for each in predicted if all(each.found_in(content))):
                raise refusal(each.value, f"{what} of {exercise.name}")


def _is_telling_number(value: Any) -> bool:
    """One of up to three digits turns up by chance."""
    is_number = isinstance(value, (float, np.integer)) or (
        type(value) is int and abs(value) < 2**64
    )
    return is_number and not np.isclose(float(f"{value:.3g}"), value, rtol=1e-12, atol=0)


def _within_reach(frozen: suite.Suite, public: Bundle) -> Iterator[tuple[str, str]]:
    yield "what the public rules use", public.source()
    for exercise in frozen.exercises:
        for drive in exercise.drives:
            yield f"what the drive {drive.name} uses", drive.source
