"""Refuse a handout that still needs an exercise whose answer was deleted."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator, Sequence

from ...notebook.names import names
from ..exercise import Exercise
from .bindings import bindings
from .passages import Passage, magics


def require_unneeded(
    dropped: Exercise, notebooks: Sequence[Sequence[Passage]], modules: Sequence[Passage]
) -> None:
    for scope in (*notebooks, *([module] for module in modules if dropped.module)):
        bound = {each.name for passage in scope for each in bindings(passage)}
        is_missing = dropped.target not in bound and not hasattr(builtins, dropped.target)
        aliases = set(_aliases(dropped.module, scope))
        for passage in scope:
            lines = [*_takes_from_module(passage, dropped.target, aliases)]
            lines += _reads(passage, dropped.target) if is_missing else ()
            if lines:
                raise passage.refusal(
                    min(lines),
                    f"this needs {dropped.target}, but no answer defines that exercise any more. "
                    "Remove this use of it too, or put its answer back",
                )


def _nodes(passage: Passage) -> Iterator[ast.AST]:
    return ast.walk(passage.tree) if isinstance(passage.tree, ast.Module) else iter(())


def _aliases(module: str, scope: Sequence[Passage]) -> Iterator[str]:
    last = module.rpartition(".")[2]
    yield from filter(None, [last])
    for node in (node for passage in scope for node in _nodes(passage)):
        if isinstance(node, ast.alias) and node.asname and node.name.rpartition(".")[2] == last:
            yield node.asname


def _takes_from_module(passage: Passage, target: str, aliases: set[str]) -> Iterator[int]:
    for node in _nodes(passage):
        if isinstance(node, ast.ImportFrom) and (node.module or "").rpartition(".")[2] in aliases:
            yield from (alias.lineno for alias in node.names if alias.name == target)
        elif isinstance(node, ast.Attribute) and node.attr == target:
            yield from [node.lineno] * (ast.unparse(node.value).rpartition(".")[2] in aliases)
    for number, line in magics(passage.text) if passage.kind == "code" else ():
        yield from (number for alias in aliases if re.search(rf"\b{alias}\.{target}\b", line))


def _reads(passage: Passage, target: str) -> Iterator[int]:
    if isinstance(passage.tree, ast.Module) and target in names(ast.unparse(passage.tree)).needed:
        yield from (n.lineno for n in _nodes(passage) if isinstance(n, ast.Name) and n.id == target)
    for number, line in magics(passage.text) if passage.kind == "code" else ():
        if re.match(rf"\s*(\w+ *= *)?%+(time|p?run|debug).*(?<![\w.]){target}\b(?!\.py)", line):
            yield number
