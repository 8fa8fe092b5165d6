"""An IPython shell that hands what it would show to a collector, and its statements to a runner."""

from __future__ import annotations

import ast
import builtins
import getpass
import os
import re
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from IPython.extensions.storemagic import StoreMagics
from traitlets.config import Config

from ..wire.messages import DISPLAY_TYPES
from .outputs import MAX_TEXT, Collector

_INSTALL = re.compile(r"(?:^|(?<=[;&]))\s*(\S+ -m )?(pip3?|conda|mamba) +(-q +)?install [^;&|\n]*")
# Anything that could be one of IPython's additions to Python.
_SPECIAL = re.compile(r"\A\s*[ \t]|^[ \t]*(?:[%!?,;/]|>>>|In \[)|=\s*[%!]|\?[ \t]*$", re.M)
_ALLOW_INCOMPLETE_INPUT = 0x4000


class Compiler(CachingCompiler):
    """Names a cell's code as ipykernel does, which libraries look for, with the cell's number."""

    place = ""

    def __init__(self) -> None:
        super().__init__()
        # This flag is for interactive prompts, and turns a helpful error into "incomplete input".
        self.flags &= ~_ALLOW_INCOMPLETE_INPUT

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        digest = zlib.crc32(transformed_code.encode(errors="replace"))
        name = f"{self.place.replace(' ', '_')}_{digest:x}.py"
        return os.path.join(tempfile.gettempdir(), "ipykernel_0", name)


class _Kernel:
    """A dummy kernel. pandas and others look for one, to tell a notebook from a terminal."""

    def get_parent(self, channel: object = None) -> dict[str, object]:
        return {}


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **options: Any) -> None:
        collector = Shell.instance().collector
        identity = (options.get("transient") or {}).get("display_id")
        if options.get("update"):
            collector.update(identity, data)
        else:
            collector.display("display", data, identity)

    def clear_output(self, wait: bool = False) -> None:
        Shell.instance().collector.clear(at_next_output=wait)


class _ResultHook(DisplayHook):
    exec_result = None

    def write_output_prompt(self) -> None:
        """A notebook has no prompt in its output."""

    def compute_format_data(self, result: object) -> Any:
        may_show = Shell.instance().before_showing()
        return super().compute_format_data(result) if may_show else ({}, {})

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        Shell.instance().collector.display("result", format_dict)

    def log_output(self, format_dict: Any) -> None:
        """Do nothing: IPython's log of outputs would keep every picture in memory."""

    def finish_displayhook(self) -> None:
        self._is_active = False


class Shell(InteractiveShell):
    """Stands in for Jupyter's shell. History, magics, `display` and plots are IPython's own."""

    # Plain attributes in place of IPython's traits, which are much slower to set for each cell.
    execution_count = 1
    last_execution_succeeded = True
    last_execution_result = None
    kernel = _Kernel()
    _store = None

    def __init__(self, **kwargs: Any) -> None:
        self.collector = Collector()
        # Errors that IPython caught and would have printed.
        self.shown_errors: list[BaseException] = []
        # Runs the next cell's statements. A cell that a magic runs inside it is left to IPython.
        self.run_statements: Callable[..., Awaitable[bool]] | None = None
        self.is_trusted = False
        # Whether a result may be turned into text, which can hang like any other code.
        self.before_showing: Callable[[], bool] = lambda: True
        # While a test runs: takes what a failed `!` command wrote to stderr.
        self.on_failed_command: Callable[[str], None] | None = None
        super().__init__(**kwargs)
        self._attributes = set(vars(self))
        self._own_callbacks = self._callbacks_before_a_cell()
        self._own_transformers = self._transformers()
        # Add `display` to the builtins for good: the judge's calls need it too, and adding it for
        # each cell takes time.
        self.builtin_trap.__enter__()

    @property
    def has_added_callbacks(self) -> bool:
        return self._callbacks_before_a_cell() != self._own_callbacks

    def _callbacks_before_a_cell(self) -> list[object]:
        return [*self.events.callbacks["pre_execute"], *self.events.callbacks["pre_run_cell"]]

    def _transformers(self) -> list[object]:
        return [*self.input_transformers_cleanup, *self.input_transformers_post]

    def start_in(self, folder: str) -> None:
        """Update the shell's folders, since it was made before the working and home folders."""
        history: Any = self.history_manager
        history.dir_hist[:] = [Path(folder)]
        self.starting_dir, self.home_dir = folder, os.path.expanduser("~")

    @property
    def db(self) -> Any:
        """Where `%store` keeps things: always under the current home folder."""
        if self._store is None:
            self._store = super().db
        return type(self._store)(os.path.expanduser("~/.ipython/profile_default/db"))

    @db.setter
    def db(self, store: Any) -> None:
        self._store = store

    def drop_replaced_methods(self) -> None:
        for name in vars(self).keys() - self._attributes:
            if callable(getattr(Shell, name, None)):
                delattr(self, name)

    def transform_cell(self, raw_cell: str) -> str:
        lines = raw_cell.strip().split("\n")
        is_magic = len(lines) == 1 and self.find_line_magic(lines[0].partition(" ")[0])
        is_customised = not self.is_trusted and self._transformers() != self._own_transformers
        # Most cells are plain Python, and the transformer is slow.
        if not (is_magic or is_customised or _SPECIAL.search(raw_cell)):
            return raw_cell if raw_cell.endswith("\n") else raw_cell + "\n"
        # IPython drops blank lines at the top, which would shift the line numbers of the rest.
        blank_lines = raw_cell[: len(raw_cell) - len(raw_cell.lstrip())].count("\n")
        return "\n" * blank_lines + str(super().transform_cell(raw_cell))

    def transform_ast(self, node: ast.Module) -> Any:
        return node if self.is_trusted else super().transform_ast(node)

    async def run_ast_nodes(self, nodelist: Any, cell_name: str, **options: Any) -> Any:  # type: ignore[override]
        run, self.run_statements = self.run_statements, None
        return await (run or super().run_ast_nodes)(nodelist, cell_name, **options)

    def system(self, cmd: str) -> None:
        """Run a `!` command, with no terminal. As in Jupyter, its stderr shows as stdout."""
        if _INSTALL.search(cmd):
            print("Skipped: packages are not installed while a notebook is tested.")
            if _INSTALL.fullmatch(cmd):
                return
            cmd = _INSTALL.sub("cd . ", cmd)
        if cmd.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        command = self.var_expand(cmd, depth=1)
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            status = subprocess.call(
                command,
                shell=True,
                executable=os.environ.get("SHELL") if os.name == "posix" else None,
                stdout=output,
                stderr=errors if self.on_failed_command else output,
            )
            texts = []
            for file in (output, errors):
                file.seek(0)
                texts.append(file.read(50 * MAX_TEXT).decode(errors="replace"))
        print("".join(texts), end="")
        if status and self.on_failed_command:
            self.on_failed_command(texts[1])
        self.user_ns["_exit_code"] = status

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        error = (exc_tuple or sys.exc_info())[1]
        if error is not None:
            self.shown_errors.append(error)

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> Any:
        """The history's copy of a traceback is slow to make, and is only ever exported."""
        return {}

    def enable_gui(self, gui: object = None) -> None:
        """There is no screen."""

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        # Any other backend needs a screen or a browser.
        return super().enable_matplotlib(gui if gui in ("agg", "pdf", "ps", "svg") else "inline")

    def ask_exit(self) -> None:
        raise SystemExit("exit() ends only this cell while a notebook is tested")

    def init_virtualenv(self) -> None:
        """The interpreter's own packages are the only ones."""


def make_shell() -> Shell:
    config = Config()
    config.HistoryManager.hist_file = ":memory:"
    config.IPKernelApp.parent_appname = ""
    config.InteractiveShell.xmode = "Plain"
    config.DisplayFormatter.active_types = list(DISPLAY_TYPES)
    shell = Shell.instance(
        config=config,
        compiler_class=Compiler,
        display_pub_class=_Publisher,
        displayhook_class=_ResultHook,
    )
    # A kernel shows help in a pane of its own, which is not part of the notebook.
    shell.set_hook("show_in_pager", lambda *args, **kwargs: None)
    shell.register_magics(StoreMagics)
    builtins.input = getpass.getpass = _refuse_input
    return shell


def _refuse_input(*prompt: object, **options: object) -> NoReturn:
    raise StdinNotImplementedError(
        "nobody can type an answer to input() while a notebook is tested"
    )


# Notebooks and libraries tell that they are in Jupyter by this name.
Shell.__name__ = Shell.__qualname__ = "ZMQInteractiveShell"
