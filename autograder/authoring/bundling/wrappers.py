"""Write a callable that a library made out of other things, such as a partial."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from typing import Any

import numpy as np

from .data import Writer, arguments, call
from .script import Unfreezable
from .state import CONTAINERS, MUTATORS

_CACHE = type(functools.cache(len))
_CONTEXT_MANAGER = contextlib.contextmanager(iter).__code__


def rewrapped(writer: Writer, value: Any) -> str | None:
    """None if the value is of no such kind."""
    kind = type(value)
    if kind is functools.partial:
        bound = arguments(writer, (value.func, *value.args), value.keywords)
        return f"{writer.expression(kind)}({bound})"
    if kind is _CACHE:
        decorator = call(writer, functools.lru_cache, **value.cache_parameters())
        return f"{decorator}({writer.expression(value.__wrapped__)})"
    if kind is np.vectorize:
        options = {key: getattr(value, key) for key in ("otypes", "excluded", "signature", "cache")}
        return call(writer, kind, value.pyfunc, **{k: v for k, v in options.items() if v})
    if inspect.isfunction(value) and value.__code__ is _CONTEXT_MANAGER:
        return call(
            writer, contextlib.contextmanager, inspect.getclosurevars(value).nonlocals["func"]
        )
    name = getattr(value, "__name__", "")
    if inspect.ismethod(value) and getattr(value.__self__, name, None) != value:
        return call(writer, functools.partial, value.__func__, value.__self__)
    owner = _owner(value)
    if owner is not None and getattr(owner, name, None) == value:
        if isinstance(owner, CONTAINERS) and name in MUTATORS:
            raise Unfreezable(
                f"{name} changes its {type(owner).__name__}, so one student's test would alter "
                "the next one's. Make that inside the function"
            )
        return f"({writer.expression(owner)}).{name}"
    if inspect.isroutine(value) or hasattr(value, "__wrapped__"):
        raise Unfreezable(
            "a library made it in a way that cannot be repeated. Write a plain function, and "
            "put `with np.errstate(...)` or the like inside it instead of a decorator"
        )
    return None


def _owner(method: Any) -> object:
    """The object or the class that a method was taken from."""
    if inspect.isfunction(method):
        return getattr(sys.modules.get(method.__module__), method.__qualname__.split(".")[0], None)
    return getattr(method, "__self__", getattr(method, "__objclass__", None))
