"""Keep a copy of each edition of a release, in editions/NAME/, to know students' old copies by."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from ...engine.assignment import digest_files
from ...sandbox.files import Files
from ..layout import Course
from ..staging import Staging


def notebooks_in(folder: Path) -> Files:
    return {path.name: path.read_bytes() for path in folder.glob("*.ipynb") if path.is_file()}


def keep_edition(course: Course, name: str, staging: Staging, release: Mapping[str, bytes]) -> None:
    """`release` has a release's files by name. Each edition is kept once."""
    notebooks = {n: data for n, data in release.items() if n.endswith(".ipynb") and "/" not in n}
    folder = _folder(course, name) / digest_files(notebooks)[:8]
    if notebooks and not folder.exists() and folder not in dict(staging.moves).values():
        staging.folder(folder, notebooks)


def keep_current_edition(course: Course, name: str, staging: Staging) -> None:
    keep_edition(course, name, staging, notebooks_in(course.folder("release", name)))


def read_editions(course: Course, name: str) -> list[tuple[Path, bytes]]:
    """Every notebook in there, so an instructor can add an old release in a folder of any name."""
    return [(path, path.read_bytes()) for path in sorted(_folder(course, name).rglob("*.ipynb"))]


def added_editions_digest(course: Course, name: str) -> str:
    """Of those that were put there by hand, which may change how graded work is read."""
    root, added = _folder(course, name), Files()
    for folder in {path.parent for path in root.rglob("*.ipynb")}:
        if not re.fullmatch("[0-9a-f]{8}", folder.name):
            added |= {f"{folder.name}/{n}": data for n, data in notebooks_in(folder).items()}
    return digest_files(added) if added else ""


def _folder(course: Course, name: str) -> Path:
    return course.root / "editions" / name
