"""The source of a live function, and which of its names reach outside it."""

from __future__ import annotations

import ast
import builtins
import contextlib
import dis
import pickle
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ...errors import Refusal
from .standalone import Standalone

UNKNOWN = object()
# Above any real line number.
_FIRST_TAG = 10**7


class Definition:
    """`node` is the function alone: it has no decorators, annotations or defaults.

    Those were evaluated long ago, and only the live function knows what came of them.
    """

    def __init__(self, function: FunctionType) -> None:
        self.function = function
        original, self.enclosing_class = self._find()
        has_class = "__class__" in function.__code__.co_freevars
        self.node = Standalone.of(_copied(original), self.enclosing_class, has_class)
        self.local_names: set[str] = set()
        # Uses of a global, of a built-in, or of a variable of an enclosing function.
        self.outer: set[ast.Name] = set()
        self._sort_names()
        self.imports = list(_imports(self.node))

    def refusal(self, node: ast.AST | None, problem: str) -> Refusal:
        code = self.function.__code__
        line = getattr(node, "lineno", code.co_firstlineno)
        return Refusal(f"{code.co_filename}, line {line}: {code.co_name} {problem}.")

    def meaning(self, node: ast.AST) -> Any:
        """The live value of an outer name, or of `module.name`. Anything else is `UNKNOWN`."""
        if isinstance(node, ast.Attribute):
            owner = self.meaning(node.value)
            return getattr(owner, node.attr, UNKNOWN) if isinstance(owner, ModuleType) else UNKNOWN
        if not isinstance(node, ast.Name) or node not in self.outer:
            return UNKNOWN
        function = self.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if node.id not in cells:
            return function.__globals__.get(node.id, vars(builtins).get(node.id, UNKNOWN))
        with contextlib.suppress(ValueError):
            return cells[node.id].cell_contents
        return UNKNOWN

    def _find(self) -> tuple[ast.FunctionDef | ast.Lambda, ast.ClassDef | None]:
        code = self.function.__code__
        try:
            functions, codes = _read(Path(code.co_filename).read_bytes())
        except (OSError, SyntaxError):
            functions, codes = [], []
        spans = [(line, column) for line, _, column, end in code.co_positions() if end]
        found = [(node, owner) for node, owner in functions if _is_source(node, code, spans)]
        if not found or code not in codes:
            raise self.refusal(
                None, "is not a plain `def` or `lambda` of that file as it is now. Build again"
            )
        # Of lambdas within one another, the innermost.
        return found[-1]

    def _sort_names(self) -> None:
        """Let the compiler say which names are global. A false line number identifies each."""
        tagged = _copied(self.node)
        names = [node for node in ast.walk(self.node) if isinstance(node, ast.Name)]
        copies = (node for node in ast.walk(tagged) if isinstance(node, ast.Name))
        for tag, name in enumerate(copies, _FIRST_TAG):
            name.lineno = name.end_lineno = tag
            name.col_offset = name.end_col_offset = 0
        statement = ast.Expr(tagged) if isinstance(tagged, ast.Lambda) else tagged
        try:
            module = _compile(ast.fix_missing_locations(ast.Module([statement], [])))
        except SyntaxError:
            # Only a `nonlocal` can fail to compile outside the function that it was written in.
            culprit = next(n for n in ast.walk(self.node) if isinstance(n, ast.Nonlocal))
            raise self.refusal(culprit, changes(culprit.names[0])) from None
        for code in _nested(module):
            bound = {*code.co_varnames, *code.co_cellvars}
            for step in dis.get_instructions(code):
                line = step.positions.lineno if step.positions else None
                node = names[line - _FIRST_TAG] if line and line >= _FIRST_TAG else None
                if step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                    raise self.refusal(node, changes(step.argval))
                if step.opname == "STORE_NAME":
                    bound.add(step.argval)
                is_outer = step.opname == "LOAD_GLOBAL" or (
                    step.opname == "LOAD_NAME" and step.argval not in bound
                )
                if node and is_outer:
                    self.outer.add(node)
            self.local_names |= bound


def changes(name: str) -> str:
    return (
        f"changes {name}, which outlives the call, so one student's test would alter the next "
        "one's. Change a copy that is made inside the function, or memoise with functools.cache"
    )


def _imports(function: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """The import statements inside a function, each with its module."""
    for node in ast.walk(function):
        if isinstance(node, ast.Import):
            yield from ((node, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node, "." * node.level + (node.module or "")


def _copied(tree: ast.FunctionDef | ast.Lambda) -> Any:
    # Several times faster than `copy.deepcopy`.
    return pickle.loads(pickle.dumps(tree))


_Found = tuple[ast.FunctionDef | ast.Lambda, ast.ClassDef | None]


@lru_cache(maxsize=64)
def _read(source: bytes) -> tuple[list[_Found], list[CodeType]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(source)
    return list(_functions(tree, None)), list(_nested(_compile(tree)))


def _functions(parent: ast.AST, owner: ast.ClassDef | None) -> Iterator[_Found]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            yield node, owner
        yield from _functions(node, node if isinstance(node, ast.ClassDef) else owner)


def _is_source(node: ast.FunctionDef | ast.Lambda, code: CodeType, spans: list[Any]) -> bool:
    if isinstance(node, ast.FunctionDef):
        first = node.decorator_list[0] if node.decorator_list else node
        return (node.name, first.lineno) == (code.co_name, code.co_firstlineno)
    if (code.co_name, code.co_firstlineno) != ("<lambda>", node.lineno):
        return False
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return any(start <= span < end for span in spans)


def _compile(tree: ast.Module) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(tree, "<author>", "exec", dont_inherit=True)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
