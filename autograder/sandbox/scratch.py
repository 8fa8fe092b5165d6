"""The folder that a notebook works in. Whatever is found in it afterwards is hostile."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .permissions import GROUP

WORK, HOME, TEMPORARY = "work", "home", "tmp"


def lay_out(root: Path, files: Mapping[str, bytes], user: int | None) -> None:
    for name in (WORK, HOME, TEMPORARY):
        (root / name).mkdir(mode=0o700)
    for name, content in files.items():
        path = root / WORK / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # Executable, because chmod does nothing in the sandbox.
        with open(path, "wb", opener=lambda file, flags: os.open(file, flags, 0o700)) as file:
            file.write(content)
    if user is not None:
        for path in root.rglob("*"):
            os.chown(path, user, GROUP)


def wipe(root: Path) -> None:
    """Empty `root`. Only when no process works in it any more."""
    for entry in list(os.scandir(root)):
        try:
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path)
            else:
                os.unlink(entry.path)
        except (OSError, RecursionError):
            # These two cope with any depth and with folders that their owner may not enter.
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, entry.path], capture_output=True, check=False)
    if os.listdir(root):
        raise OSError(f"{root} could not be emptied")


def measure(root: Path, most_files: int) -> dict[int, int] | None:
    """The bytes on disk of each inode. None if there are too many, or some cannot be seen."""
    sizes: dict[int, int] = {}
    folders, seen = [str(root)], 0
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
