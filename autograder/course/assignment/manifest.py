"""The record of what a build wrote, by which later edits to either side are noticed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...engine.assignment import digest_files
from ...errors import Refusal
from ...notebook.reading import UnreadableNotebook, read_cells
from ...sandbox.files import Files
from ...student.release import KIT
from ..layout import Course
from .files import read_folder

# Students could try answers against a digest of the solved notebook, so this must not be released.
# The only files that Generate never copies are notebooks in subfolders, so it is one.
_MANIFEST = f"{KIT}/built.ipynb"
_OLD_MANIFEST = f"{KIT}/built.json"


def manifest_of(authored: Path, source: Files, cleared: Iterable[str]) -> Files:
    """A file to add to source/NAME. `cleared` names the modules that students fill in."""
    manifest = {"authored": _authored_digest(authored), "files": _digests(source)}
    metadata = {**manifest, "cleared": sorted(cleared)}
    notebook = {"cells": [], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return {_MANIFEST: json.dumps(notebook, indent=1).encode()}


def is_built(course: Course, name: str) -> bool:
    return bool(_read(course, name))


def is_built_folder(folder: Path) -> bool:
    return any((folder / file).exists() for file in (_MANIFEST, _OLD_MANIFEST))


def cleared_modules(course: Course, name: str) -> list[str]:
    return list(_read(course, name).get("cleared", ()))


def is_built_from_older_files(course: Course, name: str) -> bool:
    manifest, folder = _read(course, name), course.root / "assignments" / name
    return bool(manifest and folder.exists() and manifest["authored"] != _authored_digest(folder))


def require_no_hand_edits(course: Course, name: str) -> None:
    source = course.folder("source", name)
    built = _read(course, name).get("files", {})
    if not built and any(source.glob("*.ipynb")):
        raise Refusal(
            f"{source} was written by hand. Once assignments/{name} has all that you need from "
            f"it, run `mlgrader build {name} --force`, which replaces it and keeps the marks."
        )
    for file, digest in _digests(read_folder(source, ["*.pyc"])).items():
        if built.get(file) != digest:
            raise Refusal(
                f"{source / file} was {'changed' if file in built else 'added'} by hand, but it "
                f"is made from assignments/{name}. Make the change there, then run "
                f"`mlgrader build {name} --force`, which discards this edit."
            )


def _read(course: Course, name: str) -> dict[str, Any]:
    for file in (course.folder("source", name) / each for each in (_MANIFEST, _OLD_MANIFEST)):
        if file.exists():
            content = json.loads(file.read_bytes())
            return dict(content.get("metadata", content))
    return {}


def _authored_digest(folder: Path) -> str:
    return digest_files(read_folder(folder, ["*.pyc", "*~", ".*"]))


def _digests(files: Files) -> dict[str, str]:
    """Running a notebook and saving it is not an edit, so only its cells' text and points count."""

    def content(name: str, data: bytes) -> bytes:
        if not name.endswith(".ipynb"):
            return data.replace(b"\r\n", b"\n")
        try:
            cells = [(cell.kind, cell.source) for cell in read_cells(data) if cell.source.strip()]
        except UnreadableNotebook:
            return data
        points = re.findall(rb'"points": *([\d.]+)', data)
        return repr((cells, list(map(float, points)))).encode()

    return {
        name: digest_files({name: content(name, data)})
        for name, data in files.items()
        if not name.startswith((f"{KIT}/", ".github/"))
    }
