"""Write files and folders aside, and put each in place in one step."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..sandbox.files import Link
from .layout import Course

# Where something was staged, and where it belongs.
Move = tuple[Path, Path]


class Staging:
    """Use one inside `Gradebook.locked`. Nothing is in place until `publish`."""

    def __init__(self, course: Course) -> None:
        self.moves: list[Move] = []
        # Set once the gradebook lists the moves. The files must then outlast an error.
        self.is_promised = False
        self._root = course.state / "staging"
        self._is_shared = course.directory.groupshared

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if not (error and self.is_promised):
            remove(self._root)

    def place_for(self, destination: Path) -> Path:
        """A path at which to write what `publish` then moves to `destination`."""
        if not self.moves:
            self._root.mkdir(parents=True, exist_ok=True)
        self.moves.append((self._root / uuid.uuid4().hex, destination))
        return self.moves[-1][0]

    def folder(self, destination: Path, files: Mapping[str, bytes], mode: int = 0o644) -> Path:
        staged = self.place_for(destination)
        parents = {up for name in files if "/" in name for up in Path(name).parents}
        for folder in sorted({staged, *(staged / up for up in parents)}):
            folder.mkdir()
            if self._is_shared:
                folder.chmod(0o2775)
        for name, content in files.items():
            self._write(staged / name, content, mode)
        return staged

    def file(self, destination: Path, content: bytes, mode: int = 0o644) -> None:
        self._write(self.place_for(destination), content, mode)

    def publish(self) -> None:
        carry_out(self.moves)

    def _write(self, path: Path, content: bytes, mode: int) -> None:
        if isinstance(content, Link):
            path.symlink_to(os.fsdecode(content))
            return
        with open(path, "wb", opener=_not_through_a_link) as file:
            file.write(content)
        path.chmod(mode | 0o060 if self._is_shared else mode)


def keep_repository(old: Path, staged: Path) -> None:
    """A release is often a git repository, whose history must outlast a new release."""
    if (old / ".git").is_dir():
        shutil.copytree(old / ".git", staged / ".git", symlinks=True, dirs_exist_ok=True)
    elif (old / ".git").is_file():
        shutil.copy(old / ".git", staged / ".git")


def _not_through_a_link(path: str, flags: int) -> int:
    """On macOS and Windows, two names that differ only in case are one file."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)


def carry_out(moves: Iterable[Move]) -> None:
    """Those that are not yet done, so it can be repeated after a crash."""
    for staged, destination in moves:
        if not staged.exists():
            continue
        destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            if destination.is_dir():
                _move(destination, staged.with_name(uuid.uuid4().hex))
            elif os.name == "nt" and destination.exists():
                destination.chmod(0o600)
            _move(staged, destination)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(destination)) from error


def _move(source: Path, target: Path) -> None:
    """`shutil.move` alone would copy after any failure, and a crash would then leave half."""
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # Read-only folders are in the way, and on Windows so are read-only files.
        for path in folder.rglob("*"):
            with contextlib.suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


def write_whole(file: Path, content: bytes) -> None:
    """A command's own output, which needs no lock. A failure leaves any earlier file as it was."""
    if file.is_symlink() or (file.exists() and not file.is_file()):
        # Such as /dev/stdout, which must not be replaced.
        file.write_bytes(content)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    aside = file.with_name(f".{uuid.uuid4().hex}")
    try:
        aside.write_bytes(content)
        aside.replace(file)
    except OSError as error:
        aside.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(file)) from error
