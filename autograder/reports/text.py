"""Students' text, made safe for terminals, XML and UTF-8."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

_ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Colours are dropped, and other control characters are spelled out."""
    plain = _ANSI_COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], plain)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def number(value: float) -> str:
    return f"{round(value, 2) + 0:g}"


def count(how_many: int, noun: str) -> str:
    return f"{how_many} {noun}{'' if how_many == 1 else 's'}"


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


def short(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
