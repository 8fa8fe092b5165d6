"""Read the instructor's own folders."""

from __future__ import annotations

import hashlib
import os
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
    for root in sorted(policy.readable):
        for path in _shared_files(Path(root).resolve(), policy.secrets):
            status = path.stat()
            digest.update(
                ascii((os.path.relpath(path, Path(root).resolve()), status.st_size)).encode()
            )
            if status.st_size + 2**16 <= room and os.access(path, os.R_OK):
                room -= status.st_size + 2**16
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            else:
                digest.update(str(int(status.st_mtime)).encode())
    return digest.hexdigest()[:24] if policy.readable else ""


def _shared_files(root: Path, secrets: Sequence[str]) -> Iterator[Path]:
    """A shared folder may hold the course itself, which no notebook can see."""

    def visible(parent: str, names: list[str]) -> list[str]:
        kept = (name for name in names if not is_ignored(name, CLUTTER))
        return sorted(name for name in kept if os.path.join(parent, name) not in secrets)

    if root.is_file():
        yield root
    for parent, folders, names in os.walk(root):
        folders[:] = visible(parent, folders)
        yield from filter(Path.is_file, (Path(parent, name) for name in visible(parent, names)))
