"""Read a submitted folder into memory, refusing whatever would lead outside it."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import Held
from ..sandbox.files import Files as Files
from ..sandbox.files import Link
from .assignment import Assignment

MAX_BYTES = 256 * 2**20
MAX_FILES = 5000
MAX_DEPTH = 20

# What tools leave in a folder, and the kit that mlgrader adds to a release.
CLUTTER = [".git", ".github", ".venv", "venv", ".pytest_cache", ".ipynb_checkpoints"]
CLUTTER += ["__pycache__", "__MACOSX", "._*", ".DS_Store", "mlgrader_kit"]


def read_submission(
    path: Path, ignore: Sequence[str] = (), assignment: Assignment | None = None
) -> Files:
    """A folder's files by relative path, or one notebook by its name. Raises `Held`.

    A link may lead out of the folder only to the shared data of `assignment`. An outward link in
    the place of one of the assignment's own files is skipped.
    """
    try:
        if path.is_symlink():
            raise Held(f"{path.name} is a link, and links are not followed")
        found: dict[str, Path | Link]
        found = {path.name: path} if path.is_file() else dict(_walk(path, ignore, assignment))
        if (
            sum(file.stat().st_size for file in found.values() if isinstance(file, Path))
            > MAX_BYTES
        ):
            raise Held(f"it is larger than {MAX_BYTES // 2**20} MB")
        return {
            n: file if isinstance(file, Link) else file.read_bytes() for n, file in found.items()
        }
    except OSError as error:
        raise Held(
            f"{Path(error.filename or path).name} cannot be read: {error.strerror}"
        ) from None


def is_ignored(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def link_to_shared(path: Path, shared: Sequence[str]) -> Link | None:
    """A `Link` to the target of `path`, if that lies in one of the `shared` folders."""
    target = Path(os.path.realpath(path))
    is_shared = any(target.is_relative_to(os.path.realpath(folder)) for folder in shared)
    return Link(os.fsencode(target)) if is_shared else None


def _walk(
    root: Path, ignore: Sequence[str], assignment: Assignment | None
) -> Iterator[tuple[str, Path | Link]]:
    patterns, real_root = (*CLUTTER, *ignore), root.resolve()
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
                    yield from _outward_link(name, path, assignment)
                elif entry.is_dir():
                    folders.append((f"{name}/", path))
                elif entry.is_file():
                    yield name, path


def _outward_link(
    name: str, path: Path, assignment: Assignment | None
) -> Iterator[tuple[str, Link]]:
    if assignment and any(f"{given}/".startswith(f"{name}/") for given in assignment.files):
        return
    link = link_to_shared(path, assignment.policy.readable if assignment else ())
    if link is None:
        raise Held(f"{name} is a link that leads out of the submission")
    yield name, link
