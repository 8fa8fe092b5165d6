"""Write data as an expression that gives it back with the same type and content."""

from __future__ import annotations

import collections
import datetime
import decimal
import enum
import fractions
import keyword
import math
import operator
import random
import re
import types
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any, Protocol

import numpy as np

from ...wire.limits import MAX_BYTES, WireError
from ...wire.values import encode
from ..crossing import Changed, require_unchanged
from .script import Script, Unfreezable

_ATOMS = (type(None), type(...), bool, int, float, complex, str, bytes)
# For these, `__reduce__` gives a public constructor and all of its arguments.
_CONSTRUCTED = (
    *(range, slice, decimal.Decimal, collections.Counter, datetime.timedelta),
    *(operator.itemgetter, operator.attrgetter),
)
_READABLE_SIZE = 100
_TOO_LARGE = f"it is over {MAX_BYTES // 2**20} MB. Pass it as a case's argument instead"


class Writer(Protocol):
    script: Script

    def expression(self, value: object) -> str: ...

    def name(self, value: object, wanted: str) -> str: ...


def is_atom(value: object) -> bool:
    """Whether any equal value would do as well as this very object."""
    return type(value) in _ATOMS


def call(writer: Writer, callee: object, *args: object, **keywords: object) -> str:
    return f"{writer.expression(callee)}({arguments(writer, args, keywords)})"


def arguments(writer: Writer, args: Iterable[object], keywords: Mapping[str, object]) -> str:
    named = (
        f"{key}={writer.expression(value)}"
        if is_name(key)
        else f"**{literal(writer, {key: value})}"
        for key, value in keywords.items()
    )
    return ", ".join([*map(writer.expression, args), *named])


def is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def literal(writer: Writer, value: Any) -> str | None:
    """An atom, or a built-in container, or else None."""
    kind = type(value)
    if kind in _ATOMS:
        return _within_limit(_atom(writer, value))
    if kind is dict:
        items = [f"{writer.expression(k)}: {writer.expression(v)}" for k, v in value.items()]
    elif kind in (list, tuple, set, frozenset):
        items = [writer.expression(item) for item in _in_order(value)]
    else:
        return None
    text = _within_limit(", ".join(items))
    if kind is tuple:
        return f"({text},)" if len(items) == 1 else f"({text})"
    if kind is frozenset or (kind is set and not items):
        return f"{kind.__name__}([{text}])"
    return f"[{text}]" if kind is list else f"{{{text}}}"


def library_value(writer: Writer, value: Any) -> str:
    """Data of a library's type. What cannot be written exactly is refused."""
    kind = type(value)
    if isinstance(value, (np.random.Generator, np.random.RandomState, random.Random)):
        raise Unfreezable(
            "each draw from a shared generator would alter the next student's test. Make the "
            "generator inside the function, from a fixed seed"
        )
    if isinstance(value, PurePath):
        raise Unfreezable(
            "it is a path, and your files are not there when answers are checked. Read the file "
            "into a variable at the top level"
        )
    if kind is object:
        return "object()"
    if isinstance(value, enum.Enum):
        return call(writer, kind, value.value)
    if kind in _CONSTRUCTED:
        return call(writer, kind, *value.__reduce__()[1])
    if kind is re.Pattern:
        return call(writer, re.compile, value.pattern, value.flags)
    if kind is fractions.Fraction:
        return call(writer, kind, value.numerator, value.denominator)
    if kind is collections.OrderedDict:
        return call(writer, kind, dict(value))
    if kind is collections.defaultdict:
        return call(writer, kind, value.default_factory, dict(value))
    if kind is types.SimpleNamespace:
        return f"{writer.expression(kind)}({arguments(writer, (), vars(value))})"
    return _numpy(writer, value) or _thawed(writer, value)


def _atom(writer: Writer, value: Any) -> str:
    if value is np.nan:
        # A NaN equals nothing, so `x in [np.nan]` goes by identity.
        return f"{writer.name(np, 'np')}.nan"
    if type(value) is float and not math.isfinite(value):
        return f"float('{value}')"
    if type(value) is complex:
        return f"complex({_atom(writer, value.real)}, {_atom(writer, value.imag)})"
    # Python refuses to parse very long decimals.
    return hex(value) if type(value) is int and value.bit_length() > 2000 else repr(value)


def _in_order(items: Any) -> Iterable[object]:
    """A set's own order depends on the hash seed and on addresses."""

    def key(item: Any) -> str:
        if isinstance(item, (tuple, frozenset)):
            return str([key(part) for part in _in_order(item)])
        return re.sub(r" at 0x\w+", "", repr(item))

    return sorted(items, key=key) if isinstance(items, (set, frozenset)) else items


def _numpy(writer: Writer, value: Any) -> str | None:
    """A dtype, a scalar or a small array, as an author would write it."""
    if isinstance(value, np.dtype) and value.kind in "biufc" and value.isnative:
        return call(writer, np.dtype, value.name)
    is_array = type(value) is np.ndarray and 0 < value.size <= _READABLE_SIZE
    if not is_array and not isinstance(value, np.generic):
        return None
    if isinstance(value, np.str_):
        return call(writer, np.str_, str(value))
    if value.dtype.char not in "?bhilqBHILQefdFD" or not value.dtype.isnative:
        return None
    content, numpy = writer.expression(value.tolist()), writer.name(np, "np")
    if is_array:
        return f"{numpy}.array({content}, dtype='{value.dtype.name}')"
    return f"{numpy}.{'bool_' if value.dtype.kind == 'b' else value.dtype.name}({content})"


def _thawed(writer: Writer, value: object) -> str:
    try:
        text = encode(value).decode()
    except WireError as error:
        raise Unfreezable(f"{error}. Pass it as a case's argument instead") from error
    try:
        require_unchanged(value)
    except Changed as error:
        raise Unfreezable(
            f"a {type(value).__name__} like this cannot be stored exactly. Make it inside the "
            "function, or keep only its numbers, as arrays, lists or dicts"
        ) from error
    writer.script.require(type(value).__module__)
    return f"_thawed({text!r})"


def _within_limit(text: str) -> str:
    if len(text) > MAX_BYTES:
        raise Unfreezable(_TOO_LARGE)
    return text
