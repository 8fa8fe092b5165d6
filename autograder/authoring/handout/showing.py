"""Refuse a handout that shows the value which a variable is expected to have."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from ...judge.plain import as_expected
from ...judge.rules import Rule, close_to, measure
from ..checks import shown_cure
from ..value import FROM_SOLUTION, Value
from .bindings import bindings
from .markers import Markers
from .passages import Passage

_CONVERTS = {"array": lambda x: x, "float": float, "int": int, "round": round, "set": set}
_COMPARES = re.compile("close|equal", re.I)


def require_unshown(
    value: Value, home: Passage, passages: Sequence[Passage], markers: Markers
) -> None:
    """`home` is the cell or the module in which it is answered."""
    if value.expected is FROM_SOLUTION:
        return
    name = value.target
    for passage in passages:
        assigned = [
            (each.line, _folded(ast.unparse(each.value)))
            for each in bindings(passage)
            if each.name == name and each.value and not each.is_secret
        ]
        # Elsewhere, a single letter is a symbol of the maths.
        remarks = _remarks(passage, name) if passage is home or len(name) > 1 else ()
        for line, constant in (*assigned, *_asserted(passage, name), *remarks):
            if constant is not None and _passes(value, constant):
                cure = f"Move it between {markers.spelt()}, or change it. {shown_cure(value.name)}"
                if passage is home and (line, constant) in assigned:
                    cure = f"A blank answer would pass, so as a placeholder use None. {cure}"
                problem = f"this line would show students the expected value of {name}"
                raise passage.refusal(line, f"{problem}. {cure}")


def _asserted(passage: Passage, name: str) -> Iterator[tuple[int, Any]]:
    """What a public assertion compares it with, unless that is one of several alternatives."""
    for statement in ast.walk(passage.tree) if isinstance(passage.tree, ast.Module) else ():
        if not isinstance(statement, (ast.Assert, ast.Expr)):
            continue
        nodes, line = list(ast.walk(statement)), statement.lineno
        if passage.hides(line, line) or any(isinstance(node, ast.Or) for node in nodes):
            continue
        for pair in map(_compared, nodes):
            sides = [ast.unparse(side) for side in pair]
            is_about_it = any(re.match(rf"((float|int|round)\()?{name}($|[,)])", s) for s in sides)
            if is_about_it and "assert" in ast.unparse(statement):
                yield from ((line, _folded(side.rpartition("approx")[2])) for side in sides)


def _compared(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]) | ast.BinOp(left, ast.Sub(), right):
            return [left, right]
        case ast.Call(function, args) if _COMPARES.search(ast.unparse(function)):
            return args[:2]
    return []


def _remarks(passage: Passage, name: str) -> list[tuple[int, Any]]:
    """`name = 7` in prose or a comment. Several values are the options, and show nothing."""
    found = []
    for number, line in enumerate(passage.public.split("\n"), 1):
        text = line.partition("#")[2] if passage.kind == "code" else line
        starts = re.finditer(rf"(?<![\w.(]){name} *==? *", text)
        for start in starts if not re.search(r"\bor\b", text) else ():
            rest = text[start.end() :][:200]
            ends = [end.start() for end in re.finditer(r"[`$#;]|[,.]? +\w|\W*$", rest)]
            constants = (_folded(rest[:end]) for end in sorted({*ends, len(rest)}, reverse=True))
            found.append((number, next((c for c in constants if c is not None), None)))
    return found if len({repr(constant) for _, constant in found}) == 1 else []


def _folded(code: str) -> Any:
    """The value of an expression that has only constants, or else None."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(re.sub(r"\b\w+\.array\(", "array(", code.strip()), mode="eval")
            nodes = list(ast.walk(tree))
            names = {node.id for node in nodes if isinstance(node, ast.Name)}
            if names - _CONVERTS.keys() or any(isinstance(n, ast.Attribute) for n in nodes):
                return None
            return eval(compile(tree, "<constant>", "eval"), dict(_CONVERTS))
    except (SyntaxError, ValueError, TypeError, ArithmeticError, LookupError, RecursionError):
        return None


def _passes(value: Value, constant: Any) -> bool:
    expected = value.expected
    # With a drive, the rule is for what that returns.
    rule = close_to() if value.drive or not value.rule else value.rule
    try:
        if value.choices:
            several = isinstance(expected, (set, frozenset, list, tuple))
            several = several and expected not in value.choices
            rule = Rule("choice", {"choices": value.choices, "several": several})
        return measure(rule, constant, as_expected(expected), ()).flaw is None
    except Exception:
        # An expected value or a rule that is unfit is reported when the checks are frozen.
        return False
