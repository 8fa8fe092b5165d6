"""What the kit knows of the release that it is part of."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path

from ..judge.storage import load_suite
from ..judge.suite import Suite
from ..notebook.cells import Cell, Slot
from ..notebook.comments import without_comments
from ..notebook.handouts import Handout

KIT = "mlgrader_kit"
SUITE_FILE = "public_tests.json"
HANDOUT_FILE = "handout.json"


@dataclass(frozen=True)
class Release:
    handout: Handout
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


def dump_handout(handout: Handout, cell_seconds: float) -> bytes:
    """Only what students may have: no solution, hidden test or earlier edition."""
    cells = [[slot.role, slot.is_skipped, vars(slot.released)] for slot in handout.slots]
    return json.dumps({"name": handout.name, "cell_seconds": cell_seconds, "cells": cells}).encode()


def load_release() -> Release:
    kit = Path(__file__).resolve().parents[1]
    handout = json.loads((kit / HANDOUT_FILE).read_bytes())
    slots = tuple(
        Slot(Cell(**cell), role, cell["source"], is_skipped=is_skipped)
        for role, is_skipped, cell in handout["cells"]
    )
    suite = load_suite((kit / SUITE_FILE).read_bytes())
    return Release(Handout(handout["name"], slots), kit.parent, suite, handout["cell_seconds"])
