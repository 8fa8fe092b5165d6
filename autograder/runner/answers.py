"""Keep a notebook's answers working after a later cell has deleted or misused their names."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

_MISSING = object()


class Answers:
    """Tracks the last definition of each answer, and of the names that answers may need.

    A later scratch cell with `np = n * p` or `%reset` then takes nothing away.
    """

    def __init__(self, names: Iterable[str], namespace: dict[str, Any]) -> None:
        self._names = set(names)
        self._namespace = namespace
        self._before = dict(namespace) if self._names else {}
        self._kept: dict[str, object] = {}
        self._latest: dict[str, object] = {}
        self._passed_over: dict[str, object] = {}
        self._given: set[str] = set()
        # Built-in names that were rebound after the last answer, by a variable or by `import *`.
        self._shadowed: set[str] = set()

    def glimpse(self) -> None:
        """Record the answers between statements, since a cell may define one and then delete it."""
        for name in self._names:
            value = self._namespace.get(name)
            if callable(value) and value is not self._passed_over.get(name):
                self._latest[name] = value

    def note(self, *, is_given: bool, imports_all: bool) -> None:
        """After each cell, keep the names that it set, unless they would spoil an answer."""
        if not self._names:
            return
        before, self._before = self._before, dict(self._namespace)
        changed = {n: v for n, v in self._before.items() if before.get(n, _MISSING) is not v}
        if imports_all and not is_given and not self._names.isdisjoint(self._kept):
            self._pass_over_imports(changed)
        is_answer = any(callable(changed.get(name)) for name in self._names)
        is_scratch = not (is_given or is_answer) and not self._names.isdisjoint(self._kept)
        if is_given:
            self._given |= changed.keys() - self._names
        if is_answer:
            self._shadowed.clear()
        for name, value in changed.items():
            is_spoiled = _is_tool(self._kept.get(name)) and not _is_tool(value)
            if is_scratch and (is_spoiled or name in self._given):
                continue
            if is_spoiled and not is_given and (name in self._given or name in self._names):
                continue
            if (
                is_scratch
                and name in vars(builtins)
                and not (callable(value) or name in self._kept)
            ):
                self._shadowed.add(name)
            self._kept[name] = value
        if deleted := before.keys() - self._before.keys() - self._given - self._names:
            # Let go of deleted values that no kept function uses: the student may want the memory.
            for name in deleted - self._names_in_use():
                self._kept.pop(name, None)

    def _pass_over_imports(self, changed: dict[str, object]) -> None:
        """`from numpy import *` is not meant to replace `max`, or an answer called `mean`."""
        for name, value in list(changed.items()):
            is_taken = name in self._kept or name in vars(builtins)
            if is_taken and _is_tool(value) and getattr(value, "__module__", "") != "__main__":
                del changed[name]
                self._passed_over[name] = value
                self._latest.pop(name, None)
                self._shadowed |= {name} - self._kept.keys()

    def restore(self) -> None:
        """Put the kept names back in the namespace, before the answers are called."""
        self._namespace.update(self._kept | self._latest)
        for name in self._shadowed:
            self._namespace.pop(name, None)
        self._kept, self._latest, self._before, self._shadowed = {}, {}, {}, set()

    def _names_in_use(self) -> set[str]:
        classes = [value for value in self._kept.values() if isinstance(value, type)]
        members = [*self._kept.values(), *(m for each in classes for m in vars(each).values())]
        functions = (
            getattr(member, "__wrapped__", member) for member in members if callable(member)
        )
        codes = (each.__code__ for each in functions if isinstance(each, FunctionType))
        return {name for code in codes for name in _names_in(code)}


def _is_tool(value: object) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
