"""Refuse a function that changes a frozen object, which all students' tests would share.

This reads the code, following plain aliases and calls. It catches slips, and is not a proof.
"""

from __future__ import annotations

import ast
import inspect
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .definitions import UNKNOWN, Definition, changes
from .origins import Origins

CONTAINERS = (list, dict, set, deque, bytearray, np.ndarray)
MUTATORS = {"append", "appendleft", "extend", "insert", "remove", "pop", "popleft", "popitem"}
MUTATORS |= {"clear", "sort", "reverse", "update", "setdefault", "add", "discard", "subtract"}
MUTATORS |= {"difference_update", "intersection_update", "fill", "put", "resize", "__setitem__"}
_CHANGE_THEIR_FIRST_ARGUMENT = {"shuffle", "fill_diagonal", "copyto", "putmask", "at", "setattr"}
_CHANGE_THEIR_FIRST_ARGUMENT |= {"heappush", "heappop", "heapify", "insort"}


@dataclass(frozen=True)
class NewInstance:
    """Stands for `self` in a method. It may be changed, but what its class holds may not."""

    of: type


class StateCheck:
    def __init__(self, origins: Origins, define: Callable[[FunctionType], Definition]) -> None:
        self.origins = origins
        self._define = define
        self._seen: dict[tuple[object, ...], object] = {}

    def call(
        self, callee: Any, args: Sequence[object] = (), keywords: Mapping[str, object] | None = None
    ) -> None:
        """Check a call whose arguments are frozen objects, or else `UNKNOWN`."""
        keywords = keywords or {}
        if isinstance(callee, partial):
            self.call(callee.func, [*callee.args, *args], {**callee.keywords, **keywords})
        elif isinstance(callee, MethodType):
            self.call(callee.__func__, [callee.__self__, *args], keywords)
        elif self.origins.is_own_class(type(callee)) and callable(callee):
            self.call(type(callee).__call__, [callee, *args], keywords)
        elif self.origins.is_own_function(callee):
            code = callee.__code__
            positional = code.co_varnames[: code.co_argcount]
            given = {
                **dict(zip(positional[::-1], (callee.__defaults__ or ())[::-1], strict=False)),
                **(callee.__kwdefaults__ or {}),
                **dict(zip(positional, args, strict=False)),
                **keywords,
            }
            key = (callee, *((name, id(value)) for name, value in given.items()))
            if key not in self._seen:
                self._seen[key] = given
                _Body(self, self._define(callee), given).check()


class _Body:
    def __init__(self, calls: StateCheck, definition: Definition, given: dict[str, object]) -> None:
        self._calls = calls
        self._definition = definition
        self._nodes = nodes = list(ast.walk(definition.node))
        # Only a name that is bound once is known to mean one thing throughout.
        bindings = Counter(node.arg for node in nodes if isinstance(node, ast.arg))
        bindings.update(n.id for n in nodes if isinstance(n, ast.Name) and _is_set(n))
        bindings.subtract(getattr(n.target, "id", "") for n in nodes if type(n) is ast.AugAssign)
        self._locals = {name: value for name, value in given.items() if bindings[name] == 1}
        for node in nodes:
            for target, value in self._aliases(node):
                if isinstance(target, ast.Name) and bindings[target.id] == 1:
                    self._locals[target.id] = value

    def check(self) -> None:
        for node in self._nodes:
            for target in self._changed(node):
                value = self._frozen(target)
                if value is not UNKNOWN and not isinstance(value, NewInstance):
                    raise self._definition.refusal(node, changes(ast.unparse(target)))
            if isinstance(node, ast.Call):
                keywords = {w.arg: self._frozen(w.value) for w in node.keywords if w.arg}
                self._calls.call(self._frozen(node.func), [*map(self._frozen, node.args)], keywords)

    def _aliases(self, node: ast.AST) -> Iterator[tuple[ast.expr, object]]:
        if isinstance(node, ast.Assign):
            yield from ((target, self._frozen(node.value)) for target in node.targets)
        elif isinstance(node, (ast.AnnAssign, ast.NamedExpr)) and node.value:
            yield node.target, self._frozen(node.value)
        elif isinstance(node, (ast.For, ast.comprehension)):
            items = self._frozen(node.iter)
            yield node.target, UNKNOWN if isinstance(items, dict) else _item(items, None)

    def _changed(self, node: ast.AST) -> Iterator[ast.expr]:
        """The expressions whose objects this node changes in place."""
        if isinstance(node, (ast.Attribute, ast.Subscript)) and _is_set(node):
            yield node.value
        elif isinstance(node, ast.AugAssign):
            kind = type(self._frozen(node.target))
            if issubclass(kind, CONTAINERS) or hasattr(kind, "__iadd__"):
                yield node.target
        elif isinstance(node, ast.Call):
            yield from (word.value for word in node.keywords if word.arg == "out")
            name = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if name in _CHANGE_THEIR_FIRST_ARGUMENT and self._is_library(node.func):
                yield from node.args[:1]
            if isinstance(node.func, ast.Attribute):
                is_container = isinstance(self._frozen(node.func.value), CONTAINERS)
                is_in_place = "inplace=True" in map(ast.unparse, node.keywords)
                if is_in_place or (is_container and name in MUTATORS):
                    yield node.func.value

    def _is_library(self, callee: ast.expr) -> bool:
        value = self._frozen(callee)
        return not self._calls.origins.is_own_function(getattr(value, "__func__", value))

    def _frozen(self, node: ast.expr) -> Any:
        """The frozen object that an expression may stand for, or else `UNKNOWN`."""
        value = UNKNOWN
        if isinstance(node, ast.Name):
            is_outer = node in self._definition.outer
            value = self._definition.meaning(node) if is_outer else self._locals.get(node.id, value)
        elif isinstance(node, ast.Attribute):
            value = self._attribute(self._frozen(node.value), node.attr)
        elif isinstance(node, ast.Subscript):
            value = _item(self._frozen(node.value), node.slice)
        elif isinstance(node, ast.Call) and node.args:
            first = self._frozen(node.args[0])
            if isinstance(first, NewInstance) and self._definition.meaning(node.func) is type:
                value = first.of
            elif self._definition.meaning(node.func) is np.asarray and type(first) is np.ndarray:
                value = first
        # A library's settings, such as `plt.rcParams`, are not frozen with the function.
        is_library = isinstance(value, ModuleType) and not self._calls.origins.is_own_module(value)
        return UNKNOWN if is_library else value

    def _attribute(self, owner: Any, name: str) -> object:
        if owner is UNKNOWN:
            return UNKNOWN
        if isinstance(owner, NewInstance):
            if name == "__class__":
                return owner.of
            written = ast.walk(self._definition.enclosing_class or self._definition.node)
            if any(getattr(node, "attr", "") == name and _is_set(node) for node in written):
                return UNKNOWN
            shared = inspect.getattr_static(owner.of, name, UNKNOWN)
            return shared if isinstance(shared, CONTAINERS) else UNKNOWN
        if name in ("T", "flat", "loc", "iloc", "at", "iat") and hasattr(owner, "__array__"):
            return owner
        found = inspect.getattr_static(owner, name, UNKNOWN)
        if isinstance(found, (FunctionType, classmethod, staticmethod)):
            return getattr(owner, name)
        return UNKNOWN if hasattr(found, "__get__") else found


def _is_set(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))


def _item(container: object, index: ast.expr | None) -> object:
    """What indexing gives without a copy. The first item stands in for one that is not known."""
    if isinstance(container, np.ndarray):
        is_row = container.ndim > 1 and (index is None or isinstance(index, ast.Constant))
        return container if is_row or isinstance(index, ast.Slice) else UNKNOWN
    if isinstance(index, ast.Slice) or not isinstance(container, (dict, list, tuple)):
        return UNKNOWN
    items = container if isinstance(container, dict) else dict(enumerate(container))
    first = next(iter(items.values()), UNKNOWN)
    return items.get(index.value, first) if isinstance(index, ast.Constant) else first
