"""Build assignments/NAME into source/, release/, its frozen tests and the gradebook."""

from __future__ import annotations

import contextlib
import copy
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors

from ..authoring.checks import Checks, load_checks
from ..authoring.freezing import freeze, store
from ..authoring.handout import source_notebook
from ..engine.assignment import digest_files
from ..engine.submission import Files
from ..errors import Refusal
from ..notebook.cells import EXPLORE_TAG, Role, Slot
from ..notebook.reading import UnreadableNotebook, read_cells
from ..student.release import KIT
from .folders import Staging
from .kit import kit_files
from .layout import Course
from .leaks import require_no_leak
from .loading import MANIFEST, authored_digest, cell_seconds, read_folder
from .packaging import as_zip
from .registering import register

_AUTHORED = ["checks.py", "notebook.py", "notebook.ipynb", "*.pyc", "*~", ".*"]
_RELEASE_STEPS = ["IncludeHeaderFooter", "LockCells", "ClearSolutions", "ClearHiddenTests"]
_RELEASE_STEPS += ["ClearMarkScheme", "ComputeChecksums", "CheckCellMetadata"]


@dataclass(frozen=True)
class Built:
    """All that a build writes, while it is still only in memory."""

    name: str
    checks: Checks
    source: Files
    release: Files
    release_notebook: Any
    slots: tuple[Slot, ...]
    data: Files
    tests: bytes

    @property
    def points(self) -> float:
        labels = (cell.metadata.get("nbgrader", {}) for cell in self.release_notebook.cells)
        return float(sum(each.get("points", 0) for each in labels))


def prepare(course: Course, folder: Path, seed: str) -> Built:
    name, checks = folder.name, load_checks(folder)
    source = source_notebook(checks)
    release = _release_notebook(course, name, source)
    suite = freeze(checks, seed)
    public, bundle = store(checks, suite.public())
    released = nbformat.writes(release).encode()
    slots = _slots(release, released)
    kit = kit_files(name, slots, public, checks.packages, cell_seconds(course))
    data = read_folder(folder, _AUTHORED)
    if "README.md" in data:
        data["README.md"] = kit["README.md"] + b"\n" + data["README.md"]
    files = kit | data
    require_no_leak({**files, f"{name}.ipynb": released}, checks, source, suite, bundle, seed)
    source_files = {**files, f"{name}.ipynb": nbformat.writes(source).encode()}
    manifest = {"authored": authored_digest(folder), "files": _digests(source_files)}
    listed = {MANIFEST: json.dumps(manifest, indent=1).encode()}
    release_files = {**files, **listed, f"{name}.ipynb": released}
    tests, _ = store(checks, suite)
    return Built(name, checks, source_files | listed, release_files, release, slots, data, tests)


def build(course: Course, book: Any, folder: Path, *, overwrite: bool = False) -> Built:
    """Hold the course's lock. If this fails, nothing has changed."""
    name, seed = folder.name, course.seed()
    if not overwrite:
        _require_no_hand_edits(course.folder("source", name), folder)
    built = prepare(course, folder, seed)
    practice, _ = store(built.checks, freeze(built.checks, f"{seed} practice"))
    with Staging(course) as staging:
        staging.file(course.frozen_tests(name), built.tests, 0o600)
        staging.file(course.frozen_tests(name, practice=True), practice, 0o600)
        staging.folder(course.folder("source", name), built.source)
        staging.folder(course.folder("release", name), built.release)
        zipped = as_zip({f"{name}/{file}": data for file, data in built.release.items()})
        staging.file(course.root / "uploads" / f"{name}.zip", zipped)
        try:
            register(book, name, built.release_notebook)
            book.db.commit()
        finally:
            book.db.rollback()
        staging.publish()
    return built


def _release_notebook(course: Course, name: str, source: Any) -> Any:
    """nbgrader's own steps, so that its Generate button gives the same release."""
    notebook, resources = copy.deepcopy(source), dict[str, Any]()
    with contextlib.chdir(course.root):
        for step in _RELEASE_STEPS:
            try:
                notebook, resources = course.configured(getattr(preprocessors, step))(
                    notebook, resources
                )
            except (RuntimeError, nbformat.ValidationError) as error:
                raise Refusal(f"assignments/{name}/notebook.py: {error}") from error
    return notebook


def _slots(release: Any, data: bytes) -> tuple[Slot, ...]:
    def role(metadata: Any) -> Role:
        labels = metadata.get("nbgrader")
        if labels is None:
            return "explore" if EXPLORE_TAG in metadata.get("tags", ()) else "plain"
        return "answer" if labels.get("solution") else "check" if labels.get("grade") else "given"

    pairs = zip(release.cells, read_cells(data), strict=True)
    return tuple(Slot(cell, role(saved.metadata), cell.source) for saved, cell in pairs)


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


def _require_no_hand_edits(source: Path, authored: Path) -> None:
    manifest = source / MANIFEST
    built = json.loads(manifest.read_bytes())["files"] if manifest.exists() else {}
    for name, digest in _digests(read_folder(source, ["*.pyc"])).items():
        if built.get(name) != digest:
            raise Refusal(
                f"{source / name} was {'changed' if name in built else 'added'} by hand, and a "
                f"build would lose that. Make the change in {authored}, then build with --force."
            )
