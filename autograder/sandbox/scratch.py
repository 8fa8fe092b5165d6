"""The folder that a notebook works in. Whatever is found in it afterwards is hostile."""

from __future__ import annotations

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from typing import IO

from .files import EmptyFolder, Files, Link
from .permissions import GROUP
from .syscalls import checked, libc

_CLOSE_ON_EXEC = 1
_MOST_DEPTH = 100
_NEW_FOLDER_BYTES = 4096


class TooMuch(Exception):
    """There are too many files to keep, or they are too large or too deeply nested."""


def nameless_file() -> IO[bytes]:
    """A temporary file with no name. On Linux it is in memory, which is much quicker."""
    if sys.platform == "linux":
        # conda's Python has no `os.memfd_create`.
        return open(checked(libc.memfd_create(b"mlgrader", _CLOSE_ON_EXEC)), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


def lay_out(root: str, folders: Collection[str], files: Files, user: int | None) -> None:
    """Make `root` hold only `folders` and `files`. No name in `files` may lie below another."""
    made = wipe(root, folders)

    def own(path: str) -> None:
        if user is not None:
            os.lchown(path, user, GROUP)

    def make_folder(name: str) -> None:
        if name not in made:
            make_folder(os.path.dirname(name))
            os.mkdir(f"{root}/{name}", 0o755)
            own(f"{root}/{name}")
            made.add(name)

    for name in folders:
        make_folder(name)
    for name, content in files.items():
        if isinstance(content, EmptyFolder):
            make_folder(name)
            continue
        make_folder(os.path.dirname(name))
        path = f"{root}/{name}"
        if isinstance(content, Link):
            os.symlink(bytes(content), path)
        else:
            # Executable, since a download from an LMS does not say which files were.
            with open(path, "xb", opener=lambda file, flags: os.open(file, flags, 0o755)) as file:
                file.write(content)
        own(path)


def wipe(root: str, kept: Collection[str] = ()) -> set[str]:
    """Empty `root`, in which no process may be working. Return the folders that are left.

    Making and removing folders is slow, so those in `kept` are only emptied, if they can be.
    """
    left = [""]
    for folder in left:
        path = f"{root}/{folder}"
        os.chmod(path, 0o755)
        for entry in list(os.scandir(path)):
            name = os.path.join(folder, entry.name)
            is_folder = entry.is_dir(follow_symlinks=False)
            # A folder that once held many entries stays slow to read, so it is not kept.
            if is_folder and name in kept and entry.stat().st_size <= _NEW_FOLDER_BYTES:
                left.append(name)
            else:
                _remove(entry.path, is_folder)
        os.utime(path)
    return set(left)


def _remove(path: str, is_folder: bool) -> None:
    try:
        shutil.rmtree(path) if is_folder else os.unlink(path)
    except (OSError, RecursionError):
        # chmod and rm cope with any depth, and with folders that their owner may not enter.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, path], capture_output=True, check=False)
        if os.path.lexists(path):
            raise


def measure(root: str, most_files: int) -> dict[int, int] | None:
    """The bytes on disk of each inode. None if there are too many, or some cannot be seen."""
    sizes: dict[int, int] = {}
    folders, seen = [root], 0
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    seen += 1
                    if seen > most_files:
                        return None
                    sizes[entry.inode()] = entry.stat(follow_symlinks=False).st_blocks * 512
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return None
    return sizes


def collect(
    root: str, user: int | None, is_wanted: Callable[[str], bool], most_bytes: int, most_files: int
) -> Files:
    """Read the wanted files. No link is followed, even one that appears meanwhile."""
    files: Files = {}
    for seen, (name, folder, entry) in enumerate(_walk("", root, None)):
        if seen > most_files:
            raise TooMuch
        if not is_wanted(name):
            continue
        try:
            if entry is None:
                files[name] = EmptyFolder()
            elif entry.is_symlink():
                files[name] = Link(os.fsencode(os.readlink(entry.name, dir_fd=folder)))
            elif entry.is_file(follow_symlinks=False):
                files[name] = _read(entry.name, folder, user, most_bytes)
        except OSError:
            continue
        most_bytes -= len(files.get(name, b""))
    return files


def _walk(
    name: str, path: str, parent: int | None
) -> Iterator[tuple[str, int, os.DirEntry[str] | None]]:
    """Each file's name, folder and entry. An empty folder has no entry."""
    if name.count("/") > _MOST_DEPTH:
        raise TooMuch
    try:
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    except OSError:
        return
    try:
        entries = list(os.scandir(folder))
        if not entries:
            yield name, folder, None
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(os.path.join(name, entry.name), entry.name, folder)
            else:
                yield os.path.join(name, entry.name), folder, entry
    finally:
        os.close(folder)


def _read(name: str, folder: int, user: int | None, most_bytes: int) -> bytes:
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with open(os.open(name, flags, dir_fd=folder), "rb") as file:
        status = os.fstat(file.fileno())
        if status.st_size > most_bytes:
            raise TooMuch
        # A file that another user owns must be a hard link to one of the host's files.
        if not stat.S_ISREG(status.st_mode) or user not in (None, status.st_uid):
            raise PermissionError(name)
        return file.read(status.st_size)
