"""What the kit knows of the release that it is part of."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..judge.storage import load_suite
from ..judge.suite import Suite
from ..notebook.cells import Cell, Role, Slot
from ..notebook.comments import without_comments
from ..notebook.handouts import Handout

KIT = "mlgrader_kit"
SUITE_FILE = "public_tests.json"
HANDOUT_FILE = "handout.json"
BULK_FOLDER = "bulk"


@dataclass(frozen=True)
class Release:
    handouts: tuple[Handout, ...]
    folder: Path
    suite: Suite
    cell_seconds: float


def check_cell(exercise: str) -> str:
    """The source of the cell that stands for an exercise."""
    return f'from {KIT} import check\n\ncheck("{exercise}")'


def checked_exercise(source: str) -> str | None:
    """The exercise, if `source` is its check cell with no other code."""
    found = re.fullmatch(rf'from {KIT} import check\ncheck\("(\w+)"\)', without_comments(source))
    return found[1] if found else None


def dump_handouts(handouts: Sequence[Handout], cell_seconds: float) -> bytes:
    """Only what students may have: no solution, hidden test or earlier edition."""
    notebooks = {
        each.name: [[s.role, s.is_skipped, s.exercise, vars(s.released)] for s in each.slots]
        for each in handouts
    }
    return json.dumps({"cell_seconds": cell_seconds, "notebooks": notebooks}).encode()


def load_release() -> Release:
    kit = Path(__file__).resolve().parents[1]
    stored = json.loads((kit / HANDOUT_FILE).read_bytes())

    def slot(role: Role, is_skipped: bool, exercise: str, cell: dict[str, Any]) -> Slot:
        return Slot(Cell(**cell), role, cell["source"], is_skipped=is_skipped, exercise=exercise)

    handouts = tuple(
        Handout(name, tuple(slot(*cell) for cell in cells))
        for name, cells in stored["notebooks"].items()
    )
    bulk = {path.name: path.read_bytes() for path in (kit / BULK_FOLDER).glob("*")}
    suite = load_suite((kit / SUITE_FILE).read_bytes(), bulk)
    return Release(handouts, kit.parent, suite, stored["cell_seconds"])
