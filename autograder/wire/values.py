"""Values as JSON. Decoding builds data and nothing else, so hostile bytes are safe."""

from __future__ import annotations

import base64
import importlib
import json
import math
import numbers
import re
import warnings
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from . import compounds, tables
from .limits import MAX_BYTES, MAX_DEPTH, Budget, require
from .limits import WireError as WireError

# An array of this many bytes is bulk: where it may, it travels beside the JSON and not in it.
BULK_BYTES = 2**16

# Takes bulk, and returns a JSON token for it.
SetAside = Callable[[memoryview], object]
# Gives the bulk for a token. An array is read-only if that is `bytes`, which may then be shared.
Fetch = Callable[[Any], "bytes | bytearray"]

_DTYPE = re.compile(
    r"\|b1|\|[iu]1|<[iu][248]|<f[248]|<c8|<c16|(<U|\|S)[1-9]\d{0,5}|<[Mm]8\[([YMWDhms]|[mun]s)\]"
)
_NEAREST = {"f": "<f8", "c": "<c16", "M": "<M8[ns]", "m": "<m8[ns]"}
_TEXT_TYPES = {str, float, type(None)}


@dataclass(frozen=True)
class Opaque:
    """Stands for an object that is not data. Only the name of its type is sent."""

    type_name: str


def encode(
    value: object,
    export: Callable[[Any], object] | None = None,
    *,
    limit: int = MAX_BYTES,
    set_aside: SetAside | None = None,
) -> bytes:
    """Serialise `value`. `export` turns each callable in it into a JSON token."""
    packer = _Packer(limit, export, set_aside)
    data = json.dumps(packer.pack(value, 0), separators=(",", ":")).encode()
    packer.require_room(len(data))
    return data


def decode(
    data: bytes | str,
    resolve: Callable[[Any], object] | None = None,
    *,
    limit: int = MAX_BYTES,
    fetch: Fetch | None = None,
) -> Any:
    """Read what `encode` wrote. `resolve` turns each token back into a callable."""
    unpacker = _Unpacker(limit, resolve, fetch)
    unpacker.require_room(len(data))
    try:
        return unpacker.unpack(json.loads(data), 0)
    except WireError:
        raise
    except Exception as error:
        # Running out of memory for what the grader itself sent is not a malformed message.
        if isinstance(error, MemoryError) and fetch is not None:
            raise
        raise WireError("it is malformed") from error


def round_trip(value: object, *, limit: int = MAX_BYTES) -> Any:
    """A copy of the value as the other side would receive it, except that callables are kept."""
    kept: list[Any] = []

    def keep(part: object) -> int:
        kept.append(bytearray(part) if isinstance(part, memoryview) else part)
        return len(kept) - 1

    data = encode(value, keep, limit=limit, set_aside=keep if limit > MAX_BYTES else None)
    return decode(data, kept.__getitem__, limit=limit, fetch=kept.__getitem__)


class _Packer(Budget):
    def __init__(
        self, limit: int, export: Callable[[Any], object] | None, set_aside: SetAside | None
    ) -> None:
        super().__init__(limit)
        self._export = export
        self._set_aside = set_aside

    def pack(self, value: Any, depth: int) -> object:
        self.visit(depth)
        depth += 1
        if value is None or isinstance(value, (str, bool, float)):
            return value
        if isinstance(value, int):
            # Hexadecimal, because Python refuses to parse very long decimals.
            return value if value.bit_length() < 64 else {"int": hex(value)}
        if isinstance(value, tuple):
            return {"tuple": [self.pack(item, depth) for item in value]}
        if isinstance(value, np.ndarray):
            return self._pack_array(np.asarray(value), depth)
        if isinstance(value, (list, range, Iterator, ValuesView, ItemsView)):
            return [self.pack(item, depth) for item in value]
        if isinstance(value, (set, frozenset, KeysView)):
            self.spend_keys(len(value))
            # Sorted, since the order of strings in a set changes from one process to the next.
            members = sorted((self.pack(item, depth) for item in value), key=repr)
            return {"mutable set" if isinstance(value, set) else "set": members}
        if isinstance(value, Mapping) and not compounds.is_sparse(value):
            self.spend_keys(len(value))
            return {"dict": [self.pack(part, depth) for item in value.items() for part in item]}
        return self._pack_object(value, depth)

    def _pack_object(self, value: Any, depth: int) -> object:
        if isinstance(value, Opaque):
            return {"opaque": value.type_name}
        if isinstance(value, (np.bool_, np.int64)):
            return self.pack(value.item(), depth)
        if apart := tables.take_apart(value) or compounds.take_apart(value):
            tag, parts = apart[0], apart[1:]
            if tag in ("levels", "categories") and not self._can_list(tag, parts):
                flat = value.to_flat_index() if tag == "levels" else np.asarray(value, object)
                return self.pack(flat, depth)
            _charge(self, tag, parts)
            return {tag: [self.pack(part, depth) for part in parts]}
        if isinstance(value, (numbers.Real, Decimal)):
            return float(value)
        if hasattr(type(value), "__array__"):
            # A tensor that takes part in autograd refuses to be an array.
            is_tensor = hasattr(type(value), "detach")
            return self._pack_array(np.asarray(value.detach().cpu() if is_tensor else value), depth)
        if callable(value) and self._export is not None:
            return {"callable": self._export(value)}
        return {"opaque": type(value).__name__}

    def _can_list(self, tag: str, parts: tuple[Any, ...]) -> bool:
        """Whether the distinct labels are few enough, and stay distinct, which objects do not."""
        lists = parts[0] if tag == "levels" else [parts[1]]
        objects = (each.tolist() for each in lists if each.dtype == object)
        has_room = self.has_keys_for(tables.keys_in(tag, parts))
        return has_room and not any(b'{"opaque"' in encode(each) for each in objects)

    def _pack_array(self, array: np.ndarray[Any, Any], depth: int) -> object:
        self.spend_bytes(array.nbytes if array.dtype.kind != "O" else array.size)
        dtype = array.dtype.newbyteorder("<").str if array.dtype.kind in "biufcUSMm" else ""
        dtype = dtype if _DTYPE.fullmatch(dtype) else _NEAREST.get(array.dtype.kind, "")
        if dtype:
            flat = np.ascontiguousarray(array, dtype).reshape(-1)
            return {"array": [dtype, array.shape, self._content(flat.view(np.uint8).data)]}
        items = array.reshape(-1).tolist()
        if len(items) > 100 and set(map(type, items)) <= _TEXT_TYPES:
            self.visit(depth, len(items))
            return {"objects": [array.shape, self._content(memoryview(json.dumps(items).encode()))]}
        return {"objects": [array.shape, [self.pack(item, depth) for item in items]]}

    def _content(self, data: memoryview) -> object:
        if self._set_aside is not None and data.nbytes >= BULK_BYTES:
            return {"bulk": self._set_aside(data)}
        return base64.b64encode(data).decode()


class _Unpacker(Budget):
    def __init__(
        self, limit: int, resolve: Callable[[Any], object] | None, fetch: Fetch | None
    ) -> None:
        super().__init__(limit)
        self._resolve = resolve
        self._fetch = fetch

    def unpack(self, node: Any, depth: int) -> Any:
        self.visit(depth)
        depth += 1
        if isinstance(node, list):
            return [self.unpack(item, depth) for item in node]
        if not isinstance(node, dict):
            return node
        [(tag, body)] = node.items()
        match tag, body:
            case "tuple", list():
                return tuple(self.unpack(item, depth) for item in body)
            case "array", [str(dtype), list(shape), content] if _DTYPE.fullmatch(dtype):
                return self._unpack_array(dtype, shape, content)
            case "dict", list():
                self.spend_keys(len(body) // 2)
                parts = [self.unpack(item, depth) for item in body]
                return dict(zip(parts[::2], parts[1::2], strict=True))
            case "set" | "mutable set", list():
                self.spend_keys(len(body))
                return (frozenset if tag == "set" else set)(self.unpack(n, depth) for n in body)
            case "int", str():
                return int(body, 16)
            case "opaque", str():
                return Opaque(body[:100])
            case "callable", _ if self._resolve is not None:
                return self._resolve(body)
            case "objects", [list(shape), content]:
                return self._unpack_objects(shape, content, depth)
            case _, list() if tag in compounds.BUILDERS or tag in tables.BUILDERS:
                return self._build(tag, tuple(self.unpack(item, depth) for item in body))
        raise WireError("it is malformed")

    def _build(self, tag: str, parts: tuple[Any, ...]) -> Any:
        _charge(self, tag, parts)
        if tag in compounds.BUILDERS:
            return compounds.BUILDERS[tag](*parts)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return tables.BUILDERS[tag](importlib.import_module("pandas"), *parts)

    def _unpack_array(self, dtype: str, shape: list[int], content: Any) -> np.ndarray[Any, Any]:
        self._require_shape(shape)
        data = self._content(content)
        if dtype.startswith("<U"):
            require(np.frombuffer(data, "<u4").max(initial=0) <= 0x10FFFF)
        elif dtype == "|b1":
            require(np.frombuffer(data, "u1").max(initial=0) <= 1)
        return np.frombuffer(data, dtype).reshape(shape)

    def _unpack_objects(self, shape: list[int], content: Any, depth: int) -> np.ndarray[Any, Any]:
        self._require_shape(shape)
        if isinstance(content, list):
            items = [self.unpack(item, depth) for item in content]
        else:
            data = self._content(content)
            items = _shared_texts(data) if isinstance(data, bytes) else _texts(data)
            self.visit(depth, len(items))
        return np.fromiter(items, object, len(items)).reshape(shape)

    def _require_shape(self, shape: list[int]) -> None:
        require(len(shape) <= MAX_DEPTH and all(type(n) is int and n >= 0 for n in shape))
        # An empty array can claim any extent, and whoever loops over its rows would hang.
        extent = math.prod(max(n, 1) for n in shape)
        self.require_room(extent)
        if 0 in shape:
            self.spend_keys(extent // 10)

    def _content(self, content: Any) -> bytes | bytearray:
        if isinstance(content, str):
            return bytearray(base64.b64decode(content))
        if self._fetch is None:
            raise WireError("it is malformed")
        return self._fetch(content["bulk"])


def _charge(budget: Budget, tag: str, parts: tuple[Any, ...]) -> None:
    """The same at both ends, so that what is too large is refused before it is sent."""
    if tag in tables.BUILDERS:
        budget.spend_keys(tables.keys_in(tag, parts))
    elif tag in ("sparse", "generator"):
        budget.spend_keys(1)
    if tag == "numbered":
        # Its labels take no room on the wire, but whoever lists them needs it.
        budget.spend_bytes(8 * len(range(*parts[:3])))


def _texts(data: bytes | bytearray) -> list[Any]:
    items = json.loads(data)
    require(type(items) is list and set(map(type, items)) <= _TEXT_TYPES)
    return list(items)


_shared_texts = lru_cache(maxsize=64)(_texts)
