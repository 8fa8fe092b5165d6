"""Read a submitted folder into memory, refusing whatever would lead outside it."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import Held

MAX_BYTES = 256 * 2**20
MAX_FILES = 5000
MAX_DEPTH = 20

# What tools leave in a folder, and our own kit.
CLUTTER = [".git", ".github", ".venv", "venv", ".pytest_cache", ".ipynb_checkpoints"]
CLUTTER += ["__pycache__", "__MACOSX", "._*", ".DS_Store", "mlgrader_kit"]

Files = dict[str, bytes]


def read_submission(path: Path, ignore: Sequence[str] = ()) -> Files:
    """A folder's files by relative path, or one notebook by its name. Raises `Held`."""
    try:
        if path.is_symlink():
            raise Held(f"{path.name} is a link, and links are not followed")
        found = {path.name: path} if path.is_file() else dict(_walk(path, path.resolve(), ignore))
        if sum(file.stat().st_size for file in found.values()) > MAX_BYTES:
            raise Held(f"it is larger than {MAX_BYTES // 2**20} MB")
        return {name: file.read_bytes() for name, file in found.items()}
    except OSError as error:
        raise Held(
            f"{Path(error.filename or path).name} cannot be read: {error.strerror}"
        ) from None


def is_ignored(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def _walk(root: Path, real_root: Path, ignore: Sequence[str]) -> Iterator[tuple[str, Path]]:
    patterns = (*CLUTTER, *ignore)
    folders, seen = [("", root)], 0
    while folders:
        prefix, folder = folders.pop()
        if prefix.count("/") > MAX_DEPTH:
            raise Held(f"it has folders more than {MAX_DEPTH} deep")
        with os.scandir(folder) as entries:
            for entry in entries:
                seen += 1
                if seen > MAX_FILES:
                    raise Held(f"it has more than {MAX_FILES:,} files")
                if is_ignored(entry.name, patterns):
                    continue
                name, path = prefix + entry.name, Path(entry.path)
                if entry.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(
                    real_root
                ):
                    raise Held(f"{name} is a link that leads out of the submission")
                if entry.is_dir():
                    folders.append((f"{name}/", path))
                elif entry.is_file():
                    yield name, path
