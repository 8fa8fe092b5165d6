"""Keep the easy tricks from passing an assert cell, which has to run beside the student's code."""

from __future__ import annotations

import ast
import builtins
import contextlib
import operator
import pkgutil
import re
import sys
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

_WATCHED = (
    "builtins",
    "math",
    "nose.tools",
    "numpy",
    "numpy.linalg",
    "numpy.testing",
    "numpy.testing._private.utils",
    "pandas.testing",
    "pytest",
    "unittest.case:TestCase",
)
_PREFIX = "_mlgrader_"
_COMPARES = re.compile(r"assert|allclose|isclose|array_equal|eq_$")
_PLAIN = frozenset({bool, int, float, str, type(None)})
_MISSING = object()


class Guard:
    """Pins the names that tests rely on, and watches the library functions that they call."""

    def __init__(self) -> None:
        self._pins: dict[str, str] = {}
        self._unresolved: set[str] = set()
        self._watched: dict[str, tuple[Any, dict[str, object]]] = {}
        self._codes: list[tuple[Any, object]] = []
        self.watch_new_modules()

    def pin(self, pins: Mapping[str, str]) -> None:
        """`pins` maps a name to what it imports, or to "" if an instructor's cell defines it."""
        self._pins = dict(pins)
        self._unresolved = {name for name, target in pins.items() if target}
        setattr(builtins, _PREFIX + "comparable", _comparable)

    def rewrite(self, tree: ast.Module, *, is_test: bool) -> None:
        """Point an instructor's cell at the pinned names, whatever the student rebinds."""
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                if node.id in self._pins and self._resolve(node.id):
                    node.id = _PREFIX + node.id
            elif is_test and isinstance(node, ast.Compare):
                node.left, *node.comparators = map(_vetted, [node.left, *node.comparators])
            elif is_test and isinstance(node, ast.Call) and _COMPARES.search(_called_name(node)):
                node.args = [_vetted(argument) for argument in node.args]

    def _resolve(self, name: str) -> bool:
        if name in self._unresolved:
            try:
                setattr(builtins, _PREFIX + name, pkgutil.resolve_name(self._pins[name]))
            except Exception:
                return False
            self._unresolved.remove(name)
        return True

    def defined(self, name: str, value: object) -> None:
        if self._pins.get(name) == "":
            setattr(builtins, _PREFIX + name, value)

    def watch_new_modules(self) -> None:
        for target in _WATCHED:
            if target not in self._watched and target.partition(":")[0] in sys.modules:
                owner = pkgutil.resolve_name(target)
                # Importing a submodule may rightly rebind a name that holds no function.
                functions = {name: value for name, value in vars(owner).items() if callable(value)}
                for volatile in ("_", "display", "get_ipython"):
                    functions.pop(volatile, None)
                self._watched[target] = owner, functions
                self._codes += [
                    (value, value.__code__)
                    for name, value in functions.items()
                    if _COMPARES.search(name) and hasattr(value, "__code__")
                ]

    def restore(self, instructors_source: str = "") -> tuple[str, ...]:
        """Undo each replacement that `instructors_source` did not make, and name it."""
        undone = []
        for target, (owner, functions) in self._watched.items():
            current = vars(owner)
            if all(map(operator.is_, functions.values(), map(current.get, functions))):
                continue
            for name, original in list(functions.items()):
                if current.get(name, _MISSING) is original:
                    continue
                if re.search(rf"""\.{name}\s*=[^=]|['".]{name}['"]""", instructors_source):
                    functions[name] = current.get(name)
                else:
                    setattr(owner, name, original)
                    undone.append(f"{target.replace(':', '.')}.{name}")
        for function, code in self._codes:
            if function.__code__ is not code:
                function.__code__ = code
                undone.append(function.__name__)
        return tuple(undone)


def _called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _vetted(node: ast.expr) -> ast.expr:
    if isinstance(node, (ast.Constant, ast.Starred)):
        return node
    name = ast.copy_location(ast.Name(_PREFIX + "comparable", ast.Load()), node)
    return ast.copy_location(ast.Call(name, [node], []), node)


def _comparable(value: object) -> object:
    if _equals_everything(value, depth=3):
        raise AssertionError("this value claims to equal everything")
    return value


def _equals_everything(value: object, depth: int) -> bool:
    kind = type(value)
    if kind in _PLAIN:
        return False
    if kind in (list, tuple, dict):
        items: Iterable[object] = value.values() if isinstance(value, dict) else value  # type: ignore[assignment]
        return depth > 0 and any(_equals_everything(item, depth - 1) for item in islice(items, 20))
    if kind.__module__.startswith(("numpy", "pandas", "scipy", "builtins", "_pytest")):
        return False
    with contextlib.suppress(Exception):
        return (value == _MISSING) is True
    return False
