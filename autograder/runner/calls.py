"""Get one answer from the student's code and report what happened."""

from __future__ import annotations

import contextlib
import copy
import importlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from ..notebook.names import may_bind
from ..wire.bundles import run_bundle
from ..wire.lending import borrowing
from ..wire.limits import MAX_ITEMS
from ..wire.messages import Call, Failure
from .bans import DRIVE_FILE, Watch, is_loaded
from .failures import describe
from .own_modules import own_modules

Namespace = dict[str, Any]
# The source and the error of each cell that failed.
Broken = Sequence[tuple[str, Failure]]


def perform(
    call: Call, namespace: Namespace, folder: str, broken: Broken = ()
) -> tuple[str, object]:
    """Return what `parse_outcome` reads. `namespace` is the notebook's."""
    homes = []
    for module, name in ((call.module, call.name), *call.partners):
        try:
            homes.append(vars(importlib.import_module(module)) if module else namespace)
        except BaseException as error:
            return "undefined", describe(error, folder)
        answer = homes[-1].get(name)
        if answer is None or answer is Ellipsis or not (call.is_variable or callable(answer)):
            failed = (f for source, f in broken[::-1] if not module and may_bind(source, name))
            return "undefined", next(failed, None)
    if call.is_variable:
        try:
            return "returned", call_answer(_drive(*call.drive), [answer]) if call.drive else answer
        except BaseException as error:
            return "raised", describe(error, folder)
    # Importing a banned function's module is slow, so only the loaded ones are watched. If the
    # answer loads another, the call is made again.
    loaded = tuple(filter(is_loaded, call.bans))
    if loaded == call.bans:
        return _watched(call, homes, namespace, folder, broken)
    first_try = call._replace(bans=loaded, args=copy.deepcopy(call.args))
    outcome = _watched(first_try, homes, namespace, folder, broken)
    if sum(map(is_loaded, call.bans)) > len(loaded):
        return perform(call, namespace, folder, broken)
    return outcome


def _watched(
    call: Call, homes: Sequence[Namespace], notebook: Namespace, folder: str, broken: Broken
) -> tuple[str, object]:
    """`homes` hold the answer and its partners."""
    watch = Watch(call.bans, call.packages, folder, call.may_loop)
    drive = _drive(*call.drive) if call.drive else None
    with (
        stand_in(call.stand_ins, notebook, folder, spared=(call.module, call.name)),
        watch.active(_namespaces(notebook, folder).values()),
    ):
        try:
            names = call.name, *(name for _, name in call.partners)
            answers = [home[name] for home, name in zip(homes, names, strict=True)]
            function, args = (drive, (*answers, *call.args)) if drive else (answers[0], call.args)
            outcome = "returned", call_answer(function, args)
        except BaseException as error:
            outcome = "raised", error
    if watch.caught is not None:
        return "forbidden", watch.caught
    if outcome[0] == "returned":
        return outcome
    package = _missing_package(outcome[1], broken)
    if package is not None and not watch.allows(package):
        return "forbidden", package
    return "raised", describe(outcome[1], folder)


def stand_in(
    stand_ins: Mapping[tuple[str, str], Any],
    notebook: Namespace,
    folder: str,
    spared: tuple[str, str] | None = None,
) -> contextlib.ExitStack:
    """Replace each helper where it is defined, and wherever it was imported to, until closed."""
    undo = contextlib.ExitStack()
    for (module, name), right in stand_ins.items():
        if module:
            with contextlib.suppress(Exception):
                importlib.import_module(module)
        namespaces = _namespaces(notebook, folder)
        own = namespaces.get(module, {}).get(name)
        places = [(module, name)] * (module in namespaces)
        for home, namespace in namespaces.items() if callable(own) else ():
            places += [(home, alias) for alias, value in namespace.items() if value is own]
        for home, alias in (place for place in places if place != spared):
            namespace = namespaces[home]
            if alias in namespace:
                undo.callback(namespace.__setitem__, alias, namespace[alias])
            else:
                undo.callback(namespace.pop, alias, None)
            namespace[alias] = borrowing(right) if callable(right) else right
    return undo


def _namespaces(notebook: Namespace, folder: str) -> dict[str, Namespace]:
    return {"": notebook, **{name: vars(module) for name, module in own_modules(folder).items()}}


def _drive(source: str, key: str) -> Callable[..., object]:
    """A fresh one, since an answer may change a constant that the drive gives it."""
    drive: Callable[..., object] = run_bundle(source, DRIVE_FILE)[key]
    return drive


def call_answer(function: Callable[..., object], args: Sequence[object]) -> Any:
    answer: Any = function(*args)
    # A generator does its work as it is read, which must happen while it is watched.
    answer = list(islice(answer, MAX_ITEMS + 1)) if isinstance(answer, Iterator) else answer
    kinds = set(map(type, answer)) if isinstance(answer, (tuple, list)) else ()
    if any(issubclass(kind, Iterator) for kind in kinds):
        parts = (list(islice(p, MAX_ITEMS + 1)) if isinstance(p, Iterator) else p for p in answer)
        return list(parts) if isinstance(answer, list) else tuple(parts)
    return answer


def _missing_package(error: BaseException, broken: Broken) -> str | None:
    """The missing package behind a NameError, if a cell failed to import the undefined name."""
    if isinstance(error, NameError) and error.name:
        for _, failure in broken:
            line = failure.frames[-1].text if failure.frames else ""
            found = re.match(rf"(?=.*\b{error.name}\b)(?:from|import)\s+(\w+)", line)
            if found and failure.kind == "ModuleNotFoundError":
                return found[1]
    return None
