"""Lend an object of a reference class, which stays in the grader, in place of a student's.

The borrower can use its public attributes and methods, and nothing else.
"""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from .peer import Proxy, RemoteError

_OBJECT, _METHOD = "<lent object>", "<lent method>"
_PROTOCOLS = ("__call__", "__getitem__", "__len__")


def lend(value: object, classes: tuple[type, ...]) -> object:
    """On the grader's side: data as it is, and a handle for an instance of one of `classes`."""
    if isinstance(value, classes):
        return _OBJECT, partial(_serve, value, classes)
    if inspect.ismethod(value):
        return _METHOD, lambda *args, **kwargs: lend(value(*args, **kwargs), classes)
    return value


def _serve(lent: object, classes: tuple[type, ...], action: str, name: str, new: object) -> object:
    if action == "copy":
        return lend(copy.deepcopy(lent), classes)
    if name.startswith("_") and not (action == "get" and name in _PROTOCOLS):
        raise AttributeError(name)
    if action == "get":
        return lend(getattr(lent, name), classes)
    setattr(lent, name, new)
    return None


def borrowing(function: Callable[..., Any]) -> Callable[..., Any]:
    """On the student's side: `function`, whose results may be what `lend` gave."""
    return lambda *args, **kwargs: _borrow(function(*args, **kwargs))


def _borrow(value: object) -> Any:
    match value:
        case (str(kind), Proxy() as handle) if kind in (_OBJECT, _METHOD):
            return _Borrowed(handle) if kind == _OBJECT else borrowing(handle)
    return value


class _Borrowed:
    def __init__(self, handle: Proxy) -> None:
        vars(self)["_ask"] = borrowing(handle)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["_ask"]("get", name, None)
        except (RemoteError, KeyError):
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: object) -> None:
        self._ask("set", name, value)

    def __deepcopy__(self, memo: object) -> Any:
        return self._ask("copy", "", None)

    def __call__(self, *args: object, **kwargs: object) -> Any:
        return self.__getattr__("__call__")(*args, **kwargs)

    def __getitem__(self, index: object) -> Any:
        return self.__getattr__("__getitem__")(index)

    def __len__(self) -> int:
        return int(self.__getattr__("__len__")())

    def __bool__(self) -> bool:
        return True
