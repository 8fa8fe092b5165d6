"""Follow the author's live objects, and write each one once, under a name of its own.

No statement of the author's files is run again. Data is written as it is now, and a function as its
source, with its names pointed at the copies of what they mean now.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import inspect
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ...errors import Refusal
from ...wire.bundles import run_bundle
from .classes import class_statement, instance_statements
from .data import is_atom, is_name, library_value, literal
from .definitions import UNKNOWN, Definition
from .origins import Origins
from .script import Script, Unfreezable, verbatim
from .state import NewInstance, StateCheck
from .surroundings import require_no_surroundings
from .wrappers import rewrapped

_KIT_PYTHON = (3, 10)


class Bundle:
    """Builds a module that imports neither the reference nor the checks."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._copier = _Copier(Origins(folder))

    @property
    def functions(self) -> list[object]:
        """Every function and class whose source was copied, in whole or in part."""
        return self._copier.functions

    @property
    def packages(self) -> set[str]:
        """The packages that the module needs, besides the standard library."""
        return self._copier.script.packages

    def add(self, function: Callable[..., Any]) -> str:
        """Add a function or a class, and all that it needs. Returns its name in the module."""
        try:
            return self._copier.add(function)
        except Unfreezable as problem:
            name = getattr(function, "__name__", f"a {type(function).__name__}")
            where = self._copier.where(function) or self._folder
            raise Refusal(f"{where}: {name} cannot be stored: {problem}.") from None

    def source(self) -> str:
        source = self._copier.script.text()
        try:
            ast.parse(source, feature_version=_KIT_PYTHON)
            run_bundle(source, "<checks>")
        except Exception as error:
            raise Refusal(
                f"{self._folder}: the stored copy of the checks does not load "
                f"({type(error).__name__}: {error}). Let the rules and drives use only plain "
                "functions, classes and data, in the syntax of Python 3.10."
            ) from error
        return source


class _Copier:
    def __init__(self, origins: Origins) -> None:
        self.origins = origins
        self.script = Script()
        self.functions: list[object] = []
        # Each entry holds its object, so that the id is never reused.
        self._names: dict[object, tuple[str, object]] = {}
        self._unfinished: set[int] = set()
        # Bodies wait until the rest is written, so functions can refer to each other in a circle.
        self._bodies: deque[Definition] = deque()
        self._state = StateCheck(origins, functools.cache(Definition))

    def add(self, function: object) -> str:
        name = self.name(function, "function")
        if name in vars(builtins):
            name = self.alias(name, set())
        while self._bodies:
            self._link(self._bodies.popleft())
        return name

    def where(self, value: Any) -> str | None:
        """The file and the line of the author's code in a function, a class or a wrapper."""
        inner = [getattr(value, key, None) for key in ("__wrapped__", "func", "__func__")]
        for each in (value, *inner, type(value)):
            if self.origins.is_own_function(each):
                return f"{each.__code__.co_filename}, line {each.__code__.co_firstlineno}"
            if self.origins.is_own_class(each):
                with contextlib.suppress(OSError):
                    return f"{inspect.getfile(each)}, line {inspect.getsourcelines(each)[1]}"
        return None

    def expression(self, value: object) -> str:
        """Code that gives the value, and may rely on the statements written so far."""
        if is_atom(value) or id(value) not in self._names:
            with self._writing(value):
                if text := literal(self, value):
                    return text
            if isinstance(value, (np.generic, np.ndarray)):
                return library_value(self, value)
        return self.name(value, "value")

    def name(self, value: Any, wanted: str) -> str:
        """The global that holds the value."""
        key = (wanted, literal(self, value)) if is_atom(value) else id(value)
        if key not in self._names:
            with self._writing(value):
                self._names[key] = self._write(value, wanted), value
        return self._names[key][0]

    def method(self, function: Any, key: str, shadowed: set[str]) -> ast.FunctionDef | None:
        """A `def` for a class's body, if that alone gives the function."""
        if self.origins.is_own_function(function) and is_name(key):
            is_plain = key == function.__name__ == function.__code__.co_name and not vars(function)
            if is_plain and isinstance(node := self._copy(function, shadowed), ast.FunctionDef):
                return node
        return None

    def unshadowed(self, expression: str, wanted: str, shadowed: set[str]) -> str:
        """The expression, evaluated beforehand if a class's own names could capture it."""
        if shadowed.isdisjoint(re.findall(r"\w+", expression)):
            return expression
        return self.script.assign(wanted, expression, shadowed)

    @contextlib.contextmanager
    def _writing(self, value: object) -> Iterator[None]:
        if id(value) in self._unfinished:
            raise Unfreezable("it contains itself. Make it inside the function")
        marks = set() if is_atom(value) else {id(value)}
        self._unfinished |= marks
        try:
            yield
        finally:
            self._unfinished -= marks

    def _write(self, value: Any, wanted: str) -> str:
        script, origins = self.script, self.origins
        if text := literal(self, value):
            return script.assign(wanted, text)
        if isinstance(value, ModuleType):
            return self._import_module(value, wanted)
        own_name = getattr(value, "__name__", None)
        if callable(value) and isinstance(own_name, str) and is_name(own_name):
            wanted = own_name
        if origins.is_own_function(value):
            return self._write_function(value, script.fresh(wanted))
        if origins.is_own_class(value):
            return self._write_class(value, script.fresh(wanted))
        if place := origins.locate(value):
            module, member = place
            if module == "builtins":
                return member
            script.import_as(name := script.fresh(member), module, member)
            return name
        return self._write_object(value, script.fresh(wanted))

    def _write_object(self, value: Any, name: str) -> str:
        if self.origins.is_own_class(type(value)):
            self.script.statements.append("\n".join(instance_statements(self, value, name)))
        else:
            text = rewrapped(self, value) if callable(value) else None
            self.script.statements.append(f"{name} = {text or library_value(self, value)}")
            if type(value) is functools.partial:
                self._write_attributes(value, name)
        if callable(value):
            # An exercise's reference may be a wrapper, such as a cache, around what was copied.
            self.functions.append(value)
            self._state.call(value)
        return name

    def _import_module(self, module: ModuleType, wanted: str) -> str:
        # Its own name, such as posixpath, is one system's.
        path = "os.path" if module is os.path else module.__name__
        if self.origins.is_own_module(module) or not self.origins.is_library(path):
            raise Unfreezable(
                f"the module {path} is not there when answers are checked. Name each thing that "
                f"is needed from it, as in {wanted}.something"
            )
        self.script.import_as(name := self.script.fresh(wanted), path)
        return name

    def _write_function(self, function: FunctionType, name: str) -> str:
        node = self._copy(function, set())
        if isinstance(node, ast.Lambda):
            self.script.statements.append(ast.Assign([ast.Name(name, ast.Store())], node))
            self._restore_name(function, name, "<lambda>")
        else:
            node.name = name
            self.script.statements.append(node)
            self._restore_name(function, name, name)
        self._write_attributes(function, name)
        return name

    def _write_class(self, cls: type, name: str) -> str:
        self.functions.append(cls)
        self.script.statements.append(class_statement(self, cls, name))
        self._restore_name(cls, name, name)
        instance = NewInstance(cls)
        for member in vars(cls).values():
            if isinstance(member, classmethod):
                self._state.call(member.__func__, [cls])
            elif inspect.isfunction(member):
                self._state.call(member, [instance])
        return name

    def _restore_name(self, value: Any, name: str, given: str) -> None:
        if given != value.__name__:
            self.script.statements.append(
                f"{name}.__name__ = {name}.__qualname__ = {value.__name__!r}"
            )

    def _write_attributes(self, value: object, name: str) -> None:
        if attributes := dict(vars(value)):
            attributes.pop("__annotations__", None)
            self.script.statements.append(f"vars({name}).update({self.expression(attributes)})")

    def _copy(self, function: FunctionType, shadowed: set[str]) -> ast.FunctionDef | ast.Lambda:
        """The function with its live defaults. Its body is linked later."""
        definition = Definition(function)
        require_no_surroundings(definition, self.origins)
        self._state.call(function)
        self.functions += [function, *_holders(function)]
        self._bodies.append(definition)

        def default(parameter: ast.arg, value: object) -> ast.expr:
            with _blaming(definition, None, f"has a default for {parameter.arg}"):
                text = self.expression(value) if is_atom(value) else self.name(value, parameter.arg)
            return verbatim(self.unshadowed(text, parameter.arg, shadowed))

        args = definition.node.args
        positional, named = function.__defaults__ or (), function.__kwdefaults__ or {}
        last = [*args.posonlyargs, *args.args][-len(positional) :]
        args.defaults = [default(*pair) for pair in zip(last, positional, strict=False)]
        args.kw_defaults = [
            default(each, named[each.arg]) if each.arg in named else None
            for each in args.kwonlyargs
        ]
        return definition.node

    def _link(self, definition: Definition) -> None:
        for _, module in definition.imports:
            self.script.require(module)
        _Linker(self, definition).visit(definition.node)

    def alias(self, name: str, avoid: set[str]) -> str:
        known = self._names.get(("alias", name, None))
        if known is None or known[0] in avoid:
            known = self._names["alias", name, None] = self.script.assign(name, name, avoid), None
        return known[0]


class _Linker(ast.NodeTransformer):
    """Points each outer name of a function, and each `own_module.name`, at the value's copy."""

    def __init__(self, copier: _Copier, definition: Definition) -> None:
        self._copier = copier
        self._definition = definition

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._linked(node, node.id) if node in self._definition.outer else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner, value = self._definition.meaning(node.value), self._definition.meaning(node)
        origins = self._copier.origins
        if not isinstance(owner, ModuleType):
            return self.generic_visit(node)
        if origins.is_own_module(owner) or not origins.is_library(owner.__name__):
            return self._linked(node, node.attr)
        self.generic_visit(node)
        submodule = f"{owner.__name__}.{node.attr}"
        # numpy loads its public submodules by itself.
        if sys.modules.get(submodule) is value and not (owner is np and node.attr in np.__all__):
            self._copier.script.load(submodule)
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        written = node.value
        self.generic_visit(node)
        if isinstance(node.value, ast.Name):
            # Without its dot, the pattern would match anything.
            problem = f"has the pattern {ast.unparse(written)}. Compare with == instead"
            raise self._definition.refusal(written, problem)
        return node

    def _linked(self, node: ast.expr, wanted: str) -> ast.expr:
        definition, written = self._definition, ast.unparse(node)
        if (value := definition.meaning(node)) is UNKNOWN:
            raise definition.refusal(node, f"uses {written}, which is not defined. Define it")
        with _blaming(definition, node, f"uses {written}"):
            name = self._copier.name(value, wanted)
        if name != written and name in definition.local_names:
            name = self._copier.alias(name, definition.local_names)
        return verbatim(name)


@contextlib.contextmanager
def _blaming(definition: Definition, node: ast.AST | None, use: str) -> Iterator[None]:
    try:
        yield
    except Unfreezable as problem:
        raise definition.refusal(node, f"{use}, which cannot be stored: {problem}") from None


def _holders(function: FunctionType) -> Iterator[object]:
    """The class, the factory or the decorated function whose source includes this function's."""
    outermost, _, inner = function.__code__.co_qualname.partition(".")
    holder = function.__globals__.get(outermost)
    if callable(holder) and holder is not function and (inner or _wraps(holder, function)):
        yield holder


def _wraps(wrapper: Any, function: FunctionType) -> bool:
    return inspect.unwrap(wrapper, stop=lambda each: each is function) is function
