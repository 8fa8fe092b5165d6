"""Write a folder aside, and put it in place in one step."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from ..sandbox.files import Link
from .layout import Course


class Staging:
    """Hold the course's lock while using one. Nothing is in place until `publish`."""

    def __init__(self, course: Course) -> None:
        self._root = course.state / "staging"
        self._is_shared = course.directory.groupshared
        self._moves: list[tuple[Path, Path]] = []
        _remove(self._root)
        self._root.mkdir(parents=True)

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, *error: object) -> None:
        _remove(self._root)

    def folder(self, destination: Path, files: Mapping[str, bytes], mode: int = 0o644) -> None:
        staged = self._root / uuid.uuid4().hex
        for folder in sorted(
            {staged, *(staged / up for name in files for up in Path(name).parents)}
        ):
            folder.mkdir()
            if self._is_shared:
                folder.chmod(0o2775)
        for name, content in files.items():
            self._write(staged / name, content, mode)
        self._moves.append((staged, destination))

    def file(self, destination: Path, content: bytes, mode: int = 0o644) -> None:
        staged = self._root / uuid.uuid4().hex
        self._write(staged, content, mode)
        self._moves.append((staged, destination))

    def publish(self) -> None:
        moves, self._moves = self._moves, []
        replaced = []
        for staged, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            if destination.is_dir():
                replaced.append(shutil.move(destination, f"{staged}.old"))
            _move(staged, destination)
        for old in replaced:
            _remove(Path(old))

    def _write(self, path: Path, content: bytes, mode: int) -> None:
        if isinstance(content, Link):
            path.symlink_to(os.fsdecode(content))
            return
        with open(path, "xb") as file:
            file.write(content)
        path.chmod(mode | 0o060 if self._is_shared else mode)


def _move(staged: Path, destination: Path) -> None:
    """On Windows, `shutil.move` alone would copy over a file, and a crash would leave half."""
    try:
        staged.replace(destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise OSError(error.errno, error.strerror, str(destination)) from error
        shutil.move(staged, destination)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # Windows does not delete a read-only file, as those in autograded/ are.
        for path in folder.rglob("*"):
            with contextlib.suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)
