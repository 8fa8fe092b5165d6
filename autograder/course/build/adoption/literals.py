"""Spell an argument as Python: as a literal if it is small, or else as a file to read."""

from __future__ import annotations

import math
import pprint
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....sandbox.files import Files
from ....wire.values import encode

_LONGEST = 400
_WIDTH = 80


class _NoLiteral(Exception):
    pass


class _Code(str):
    """Text that `pprint` leaves as it is."""

    def __repr__(self) -> str:
        return str(self)


@dataclass
class Speller:
    # The start of the stored files' paths.
    prefix: str
    files: Files = field(default_factory=dict)

    def spell(self, value: object) -> str:
        data = encode(value)
        if len(data) <= 10 * _LONGEST and (text := literal(value)):
            return text
        known = {content: name for name, content in self.files.items()}
        name = known.get(data, f"{self.prefix}_{len(self.files) + 1}.json")
        self.files[name] = data
        return f'stored("{name}")'


def literal(value: object) -> str:
    """Empty if the value has none that is short."""
    try:
        text = _laid_out(value)
    except _NoLiteral:
        return ""
    return text if len(text) <= _LONGEST else ""


def _laid_out(value: object) -> str:
    return pprint.pformat(_printable(value), width=_WIDTH, compact=True, sort_dicts=False)


def _printable(value: Any) -> object:
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return _Code(f'float("{value}")')
    if value is None or kind in (bool, float, str) or (kind is int and value.bit_length() < 999):
        return value
    if kind in (list, tuple, set, frozenset):
        return kind(map(_printable, value))
    if kind is dict:
        return {_printable(key): _printable(item) for key, item in value.items()}
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return _Code(f"np.{value.dtype.type.__name__}({_laid_out(value.item())})")
    if kind is np.ndarray and value.dtype.kind in "biufU" and 0 < value.size <= _LONGEST:
        is_implied = np.array(value.tolist()).dtype == value.dtype
        dtype = "" if is_implied else f', dtype="{value.dtype}"'
        return _Code(f"np.array({_laid_out(value.tolist())}{dtype})".replace("\n", "\n" + " " * 9))
    if kind.__module__.startswith("pandas") and kind.__name__ in ("DataFrame", "Series"):
        content = value.to_dict("list") if value.ndim == 2 else value.tolist()
        if value.size <= _LONGEST and encode(kind(content)) == encode(value):
            return _Code(f"pd.{kind.__name__}({_laid_out(content)})")
    raise _NoLiteral
