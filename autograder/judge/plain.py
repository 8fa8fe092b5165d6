"""The wire keeps every type. The judge compares few: numbers, arrays, lists, sets and dicts."""

from __future__ import annotations

import datetime as dt
import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..wire.compounds import is_sparse
from ..wire.tables import is_table
from ..wire.values import Opaque

EXACT_IN_A_FLOAT = 2**53
# A little less than the largest float.
HUGE = 2**1000


def as_float(number: float) -> float:
    """An integer that no float can hold becomes a huge one."""
    return float(max(-HUGE, min(number, HUGE))) if isinstance(number, int) else number


def as_expected(value: Any) -> Any:
    """The reference's answer as it is stored. Tables and sparse matrices stay what they are."""
    if is_table(value) or is_sparse(value):
        return value
    value = unwrapped(value)
    if isinstance(value, (tuple, list)):
        return type(value)(map(as_expected, value))
    if isinstance(value, dict):
        return {name: as_expected(item) for name, item in value.items()}
    return value


def plain(value: Any) -> Any:
    """With no labels at any depth."""
    value = unwrapped(value)
    return type(value)(map(plain, value)) if isinstance(value, (tuple, list)) else value


def unwrapped(value: Any) -> Any:
    """Without its outermost wrapping: an array of numbers, or else a list or a single thing."""
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, complex) or (hasattr(type(value), "__array__") and not is_sparse(value)):
        is_scalar = isinstance(value, np.generic)
        array = np.asarray(value)
        if array.dtype.kind in "mM":
            return array.astype(f"{array.dtype.kind}8[us]").tolist()
        if array.dtype.kind not in "biufc" or (is_scalar and array.dtype.kind != "c"):
            return array.tolist()
        return array
    return value


def key(cell: Any) -> Hashable:
    """Equal for labels, or cells of a table, that mean the same. None for any missing value."""
    if isinstance(cell, (str, int)):
        return cell
    if isinstance(cell, float):
        return None if cell != cell else cell if cell.is_integer() else float(f"{cell:.12g}")
    pd = sys.modules.get("pandas")
    if cell is None or (pd is not None and (cell is pd.NA or cell is pd.NaT)):
        return None
    if pd is not None and isinstance(cell, pd.Interval):
        return "interval", key(cell.left), key(cell.right), cell.closed
    if pd is not None and isinstance(cell, pd.Period):
        return "period", cell.ordinal, cell.freqstr
    if isinstance(cell, (dt.datetime, dt.timedelta, dt.time, bytes)):
        return cell
    if isinstance(cell, dt.date):
        return dt.datetime.combine(cell, dt.time())
    cell = unwrapped(cell)
    if isinstance(cell, np.ndarray):
        return key(cell.tolist()) if cell.dtype.kind != "c" else cell.tobytes()
    if isinstance(cell, (tuple, list)):
        return tuple(map(key, cell))
    if isinstance(cell, (frozenset, dict)):
        return frozenset(map(key, cell.items() if isinstance(cell, dict) else cell))
    is_simple = cell is None or isinstance(cell, (str, int, float, bytes, dt.date, dt.timedelta))
    return key(cell) if is_simple else Opaque(type(cell).__name__)
