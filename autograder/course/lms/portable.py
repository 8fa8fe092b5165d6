"""File names that Linux, macOS and Windows can all hold.

They are used on every system, so that a course can move between them and keep its digests.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import PurePosixPath

# Windows also drops a dot or a space at the end.
_FORBIDDEN = re.compile(r'[\x00-\x1f"*:<>?\\|\ud800-\udfff]|[. ]\Z')
_DEVICE = re.compile(r"(aux|con|conin\$|conout\$|nul|prn|(com|lpt)[0-9¹²³])(?= *(\.|\Z))", re.I)
_MAX_BYTES = 255


def portable_name(name: str) -> str:
    name = _FORBIDDEN.sub("_", name)
    device = _DEVICE.match(name)
    return _with_tag(device[0], "_", name[device.end() :]) if device else name


def portable_paths(
    paths: Collection[str], expected: Collection[str], reserved: Collection[str]
) -> dict[str, str]:
    """Map each path to a portable one. In a clash of case, an `expected` path keeps its name."""

    def precedence(path: str) -> tuple[bool, bool, str]:
        is_changed = any(portable_name(part) != part for part in path.split("/"))
        return path not in expected, is_changed, path.swapcase()

    taken = {name.casefold() for name in reserved}
    new = {PurePosixPath(): PurePosixPath()}
    for path in map(PurePosixPath, sorted(paths, key=precedence)):
        for old in (each for each in (*reversed(path.parents), path) if each not in new):
            wanted = free = new[old.parent] / portable_name(old.name)
            number = 1
            while str(free).casefold() in taken:
                number += 1
                free = wanted.with_name(_with_tag(wanted.stem, f"_{number}", wanted.suffix))
            taken.add(str(free).casefold())
            new[old] = free
    return {path: str(new[PurePosixPath(path)]) for path in paths}


def _with_tag(stem: str, tag: str, suffix: str) -> str:
    suffix = _cut(suffix, _MAX_BYTES // 2)
    return _cut(stem, _MAX_BYTES - len((tag + suffix).encode())) + tag + suffix


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore").rstrip(". ")
