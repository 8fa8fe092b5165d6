"""pandas' values, as a tag and simpler values. pandas is imported only when one arrives.

A builder's arguments are hostile. It may raise any exception, which means "malformed".
"""

from __future__ import annotations

import datetime as dt
import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .compounds import Parts, is_vector, named_zone, zone_name
from .limits import MAX_DEPTH, require

_CONTAINER_COST = 4
# pandas checks any other frequency one date at a time.
_EVEN_STEPS = re.compile(r"\d*([mun]?s|min|h|D)")


def is_table(value: object) -> bool:
    pd = sys.modules.get("pandas")
    return pd is not None and isinstance(value, (pd.DataFrame, pd.Series))


def take_apart(value: Any) -> Parts | None:
    """The tag, and then its builder's arguments. None for a value that is not pandas'."""
    pd = sys.modules.get("pandas")
    if pd is None:
        return None
    match value:
        case pd.DataFrame():
            return "frame", [_cells(each) for _, each in value.items()], value.index, value.columns
        case pd.Series():
            return "series", _cells(value), value.index, value.name
        case pd.RangeIndex():
            return "numbered", value.start, value.stop, value.step, value.name
        case pd.MultiIndex():
            # A few rows of a large table keep all of its levels.
            value = value.remove_unused_levels()
            return "levels", list(value.levels), list(value.codes), list(value.names)
        case pd.Index():
            return "index", _cells(value), value.name, _frequency(pd, value)
        case pd.api.extensions.ExtensionArray():
            return _take_column_apart(pd, value)
        case pd.Timestamp():
            return "timestamp", value.to_datetime64(), _zone(value.tz)
        case pd.Timedelta():
            return "duration", value.to_timedelta64()
        case pd.Period():
            return "period", value.ordinal, value.freqstr
        case pd.Interval():
            return "interval", value.left, value.right, value.closed
    return ("missing", value is pd.NA) if value is pd.NA or value is pd.NaT else None


def keys_in(tag: str, parts: Parts) -> int:
    """What building this costs, in keys: pandas hashes labels, and is slow to make a column."""
    match tag, parts:
        case "frame", (list(columns), _, _):
            return _CONTAINER_COST + len(columns)
        case "levels", (list(levels), _, _):
            return _CONTAINER_COST + sum(map(len, levels))
        case "categories", (_, categories, _):
            return _CONTAINER_COST + len(categories)
        case "index", (cells, _, str(frequency)) if not _EVEN_STEPS.fullmatch(frequency):
            return len(cells)
        case "timestamp" | "duration" | "missing" | "interval", _:
            return 0
    return 1


def _cells(labelled: Any) -> Any:
    return labelled.to_numpy() if isinstance(labelled.dtype, np.dtype) else labelled.array


def _take_column_apart(pd: Any, cells: Any) -> Parts | None:
    match cells.dtype:
        case pd.CategoricalDtype():
            return "categories", cells.codes, cells.categories, bool(cells.ordered)
        case pd.StringDtype():
            texts = cells.to_numpy(object, na_value=None)
            return "strings", texts, cells.dtype.na_value is pd.NA
        case pd.DatetimeTZDtype():
            return "zoned", cells.tz_convert(None).to_numpy(), _zone(cells.tz)
        case pd.PeriodDtype():
            return "periods", cells.asi8, cells.freqstr
        case pd.IntervalDtype():
            return "intervals", cells.left, cells.right, cells.closed
    if isinstance(cells, (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)):
        return "nullable", cells.to_numpy(cells.dtype.numpy_dtype, na_value=False), cells.isna()
    return None


def _frequency(pd: Any, index: Any) -> str | None:
    """Only one that its name describes in full, which one with holidays is not."""
    if isinstance(index, (pd.DatetimeIndex, pd.TimedeltaIndex)) and index.freq is not None:
        name: str = index.freqstr
        return name if len(name) < 20 and _offset(name) == index.freq else None
    return None


def _offset(name: str) -> Any:
    import pandas as pd

    require(len(name) < 20)
    return pd.tseries.frequencies.to_offset(name)


def _zone(zone: dt.tzinfo | None) -> str | float | None:
    """A name, or seconds east of UTC. A zone that has neither becomes UTC."""
    if zone is None:
        return None
    return zone_name(zone) or (zone.utcoffset(None) or dt.timedelta()).total_seconds()


def _in_zone(moments: Any, zone: str | float) -> Any:
    # By name, so that each version of pandas uses its own kind of zone.
    known = named_zone(zone).key if isinstance(zone, str) else dt.timezone(dt.timedelta(0, zone))
    return moments.tz_localize("UTC").tz_convert(known)


def _are_cells(pd: Any, cells: object) -> bool:
    return is_vector(cells, "biufcmMO") or isinstance(cells, pd.api.extensions.ExtensionArray)


def _frame(pd: Any, columns: list[Any], index: Any, labels: Any) -> Any:
    require(type(columns) is list and isinstance(labels, pd.Index) and len(labels) == len(columns))
    require(isinstance(index, pd.Index))
    require(all(_are_cells(pd, cells) and len(cells) == len(index) for cells in columns))
    # Read-only cells are shared between trials on purpose. Others are joined into blocks, as in
    # a table that was read from a file.
    is_shared = any(isinstance(each, np.ndarray) and not each.flags.writeable for each in columns)
    series = (pd.Series(cells, dtype=cells.dtype, copy=False) for cells in columns)
    frame = pd.DataFrame(dict(enumerate(series)), index=range(len(index)), copy=not is_shared)
    frame.index, frame.columns = index, labels
    return frame


def _series(pd: Any, cells: Any, index: Any, name: object) -> Any:
    require(_are_cells(pd, cells) and isinstance(index, pd.Index) and len(cells) == len(index))
    return pd.Series(cells, index, cells.dtype, name, copy=False)


def _numbered(pd: Any, start: int, stop: int, step: int, name: object) -> Any:
    require(abs(start) + abs(stop) < 2**62)
    return pd.RangeIndex(start, stop, step, name=name)


def _levels(pd: Any, levels: list[Any], codes: list[Any], names: list[object]) -> Any:
    require(type(levels) is type(codes) is type(names) is list and len(levels) <= MAX_DEPTH)
    require(all(isinstance(level, pd.Index) and level.nlevels == 1 for level in levels))
    require(all(is_vector(each, "i") for each in codes))
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=True)


def _index(pd: Any, cells: Any, name: object, frequency: str | None) -> Any:
    require(_are_cells(pd, cells))
    index = pd.Index(cells, dtype=cells.dtype, name=name, tupleize_cols=False)
    if frequency is not None:
        require(isinstance(index, (pd.DatetimeIndex, pd.TimedeltaIndex)))
        index.freq = _offset(frequency)
    return index


def _categories(pd: Any, codes: Any, categories: Any, ordered: bool) -> Any:
    require(is_vector(codes, "i") and isinstance(categories, pd.Index))
    return pd.Categorical.from_codes(codes, categories, ordered is True)


def _strings(pd: Any, texts: Any, is_nullable: bool) -> Any:
    require(is_vector(texts, "O") and set(map(type, texts)) <= {str, type(None)})
    dtype = pd.api.types.pandas_dtype("string" if is_nullable is True else "str")
    if isinstance(dtype, pd.StringDtype):
        return pd.array(texts, dtype=dtype)
    # Before pandas 3, this is how a column of strings is kept.
    return np.where(pd.isna(texts), np.nan, texts)


def _zoned(pd: Any, moments: Any, zone: str | float) -> Any:
    require(is_vector(moments, "M"))
    return _in_zone(pd.DatetimeIndex(moments), zone).array


def _periods(pd: Any, ordinals: Any, frequency: str) -> Any:
    require(is_vector(ordinals, "i") and len(frequency) < 20)
    return pd.arrays.PeriodArray(ordinals.astype(np.int64), dtype=pd.PeriodDtype(frequency))


def _intervals(pd: Any, left: Any, right: Any, closed: str) -> Any:
    require(
        all(isinstance(ends, pd.Index) and ends.dtype.kind in "iufmM" for ends in (left, right))
    )
    return pd.arrays.IntervalArray.from_arrays(left, right, closed)


def _nullable(pd: Any, numbers: Any, is_missing: Any) -> Any:
    require(is_vector(numbers, "biuf") and is_vector(is_missing, "b"))
    kinds = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray}
    return kinds.get(numbers.dtype.kind, pd.arrays.IntegerArray)(numbers, is_missing)


def _timestamp(pd: Any, moment: Any, zone: str | float | None) -> Any:
    require(isinstance(moment, np.datetime64))
    return pd.Timestamp(moment) if zone is None else _in_zone(pd.Timestamp(moment), zone)


def _duration(pd: Any, length: Any) -> Any:
    require(isinstance(length, np.timedelta64))
    return pd.Timedelta(length)


BUILDERS: dict[str, Callable[..., Any]] = {
    "frame": _frame,
    "series": _series,
    "numbered": _numbered,
    "levels": _levels,
    "index": _index,
    "categories": _categories,
    "strings": _strings,
    "zoned": _zoned,
    "periods": _periods,
    "intervals": _intervals,
    "nullable": _nullable,
    "timestamp": _timestamp,
    "duration": _duration,
    "period": lambda pd, ordinal, frequency: _periods(pd, np.array([ordinal]), frequency)[0],
    "interval": lambda pd, left, right, closed: pd.Interval(left, right, closed),
    "missing": lambda pd, is_na: pd.NA if is_na is True else pd.NaT,
}
