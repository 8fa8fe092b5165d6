"""The record of what a build wrote, by which later edits to either side are noticed."""

from __future__ import annotations

import json
import re
from pathlib import Path

from ...engine.assignment import digest_files
from ...errors import Refusal
from ...notebook.reading import UnreadableNotebook, read_cells
from ...sandbox.files import Files
from ...student.release import KIT
from ..layout import Course
from .files import read_folder

MANIFEST = f"{KIT}/built.json"


def manifest_of(authored: Path, source: Files) -> Files:
    manifest = {"authored": _authored_digest(authored), "files": _digests(source)}
    return {MANIFEST: json.dumps(manifest, indent=1).encode()}


def is_built_from_older_files(course: Course, name: str) -> bool:
    manifest, folder = course.folder("source", name) / MANIFEST, course.root / "assignments" / name
    if not (manifest.exists() and folder.exists()):
        return False
    return bool(json.loads(manifest.read_bytes())["authored"] != _authored_digest(folder))


def require_no_hand_edits(course: Course, name: str) -> None:
    source = course.folder("source", name)
    manifest = source / MANIFEST
    built = json.loads(manifest.read_bytes())["files"] if manifest.exists() else {}
    for file, digest in _digests(read_folder(source, ["*.pyc"])).items():
        if built.get(file) != digest:
            raise Refusal(
                f"{source / file} was {'changed' if file in built else 'added'} by hand, but it "
                f"is made from assignments/{name}. Make the change there, then run "
                f"`mlgrader build {name} --force`, which discards this edit."
            )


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
