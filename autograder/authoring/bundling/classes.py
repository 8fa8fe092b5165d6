"""Write a class, or an instance, from what it holds now. Its body and decorators are not rerun."""

from __future__ import annotations

import abc
import ast
import collections
import dataclasses
import enum
import functools
import inspect
import re
import types
import typing
from collections.abc import Iterator
from typing import Any, Protocol

from .data import Writer, arguments, call, is_name
from .origins import Origins
from .script import Unfreezable, verbatim

_BOOKKEEPING = {"__module__", "__doc__", "__dict__", "__weakref__", "__annotations__"}
_BOOKKEEPING |= {"__firstlineno__", "__static_attributes__", "__slotnames__", "__orig_bases__"}
_DATACLASS_OPTIONS = {"init": True, "repr": True, "eq": True}
_DATACLASS_OPTIONS |= {"order": False, "unsafe_hash": False, "frozen": False}
_FIELD_OPTIONS = {"default": dataclasses.MISSING, "default_factory": dataclasses.MISSING}
_FIELD_FLAGS = {"init": True, "repr": True, "hash": None, "compare": True, "kw_only": False}
_PLAIN_CLASS = "Write it as a plain class or a dataclass"


class ClassWriter(Writer, Protocol):
    origins: Origins

    def method(self, function: Any, key: str, shadowed: set[str]) -> ast.FunctionDef | None: ...

    def unshadowed(self, expression: str, wanted: str, shadowed: set[str]) -> str: ...


def class_statement(writer: ClassWriter, cls: type, name: str) -> ast.ClassDef:
    _require_plain(writer.origins, cls)
    is_named_tuple = cls.__bases__ == (tuple,) and hasattr(cls, "_fields")
    bases = [typing.NamedTuple] if is_named_tuple else [b for b in cls.__bases__ if b is not object]
    header = [writer.expression(base) for base in bases]
    if type(cls) is abc.ABCMeta and not any(type(base) is abc.ABCMeta for base in bases):
        header.append(f"metaclass={writer.expression(abc.ABCMeta)}")
    statement = ast.parse(f"class {name}({', '.join(header)}): pass").body[0]
    assert isinstance(statement, ast.ClassDef)
    body = _Body(writer, cls)
    if is_named_tuple:
        body.add_tuple_fields()
    elif issubclass(cls, enum.Enum):
        body.add_members()
    elif "__dataclass_fields__" in vars(cls):
        statement.decorator_list = [verbatim(_dataclass_decorator(writer, cls))]
        body.add_dataclass_fields()
    body.add_attributes()
    statement.body = body.statements or statement.body
    return statement


def instance_statements(writer: Writer, value: Any, name: str) -> Iterator[str]:
    """Rebuild an instance of the author's class without running its `__init__` again."""
    cls = type(value)
    made = writer.expression(cls)
    if isinstance(value, enum.Enum):
        yield f"{name} = {call(writer, cls, value.value)}"
        return
    if isinstance(value, tuple):
        yield f"{name} = tuple.__new__({made}, {writer.expression(tuple(value))})"
    else:
        try:
            object.__new__(cls)
        except TypeError:
            raise Unfreezable(
                f"{cls.__name__} extends a built-in type, whose contents cannot be copied. Make "
                "the object inside the function"
            ) from None
        yield f"{name} = object.__new__({made})"
    if state := getattr(value, "__dict__", None):
        yield f"vars({name}).update({writer.expression(dict(state))})"
    for key, slot in (item for base in cls.__mro__ for item in vars(base).items()):
        if isinstance(slot, types.MemberDescriptorType) and hasattr(value, key):
            yield f"object.__setattr__({name}, {key!r}, {writer.expression(getattr(value, key))})"


class _Body:
    def __init__(self, writer: ClassWriter, cls: Any) -> None:
        self.statements: list[ast.stmt] = []
        self._writer = writer
        self._cls = cls
        self._names = {*vars(cls), *getattr(cls, "__members__", ())}
        # What Python or a library will add again, unless the author wrote a method of that name.
        self._generated = set(_BOOKKEEPING)
        doc = vars(cls).get("__doc__")
        # Dataclasses and named tuples make up a docstring, which may hold addresses.
        if isinstance(doc, str) and not doc.startswith(f"{cls.__name__}("):
            self.statements.append(ast.Expr(ast.Constant(doc)))

    def add_tuple_fields(self) -> None:
        cls = self._cls
        self._generated |= {*vars(collections.namedtuple("Blank", "")), *cls._fields}
        for key in cls._fields:
            has_default = key in cls._field_defaults
            default = self._writer.expression(cls._field_defaults[key]) if has_default else ""
            self._add(key, default, self._annotation(key))

    def add_members(self) -> None:
        self._generated |= {key for key in self._names if re.fullmatch("_.*_", key)}
        self._generated |= set(self._cls.__members__)
        for key, member in self._cls.__members__.items():
            self._add(key, self._writer.expression(member.value))

    def add_dataclass_fields(self) -> None:
        cls, writer = self._cls, self._writer
        self._generated |= {key for key in self._names if re.fullmatch("__.*__", key)}
        for key in vars(cls).get("__annotations__", ()):
            field = cls.__dataclass_fields__.get(key)
            if field is None or field._field_type.name == "_FIELD_CLASSVAR":
                continue
            current = vars(cls).get(key, field.default)
            if field.metadata or (current is not field.default and "__slots__" not in vars(cls)):
                raise Unfreezable(
                    f"the field {cls.__name__}.{key} has metadata, or was set after the class was "
                    "made. Give it only a default, in the class"
                )
            self._generated.add(key)
            usual = {**_FIELD_OPTIONS, **_FIELD_FLAGS}
            options = {k: getattr(field, k) for k in usual if getattr(field, k) is not usual[k]}
            if list(options) == ["default"]:
                default = writer.expression(field.default)
            else:
                default = call(writer, dataclasses.field, **options) if options else ""
            is_stored = field._field_type.name == "_FIELD"
            marker = self._annotation(key) if is_stored else writer.expression(dataclasses.InitVar)
            self._add(key, default, marker)

    def add_attributes(self) -> None:
        attributes = vars(self._cls)
        methods = {key: value for key, value in attributes.items() if self._is_method(value)}
        inherited = self._added_by_bases(methods)
        for key, value in attributes.items():
            is_added = key in self._generated or type(value) is inherited.get(key)
            if key in methods or not (is_added or isinstance(value, types.MemberDescriptorType)):
                self._add_attribute(key, value)

    def _added_by_bases(self, methods: dict[str, object]) -> dict[str, type]:
        """The types of what a new class with these bases and methods gets without asking."""
        if issubclass(self._cls, enum.Enum):
            return {}
        functions = {key: each for key, each in methods.items() if inspect.isfunction(each)}
        blank = type(self._cls)("Blank", self._cls.__bases__, functions)
        return {key: type(value) for key, value in vars(blank).items()}

    def _is_method(self, value: object) -> bool:
        return self._writer.origins.is_own_function(_unwrapped(value))

    def _add_attribute(self, key: str, value: Any) -> None:
        writer, function, kind = self._writer, _unwrapped(value), type(value)
        has_more = kind is property and (value.fset or value.fdel)
        if not has_more and (method := writer.method(function, key, self._names)):
            if function is not value:
                method.decorator_list = [verbatim(self._outside(writer.expression(kind), key))]
            self.statements.append(method)
        elif kind is property:
            self._add(key, call(writer, kind, value.fget, value.fset, value.fdel))
        elif function is not value:
            self._add(key, call(writer, kind, function))
        else:
            self._add(key, writer.expression(value))

    def _add(self, key: str, expression: str, annotation: str = "") -> None:
        if not is_name(key):
            raise Unfreezable(f"{self._cls.__name__} has an attribute called {key!r}. Rename it")
        line = f"{key}: {annotation}" if annotation else key
        line += f" = {self._outside(expression, key)}" if expression else ""
        self.statements.append(ast.Expr(verbatim(line)))

    def _outside(self, expression: str, key: str) -> str:
        return self._writer.unshadowed(expression, key, self._names)

    def _annotation(self, key: str) -> str:
        """Only that a field has an annotation matters, so one that needs an import is dropped."""
        written = vars(self._cls).get("__annotations__", {}).get(key)
        name = str(getattr(written, "__name__", written))
        return name if name in ("int", "float", "str", "bool", "list", "dict") else "object"


def _unwrapped(value: Any) -> Any:
    kind = type(value)
    if kind in (staticmethod, classmethod):
        return value.__func__
    if kind is functools.cached_property:
        return value.func
    return value.fget if kind is property else value


def _dataclass_decorator(writer: Writer, cls: Any) -> str:
    chosen = {key: getattr(cls.__dataclass_params__, key) for key in _DATACLASS_OPTIONS}
    options = {key: value for key, value in chosen.items() if value != _DATACLASS_OPTIONS[key]}
    options |= {"slots": True} if "__slots__" in vars(cls) else {}
    decorator = writer.expression(dataclasses.dataclass)
    return f"{decorator}({arguments(writer, (), options)})" if options else decorator


def _require_plain(origins: Origins, cls: type) -> None:
    """Refuse a class whose making runs the author's code, since that would run a second time."""
    name = cls.__name__
    if type(cls) not in (type, abc.ABCMeta, enum.EnumMeta) or typing.Generic in cls.__mro__:
        raise Unfreezable(f"{name} is generic or has a metaclass. {_PLAIN_CLASS}")
    hooks = [vars(base).get("__init_subclass__") for base in cls.__mro__[1:]]
    if issubclass(cls, enum.Enum):
        hooks += [cls.__init__, getattr(cls, "__new_member__", None)]
    if any(origins.is_own_function(_unwrapped(hook)) for hook in hooks):
        raise Unfreezable(f"your own code runs while {name} is being made. {_PLAIN_CLASS}")
