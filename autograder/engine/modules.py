"""Find the modules that a student filled in, whatever a browser or an LMS has called them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ..errors import Held
from ..notebook.cells import Cell, Placed
from ..sandbox.files import Files
from ..wire.messages import CellRun
from .assignment import Assignment
from .results import GradedCell

_MOST_SHOWN_BYTES = 100_000


@dataclass
class Modules:
    # What goes in the working folder, over the student's files as they came.
    files: Files = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Those of the notes that are about a module which was not handed in.
    flags: list[str] = field(default_factory=list)


def gather_modules(assignment: Assignment, files: Files) -> Modules:
    """Raises `Held`."""
    found, modules = dict(_locate(assignment, files)), Modules()
    for module, path in found.items():
        if path is None:
            modules.flags.append(f"{module} was not handed in, so its exercises are not attempted")
            modules.notes.append(modules.flags[-1])
            continue
        modules.files[module] = files[path]
        if not f"/{path}".endswith(f"/{module}"):
            modules.notes.append(f"{path} was graded as {module}")
            # An upload that flattens a package does so to the student's own modules in it too.
            for own in (PurePosixPath(n) for n in files if n not in found.values()):
                place = str(PurePosixPath(module).with_name(own.name))
                is_beside = own.suffix == ".py" and own.parent == PurePosixPath(path).parent
                if is_beside and place not in files and place not in assignment.files:
                    modules.files[place] = files[str(own)]
    return modules


def as_cells(assignment: Assignment, modules: Modules) -> Iterator[GradedCell]:
    """The modules as cells that are not run, so that pages and the formgrader show them."""
    for name in (name for name in assignment.solved_files if name in modules.files):
        source = modules.files[name][:_MOST_SHOWN_BYTES].decode("utf-8-sig", "replace")
        for cell in (Cell("markdown", f"### `{name}`"), Cell("code", source)):
            yield GradedCell(Placed(cell, None, None, True), CellRun(), CellRun(), None)


def _locate(assignment: Assignment, files: Files) -> Iterator[tuple[str, str | None]]:
    """Each module's name, and where it is in the submission, if anywhere."""
    for module in assignment.solved_files:
        # As in `layers (1).py`, `Layers-2.py` and `layers.py.txt`.
        stem = re.escape(PurePosixPath(module).stem)
        spelling = re.compile(rf"(.*/)?{stem}( ?\(\d+\)|-\d+)?\.py(\.txt)?", re.I)
        others = assignment.files.keys() - {module}
        found = [
            path
            for path in sorted(files, key=len)
            if spelling.fullmatch(path) and not any(f"/{path}".endswith(f"/{o}") for o in others)
        ]
        stub = assignment.files.get(module, b"").split()
        worked = [path for path in found if files[path].split() != stub]
        named = [path for path in worked if f"/{path}".endswith(f"/{module}")]
        rivals = [module] if module in worked else named or worked or found[:1]
        for other in rivals[1:]:
            if files[other].split() != files[rivals[0]].split():
                raise Held(f"{rivals[0]} and {other} differ, and either could be {module}")
        yield module, next(iter(rivals), None)
