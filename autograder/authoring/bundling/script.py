"""The module that is being written: its imports, its statements and the names that they bind."""

from __future__ import annotations

import ast
import builtins
import itertools
import keyword
import sys
from collections.abc import Collection


class Unfreezable(Exception):
    """What is wrong with a value, and the cure. Whoever catches it knows the author's line."""


class Script:
    def __init__(self) -> None:
        # A tree may still change, since the names in a function's body are filled in last.
        self.statements: list[str | ast.stmt] = []
        self.packages: set[str] = set()
        self._imports: set[str] = set()
        self._taken = {*vars(builtins), *keyword.kwlist, "_thawed"}
        self._imported_packages: set[str] = set()

    def fresh(self, wanted: str, avoid: Collection[str] = ()) -> str:
        """Reserve a name: the wanted one if it is free, or else that with a number."""
        stem = wanted if wanted.isidentifier() else "value"
        # Inside a class, Python would rewrite a name that starts with two underscores.
        stem = f"_{stem.lstrip('_')}" if stem.startswith("__") else stem
        names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        name = next(name for name in names if name not in self._taken and name not in avoid)
        self._taken.add(name)
        return name

    def assign(self, wanted: str, expression: str, avoid: Collection[str] = ()) -> str:
        name = self.fresh(wanted, avoid)
        self.statements.append(f"{name} = {expression}")
        return name

    def import_as(self, name: str, module: str, member: str = "") -> None:
        """Bind a reserved name to a module, or to a member of it."""
        self.require(module)
        if not member and "." in module:
            parent, _, last = module.rpartition(".")
            if getattr(sys.modules[parent], last, None) is sys.modules[module]:
                module, member = parent, last
        if name == module and not member:
            self._imported_packages.add(name)
        statement = f"from {module} import {member}" if member else f"import {module}"
        self._imports.add(statement if name == (member or module) else f"{statement} as {name}")

    def load(self, submodule: str) -> None:
        """Import a submodule that the code reaches through its package, as in `xml.dom.Node`."""
        package = submodule.partition(".")[0]
        if package in self._imported_packages:
            self._imports.add(f"import {submodule}")
        elif not any(line.startswith(f"import {submodule} as ") for line in self._imports):
            self._imports.add(f"import {submodule} as {self.fresh(submodule.replace('.', '_'))}")

    def require(self, module: str) -> None:
        if (package := module.partition(".")[0]) not in sys.stdlib_module_names:
            self.packages.add(package)

    def text(self) -> str:
        imports = sorted(self._imports, key=lambda line: (line.startswith("from"), line))
        statements = (
            each if isinstance(each, str) else ast.unparse(ast.fix_missing_locations(each))
            for each in self.statements
        )
        return "\n\n".join(filter(None, ["\n".join(imports), *statements])) + "\n"


def verbatim(code: str) -> ast.expr:
    """A node that is written out as this very text."""
    return ast.Name(code, ast.Load())
