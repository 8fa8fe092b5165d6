"""The texts that would give an assignment away, each with what it is."""

from __future__ import annotations

import ast
import base64
import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from ....authoring.handout.notebooks import Source
from ....authoring.handout.passages import Passage, Region
from ....judge.answers import arrays
from ....judge.suite import Suite
from ....notebook.names import parse
from ....wire.values import BULK_BYTES
from .searching import normal

# Shorter code, such as `return x`, turns up by chance.
_TELLING = 24
# A piece of an answer that is shorter than this may well be in the code that is given too.
_MORE_THAN_A_LINE = 60


def secret_texts(source: Source, modules: Sequence[Passage]) -> Iterator[tuple[str, str]]:
    passages = [*(cell.passage for cell in source.cells), *modules]
    shown = normal("\1".join(t for each in passages for t in _spellings(each.kind, each.public)))
    for what, text, excused_below in _candidates(source, modules):
        size = len(normal(text))
        if size >= _TELLING and not (size < excused_below and normal(text) in shown):
            yield what, text
    for exercise in source.checks.exercises:
        if exercise.is_variable:
            yield f"the declaration of {exercise.name}", f'Value("{exercise.name}",'


def _candidates(source: Source, modules: Sequence[Passage]) -> Iterator[tuple[str, str, float]]:
    """Each with the length below which it is no secret if the handout itself shows it."""
    for exercise in source.checks.exercises:
        for what, code in exercise.secrets():
            excused_below: float = _MORE_THAN_A_LINE if inspect.isclass(code) else 0
            for function in _functions(code, source.checks.given):
                yield what, _body(function), excused_below
    named = [(cell.passage, cell.label.name, cell.label.is_adopted) for cell in source.cells]
    for passage, name, is_adopted in (*named, *((m, m.file.name, False) for m in modules)):
        for region in passage.regions:
            what = "model answer to" if region.secrecy == "solution" else f"{region.secrecy} of"
            what = f"the {what} {name} ({passage.where(region.lines[0])})"
            if _is_in_judged_function(source, passage, region):
                excused_below = 0
            elif is_adopted or region.secrecy != "solution":
                # nbgrader's authors often repeat a line of a test or an answer on purpose.
                excused_below = float("inf")
            else:
                excused_below = _MORE_THAN_A_LINE if passage.kind == "code" else 0
            yield from ((what, t, excused_below) for t in _spellings(passage.kind, region.text))
            if passage.kind != "code":
                # An export keeps the words between the maths and the markup as they are.
                runs = re.split(r"\$[^$]*\$|[*_`<>\[\]|\\]|\n\s*(?:[-+]|\d+\.)?\s", region.text)
                long = (run for run in runs if len(normal(run)) >= _MORE_THAN_A_LINE)
                yield from ((what, run, float("inf")) for run in long)


def _is_in_judged_function(source: Source, passage: Passage, region: Region) -> bool:
    return any(
        answer.passage is passage
        and isinstance(answer.node, ast.FunctionDef)
        and region.lines[0] <= (answer.node.end_lineno or 0)
        and answer.line <= region.lines[-1]
        for answer in source.answers.values()
    )


def _spellings(kind: str, text: str) -> list[str]:
    """Code is compared without its comments. A region that has only those hides nothing."""
    tree = parse(textwrap.dedent(text)) if kind == "code" else None
    if tree is None:
        return [text]
    return list(dict.fromkeys([ast.unparse(tree), text])) if tree.body else []


def _functions(code: Callable[..., Any], given: Collection[str]) -> Iterator[Any]:
    """The function itself, or those of a class's methods that students write."""
    if not inspect.isclass(code):
        yield inspect.unwrap(code)
        return
    for base in (each for each in code.__mro__ if each.__module__ == code.__module__):
        for name, member in vars(base).items():
            if name not in given:
                yield getattr(member, "__func__", getattr(member, "fget", member))


def _body(function: Any) -> str:
    try:
        definition = parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, TypeError):
        return ""
    if not (definition and isinstance(node := definition.body[0], ast.FunctionDef)):
        return ""
    return "".join(map(ast.unparse, node.body[1:] if ast.get_docstring(node) else node.body))


def hidden_inputs(suite: Suite) -> Iterator[tuple[str, str]]:
    def spellings(trials: Iterator[Any]) -> set[str]:
        # Only arrays of real numbers: labels and small counts repeat by chance.
        # Large ones are not spelt in any file, but kept apart from both suites.
        args = (
            arg
            for trial in trials
            for arg in trial.args
            if 8 * getattr(arg, "size", 0) < BULK_BYTES
        )
        found = (a for arg in args for a in arrays(arg) if a.size >= 3 and a.nbytes < BULK_BYTES)
        drawn = (a for a in found if not np.array_equal(a, a.round(3)))
        return {base64.b64encode(array.tobytes()).decode() for array in drawn}

    public = [
        trial
        for frozen in suite.public().exercises
        for case in frozen.cases
        for trial in case.trials
    ]
    public += [trial for frozen in suite.exercises for trial in frozen.samples]
    known = spellings(iter(public))
    for frozen in suite.exercises:
        for case in frozen.cases:
            for spelling in spellings(trial for trial in case.trials if trial.secret) - known:
                yield f"a hidden input of {frozen.name}", spelling
