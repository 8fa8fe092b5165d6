"""Call one of the student's functions and report what happened."""

from __future__ import annotations

import copy
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from ..wire.limits import MAX_ITEMS
from ..wire.messages import Call, Failure
from .bans import Watch
from .failures import describe


def perform(
    call: Call, namespace: dict[str, Any], folder: str, broken: Sequence[tuple[str, Failure]] = ()
) -> tuple[str, object]:
    """Return what `parse_outcome` reads. `broken` holds each failed cell's source and error."""
    if not callable(namespace.get(call.name)):
        defines = re.compile(rf"^\s*def\s+{call.name}\b", re.M)
        return "undefined", next((f for source, f in broken[::-1] if defines.search(source)), None)
    # Importing a banned function's module is slow, so only the loaded ones are watched. If the
    # answer loads another, the call is made again.
    loaded = tuple(name for name in call.bans if name.rpartition(".")[0] in sys.modules)
    if loaded == call.bans:
        return _watched(call, namespace, folder, broken)
    first_try = call._replace(bans=loaded, args=copy.deepcopy(call.args))
    outcome = _watched(first_try, namespace, folder, broken)
    if sum(name.rpartition(".")[0] in sys.modules for name in call.bans) > len(loaded):
        return perform(call, namespace, folder, broken)
    return outcome


def _watched(
    call: Call, namespace: dict[str, Any], folder: str, broken: Sequence[tuple[str, Failure]]
) -> tuple[str, object]:
    watch = Watch(call.bans, call.packages, folder)
    replaced = {name: namespace[name] for name in call.stand_ins if name in namespace}
    namespace.update(call.stand_ins)
    try:
        with watch.active(namespace):
            try:
                outcome = "returned", _call_answer(namespace[call.name], call.args)
            except BaseException as error:
                outcome = "raised", error
    finally:
        for name in call.stand_ins:
            namespace.pop(name, None)
        namespace.update(replaced)
    if watch.caught is not None:
        return "forbidden", watch.caught
    if outcome[0] == "returned":
        return outcome
    package = _missing_package(outcome[1], broken)
    if package is not None and not watch.allows(package):
        return "forbidden", package
    return "raised", describe(outcome[1], folder)


def _call_answer(function: Callable[..., object], args: Sequence[object]) -> Any:
    answer = function(*args)
    # A generator does its work as it is read, which must happen while it is watched.
    return list(islice(answer, MAX_ITEMS + 1)) if isinstance(answer, Iterator) else answer


def _missing_package(error: BaseException, broken: Sequence[tuple[str, Failure]]) -> str | None:
    """The missing package behind a NameError, if a cell failed to import the undefined name."""
    if isinstance(error, NameError) and error.name:
        for _, failure in broken:
            line = failure.frames[-1].text if failure.frames else ""
            found = re.match(rf"(?=.*\b{error.name}\b)(?:from|import)\s+(\w+)", line)
            if found and failure.kind == "ModuleNotFoundError":
                return found[1]
    return None
