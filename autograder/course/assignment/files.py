"""Read the instructor's own folders."""

from __future__ import annotations

import fnmatch
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...engine.submission import CLUTTER, is_ignored, link_to_shared
from ...sandbox.files import Files
from ...sandbox.policy import Policy

# Past this, shared data is known by its files' sizes and times. Each file counts as 64 kB more.
_MOST_SHARED_BYTES_READ = 256 * 2**20


def read_folder(folder: Path, ignore: Sequence[str], shared: Sequence[str] = ()) -> Files:
    """Links are followed, unless they lead to `shared` data."""
    files: Files = {}
    patterns = [*CLUTTER, *ignore]
    for parent, folders, names in os.walk(folder, followlinks=True):
        inside, folders[:] = set(folders), []
        for name in (each for each in (*inside, *names) if not is_ignored(each, patterns)):
            path = Path(parent, name)
            link = link_to_shared(path, shared) if path.is_symlink() else None
            if link is None and name in inside:
                folders.append(name)
            else:
                files[path.relative_to(folder).as_posix()] = link or path.read_bytes()
    return files


def shared_data_digest(policy: Policy) -> str:
    """Changes with the data in `c.MLGrader.readable`, but not with where the course is kept."""
    digest, room = hashlib.sha256(), _MOST_SHARED_BYTES_READ
    for root in map(os.path.realpath, sorted(policy.readable)):
        for path in _shared_files(root, policy.secrets):
            status = os.stat(path)
            digest.update(ascii((path[len(root) :].replace(os.sep, "/"), status.st_size)).encode())
            if status.st_size + 2**16 <= room and os.access(path, os.R_OK):
                room -= status.st_size + 2**16
                with open(path, "rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            else:
                digest.update(str(int(status.st_mtime)).encode())
    return digest.hexdigest()[:24] if policy.readable else ""


def _shared_files(root: str, secrets: Sequence[str]) -> Iterator[str]:
    """A shared folder may hold the course itself, which no notebook can see."""
    clutter = re.compile("|".join(map(fnmatch.translate, CLUTTER)))

    def visible(parent: str, names: list[str]) -> list[str]:
        kept = (name for name in sorted(names) if not clutter.match(name))
        return [name for name in kept if f"{parent}{os.sep}{name}" not in secrets]

    yield from filter(os.path.isfile, [root])
    for parent, folders, names in os.walk(root):
        folders[:] = visible(parent, folders)
        yield from filter(os.path.isfile, (f"{parent}{os.sep}{n}" for n in visible(parent, names)))
