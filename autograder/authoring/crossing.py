"""Refuse a value that would not be the same on the other side of the wire."""

from __future__ import annotations

import datetime as dt
import sys
from collections.abc import Iterator, KeysView, Mapping, MappingView
from typing import Any

import numpy as np

from ..wire.compounds import is_sparse
from ..wire.limits import MAX_TRUSTED_BYTES, WireError
from ..wire.values import Opaque, round_trip

# numpy's usual scalars arrive as Python's, which are equal to them and do not overflow.
_USUAL_SCALARS = (np.bool_, np.int64, np.float64, np.str_)
_DRIVE = "Use a drive, which builds objects from data and turns them back into data"
_CURES = {
    "range": "Use list(...)",
    "Fraction": "Use float(...), or a pair of integers",
    "Decimal": "Use float(...), or a string",
    "RandomState": "Use np.random.default_rng(...)",
    "Generator": "Use np.random.default_rng(...)",
    "MaskedArray": "Use its data and its mask, as two arrays",
    "Tensor": "Give an array, and make the tensor in a drive",
    "matrix": "Use np.asarray(...)",
}


class Changed(ValueError):
    """Says what would change, and what to do."""


def require_unchanged(value: object) -> None:
    """For an argument, which student code must get just as the author made it."""
    _compare(value, _copy(value, limit=MAX_TRUSTED_BYTES), is_answer=False)


def crossed_answer(value: object) -> Any:
    """An answer as the judge gets it. Its containers may change, but nothing that is in them."""
    copy = _copy(value)
    _compare(value, copy, is_answer=True)
    return copy


def _copy(value: object, **options: int) -> Any:
    try:
        return round_trip(value, **options)
    except WireError as error:
        cure = "Make it smaller" if options else "Use a drive that returns a summary, or a part"
        raise Changed(f"{error}. {cure}") from None


def _compare(value: Any, copy: Any, *, is_answer: bool) -> None:
    if value is copy or isinstance(value, _USUAL_SCALARS):
        return
    is_alike = type(value) is type(copy) or (is_answer and _may_stand_for(copy, value))
    if isinstance(copy, Opaque) or not is_alike:
        kind = copy.type_name if isinstance(copy, Opaque) else type(value).__name__
        cure = "Use .tocsr()" if is_sparse(value) else _CURES.get(kind, _DRIVE)
        raise Changed(f"it holds an object of type {kind}, which is not data. {cure}")
    if difference := _difference(value, copy, is_answer):
        raise Changed(f"{difference}. Convert it yourself, with .astype or the like")
    for own, copied in _parts(value, copy):
        _compare(own, copied, is_answer=is_answer)


def _may_stand_for(copy: object, value: object) -> bool:
    if isinstance(copy, np.ndarray):
        return not isinstance(value, np.ma.MaskedArray)
    if is_sparse(copy) or isinstance(value, (Iterator, range, Mapping, MappingView, np.generic)):
        return True
    return isinstance(value, type(copy))


def _difference(value: Any, copy: Any, is_answer: bool) -> str:
    pd = sys.modules.get("pandas")
    if isinstance(value, (np.ndarray, np.generic)) and isinstance(copy, (np.ndarray, np.generic)):
        if value.dtype.newbyteorder("=") != copy.dtype and value.dtype.kind != "T":
            return f"its dtype {value.dtype} would become {copy.dtype}"
    elif pd is not None and isinstance(value, (pd.DataFrame, pd.Series, pd.Index)):
        return _table_difference(pd, value, copy, is_answer)
    elif isinstance(value, dt.datetime) and value.tzname() != copy.tzname():
        return f"its time zone {value.tzinfo} would become {copy.tzinfo}"
    return ""


def _table_difference(pd: Any, value: Any, copy: Any, is_answer: bool) -> str:
    if getattr(value, "attrs", None) and not is_answer:
        return "its attrs would be lost"
    if getattr(value, "freq", None) != getattr(copy, "freq", None) and isinstance(value, pd.Index):
        return "" if is_answer else f"its frequency {value.freq} would be lost"
    own, copied = ([*each.dtypes] if each.ndim == 2 else [each.dtype] for each in (value, copy))
    for before, after in zip(own, copied, strict=True):
        # Where strings are stored depends on what is installed, and changes no value.
        if before != after and str(before) != str(after):
            return f"a column or index of dtype {before} would become {after}"
    return ""


def _parts(value: Any, copy: Any) -> Iterator[tuple[Any, Any]]:
    pd = sys.modules.get("pandas")
    if isinstance(value, Iterator):
        # It is used up, so only what it gave can be looked at.
        yield copy, round_trip(copy)
    elif isinstance(copy, dict):
        yield from zip([*value, *value.values()], [*copy, *copy.values()], strict=True)
    elif isinstance(value, (set, frozenset, KeysView)):
        yield list(value), round_trip(list(value), limit=MAX_TRUSTED_BYTES)
    elif isinstance(copy, (tuple, list)):
        yield from zip(value, copy, strict=True)
    elif isinstance(value, np.ndarray) and value.dtype == object:
        if not set(map(type, value.flat)) <= {str, float, int}:
            yield from zip(value.flat, copy.flat, strict=True)
    elif pd is not None and isinstance(value, pd.DataFrame):
        yield from ((value.index, copy.index), (value.columns, copy.columns))
        for at in np.flatnonzero([dtype == np.dtype(object) for dtype in value.dtypes]):
            yield value.iloc[:, at].to_numpy(), copy.iloc[:, at].to_numpy()
    elif pd is not None and isinstance(value, pd.MultiIndex):
        yield from zip(value.levels, copy.levels, strict=True)
    elif pd is not None and isinstance(value, (pd.Series, pd.Index)):
        yield value.name, copy.name
        yield from [(value.index, copy.index)] if isinstance(value, pd.Series) else []
        yield from [(value.to_numpy(), copy.to_numpy())] if value.dtype == object else []
