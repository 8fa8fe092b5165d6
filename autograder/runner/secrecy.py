"""Follow what hidden tests leave behind, in variables and in files, to the cells that use it."""

from __future__ import annotations

import ast
import contextlib
import dis
import os
import re
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..notebook.names import NAMED, changed_names
from ..notebook.names import names as global_names
from .complaints import PROCESS_EVENTS

# Code that uses a name in `_RUN_TEXT` may run its strings as code, or look them up as names. Code
# that uses one in `_SEE_EVERYTHING` can reach every variable.
_RUN_TEXT = frozenset({"get_ipython", "getattr"})
_SEE_EVERYTHING = frozenset(
    {"eval", "exec", "globals", "locals", "vars", "whos", "user_ns", "__main__"}
)
_SCALARS = frozenset({bool, int, float, complex, str, bytes, type(None)})
# IPython's records of the cells' text, and the like, which running a cell does not change.
_UNCHANGING = frozenset({"In", "_ih", "_dh", "get_ipython", "exit", "quit"})
_MOST_ITEMS, _DEPTH = 50, 3


class Secrecy:
    """Tracks which cells, variables and files are private, and so must not be shown to a student.

    A cell is private from its first hidden statement, or its first statement to use something
    private. Every variable and file that it changes from then on is private too.
    """

    def __init__(self, namespace: dict[str, Any], folder: str) -> None:
        self.is_private = False
        self.files: set[str] = set()
        self._names: dict[str, object] = {}
        self._definitions: dict[str, ast.stmt] = {}
        self._private_code: list[CodeType] = []
        self._changed: set[str] = set()
        self._namespace = namespace
        self._folder = folder
        self._places = [folder, os.path.expanduser("~"), os.path.realpath(tempfile.gettempdir())]
        self._is_listening = False

    def begin(self) -> None:
        if not self.is_private:
            self.is_private = True
            # Holding the values keeps their ids from being used again.
            self._earlier = dict(self._namespace)
            self._states = {
                name: self._state(value)
                for name, value in self._earlier.items()
                if type(value) not in _SCALARS and name not in _UNCHANGING
            }
            self._file_states = self._scan()

    def end(self) -> bool:
        """After each cell, record what it made private. Return whether the cell was private."""
        if not self.is_private:
            return False
        changed, self._changed = self._changed | self._changed_by_functions(), set()
        for name, value in list(self._namespace.items()):
            is_same = self._earlier.get(name, self) is value and (
                name not in self._states or self._state(value) == self._states[name]
            )
            # Hidden tests may set a switch such as `skip_training`, which all later cells read.
            is_switch = value is None or type(value) is bool
            if (name in changed or not is_same) and not (is_switch or self._is_library(value)):
                self._names[name] = value
        self.add_files(path for path, _ in self._scan() - self._file_states)
        self._earlier, self._private_code, self.is_private = {}, [], False
        return True

    def before(self, statement: ast.stmt, code: CodeType) -> None:
        only_defines = isinstance(statement, NAMED)
        if isinstance(statement, NAMED):
            self._definitions[statement.name] = statement
        # Reading bytecode (`_reads`) is slow, so the quick `_mentions` is tried first.
        if self._names and not self.is_private:
            reached = (self._reach([code], way, only_defines) for way in (_mentions, _reads))
            if all(names & (self._names.keys() | _SEE_EVERYTHING) for names in reached):
                self.begin()
        if self.is_private:
            self._private_code.append(code)
            if not isinstance(statement, (ast.Assert, *NAMED)):
                self._changed |= changed_names(statement)

    def after(self, statement: ast.stmt) -> None:
        """A variable stops being private once a statement that is not private has set it."""
        if self._names and not self.is_private:
            bound = _surely_bound(statement)
            self._names = {
                name: value
                for name, value in self._names.items()
                if name not in bound and self._namespace.get(name, self) is value
            }

    def _changed_by_functions(self) -> set[str]:
        """The variables that the called functions change, by their source. `_state` misses some."""
        names = self._reach(self._private_code, _mentions, False)
        data = {
            name
            for name in names
            if type(value := self._namespace.get(name)) not in _SCALARS
            and not (callable(value) or issubclass(type(value), ModuleType))
        }
        changed: set[str] = set()
        for name in names & self._definitions.keys() if data else ():
            definition = self._definitions[name]
            if found := changed_names(definition) & data:
                changed |= found & global_names(ast.unparse(definition)).needed
        return changed

    def _reach(
        self, codes: list[CodeType], names_in: Callable[[CodeType], set[str]], only_defines: bool
    ) -> set[str]:
        """The global names that the code uses, also through the notebook's functions."""
        seen: set[str] = set()
        for code in codes:
            names = names_in(code)
            for text in code.co_consts if names & _RUN_TEXT else ():
                if isinstance(text, str):
                    try:
                        codes.append(compile(text, "<magic>", "exec", dont_inherit=True))
                    except (SyntaxError, ValueError):
                        names.update(re.findall(r"\w+", text))
            if code is not codes[0] or not only_defines:
                codes += (part for part in code.co_consts if isinstance(part, CodeType))
            for name in names - seen:
                codes += self._code_of(self._namespace.get(name))
            seen |= names
        return seen

    def _code_of(self, value: object) -> Iterator[CodeType]:
        kind: Any = value if issubclass(type(value), type) else type(value)
        own = [base for base in kind.__mro__ if base.__module__ == "__main__"]
        for member in (value, *(member for base in own for member in vars(base).values())):
            if type(member) is FunctionType and member.__globals__ is self._namespace:
                yield member.__code__

    def _is_library(self, value: object) -> bool:
        if issubclass(type(value), ModuleType):
            return not str(vars(value).get("__file__")).startswith(self._folder)
        if issubclass(type(value), (type, FunctionType, np.ufunc, type(len))):
            module = sys.modules.get(getattr(value, "__module__", None) or "numpy")
            return module is not sys.modules["__main__"] and self._is_library(module)
        return False

    def _state(self, value: Any, depth: int = _DEPTH) -> object:
        """A snapshot that differs once the value is replaced, and after most changes inside it."""
        try:
            return self._look_into(value, depth)
        except Exception:
            # A proxy may refuse even `isinstance`, and that must not fail a test.
            return id(value)

    def _look_into(self, value: Any, depth: int) -> object:
        kind = type(value)
        if kind in _SCALARS:
            return value if value == value else None
        if kind is np.ndarray:
            return id(value), value.flat[:_MOST_ITEMS].tobytes()
        if not depth or self._is_library(value):
            return id(value)
        if kind.__module__.startswith("pandas"):
            return id(value), getattr(value, "shape", None)
        parts: Any = ()
        if isinstance(value, (list, set, deque, dict)):
            parts = value.values() if isinstance(value, dict) else value
        elif kind is FunctionType:
            parts = [*vars(value).values(), *(value.__defaults__ or ())]
            parts += [cell.cell_contents for cell in value.__closure__ or ()]
        elif not kind.__module__.startswith(("IPython", "matplotlib")):
            parts = [
                part
                for name, part in getattr(value, "__dict__", {}).items()
                if name != "__builtins__"
            ]
        some = list(islice(parts, _MOST_ITEMS if depth == _DEPTH else _MOST_ITEMS // 5))
        inside = [self._state(part, depth - 1) for part in some]
        return id(value), len(parts), inside

    def _scan(self) -> set[tuple[str, tuple[int, int]]]:
        found, folders = set(), list(self._places)
        for folder in folders:
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        status = entry.stat(follow_symlinks=False)
                        found.add((entry.path, (status.st_mtime_ns, status.st_size)))
                    elif entry.name != "__pycache__":
                        folders.append(entry.path)
        return found

    def add_files(self, paths: Iterable[str]) -> None:
        self.files.update(paths)
        if self.files and not self._is_listening:
            self._is_listening = True
            sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in PROCESS_EVENTS and self.files:
            self.begin()
        elif event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
            name = os.fsdecode(arguments[0])
            path = "" if "\0" in name else os.path.realpath(name)
            if path in self.files and arguments[2] & os.O_TRUNC and not self.is_private:
                self.files.remove(path)
            elif path in self.files:
                self.begin()


def _surely_bound(statement: ast.stmt) -> set[str]:
    """The names that the statement binds, even if to the same objects as before."""
    if isinstance(statement, NAMED):
        return {statement.name}
    targets = list(statement.targets) if isinstance(statement, ast.Assign) else []
    targets += (node.target for node in ast.walk(statement) if isinstance(node, ast.For))
    nodes = (node for target in targets for node in ast.walk(target))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _mentions(code: CodeType) -> set[str]:
    return set(code.co_names)


def _reads(code: CodeType) -> set[str]:
    """The global names that the code reads before it has set them."""
    reads, written = set(), set()
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("STORE_NAME", "STORE_GLOBAL"):
            written.add(instruction.argval)
        elif instruction.opname in ("LOAD_NAME", "LOAD_GLOBAL", "IMPORT_NAME"):
            reads |= {instruction.argval} - written
    return reads | {"user_ns"}.intersection(code.co_names)
