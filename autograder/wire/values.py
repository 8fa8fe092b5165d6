"""Plain values as JSON. Decoding builds data and nothing else, so hostile bytes are safe."""

from __future__ import annotations

import base64
import json
import math
import numbers
from collections.abc import Callable, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 32
MAX_ITEMS = 1_000_000
# Set members and dict keys can be chosen to collide, which takes quadratic time.
MAX_KEYS = 20_000

_DTYPES = {"b": "|b1", "i": "<i8", "u": "<u8", "f": "<f8", "c": "<c16"}


class WireError(ValueError):
    """A value is too large to send, or bytes are not a value."""


@dataclass(frozen=True)
class Opaque:
    """Stands for an object that is not plain data. Only the name of its type is sent."""

    type_name: str


def encode(
    value: object, export: Callable[[Any], object] | None = None, *, limit: int = MAX_BYTES
) -> bytes:
    """Serialise `value`. `export` turns each callable in it into a JSON token."""
    data = json.dumps(_Packer(export).pack(value, 0), separators=(",", ":")).encode()
    if len(data) > limit:
        raise WireError(f"it is larger than {limit // 2**20} MB")
    return data


def decode(
    data: bytes, resolve: Callable[[Any], object] | None = None, *, limit: int = MAX_BYTES
) -> Any:
    """Read what `encode` wrote. `resolve` turns each token back into a callable."""
    if len(data) > limit:
        raise WireError(f"it is larger than {limit // 2**20} MB")
    try:
        return _Unpacker(resolve).unpack(json.loads(data), 0)
    except WireError:
        raise
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise WireError("it is malformed") from error


def round_trip(value: object) -> Any:
    """A copy of the value as the other side would receive it, except that callables are kept."""
    functions: list[object] = []

    def export(function: object) -> int:
        functions.append(function)
        return len(functions) - 1

    return decode(encode(value, export), functions.__getitem__)


class _Budget:
    def __init__(self) -> None:
        self._items = 0
        self._keys = 0

    def _visit(self, depth: int) -> None:
        self._items += 1
        if depth > MAX_DEPTH:
            raise WireError(f"it is nested more than {MAX_DEPTH} deep")
        if self._items > MAX_ITEMS:
            raise WireError(f"it has more than {MAX_ITEMS:,} items")

    def _visit_keys(self, count: int) -> None:
        self._keys += count
        if self._keys > MAX_KEYS:
            raise WireError(f"it has more than {MAX_KEYS:,} keys")


class _Packer(_Budget):
    def __init__(self, export: Callable[[Any], object] | None) -> None:
        super().__init__()
        self._export = export

    def pack(self, value: Any, depth: int) -> object:
        self._visit(depth)
        depth += 1
        if value is None or isinstance(value, (str, bool, float)):
            return value
        if isinstance(value, int):
            # Hexadecimal, because Python refuses to parse very long decimals.
            return value if value.bit_length() < 64 else {"int": hex(value)}
        if isinstance(value, tuple):
            return {"tuple": [self.pack(item, depth) for item in value]}
        if isinstance(value, (list, range, Iterator, ValuesView)):
            return [self.pack(item, depth) for item in value]
        if isinstance(value, (set, frozenset, KeysView)):
            self._visit_keys(len(value))
            return {"set": [self.pack(item, depth) for item in value]}
        if isinstance(value, Mapping):
            self._visit_keys(len(value))
            return {"dict": [self.pack(part, depth) for item in value.items() for part in item]}
        return self._pack_object(value, depth)

    def _pack_object(self, value: Any, depth: int) -> object:
        if isinstance(value, Opaque):
            return {"opaque": value.type_name}
        if isinstance(value, (np.bool_, np.integer, np.str_)):
            return self.pack(value.item(), depth)
        if isinstance(value, (numbers.Real, Decimal)):
            return float(value)
        if hasattr(type(value), "toarray"):
            value = value.toarray()
        if isinstance(value, complex) or hasattr(type(value), "__array__"):
            return self._pack_array(np.asarray(value), depth)
        if callable(value) and self._export is not None:
            return {"callable": self._export(value)}
        return {"opaque": type(value).__name__}

    def _pack_array(self, array: np.ndarray[Any, Any], depth: int) -> object:
        if array.size > MAX_BYTES:
            raise WireError(f"it is larger than {MAX_BYTES // 2**20} MB")
        dtype = _DTYPES.get(array.dtype.kind)
        if dtype is None:
            return self.pack(array.tolist(), depth)
        content = base64.b64encode(array.astype(dtype, copy=False).tobytes()).decode()
        return {"array": [dtype, array.shape, content]}


class _Unpacker(_Budget):
    def __init__(self, resolve: Callable[[Any], object] | None) -> None:
        super().__init__()
        self._resolve = resolve

    def unpack(self, node: Any, depth: int) -> Any:
        self._visit(depth)
        depth += 1
        if isinstance(node, list):
            return [self.unpack(item, depth) for item in node]
        if not isinstance(node, dict):
            return node
        [(tag, body)] = node.items()
        match tag, body:
            case "tuple", list():
                return tuple(self.unpack(item, depth) for item in body)
            case "array", [str(dtype), list(shape), str(content)] if dtype in _DTYPES.values():
                return _unpack_array(dtype, shape, content)
            case "dict", list():
                self._visit_keys(len(body) // 2)
                parts = [self.unpack(item, depth) for item in body]
                return dict(zip(parts[::2], parts[1::2], strict=True))
            case "set", list():
                self._visit_keys(len(body))
                return frozenset(self.unpack(item, depth) for item in body)
            case "int", str():
                return int(body, 16)
            case "opaque", str():
                return Opaque(body[:100])
            case "callable", _ if self._resolve is not None:
                return self._resolve(body)
        raise WireError("it is malformed")


def _unpack_array(dtype: str, shape: list[int], content: str) -> np.ndarray[Any, Any]:
    # An empty array can claim any extent, and whoever loops over its rows would hang.
    if len(shape) > MAX_DEPTH or not all(type(n) is int and n >= 0 for n in shape):
        raise WireError("it is malformed")
    if math.prod(max(n, 1) for n in shape) > MAX_BYTES:
        raise WireError(f"it is larger than {MAX_BYTES // 2**20} MB")
    return np.frombuffer(bytearray(base64.b64decode(content)), dtype).reshape(shape)
