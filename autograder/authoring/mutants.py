"""Mutate the solution's answers, and find the mutants that the suite does not catch."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..judge.attempts import assess
from ..judge.suite import FrozenExercise, Suite
from ..student.direct import DirectStudent
from ..wire.messages import Call
from .handout import BEGIN, END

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
]
_SWAPS = {**dict(_OPPOSITES), **{b: a for a, b in _OPPOSITES}}
_REMOVABLE = ("abs", "sqrt", "sign", "sort", "sorted", "tanh")
# A mutant that loops for ever is caught by the limit, so there is no need to wait it out.
_SECONDS = 1


@dataclass(frozen=True)
class Mutant:
    exercise: str
    before: str
    after: str
    survived: bool


def try_mutants(
    suite: Suite, frozen: FrozenExercise, source: str, model: dict[str, Any]
) -> Iterator[Mutant]:
    """Judge each mutant of the answer cell `source`. `model` is the solution's namespace."""
    tree = ast.parse(source)
    original = ast.unparse(tree).split("\n")
    seen = set()
    for mutated in _mutate(tree, _solution_lines(source)):
        text = ast.unparse(mutated)
        changes = [(a, b) for a, b in zip(original, text.split("\n"), strict=True) if a != b]
        if changes and text not in seen:
            seen.add(text)
            before, after = _around_the_change(*changes[0])
            survived = _passes(suite, frozen, text, dict(model))
            yield Mutant(frozen.name, before.strip(), after.strip(), survived)


def _around_the_change(before: str, after: str) -> tuple[str, str]:
    start = next((i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), 0)
    start = max(start - 40, 0) if len(before) > 100 else 0
    before, after = (
        "..." * (start > 0) + line[start : start + 100] + "..." * (len(line) > start + 100)
        for line in (before, after)
    )
    return before, after


def _passes(suite: Suite, frozen: FrozenExercise, source: str, namespace: dict[str, Any]) -> bool:
    try:
        exec(compile(source, "<cell mutant>", "exec"), namespace)
    except Exception:
        return False
    student = DirectStudent(namespace)
    call = Call(frozen.name, (), frozen.bans, suite.packages, {})
    return all(
        assess(frozen, trial, student.call(call._replace(args=trial.args), _SECONDS)).passed
        for case in frozen.cases
        if case.weight
        for trial in case.trials
    )


def _solution_lines(source: str) -> set[int]:
    lines, inside = set(), False
    for number, line in enumerate(source.split("\n"), 1):
        inside = BEGIN in line or (inside and END not in line)
        if inside:
            lines.add(number)
    return lines


def _mutate(tree: ast.Module, lines: set[int]) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        if getattr(node, "lineno", None) in lines:
            for variant in _variants(node):
                # Copying the tree with this memo puts the variant where the node was.
                yield copy.deepcopy(tree, {id(node): variant})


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
            if any(keyword.arg == "axis" for keyword in keywords):
                yield changed(keywords=[keyword for keyword in keywords if keyword.arg != "axis"])
