"""Keep the easy tricks from passing an assert cell, which has to run beside the student's code."""

from __future__ import annotations

import ast
import builtins
import contextlib
import operator
import pkgutil
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from ..wire.messages import ALL_PATCHES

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
_RUNS_CELLS = ("run_cell_async", "run_ast_nodes", "run_code", "transform_cell")
_PREFIX = "_mlgrader_"
_COMPARES = re.compile(r"assert|allclose|isclose|array_equal|eq_$")
_PLAIN = frozenset({bool, int, float, str, type(None)})
_MISSING = object()
_DEEPEST = 3


class Guard:
    """Pins the names that tests rely on, and watches the library functions that they call."""

    def __init__(self) -> None:
        self._pins: dict[str, str] = {}
        self._unresolved: set[str] = set()
        self._watched: dict[str, tuple[Any, dict[str, object]]] = {}
        self._is_instructors: Callable[[str], bool] = lambda filename: False
        self._codes: list[tuple[Any, object]] = []
        running = {name: vars(InteractiveShell)[name] for name in _RUNS_CELLS}
        self._watched["InteractiveShell"] = InteractiveShell, running
        self.watch_new_modules()

    def pin(self, pins: Mapping[str, str], is_instructors: Callable[[str], bool]) -> None:
        """Pin names: `pins` maps each to its import path, or to "" if the instructor defines it.

        `is_instructors` takes a code object's file name, and says whether the instructor wrote it.
        """
        self._is_instructors = is_instructors
        self._pins = dict(pins)
        self._unresolved = {name for name, target in pins.items() if target}
        setattr(builtins, _PREFIX + "comparable", self._comparable)

    def rewrite(self, tree: ast.Module, source: str, *, is_test: bool) -> None:
        """Point an instructor's cell at the pinned names, whatever the student rebinds."""
        vetted = partial(_vetted, uses_any="ANY" in source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                if node.id in self._pins and self._resolve(node.id):
                    node.id = _PREFIX + node.id
            elif is_test and isinstance(node, ast.Compare):
                node.left, *node.comparators = map(vetted, [node.left, *node.comparators])
            elif is_test and isinstance(node, ast.Call) and _COMPARES.search(_called_name(node)):
                node.args = [vetted(argument) for argument in node.args]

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

    def replaced(self) -> list[str]:
        """The names of the watched library functions that have been replaced."""
        return [name for name, _, _, _ in self._replacements()]

    def _replacements(self) -> Iterator[tuple[str, Any, dict[str, object], str]]:
        for target, (owner, functions) in self._watched.items():
            current = vars(owner)
            if all(map(operator.is_, functions.values(), map(current.get, functions))):
                continue
            names = [name for name, real in functions.items() if current.get(name) is not real]
            for name in names:
                yield f"{target.replace(':', '.')}.{name}", owner, functions, name

    def adopt(self, patches: Collection[str], instructors_source: str = "") -> None:
        """Accept as genuine each replacement that `patches` names or the given source makes."""
        for full_name, owner, functions, name in self._replacements():
            is_written = re.search(rf"""\.{name}\s*=[^=]|['".]{name}['"]""", instructors_source)
            if is_written or patches == ALL_PATCHES or full_name in patches:
                functions[name] = vars(owner).get(name)

    def restore(self, spared: Collection[str] = ()) -> list[str]:
        """Put back the replaced library functions that are not `spared`, and name them."""
        undone = []
        for full_name, owner, functions, name in self._replacements():
            if full_name not in spared:
                setattr(owner, name, functions[name])
                undone.append(full_name)
        return undone + self.restore_code()

    def restore_code(self) -> list[str]:
        changed = [(each, code) for each, code in self._codes if each.__code__ is not code]
        for function, code in changed:
            function.__code__ = code
        return [function.__name__ for function, _ in changed]

    def _comparable(self, value: object, any_from_depth: int) -> object:
        if self._equals_everything(value, 0, any_from_depth):
            raise AssertionError("this value claims to equal everything")
        return value

    def _equals_everything(self, value: object, depth: int, any_from_depth: int) -> bool:
        kind = type(value)
        if kind in _PLAIN:
            return False
        if kind in (list, tuple, dict):
            items: Iterable[object] = value.values() if isinstance(value, dict) else value  # type: ignore[assignment]
            return depth < _DEEPEST and any(
                self._equals_everything(item, depth + 1, any_from_depth)
                for item in islice(items, 20)
            )
        if kind.__module__.startswith(("numpy", "pandas", "scipy", "builtins", "_pytest")):
            return False
        if kind.__module__ == "unittest.mock" and depth >= any_from_depth:
            return False
        with contextlib.suppress(Exception):
            if (value == _MISSING) is True:
                code = getattr(kind.__eq__, "__code__", None)
                return code is None or not self._is_instructors(code.co_filename)
        return False


def _called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _vetted(node: ast.expr, *, uses_any: bool) -> ast.expr:
    """Wrap an operand of a comparison in a check that it does not equal everything.

    `mock.ANY` is allowed where the test itself put it: in this operand, or inside a variable.
    """
    if isinstance(node, (ast.Constant, ast.Starred)):
        return node
    any_from_depth = _DEEPEST + 1
    if uses_any and re.search(r"ANY\b", ast.unparse(node)):
        any_from_depth = 0
    elif uses_any and not isinstance(node, ast.Call):
        any_from_depth = 1
    parts = ast.Name(_PREFIX + "comparable", ast.Load()), ast.Constant(any_from_depth)
    name, depth = (ast.copy_location(part, node) for part in parts)
    return ast.copy_location(ast.Call(name, [node, depth], []), node)
