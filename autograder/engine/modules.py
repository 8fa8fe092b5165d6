"""Find the modules that a student filled in, whatever a browser or an LMS has called them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..errors import Held
from ..sandbox.files import Files
from .assignment import Assignment


def locate_modules(assignment: Assignment, files: Files) -> Iterator[tuple[str, str | None]]:
    """Each module's name, and where it is in the submission, if anywhere. Raises `Held`."""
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
