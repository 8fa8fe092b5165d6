"""Mutate the solution's answers, and find the mutants that the suite does not catch."""

from __future__ import annotations

import ast
import copy
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..judge.attempts import assess
from ..judge.suite import FrozenExercise, Suite, Trial
from ..notebook.names import names, parse
from ..student.direct import DirectStudent, time_limit
from .handout.markers import Markers
from .model import Answer, detached, run_source

_OPERATORS: dict[type[ast.AST], tuple[type[Any], ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}
_OPPOSITES = [
    ("sum", "mean"),
    ("min", "max"),
    ("argmin", "argmax"),
    ("minimum", "maximum"),
    ("any", "all"),
    ("zeros", "ones"),
    ("floor", "ceil"),
    ("std", "var"),
    ("exp", "log"),
    ("idxmin", "idxmax"),
    ("nsmallest", "nlargest"),
    ("head", "tail"),
    ("isna", "notna"),
    ("left", "inner"),
]
_SWAPS = {**dict(_OPPOSITES), **{b: a for a, b in _OPPOSITES}}
_REMOVABLE = ("abs", "sqrt", "sign", "sort", "sorted", "tanh")
# Methods of a table that an answer may forget to call.
_STEPS = ("dropna", "fillna", "drop_duplicates", "sort_values", "sort_index", "copy")
# A mutant that loops for ever is caught by the limit, so there is no need to wait it out.
_LEAST_SECONDS = 1


@dataclass(frozen=True)
class Mutant:
    exercise: str
    before: str
    after: str
    survived: bool


def try_mutants(suite: Suite, answer: Answer, markers: Markers) -> Iterator[Mutant]:
    """Judge each mutant of the model's answer by the exercises that it is an answer to."""
    tree = parse(answer.source) or ast.Module([], [])
    original, seen = ast.unparse(tree).split("\n"), set()
    suite, began = suite.only(answer.exercises), time.process_time()
    _passes(suite, answer, suite.exercises, answer.source, math.inf)
    seconds = max(_LEAST_SECONDS, 2 * (time.process_time() - began))
    for line, mutated in _mutate(
        tree, _solution_lines(answer.source, *markers.delimiters["solution"])
    ):
        text = ast.unparse(mutated)
        changes = [(a, b) for a, b in zip(original, text.split("\n"), strict=True) if a != b]
        if changes and text not in seen:
            seen.add(text)
            top = next(statement for statement in tree.body if line <= (statement.end_lineno or 0))
            bound = names(ast.unparse(top)).bound
            own = [each for each in suite.exercises if each.target in bound] or suite.exercises
            before, after = _around_the_change(*changes[0])
            survived = _passes(suite, answer, own, text, seconds)
            yield Mutant(
                own[0].target if own[1:] else own[0].name, before.strip(), after.strip(), survived
            )


def _around_the_change(before: str, after: str) -> tuple[str, str]:
    start = next((i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), 0)
    start = max(start - 40, 0) if len(before) > 100 else 0
    before, after = (
        "..." * (start > 0) + line[start : start + 100] + "..." * (len(line) > start + 100)
        for line in (before, after)
    )
    return before, after


def _passes(
    suite: Suite, answer: Answer, exercises: Sequence[FrozenExercise], source: str, seconds: float
) -> bool:
    is_read = any(exercise.is_variable for exercise in suite.exercises)
    namespace = detached(answer.namespace, names(source).needed if is_read else ())
    try:
        with time_limit(seconds):
            run_source(source, answer.filename, namespace)
    except Exception:
        return False
    student = DirectStudent(namespace)

    def passes(frozen: FrozenExercise, trial: Trial) -> bool:
        call = frozen.unhoused([frozen.module]).call(trial, suite.packages)
        return assess(frozen, trial, student.call(call, seconds)).passed

    cases = ((frozen, case) for frozen in exercises for case in frozen.cases if case.weight)
    return all(passes(frozen, trial) for frozen, case in cases for trial in case.trials)


def _solution_lines(source: str, begin: str, end: str) -> set[int]:
    # An answer with no markers is a solution as a whole.
    lines, inside = set(), begin not in source
    for number, line in enumerate(source.split("\n"), 1):
        inside = begin in line or (inside and end not in line)
        if inside:
            lines.add(number)
    return lines


def _mutate(tree: ast.Module, lines: set[int]) -> Iterator[tuple[int, ast.AST]]:
    for node in ast.walk(tree):
        if (line := getattr(node, "lineno", 0)) in lines:
            for variant in _variants(node):
                # Copying the tree with this memo puts the variant where the node was.
                yield line, copy.deepcopy(tree, {id(node): variant})


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    def changed(**fields: object) -> ast.AST:
        variant = copy.copy(node)
        vars(variant).update(fields)
        return variant

    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp():
            yield from (changed(op=other()) for other in _OPERATORS.get(type(node.op), ()))
            if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.MatMult):
                yield from (node.left, node.right)
        case ast.Compare(ops=[first, *rest]):
            yield from (changed(ops=[other(), *rest]) for other in _OPERATORS.get(type(first), ()))
        case ast.UnaryOp():
            yield node.operand
        case ast.Constant(value=bool(truth)):
            yield ast.Constant(not truth)
        case ast.Constant(value=int(number)):
            yield from (ast.Constant(other) for other in (number + 1, number - 1) if other >= 0)
        case ast.Constant(value=float(number)):
            yield ast.Constant(2 * number or 1.0)
        case ast.Constant(value=str(word)) if word in _SWAPS:
            yield ast.Constant(_SWAPS[word])
        case ast.Attribute(attr="T"):
            yield node.value
        case ast.Attribute(attr=name) if name in _SWAPS:
            yield changed(attr=_SWAPS[name])
        case ast.Name(id="min" | "max" | "any" | "all" as name):
            yield changed(id=_SWAPS[name])
        case ast.Call(func=function, args=arguments, keywords=keywords):
            name = getattr(function, "attr", None) or getattr(function, "id", "")
            if name in _REMOVABLE and len(arguments) == 1:
                yield arguments[0]
            if name in _STEPS and isinstance(function, ast.Attribute):
                yield function.value
            if any(keyword.arg == "axis" for keyword in keywords):
                yield changed(keywords=[keyword for keyword in keywords if keyword.arg != "axis"])
