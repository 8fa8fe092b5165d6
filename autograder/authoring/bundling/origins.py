"""Tell the author's code, which is copied, from a library's, which is imported."""

from __future__ import annotations

import importlib.util
import inspect
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeGuard

from .script import Unfreezable

_ALWAYS_COPIED = ("reference.", "autograder.authoring.drives.")
_NOT_IN_THE_KIT = ("autograder", "__main__")
_STANDARD_LIBRARY = Path(os.__file__).resolve().parent


class Origins:
    def __init__(self, folder: Path) -> None:
        folder = folder.absolute()
        course = folder.parent.parent
        # Both as written and resolved, since an assignment may be a link to a folder elsewhere.
        self._roots = (course, course.resolve(), folder.resolve())
        self._verdicts: dict[str, bool] = {}

    def is_own_module(self, value: object) -> TypeGuard[ModuleType]:
        return isinstance(value, ModuleType) and self._is_own_namespace(vars(value))

    def is_own_function(self, value: object) -> TypeGuard[FunctionType]:
        # What a library generates, such as a dataclass's methods, has the author's globals.
        return (
            isinstance(value, FunctionType)
            and not value.__code__.co_filename.startswith("<")
            and self._is_own_namespace(value.__globals__)
        )

    def is_own_class(self, value: object) -> TypeGuard[type]:
        return isinstance(value, type) and self.is_own_module(sys.modules.get(value.__module__))

    def is_library(self, module: str) -> bool:
        """Whether the module can be imported wherever the bundle runs. This does not import it."""
        package = module.partition(".")[0]
        if package in (*_NOT_IN_THE_KIT, "reference"):
            return False
        if (loaded := sys.modules.get(package)) is not None:
            return not self.is_own_module(loaded)
        spec = importlib.util.find_spec(package)
        places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
        return not any(self._is_own_file(place) for place in places if place)

    def locate(self, value: object) -> tuple[str, str] | None:
        """The library module and the name that give this object, public ones if there are any."""
        if self.is_own_class(type(value)):
            return None
        home = getattr(value, "__module__", None) or type(value).__module__
        if not isinstance(home, str) or self.is_own_module(sys.modules.get(home)):
            return None
        if not self.is_library(home):
            name = getattr(value, "__name__", f"a {type(value).__name__}")
            raise Unfreezable(
                f"{name} is from {home}, which is not there when answers are checked. Use it only "
                "at the top level of the file, or in a case"
            )
        own_name = getattr(value, "__name__", None)
        for module in self._likely_modules(home, own_name):
            members = vars(sys.modules[module]) if module in sys.modules else {}
            if names := [name for name, member in list(members.items()) if member is value]:
                return module, min(names, key=lambda n: (n != own_name, n.startswith("_"), n))
        return None

    def _likely_modules(self, home: str, name: object) -> Iterator[str]:
        # Private modules come last, as they move from one version of a library to the next.
        parts = home.split(".")
        parents = [".".join(parts[: count + 1]) for count in range(len(parts))]
        yield from filter(_is_public, parents)
        if isinstance(name, str):
            exporters = [
                key
                for key, module in list(sys.modules.items())
                if inspect.ismodule(module) and name in (vars(module).get("__all__") or ())
            ]
            exporters.sort(key=lambda key: (key.count("."), key))
            yield from (key for key in exporters if _is_public(key) and self.is_library(key))
        yield from parents

    def _is_own_namespace(self, namespace: dict[str, Any]) -> bool:
        name = f"{namespace.get('__name__')}."
        if name.startswith(_ALWAYS_COPIED):
            return True
        places = [namespace["__file__"]] if namespace.get("__file__") else namespace.get("__path__")
        return not name.startswith("autograder.") and any(map(self._is_own_file, places or ()))

    def _is_own_file(self, place: str) -> bool:
        if place not in self._verdicts:
            path = Path(place)
            self._verdicts[place] = (
                path.is_absolute()
                and not path.resolve().is_relative_to(_STANDARD_LIBRARY)
                and any(
                    path.is_relative_to(root)
                    and {"site-packages", "dist-packages"}.isdisjoint(path.relative_to(root).parts)
                    for root in self._roots
                )
            )
        return self._verdicts[place]


def _is_public(module: str) -> bool:
    return "._" not in f".{module}"
