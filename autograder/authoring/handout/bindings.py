"""Where a cell or a module gives a global name its value."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from ...notebook.names import IMPORTS, NAMED
from .passages import Passage

_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Binding:
    name: str
    passage: Passage
    # The definition, the import or the assignment. For a loop or a `with`, only the name.
    node: ast.stmt | ast.expr
    # What is assigned, if it is an assignment.
    value: ast.expr | None = None

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, NAMED)

    @property
    def is_secret(self) -> bool:
        return is_secret(self.passage, self.node)


def bindings(passage: Passage) -> list[Binding]:
    """Those at the top level, and in its loops and other blocks."""
    return [] if isinstance(passage.tree, SyntaxError) else list(_within(passage, passage.tree))


def is_secret(passage: Passage, node: ast.stmt | ast.expr) -> bool:
    """Whether any of it is cleared."""
    return passage.hides(node.lineno, last_line(passage, node))


def last_line(passage: Passage, node: ast.stmt | ast.expr) -> int:
    """A region of comments alone may end a definition."""
    last, lines = node.end_lineno or node.lineno, passage.text.split("\n")
    if isinstance(node, NAMED):
        deeper = (" " * (node.col_offset + 1), "\t" * (node.col_offset + 1))
        while last < len(lines) and (lines[last].startswith(deeper) or not lines[last].strip()):
            last += 1
    return last


def _within(passage: Passage, parent: ast.AST) -> Iterator[Binding]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, NAMED):
            yield Binding(node.name, passage, node)
        elif isinstance(node, IMPORTS):
            names = (alias.asname or alias.name.partition(".")[0] for alias in node.names)
            yield from (Binding(name, passage, node) for name in names)
        elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.NamedExpr)):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                pairs = _unpacked(target, node.value) if node.value else ()
                yield from (Binding(name, passage, node, value) for name, value in pairs)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield Binding(node.id, passage, node)
        elif not isinstance(node, _OWN_SCOPE):
            yield from _within(passage, node)


def _unpacked(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Starred):
        yield from _unpacked(target.value, value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        parts = value.elts if isinstance(value, (ast.Tuple, ast.List)) else []
        for number, each in enumerate(target.elts):
            yield from _unpacked(each, parts[number] if len(parts) == len(target.elts) else value)
