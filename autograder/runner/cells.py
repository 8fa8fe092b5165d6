"""Run a notebook's cells in IPython, one top-level statement at a time."""

from __future__ import annotations

import ast
import asyncio
import contextvars
import hashlib
import numbers
import os
import re
import sys
import threading
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell

from ..notebook.names import IMPORTS, NAMED, changed_names
from ..wire.channel import SHOWING_RESULT
from ..wire.messages import ALL_PATCHES, CellRun, Failure, Preparation, Step
from .complaints import Complaints
from .failures import cell_of, describe
from .guard import Guard
from .outputs import NoInput, Stream
from .secrecy import Secrecy
from .shell import Shell

_MAY_USE_A_LOOP = re.compile(r"await|async|tornado|%run")


class CellRunner:
    """Runs cells in the shell's namespace, which is the real `__main__`, as a kernel would."""

    def __init__(
        self, shell: Shell, guard: Guard, folder: str, note_line: Callable[[int], None]
    ) -> None:
        self.namespace: dict[str, Any] = shell.user_ns
        # The source and first error of each cell that failed, if a student may see that.
        self.broken: list[tuple[str, Failure]] = []
        # numpy and decimal keep their settings in context variables, which must outlast a cell.
        self.context = contextvars.copy_context()
        self._loop: asyncio.AbstractEventLoop | None = None
        self.secrecy = Secrecy(self.namespace, folder)
        self._shell = shell
        self._guard = guard
        self._folder = folder
        self._tell_parent_the_line = note_line
        self._pid = os.getpid()
        self._instructors: set[str] = set()
        self._complaints = Complaints(folder, self._is_instructors)
        sys.stdin = NoInput()
        self._stdout = sys.stdout = Stream(1, lambda text: shell.collector.text("stdout", text))
        self._stderr = sys.stderr = Stream(2, self._write_stderr)
        threading.excepthook = self._complaints.from_thread
        shell.before_showing = self._before_showing

    def prepare(self, preparation: Preparation) -> None:
        self._guard.pin(dict(preparation.pins), self._is_instructors)
        self.secrecy.add_files(preparation.private_files)
        for name in preparation.modules:
            self._instructors.add(path := os.path.join(self._folder, name))
            self._complaints.expect(source := Path(path).read_text("utf-8", "replace"))
            self._expect_awaiting(source)

    def run(self, step: Step) -> CellRun:
        self._step, self._errors = step, list[BaseException]()
        self._is_test = step.role == "test"
        self._is_trusted = self._is_test or step.role == "given"
        self._note_line(0)
        self.reopen_streams()
        self._patched = self._restore() if self._is_trusted or step.patches == ALL_PATCHES else []
        if self._is_trusted:
            self._instructors.add(step.place)
            self._complaints.expect(step.source)
        self._expect_awaiting(step.source)
        if self._loop is not None:
            task = self.context.run(self._loop.create_task, self._run_cell())
            return self._loop.run_until_complete(task)
        try:
            self.context.run(self._run_cell().send, None)
        except StopIteration as finished:
            return finished.value  # type: ignore[no-any-return]
        raise RuntimeError("the cell waited, with no event loop")

    def _expect_awaiting(self, source: str) -> None:
        """Start an event loop if `source` may need one. Jupyter always has one, but it is slow."""
        if self._loop is None and _MAY_USE_A_LOOP.search(source):
            self._loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self._loop)

    def reopen_streams(self) -> None:
        """Restore stdout and stderr if a cell replaced one with a file and then closed the file."""
        if getattr(sys.stdout, "closed", False):
            sys.stdout = self._stdout
        if getattr(sys.stderr, "closed", False):
            sys.stderr = self._stderr

    def exit_if_forked(self) -> None:
        """End a child that returned from `os.fork()`, so that only one process answers."""
        if os.getpid() != self._pid:
            os._exit(0)

    async def _run_cell(self) -> CellRun:
        shell, step, is_test = self._shell, self._step, self._is_test
        compiler: Any = shell.compile
        compiler.place, shell.is_trusted = step.place, self._is_trusted
        shell.on_failed_command = self._complaints.add if is_test else None
        if is_test:
            self._complaints.begin()
        result = await self._run_in_shell()
        self.exit_if_forked()
        complaint, unit_errors = self._complaints.end() if is_test else ("", [])
        errors = [*self._errors, *unit_errors]
        tampered = self._settle_patches()
        self._show_figures(result)
        errors += shell.shown_errors * (not is_test)
        shell.shown_errors.clear()
        self._guard.watch_new_modules()
        self.context = contextvars.copy_context()
        failures = tuple(describe(error, self._folder) for error in errors)
        if failures and not self.secrecy.is_private:
            self.broken.append((step.source, failures[0]))
            last = errors[0]
            sys.last_type, sys.last_value, sys.last_traceback = type(last), last, last.__traceback__
        value, mask = _as_score(result.result) if is_test else (None, "")
        findings = complaint, tuple(tampered), tuple(self._patched), self.secrecy.end()
        return CellRun(shell.collector.take(), failures, value, mask, *findings)

    async def _run_in_shell(self) -> Any:
        shell, step = self._shell, self._step
        source = "" if 0 in step.fatal_lines else step.source
        try:
            transformed, error = shell.transform_cell(source), None
        except Exception:
            transformed, error = source, sys.exc_info()
        shell.run_statements = self._run_statements
        result = await shell.run_cell_async(
            source, store_history=True, transformed_cell=transformed, preprocessing_exc_tuple=error
        )
        if shell.run_statements is not None and source.strip():
            # IPython stopped before the cell's statements, as it does on a syntax error.
            shell.run_statements = None
            self._errors.append(result.error_before_exec or RuntimeError("the cell did not run"))
            shell.shown_errors.clear()
        return result

    async def _run_statements(
        self, statements: list[ast.stmt], name: str, *, interactivity: str, **options: Any
    ) -> bool:
        shell, step, result = self._shell, self._step, options["result"]
        if self._is_trusted:
            # Restore library functions again: a student's callback may have just replaced some.
            if shell.has_added_callbacks:
                self._patched += self._restore()
            self._guard.rewrite(ast.Module(statements, []), step.source, is_test=self._is_test)
        # A cell magic makes one statement of all its lines.
        hidden_from = min(step.hidden_from, statements[-1].end_lineno or 1) if statements else 0
        definitions_only, errors_before = False, len(shell.shown_errors)
        for statement in statements:
            last_line = statement.end_lineno or statement.lineno
            if any(statement.lineno <= line <= last_line for line in step.fatal_lines):
                definitions_only = True
                self._unset_unfinished(statement)
            elif not definitions_only or _is_definition(statement):
                if 0 < hidden_from <= last_line:
                    self.secrecy.begin()
                is_shown = interactivity == "all" or statement is statements[-1]
                mode = interactivity if is_shown else "none"
                error = await self._run_statement(statement, name, mode, **options)
                # A magic may catch and show an error of the code inside it. That error counts too.
                shown = shell.shown_errors[errors_before:]
                self._errors += [*filter(None, [error]), *(e for e in shown if e is not error)]
                del shell.shown_errors[errors_before:]
                # An import that fails stops only the code that needs it.
                definitions_only |= error is not None and not isinstance(statement, IMPORTS)
            if self._is_test and (self._errors or definitions_only):
                break
        result.error_in_exec = self._errors[0] if self._errors else None
        return bool(self._errors)

    async def _run_statement(
        self, statement: ast.stmt, name: str, mode: str, *, compiler: Any, result: Any
    ) -> BaseException | None:
        secrecy = self.secrecy

        def compile_and_look(*arguments: object) -> CodeType:
            code: CodeType = compiler(*arguments)
            secrecy.before(statement, code)
            return code

        vars(compile_and_look)["extra_flags"] = compiler.extra_flags
        result.result = result.error_in_exec = result.error_before_exec = None
        self._note_line(statement.lineno)
        await InteractiveShell.run_ast_nodes(
            self._shell, [statement], name, mode, compile_and_look, result
        )
        if os.getpid() == self._pid:
            self._complaints.from_programs(self._shell.collector.drain_descriptors())
        error: BaseException | None = result.error_in_exec
        if error is None:
            error, result.error_before_exec = result.error_before_exec, None
        if error is None:
            secrecy.after(statement)
        if self._is_trusted and isinstance(statement, NAMED):
            self._guard.defined(statement.name, self.namespace.get(statement.name))
        return error

    def _unset_unfinished(self, statement: ast.stmt) -> None:
        """A loop that never ended must not leave its starting values to pass for its results."""
        if isinstance(statement, (ast.For, ast.While)) and not self._is_trusted:
            for name in changed_names(statement, by_methods=False):
                if not isinstance(self.namespace.get(name), ModuleType):
                    self.namespace.pop(name, None)

    def _note_line(self, line: int) -> None:
        if os.getpid() == self._pid:
            self._tell_parent_the_line(line)

    def _restore(self) -> list[str]:
        self._shell.drop_replaced_methods()
        return self._guard.restore(self._step.patches)

    def _settle_patches(self) -> list[str]:
        """Keep the instructor's library patches. Undo and name those made by student code."""
        step = self._step
        if not (self._is_trusted or step.patches):
            return []
        replaced = self._guard.replaced()
        self._patched = replaced + self._patched * (step.patches != ALL_PATCHES)
        if replaced:
            self._guard.adopt(step.patches, step.source if self._is_trusted else "")
        if not self._is_trusted:
            return []
        return self._guard.restore() if replaced else self._guard.restore_code()

    def _before_showing(self) -> bool:
        if SHOWING_RESULT in self._step.fatal_lines:
            return False
        if self._shell.ast_node_interactivity != "all":
            self._note_line(SHOWING_RESULT)
        return True

    def _show_figures(self, result: object) -> None:
        self._note_line(SHOWING_RESULT)
        if SHOWING_RESULT not in self._step.fatal_lines:
            self._shell.events.trigger("post_execute")
            self._shell.events.trigger("post_run_cell", result)
        elif "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")

    def _write_stderr(self, text: str) -> None:
        # IPython's advice after a SystemExit is for a terminal.
        if "To exit: use 'exit', 'quit'" not in text:
            self._shell.collector.text("stderr", text)
            self._complaints.from_python(text)

    def _is_instructors(self, filename: str) -> bool:
        return (cell_of(filename) or filename) in self._instructors


def _is_definition(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        calls = (node for node in ast.walk(statement.value) if isinstance(node, ast.Call))
        is_inert = isinstance(statement.value, ast.Lambda) or not any(calls)
        return is_inert and all(isinstance(target, ast.Name) for target in statement.targets)
    return isinstance(statement, IMPORTS + NAMED)


def _as_score(value: object) -> tuple[bool | float | None, str]:
    """A test's last value as a truth value or a number, and its digest if it is a boolean array."""
    if type(value).__module__.startswith("pandas") and hasattr(value, "to_numpy"):
        value = np.asarray(value) if np.all(getattr(value, "dtypes", None) == bool) else None  # noqa: E721
    if isinstance(value, np.ndarray) and value.dtype == bool and value.ndim:
        return bool(value.all()), hashlib.sha256(value.tobytes()).hexdigest()[:16]
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, (bool, np.bool_)):
        return bool(value), ""
    if isinstance(value, (numbers.Real, Decimal)):
        try:
            return float(value), ""
        except OverflowError:
            return float("inf"), ""
    return None, ""
