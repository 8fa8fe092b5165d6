"""What can be said of a variable without its value: its form, and the choices that it has."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..wire.compounds import is_sparse
from ..wire.tables import is_table
from ..wire.values import Opaque
from .answers import conform
from .flaws import Flaw, wrong_kind
from .plain import key, plain, unwrapped
from .showing import show

_PART = "Its value"
_MOST_SPELLED = 10_000
_KINDS: dict[type, str] = {
    str: "a string",
    list: "a list",
    tuple: "a tuple",
    frozenset: "a set",
    dict: "a dict",
}


def form_of(expected: Any) -> tuple[str, tuple[int, ...]]:
    """A description for students, and the shape if it is an array."""
    if isinstance(expected, (int, float)):
        return "True or False" if isinstance(expected, bool) else "a number", ()
    if isinstance(expected, np.ndarray):
        return "an array", expected.shape
    if is_table(expected):
        return f"a {type(expected).__name__}", ()
    return _KINDS.get(type(expected), "data"), ()


def require_form(answer: Any, form: str, shape: tuple[int, ...]) -> None:
    """No stricter than any rule that will judge the value."""
    if form in ("True or False", "a number", "an array"):
        if not isinstance(answer, int) or shape:
            conform(answer, np.broadcast_to(0.0, shape), _PART)
        return
    is_several = is_sparse(answer) or isinstance(
        unwrapped(answer), (tuple, list, frozenset, dict, np.ndarray)
    )
    if form == "a string":
        fits = isinstance(plain(answer), str)
    else:
        fits = is_several or (form == "data" and not isinstance(answer, Opaque))
    if not fits:
        raise wrong_kind(_PART, answer, form)


def chosen(answer: Any, choices: tuple[Any, ...], *, several: bool) -> frozenset[int]:
    """The positions of the choices that the answer names, in any spelling that is not ambiguous."""
    exact = {key(choice): at for at, choice in enumerate(choices)}
    loose = {_loosely(choice): at for at, choice in enumerate(choices)}
    known = loose | exact if len(loose) == len(choices) else exact

    def position(item: Any) -> int | None:
        return known.get(key(item), known.get(_loosely(item)) if known is not exact else None)

    items = plain(answer)
    if isinstance(items, np.ndarray):
        items = items.tolist() if items.size <= _MOST_SPELLED else Opaque("array")
    if position(items) is not None or not isinstance(items, (tuple, list, frozenset, str)):
        items = [items]
    elif isinstance(items, str):
        are_letters = all(isinstance(choice, str) and len(choice) == 1 for choice in choices)
        items = re.findall(r"[^\s,;]" if are_letters else r"[^,;]+", items[:_MOST_SPELLED])
    positions = [position(item) for item in items]
    if None in positions or not (several or len(positions) == 1):
        how = "a list of any of" if several else "one of"
        raise Flaw(f"{_PART} must be {how} {', '.join(map(show, choices))}.")
    return frozenset(at for at in positions if at is not None)


def _loosely(choice: Any) -> object:
    if isinstance(choice, (str, int, float)) and not (isinstance(choice, int) and choice > 2**64):
        return " ".join(str(choice).casefold().split()).removesuffix(".")
    return key(choice)
