"""What the text of a solved notebook says: its answers, its tests, and what a function needs."""

from __future__ import annotations

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ....notebook.cells import Slot
from ....notebook.names import IMPORTS, NAMED, changed_names, names, parse

_MARKER = re.compile(r"^[ \t]*#.*(?:BEGIN|END) SOLUTION.*\n?", re.M)


@dataclass(frozen=True)
class Function:
    """A function or class that students write."""

    name: str
    is_class: bool
    # Empty if it is written in a notebook.
    module: str = ""


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    text: str
    # The index of its cell.
    cell: int

    @cached_property
    def bound(self) -> frozenset[str]:
        return names(self.text).bound

    @cached_property
    def changed(self) -> set[str]:
        return set() if isinstance(self.node, NAMED) else changed_names(self.node)


@dataclass(frozen=True)
class Solved:
    name: str
    # The code cells that grading runs. A `source` is the solved text, and `released` the public.
    cells: Sequence[Slot]

    @cached_property
    def statements(self) -> list[Statement]:
        return [
            each
            for index, cell in enumerate(self.cells)
            for each in _statements(cell.source, index)
        ]

    @cached_property
    def functions(self) -> list[Function]:
        return [
            function
            for cell in self.cells
            if cell.role == "answer"
            for function in written_by_students(cell.source, cell.released.source)
        ]

    @property
    def tests(self) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if cell.role == "test"]

    @property
    def packages(self) -> set[str]:
        nodes = [node for each in self.statements for node in ast.walk(each.node)]
        modules = [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
        modules += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
        return {module.partition(".")[0] for module in modules}

    def origins(self, test: int) -> dict[str, Statement]:
        """For each variable that a test reads from an earlier cell, the statement that set it."""
        found: dict[str, Statement] = {}
        earlier = [each for each in self.statements if each.cell < test]
        for name in self._inherited(test):
            setters = [each for each in earlier if name in each.bound]
            if setters and not isinstance(setters[-1].node, IMPORTS + NAMED):
                found[name] = setters[-1]
        return found

    def left_for_later(self, test: int) -> set[str]:
        """The names that a test sets, and a later cell reads."""
        alive = {name for each in self.statements if each.cell == test for name in each.bound}
        alive -= {n for e in self.statements if self.cells[e.cell].role != "test" for n in e.bound}
        used: set[str] = set()
        for index in range(test + 1, len(self.cells)):
            used |= alive & self._inherited(index)
            alive -= names(self.cells[index].source).bound
        return used

    def _inherited(self, cell: int) -> set[str]:
        needed, own = set[str](), set[str]()
        for each in (each for each in self.statements if each.cell == cell):
            is_compound = hasattr(each.node, "body")
            needed |= names(each.text).needed - own - (each.bound if is_compound else set())
            own |= each.bound
        return needed

    def source_of(self, function: Function) -> str:
        """A module that defines the function as the finished notebook has it, less its tests."""
        if function.module:
            return f"from {function.module} import {function.name}"
        statements = [each for each in self.statements if self.cells[each.cell].role != "test"]
        kept: set[int] = set()
        wanted = [(function.name, len(statements))]
        while wanted:
            for index in set(_setters(statements, *wanted.pop())) - kept:
                kept.add(index)
                node = statements[index].node
                # A function looks its names up when it is called.
                end = len(statements) if isinstance(node, NAMED) else index
                wanted += [(name, end) for name in names(statements[index].text).needed]
        chosen = [statements[i] for i in sorted(kept) if "__future__" not in statements[i].text]
        imports = dict.fromkeys(each.text for each in chosen if isinstance(each.node, IMPORTS))
        rest = [each.text for each in chosen if not isinstance(each.node, IMPORTS)]
        return "\n\n\n".join(filter(None, ["\n".join(imports), *rest]))


def written_by_students(solved: str, released: str, module: str = "") -> Iterator[Function]:
    """Those that the release does not give whole."""
    for each in _statements(solved, 0):
        if isinstance(each.node, NAMED) and each.text not in released:
            yield Function(each.node.name, isinstance(each.node, ast.ClassDef), module)


def only_definitions(source: str) -> str:
    kept = (each for each in _statements(source, 0) if isinstance(each.node, IMPORTS + NAMED))
    return "\n".join(each.text for each in kept)


def _statements(source: str, cell: int) -> Iterator[Statement]:
    tree, lines = parse(source), source.split("\n")
    for node in tree.body if tree else ():
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        text = textwrap.dedent("\n".join(lines[first - 1 : node.end_lineno]))
        # The lines keep their comments, unless they also hold a magic or another statement.
        try:
            is_alone = len(ast.parse(text).body) == 1
        except SyntaxError:
            is_alone = False
        yield Statement(node, _MARKER.sub("", text) if is_alone else ast.unparse(node), cell)


def _setters(statements: list[Statement], name: str, end: int) -> Iterator[int]:
    """The statements before `end` that give a name its value."""
    is_found = False
    for index in reversed(range(end)):
        each = statements[index]
        if name in each.bound:
            is_found = True
            yield index
            if isinstance(each.node, (ast.Assign, ast.ImportFrom, *NAMED)):
                return
        elif name in each.changed and not _is_imported(statements, name):
            yield index
    if not is_found and not hasattr(builtins, name):
        yield from (i for i in range(end) if re.match(r"from \S+ import \*", statements[i].text))


def _is_imported(statements: list[Statement], name: str) -> bool:
    return any(name in each.bound and isinstance(each.node, IMPORTS) for each in statements)
