"""Notice when an answer calls what its exercise bans, or a package that the handout omits.

Python functions are caught by tracing calls. Compiled functions raise no trace event, so while the
answer runs, each name bound to one is rebound to a tripwire that raises `ForbiddenCall`.
"""

from __future__ import annotations

import builtins
import contextlib
import gc
import inspect
import pkgutil
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from types import CodeType, FrameType, ModuleType
from typing import Any, NoReturn

from ..wire.bundles import BUNDLE_MODULE
from .failures import place_of
from .loops import Loops

# Always allowed: these packages only display things, or are parts of the usual packages.
HARMLESS = {"IPython", "ipykernel", "ipywidgets", "matplotlib_inline", "tqdm"}
HARMLESS |= {"cycler", "dateutil", "mpl_toolkits", "pyarrow", "pylab", "pytz", "typing_extensions"}
DRIVE_FILE = "<drive>"
_OUR_PACKAGE = __name__.partition(".")[0]
_HEAP_TYPE = 1 << 9


class ForbiddenCall(Exception):
    """Ends a call that can no longer earn anything."""


def is_loaded(name: str) -> bool:
    """Whether the module of a banned function, or of a banned method's class, is imported."""
    owner = name.rpartition(".")[0]
    module, _, member = owner.rpartition(".")
    return owner in sys.modules or (member[:1].isupper() and module in sys.modules)


class Watch:
    """Watches one call. Afterwards `caught` names the first forbidden thing the answer used."""

    def __init__(
        self,
        bans: Sequence[str],
        packages: Sequence[str],
        folder: str,
        may_loop: Collection[str] | None = None,
    ) -> None:
        self._loops = None if may_loop is None else Loops(may_loop, folder, self._catch)
        # For a banned method, the code of the decorators around it.
        self._wrappers: dict[CodeType, set[object]] = {}
        self.caught: str | None = None
        self._bans = bans
        self._allowed = {*packages, *HARMLESS, _OUR_PACKAGE, BUNDLE_MODULE, "__main__"}
        self._folder = folder
        self._banned_code: dict[CodeType, str] = {}
        self._cleared: set[CodeType] = set()
        self._undo = contextlib.ExitStack()
        self._import = builtins.__import__
        self._is_collecting = False

    def allows(self, module: str) -> bool:
        package = module.partition(".")[0]
        return package in self._allowed or package in sys.stdlib_module_names

    @contextlib.contextmanager
    def active(self, namespaces: Collection[dict[str, Any]]) -> Iterator[None]:
        """`namespaces` are those of the notebook and of the modules beside it."""
        with self._undo:
            for name in self._bans:
                self._ban(name, namespaces)
            for namespace in namespaces:
                self._arm_foreign(namespace)
            self._replace(vars(builtins), "__import__", self._on_import)
            gc.callbacks.append(self._on_collection)
            self._undo.callback(gc.callbacks.remove, self._on_collection)
            self._undo.callback(threading.settrace, threading.gettrace())
            self._undo.callback(sys.settrace, sys.gettrace())
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)
            yield

    def _replace(self, home: dict[str, Any], name: str, value: object) -> None:
        self._undo.callback(home.__setitem__, name, home[name])
        home[name] = value

    def _tripwire(self, name: str) -> Callable[..., NoReturn]:
        return lambda *args, **kwargs: self._catch(name)

    def _ban(self, name: str, namespaces: Collection[dict[str, Any]]) -> None:
        # `resolve_name` tries imports, which count as the answer's and so lengthen its limit.
        package, _, member = name.rpartition(".")
        module, _, owner = package.rpartition(".")
        holder = sys.modules.get(package) or getattr(sys.modules[module], owner)
        target = getattr(holder, member, None) or pkgutil.resolve_name(name)
        body = inspect.unwrap(target.__init__ if inspect.isclass(target) else target)
        if inspect.isfunction(body := getattr(body, "__func__", body)):
            self._banned_code[body.__code__] = name
            if package not in sys.modules:
                self._wrappers[body.__code__] = set(_decorators(target))
            return
        homes = [vars(module) for key, module in list(sys.modules.items()) if _within(key, package)]
        for home in (*namespaces, *homes):
            for alias in [key for key, value in home.items() if value is target]:
                self._replace(home, alias, self._tripwire(name))

    def _arm_foreign(self, home: dict[str, Any], package: str | None = None) -> None:
        """Put tripwires on the compiled functions in `home` that are from packages not allowed.

        `home` is the notebook's namespace, or that of a module of such a `package`.
        """
        for name, value in list(home.items()):
            if isinstance(value, ModuleType):
                if package is None:
                    self._arm_module(value)
            elif (origin := _compiled_origin(value)) is not None and not self.allows(origin):
                self._replace(home, name, self._tripwire(package or origin.split(".")[0] or name))

    def _arm_module(self, module: ModuleType) -> None:
        name, file = (str(vars(module).get(key)) for key in ("__name__", "__file__"))
        is_own = file.startswith(self._folder) and "site-packages" not in file[len(self._folder) :]
        if not is_own and not self.allows(name):
            self._arm_foreign(vars(module), name.partition(".")[0])

    def _on_import(self, name: str, *args: Any, **kwargs: Any) -> Any:
        if not name or self.allows(name) or not place_of(sys._getframe(1), self._folder):
            return self._import(name, *args, **kwargs)
        try:
            module = self._import(name, *args, **kwargs)
        except ModuleNotFoundError as error:
            if error.name is None or not f"{name}.".startswith(f"{error.name}."):
                raise
            # The verdict must not depend on what the host has installed, so only a call is caught.
            return _Absent(self._tripwire(name.partition(".")[0]))
        self._arm_module(module)
        return module

    def _on_collection(self, phase: str, info: object) -> None:
        # Finalisers run on top of the student's frame, but the student did not call them.
        self._is_collecting = phase == "start"

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code not in self._cleared:
            self._look_at(frame)
        return self._loops and self._loops.on_call(frame, _is_judges(frame.f_back))

    def _look_at(self, frame: FrameType) -> None:
        code = frame.f_code
        if code in self._banned_code:
            # A class's other methods use a banned one freely: `nunique` calls `apply`.
            caller = frame.f_back
            while caller and caller.f_code in self._wrappers.get(code, ()):
                caller = caller.f_back
            if code not in self._wrappers or (caller and place_of(caller, self._folder)):
                self._catch(self._banned_code[code])
            return
        module = frame.f_globals.get("__name__")
        if (
            not isinstance(module, str)
            or self.allows(module)
            or code.co_name in ("__getattr__", "__del__", "find_spec")
            or code.co_filename.startswith("<string>")
            or place_of(frame, self._folder)
        ):
            self._cleared.add(code)
        elif (caller := frame.f_back) is not None and not self._is_collecting:
            is_students = place_of(caller, self._folder) or _is_judges(caller)
            # Other gc callbacks can run outside `_is_collecting`, and are not the student's calls.
            if is_students and not any(getattr(f, "__code__", None) is code for f in gc.callbacks):
                self._catch(module.partition(".")[0])

    def _catch(self, name: str) -> NoReturn:
        self.caught = self.caught or name
        raise ForbiddenCall(f"{name} is not allowed in this exercise")


class _Absent:
    """Stands for a package that is not installed, and for everything in it."""

    def __init__(self, tripwire: Callable[..., NoReturn]) -> None:
        self._tripwire = tripwire

    def __getattr__(self, name: str) -> _Absent:
        return self

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        self._tripwire()


def _is_judges(frame: FrameType | None) -> bool:
    """Whether `frame` calls what the student gave as the answer."""
    code = frame and frame.f_code
    return code is not None and (code.co_name == "call_answer" or code.co_filename == DRIVE_FILE)


def _decorators(function: object) -> Iterator[object]:
    while hasattr(function, "__wrapped__"):
        yield getattr(function, "__code__", None)
        function = function.__wrapped__


def _compiled_origin(value: object) -> str | None:
    """The module of a compiled function or class, "" if it names none, and None for the rest."""
    if isinstance(value, type):
        is_python = any(inspect.isfunction(getattr(value, n)) for n in ("__init__", "__new__"))
        if is_python or not value.__flags__ & _HEAP_TYPE or issubclass(value, BaseException):
            return None
        # Classes that are written in Rust claim to be built in.
        return "" if value.__module__ == "builtins" else _if_compiled(value.__module__)
    if inspect.isbuiltin(value) or type(value).__name__ == "cython_function_or_method":
        return getattr(value, "__module__", None)
    return None


def _if_compiled(module: str) -> str | None:
    """`module`, if it is compiled. A class with no constructor in Python may still be Python."""
    file = getattr(sys.modules.get(module), "__file__", None) or ".py"
    return None if file.endswith(".py") else module


def _within(module: str, package: str) -> bool:
    return module == package or (module.startswith(package + ".") and "." in package)
