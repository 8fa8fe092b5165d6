"""An IPython shell that hands what it would show to a collector."""

from __future__ import annotations

import re
import sys
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from ..wire.messages import DISPLAY_TYPES
from .outputs import Collector

_ONLY_INSTALLS = re.compile(r"(\S+ -m )?(pip3?|conda|mamba) +(-q +)?install [^;&|\n]*")


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        Shell.instance().collector.display("display", data)

    def clear_output(self, wait: bool = False) -> None:
        Shell.instance().collector.take()


class _ResultHook(DisplayHook):
    def __call__(self, result: object = None) -> None:
        if result is not None:
            shell = Shell.instance()
            shell.user_ns["_"] = result
            formatter: Any = shell.display_formatter
            shell.collector.display("result", formatter.format(result)[0])


class Shell(InteractiveShell):
    """Magics, `display` and inline plots work as they do in Jupyter."""

    def __init__(self, **kwargs: Any) -> None:
        self.collector = Collector()
        # Errors that a magic caught and would only have printed.
        self.shown_errors: list[BaseException] = []
        super().__init__(**kwargs)

    def system(self, cmd: str) -> None:
        if _ONLY_INSTALLS.fullmatch(cmd.strip()):
            print("Skipped: packages are not installed while a notebook is tested.")
            return
        # IPython's default needs a terminal, which a sandbox does not have.
        self.system_raw(cmd)
        self.collector.drain_descriptors()

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        error = (exc_tuple or sys.exc_info())[1]
        if error is not None:
            self.shown_errors.append(error)

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def enable_gui(self, gui: object = None) -> None:
        """There is no event loop to hook into."""

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        # Any other backend needs a screen or a browser.
        return super().enable_matplotlib("inline")

    def ask_exit(self) -> None:
        raise SystemExit("exit() ends only this cell while a notebook is tested")

    def init_virtualenv(self) -> None:
        """The interpreter's own packages are the only ones."""


def make_shell() -> Shell:
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.xmode = "Plain"
    config.DisplayFormatter.active_types = list(DISPLAY_TYPES)
    return Shell.instance(
        config=config, display_pub_class=_Publisher, displayhook_class=_ResultHook
    )
