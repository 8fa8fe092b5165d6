"""Notice when an answer calls what its exercise bans, or a package that the handout omits."""

from __future__ import annotations

import contextlib
import inspect
import pkgutil
import sys
import threading
from collections.abc import Iterator, Sequence
from types import CodeType, FrameType
from typing import Any, NoReturn

from .failures import place_of

# These only show things, so they cannot be the answer.
_HARMLESS = frozenset({"IPython", "ipykernel", "ipywidgets", "matplotlib_inline", "tqdm"})
_OUR_PACKAGE = __name__.partition(".")[0]


class ForbiddenCall(Exception):
    """Ends a call that can no longer earn anything."""


class Watch:
    """Watches one call. Afterwards `caught` names the first thing that it should not have used."""

    def __init__(self, bans: Sequence[str], packages: Sequence[str], folder: str) -> None:
        self.caught: str | None = None
        self._bans = bans
        self._allowed = {*packages, *_HARMLESS, _OUR_PACKAGE, "__main__", "mpl_toolkits"}
        self._folder = folder
        self._banned_code: dict[CodeType, str] = {}
        self._cleared: set[CodeType] = set()

    def allows(self, module: str) -> bool:
        package = module.partition(".")[0]
        return package in self._allowed or package in sys.stdlib_module_names

    @contextlib.contextmanager
    def active(self, namespace: dict[str, Any]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for name in self._bans:
                self._ban(name, namespace, stack)
            stack.callback(sys.settrace, sys.gettrace())
            stack.callback(threading.settrace, threading.gettrace())
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)
            yield

    def _ban(self, name: str, namespace: dict[str, Any], stack: contextlib.ExitStack) -> None:
        target = pkgutil.resolve_name(name)
        body = target.__init__ if inspect.isclass(target) else target
        code = getattr(inspect.unwrap(body), "__code__", None)
        if inspect.isfunction(inspect.unwrap(body)) and code is not None:
            self._banned_code[code] = name
            return
        # Compiled functions raise no trace event, so each name for one gets a tripwire.
        package = name.rpartition(".")[0]
        homes = [vars(module) for key, module in list(sys.modules.items()) if _within(key, package)]
        for home in (namespace, *homes):
            for alias in [key for key, value in home.items() if value is target]:
                stack.callback(home.__setitem__, alias, target)
                home[alias] = lambda *args, **kwargs: self._catch(name)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> None:
        code = frame.f_code
        if code in self._cleared:
            return
        if code in self._banned_code:
            self._catch(self._banned_code[code])
        module = frame.f_globals.get("__name__")
        if (
            not isinstance(module, str)
            or self.allows(module)
            or code.co_name in ("__getattr__", "__del__", "find_spec")
            or code.co_filename.startswith("<string>")
            or place_of(frame, self._folder)
        ):
            self._cleared.add(code)
        elif (caller := frame.f_back) is not None and (
            place_of(caller, self._folder) or caller.f_code.co_name == "_call_answer"
        ):
            self._catch(module.partition(".")[0])

    def _catch(self, name: str) -> NoReturn:
        self.caught = self.caught or name
        raise ForbiddenCall(f"{name} is not allowed in this exercise")


def _within(module: str, package: str) -> bool:
    return module == package or (module.startswith(package + ".") and "." in package)
