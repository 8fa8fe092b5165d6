"""What can be said of a variable without its value: its form, and the choices that it has."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from ..wire.compounds import is_sparse
from ..wire.tables import is_table
from ..wire.values import Opaque
from .answers import conform
from .flaws import Flaw, wrong_kind
from .plain import key, plain, unwrapped
from .plots.form import is_plot, read_plot
from .showing import show
from .tables import Labels, conform_columns

Shape = tuple[int, ...] | None
_PART = "Its value"
_MOST_SPELLED = 10_000
_KINDS: dict[type, str] = {
    str: "a string",
    list: "a list",
    tuple: "a tuple",
    frozenset: "a set",
    dict: "a dict",
}


def form_of(expected: Any, told: Collection[str]) -> dict[str, Any]:
    """The options of `require_form`. `told` is what else students may know: see `Value`."""
    shape = expected.shape if isinstance(expected, np.ndarray) else None
    if isinstance(expected, (int, float)):
        form, shape = "True or False" if isinstance(expected, bool) else "a number", ()
    elif is_plot(expected):
        form = "a plot"
    elif is_table(expected):
        form, shape = f"a {type(expected).__name__}", expected.shape if "shape" in told else None
    elif isinstance(expected, (list, tuple, frozenset, dict)):
        are_strings = type(expected) is list and {*map(type, expected)} == {str}
        form = "a list of strings" if are_strings else _KINDS[type(expected)]
        shape = (len(expected),) if "shape" in told else None
    else:
        form = "an array" if shape is not None else _KINDS.get(type(expected), "data")
    columns = expected.columns if "columns" in told and form == "a DataFrame" else None
    labels = tuple(np.unique(np.asarray(expected)).tolist()) if "labels" in told else ()
    return {"form": form, "shape": shape, "columns": columns, "labels": labels}


def require_form(
    answer: Any, form: str, shape: Shape, columns: Any = None, labels: tuple[Any, ...] = ()
) -> None:
    """No stricter than any rule that will judge the value."""
    _require_kind(answer, form, shape)
    if columns is not None:
        conform_columns(answer, columns.to_frame().iloc[:, :0].T, _PART, Labels(has_index=False))
    if labels and not all(each in labels for each in _entries(key(answer))):
        raise Flaw(f"{_PART} must consist of {' and '.join(map(show, labels))}.")


def _entries(nested: object) -> Iterator[object]:
    if isinstance(nested, tuple):
        yield from (entry for part in nested for entry in _entries(part))
    else:
        yield nested


def _require_kind(answer: Any, form: str, shape: Shape) -> None:
    if form in ("True or False", "a number", "an array"):
        if not isinstance(answer, int) or shape:
            conform(answer, np.broadcast_to(0.0, shape or ()), _PART)
        return
    if form == "a plot":
        if not read_plot(answer):
            raise Flaw(f"{_PART} must be a figure or axes that something is drawn on.")
        return
    items = unwrapped(answer)
    is_several = isinstance(items, (tuple, list, frozenset, dict)) or getattr(items, "ndim", 0) > 0
    if form == "a string":
        fits = _is_string(items)
    elif form == "a list of strings":
        fits = isinstance(items, (tuple, list)) and all(map(_is_string, items))
    else:
        fits = is_several or (form == "data" and not isinstance(answer, Opaque))
    if not fits:
        raise wrong_kind(_PART, answer, form)
    if shape and (length := items.shape[0] if is_sparse(items) else len(items)) != shape[0]:
        raise Flaw(f"{_PART} has the length {length}, and should have {shape[0]}.")


def _is_string(value: object) -> bool:
    try:
        return isinstance(conform(value, ""), str)
    except Flaw:
        return False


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
