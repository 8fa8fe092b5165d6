"""Run a notebook's cells, one top-level statement at a time."""

from __future__ import annotations
import __future__

import ast
import asyncio
import contextlib
import inspect
import linecache
import numbers
import os
import re
import sys
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
from IPython.core.inputtransformer2 import TransformerManager

from ..wire.channel import SHOWING_RESULT
from ..wire.messages import CellRun, Failure, Step
from .failures import describe, place_of
from .guard import Guard
from .outputs import NoInput, Stream
from .shell import Shell

_IMPORTS = (ast.Import, ast.ImportFrom)
_NAMED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_AUTOMAGIC = re.compile(r"(cd|ls|matplotlib|pip|pwd)( +[^=(\n].*)?")
_FUTURE_FLAGS = __future__.annotations.compiler_flag


class CellRunner:
    """Runs cells in the shell's namespace, which is the real `__main__`."""

    def __init__(
        self, shell: Shell, guard: Guard, folder: str, mark: Callable[[int], None]
    ) -> None:
        self.namespace: dict[str, Any] = shell.user_ns
        # The source and first error of each cell that failed.
        self.broken: list[tuple[str, Failure]] = []
        self._shell = shell
        self._guard = guard
        self._folder = folder
        self._mark = mark
        self._pid = os.getpid()
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._instructors: set[str] = set()
        self._complaint: list[str] | None = None
        sys.stdin = NoInput()
        sys.stdout = Stream(1, lambda text: shell.collector.text("stdout", text))
        sys.stderr = Stream(2, self._write_stderr)
        sys.displayhook = shell.displayhook
        vars(sys.modules["builtins"]).update(shell.builtin_trap.auto_builtins)

    def run(self, step: Step) -> CellRun:
        shell, is_test = self._shell, step.role == "test"
        trusted = is_test or step.role == "given"
        if trusted:
            self._instructors.add(step.place)
            self._guard.restore()
        self._complaint = [] if is_test else None
        self._mark(0)
        shell.events.trigger("pre_execute")
        shell.events.trigger("pre_run_cell", _CellInfo(step.source))
        errors, value = self._execute(step, trusted)
        self.exit_if_forked()
        if is_test:
            errors += shell.shown_errors
        tampered = self._guard.restore(step.source) if trusted else ()
        complaint, self._complaint = "".join(self._complaint or ()), None
        self._finish(step, value)
        errors += [error for error in shell.shown_errors if not is_test]
        shell.shown_errors.clear()
        failures = tuple(describe(error, self._folder) for error in errors)
        if failures:
            self.broken.append((step.source, failures[0]))
        score = _as_score(value) if is_test and not _ends_in_semicolon(step.source) else None
        return CellRun(shell.collector.take(), failures, score, complaint, tampered)

    def _finish(self, step: Step, value: object) -> None:
        shell = self._shell
        self._mark(SHOWING_RESULT)
        if SHOWING_RESULT not in step.fatal_lines:
            if value is not None and not _ends_in_semicolon(step.source):
                try:
                    shell.displayhook(value)
                except Exception as error:
                    shell.shown_errors.append(error)
            shell.events.trigger("post_execute")
            shell.events.trigger("post_run_cell", None)
        elif "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")
        self._guard.watch_new_modules()
        shell.execution_count += 1

    def _execute(self, step: Step, trusted: bool) -> tuple[list[BaseException], object]:
        if 0 in step.fatal_lines:
            return [], None
        filename = f"<{step.place}>"
        try:
            tree = self._parse(step.source, filename)
        except Exception as error:
            return [error], None
        if trusted:
            self._guard.rewrite(tree, is_test=step.role == "test")
        errors: list[BaseException] = []
        value = None
        definitions_only = step.role == "definitions"
        for statement in tree.body:
            last_line = statement.end_lineno or statement.lineno
            if any(statement.lineno <= line <= last_line for line in step.fatal_lines):
                definitions_only = True
            elif not definitions_only or _is_definition(statement):
                self._mark(statement.lineno)
                try:
                    value = self._run_statement(statement, filename)
                except BaseException as error:
                    errors.append(error)
                    value = None
                    # An import that fails stops only the code that needs it.
                    definitions_only |= not isinstance(statement, _IMPORTS)
                if trusted and isinstance(statement, _NAMED):
                    self._guard.defined(statement.name, self.namespace.get(statement.name))
            if step.role == "test" and (errors or definitions_only):
                break
        return errors, value

    def _parse(self, source: str, filename: str) -> ast.Module:
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        history: Any = self._shell.history_manager
        history.input_hist_parsed.append(source)
        history.input_hist_raw.append(source)
        if _AUTOMAGIC.fullmatch(source.strip()) and source.split()[0] not in self.namespace:
            source = "%" + source.strip()
        # Most cells are plain Python, and IPython's transformer is slow.
        with contextlib.suppress(SyntaxError):
            return ast.parse(source, filename)
        blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
        return ast.parse("\n" * blank_lines + TransformerManager().transform_cell(source), filename)

    def _run_statement(self, statement: ast.stmt, filename: str) -> object:
        if isinstance(statement, ast.Expr):
            code = compile(ast.Expression(statement.value), filename, "eval", self._flags, True)
        else:
            code = compile(ast.Module([statement], []), filename, "exec", self._flags, True)
        self._flags |= code.co_flags & _FUTURE_FLAGS
        result = eval(code, self.namespace)
        return asyncio.run(result) if code.co_flags & inspect.CO_COROUTINE else result

    def exit_if_forked(self) -> None:
        """End a child that returned from `os.fork()`, so that only one process answers."""
        if os.getpid() != self._pid:
            os._exit(0)

    def _write_stderr(self, text: str) -> None:
        self._shell.collector.text("stderr", text)
        if self._complaint is not None and len(self._complaint) < 100 and self._test_is_speaking():
            self._complaint.append(text)

    def _test_is_speaking(self) -> bool:
        """False for a warning, and for anything that the student's code writes."""
        frame = inspect.currentframe()
        spoken = False
        while frame is not None:
            module = frame.f_globals.get("__name__", "")
            if module.endswith("warnings") or module.startswith(("matplotlib", "tqdm")):
                return False
            if frame.f_code is CellRunner.run.__code__:
                return spoken
            place = place_of(frame, self._folder)
            if place is not None and place not in self._instructors:
                return False
            spoken = spoken or place is not None
            frame = frame.f_back
        return False


class _CellInfo:
    def __init__(self, source: str) -> None:
        self.raw_cell = self.transformed_cell = source


def _is_definition(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        calls = (node for node in ast.walk(statement.value) if isinstance(node, ast.Call))
        is_inert = isinstance(statement.value, ast.Lambda) or not any(calls)
        return is_inert and all(isinstance(target, ast.Name) for target in statement.targets)
    return isinstance(statement, _IMPORTS + _NAMED)


def _ends_in_semicolon(source: str) -> bool:
    return source.rstrip().endswith(";")


def _as_score(value: object) -> bool | float | None:
    if isinstance(value, np.ndarray) and (value.ndim == 0 or value.dtype == bool):
        value = value.all() if value.dtype == bool else value.item()
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    if isinstance(value, (numbers.Real, Decimal)):
        try:
            return float(value)
        except OverflowError:
            return float("inf")
    return None
