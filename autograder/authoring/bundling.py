"""Copy the source of a few functions, and of all that they need, into a module of their own."""

from __future__ import annotations

import ast
import copy
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import Refusal
from ..notebook.names import names


class Bundle:
    """Builds a module that imports neither the reference nor the checks.

    `functions` lists every function, class and constant whose source was copied into it.
    """

    def __init__(self, folder: Path) -> None:
        self.functions: list[object] = []
        self._folder = folder.resolve()
        self._statements: dict[str, str] = {}
        self._meanings: dict[str, object] = {}

    def add(self, function: Callable[..., Any]) -> str:
        """Add a function and all that it needs, and return its name in the bundled module."""
        name = getattr(function, "__name__", repr(function))
        module = inspect.getmodule(function)
        if module is None or getattr(module, name, None) is not function:
            raise Refusal(
                f"{name} cannot be stored. A function in a case's arguments or in a rule must be "
                "defined at the top level of a file, under a name of its own. Give it parameters "
                "with functools.partial."
            )
        if self._is_ours(module):
            self._copy(name, module)
        elif self._claim(name, function):
            self._statements[name] = f"from {module.__name__} import {name}"
        return name

    def source(self) -> str:
        statements = dict.fromkeys(self._statements.values())
        return "\n\n".join(["from __future__ import annotations", *statements]) + "\n"

    def _is_ours(self, module: ModuleType) -> bool:
        if module.__name__.partition(".")[0] == "reference":
            return True
        return Path(getattr(module, "__file__", None) or "/").resolve().parent == self._folder

    def _claim(self, name: str, value: object) -> bool:
        """Reserve `name` for `value`, and return whether the name is new. A clash is refused."""
        if name not in self._meanings:
            self._meanings[name] = value
            return True
        known = self._meanings[name]
        if known is not value and not (isinstance(value, (int, float, str)) and known == value):
            raise Refusal(f"The checks need two different things called {name}. Rename one.")
        return False

    def _copy(self, name: str, module: ModuleType) -> None:
        value = getattr(module, name)
        home = inspect.getmodule(value) if callable(value) else None
        if home is not None and home is not module and self._is_ours(home):
            original = getattr(value, "__name__", None)
            if original and getattr(home, original, None) is value:
                self._copy(original, home)
                if name != original and self._claim(name, value):
                    self._statements[name] = f"{name} = {original}"
                return
        if not self._claim(name, value):
            return
        statement = _binding(name, module)
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            self._copy_import(name, value, statement, module)
            return
        self.functions.append(value)
        flattener = _Flattener(module, self._is_ours)
        text = ast.unparse(flattener.visit(statement))
        for attribute, owner in flattener.attributes.items():
            self._copy(attribute, owner)
        for needed in sorted(names(text).needed - {name} - flattener.attributes.keys()):
            if needed in vars(module):
                self._copy(needed, module)
        self._statements[name] = text

    def _copy_import(
        self, name: str, value: object, statement: ast.Import | ast.ImportFrom, module: ModuleType
    ) -> None:
        if isinstance(statement, ast.Import):
            origin = value.__name__ if isinstance(value, ModuleType) else ""
        else:
            relative = (module.__package__ or "") + "." if statement.level else ""
            origin = relative + (statement.module or "")
        source = sys.modules.get(origin.rstrip("."))
        if source is not None and self._is_ours(source) and not isinstance(value, ModuleType):
            del self._meanings[name]
            self._copy(name, source)
        elif origin.partition(".")[0] in ("autograder", "reference"):
            raise Refusal(f"{name} cannot be stored with the checks, because it is from {origin}.")
        else:
            earlier = [s for s in _statements(module) if name in _bound(s)]
            lines = (ast.unparse(_only(name, copy.deepcopy(each))) for each in earlier)
            self._statements[name] = "\n".join(lines)


class _Flattener(ast.NodeTransformer):
    """Turns `reference.f` into `f`, and drops annotations and the exercises' decorators."""

    def __init__(self, module: ModuleType, is_ours: Callable[[ModuleType], bool]) -> None:
        self.attributes: dict[str, ModuleType] = {}
        self._module = module
        self._is_ours = is_ours

    def _owner(self, node: ast.expr) -> object:
        if isinstance(node, ast.Attribute):
            owner = self._owner(node.value)
            return getattr(owner, node.attr, None) if isinstance(owner, ModuleType) else None
        return vars(self._module).get(node.id) if isinstance(node, ast.Name) else None

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = self._owner(node.value)
        if isinstance(owner, ModuleType) and self._is_ours(owner):
            self.attributes[node.attr] = owner
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        node.decorator_list = [d for d in node.decorator_list if not self._is_declaration(d)]
        return self.generic_visit(node)

    def _is_declaration(self, decorator: ast.expr) -> bool:
        target = decorator.func if isinstance(decorator, ast.Call) else decorator
        owner = self._owner(target.value) if isinstance(target, ast.Attribute) else None
        return type(owner).__name__ == "Exercise"


@cache
def _statements(module: ModuleType) -> list[ast.stmt]:
    return ast.parse(Path(module.__file__ or "").read_bytes()).body


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return {statement.name}
    stored = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {node.id for node in stored if isinstance(node.ctx, ast.Store)}


def _binding(name: str, module: ModuleType) -> ast.stmt:
    for statement in reversed(_statements(module)):
        if name in _bound(statement):
            return copy.deepcopy(statement)
    raise Refusal(f"{name} cannot be stored: no statement of {module.__name__} defines it.")


def _only(name: str, statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        statement.names = [
            alias for alias in statement.names if (alias.asname or alias.name.split(".")[0]) == name
        ]
    return statement
