"""The texts that would give an assignment away, each with what it is."""

from __future__ import annotations

import ast
import base64
import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from difflib import SequenceMatcher
from math import inf
from typing import Any, NamedTuple

import numpy as np

from ....authoring.checks import shown_cure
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


class _Candidate(NamedTuple):
    what: str
    text: str
    # The length below which it is no secret if the handout itself shows it.
    excused_below: float
    # The names in SHOWN, any of which makes it no secret at all.
    owners: tuple[str, ...]


def secret_texts(source: Source, modules: Sequence[Passage]) -> Iterator[tuple[str, str]]:
    """Refuses at once one that a cell or a module shows, since its line is known here."""
    passages = [*(cell.passage for cell in source.cells), *modules]
    public = [(p, normal("\1".join([p.public, *_spellings(p.kind, p.public)]))) for p in passages]
    for what, text, excused_below, owners in _candidates(source, modules):
        plain = normal(text)
        if len(plain) < _TELLING or set(owners) & set(source.checks.shown):
            continue
        showing = next((passage for passage, shown in public if plain in shown), None)
        if showing is None:
            yield what, text
        elif len(plain) >= excused_below:
            problem = f"this would show students {what}. Take it out, or write it another way"
            raise showing.refusal(_line_of(text, showing), f"{problem}. {shown_cure(owners[0])}")
    for exercise in source.checks.exercises:
        if exercise.is_variable:
            yield f"the declaration of {exercise.name}", f'Value("{exercise.name}",'


def _line_of(text: str, passage: Passage) -> int:
    """The one most like its start, since the two may differ in layout and comments."""
    start = normal(text.strip().partition("\n")[0])
    matchers = (SequenceMatcher(None, start, normal(s), False) for s in passage.public.split("\n"))
    shared = [each.find_longest_match().size for each in matchers]
    return shared.index(max(shared)) + 1


def _candidates(source: Source, modules: Sequence[Passage]) -> Iterator[_Candidate]:
    for exercise in source.checks.exercises:
        cases = [case.generate for case in exercise.cases]
        for what, code in exercise.secrets():
            excused_below: float = _MORE_THAN_A_LINE if inspect.isclass(code) else 0
            owners: tuple[str, ...] = (exercise.name,)
            if code in (*exercise.mistakes, *cases):
                # A handout may warn of a mistake, and make its toy data as a case does.
                excused_below, owners = inf, ()
            for function in _functions(code, source.checks.given):
                yield _Candidate(what, _body(function), excused_below, owners)
    named = [(cell.passage, cell.label.name, cell.label.is_adopted) for cell in source.cells]
    for passage, name, is_adopted in (*named, *((m, m.file.name, False) for m in modules)):
        for region in passage.regions:
            what = "model answer to" if region.secrecy == "solution" else f"{region.secrecy} of"
            what = f"the {what} {name} ({passage.where(region.lines[0])})"
            judged = _judged_in(source, passage, region)
            if any(isinstance(source.answers[each].node, ast.FunctionDef) for each in judged):
                excused_below = 0
            elif is_adopted or region.secrecy != "solution":
                # nbgrader's authors often repeat a line of a test or an answer on purpose.
                excused_below = inf
            else:
                excused_below = _MORE_THAN_A_LINE if passage.kind == "code" else 0
            owners = (judged or (name,)) if region.secrecy == "solution" or judged else ()
            for text in _spellings(passage.kind, region.text):
                yield _Candidate(what, text, excused_below, owners)
            if passage.kind != "code":
                # An export keeps the words between the maths and the markup as they are.
                runs = re.split(r"\$[^$]*\$|[*_`<>\[\]|\\]|\n\s*(?:[-+]|\d+\.)?\s", region.text)
                long = (run for run in runs if len(normal(run)) >= _MORE_THAN_A_LINE)
                yield from (_Candidate(what, run, inf, owners) for run in long)


def _judged_in(source: Source, passage: Passage, region: Region) -> tuple[str, ...]:
    """The exercises whose definitions the region is part of."""
    return tuple(
        name
        for name, answer in source.answers.items()
        if answer.passage is passage
        and region.lines[0] <= (answer.node.end_lineno or 0)
        and answer.line <= region.lines[-1]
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
