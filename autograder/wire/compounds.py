"""Dates, sparse matrices and random generators, as a tag and simpler values.

A builder's arguments are hostile. It may raise any exception, which means "malformed".
"""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from .limits import require

Parts = tuple[Any, ...]
_ZONE = re.compile(r"(?!dateutil)[A-Za-z][\w+-]{0,30}(/[\w+-]{1,30}){0,2}", re.A)
_LONGEST_SIDE = 2**31


def is_sparse(value: object) -> bool:
    return type(value).__module__.startswith("scipy.sparse") and hasattr(value, "tocoo")


def is_vector(value: object, kinds: str) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in kinds


def take_apart(value: Any) -> Parts | None:
    """The tag, and then its builder's arguments. None for any other kind of value."""
    match value:
        case np.floating() if value.itemsize == 4:
            return "f4", float(value)
        case np.generic() if value.dtype.kind != "V":
            return "scalar", np.asarray(value)
        case complex():
            return "complex", value.real, value.imag
        case bytes():
            return "bytes", np.frombuffer(value, np.uint8)
        case dt.datetime():
            return "datetime", value.isoformat(), zone_name(value.tzinfo)
        case dt.date():
            return "date", value.isoformat()
        case dt.time():
            return "time", value.isoformat()
        case dt.timedelta():
            return "timedelta", value.days, value.seconds, value.microseconds
        case np.random.Generator() if type(value.bit_generator) is np.random.PCG64:
            state: Any = value.bit_generator.state
            return "generator", *state["state"].values(), state["has_uint32"], state["uinteger"]
    if is_sparse(value):
        family = "matrix" if type(value).__name__.endswith("matrix") else "array"
        if value.format in ("csr", "csc") and value.ndim == 2:
            places = value.indices, value.indptr
        else:
            value = value.reshape(1, -1).tocoo() if value.ndim == 1 else value.tocoo()
            places = value.row, value.col
        return "sparse", f"{value.format}_{family}", value.shape, value.data, *places
    return None


def zone_name(zone: dt.tzinfo | None) -> str | None:
    """The name of a time zone of the tz database. None for any other, such as a fixed offset."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return name if isinstance(name, str) and _ZONE.fullmatch(name) else None


def named_zone(name: str) -> ZoneInfo:
    require(_ZONE.fullmatch(name))
    return ZoneInfo(name)


def _scalar(array: Any) -> Any:
    require(isinstance(array, np.ndarray) and array.ndim == 0 and array.dtype.kind != "O")
    return array[()]


def _bytes(array: Any) -> bytes:
    require(is_vector(array, "u"))
    return bytes(array.tobytes())


def _datetime(text: str, zone: str | None) -> dt.datetime:
    moment = dt.datetime.fromisoformat(text)
    return moment if zone is None else moment.astimezone(named_zone(zone))


def _generator(state: int, inc: int, has_uint32: int, uinteger: int) -> np.random.Generator:
    # With an even increment the state can stand still, and a draw would never end.
    require(type(inc) is int and inc % 2)
    bits = np.random.PCG64(0)
    bits.state = {
        "bit_generator": "PCG64",
        "state": {"state": state, "inc": inc},
        "has_uint32": has_uint32,
        "uinteger": uinteger,
    }
    return np.random.Generator(bits)


def _sparse(kind: str, shape: tuple[int, int], data: Any, first: Any, second: Any) -> Any:
    from scipy import sparse

    require(re.fullmatch("(csr|csc|coo)_(matrix|array)", kind))
    require(len(shape) == 2 and all(type(n) is int and 0 <= n < _LONGEST_SIDE for n in shape))
    require(is_vector(data, "biufc") and is_vector(first, "i") and is_vector(second, "i"))
    require(len(first) == len(data))
    if kind.startswith("coo"):
        # This constructor checks its bounds.
        return getattr(sparse, kind)((data, (first, second)), shape=shape)
    # These do not, and compiled code would read and write wherever the numbers point.
    lines, length = shape if kind.startswith("csr") else shape[::-1]
    require(len(second) == lines + 1 and second[0] == 0 and second[-1] <= len(data))
    require((second[:-1] <= second[1:]).all() and ((first >= 0) & (first < length)).all())
    return getattr(sparse, kind)((data, first, second), shape=shape)


BUILDERS: dict[str, Callable[..., Any]] = {
    "f4": lambda number: np.float32(float.__pos__(number)),
    "scalar": _scalar,
    "complex": lambda real, imaginary: complex(float.__pos__(real), float.__pos__(imaginary)),
    "bytes": _bytes,
    "datetime": _datetime,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "timedelta": dt.timedelta,
    "generator": _generator,
    "sparse": _sparse,
}
