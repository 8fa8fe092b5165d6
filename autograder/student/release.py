"""What the kit knows of the release that it is part of."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from ..judge.storage import load_suite
from ..judge.suite import Suite
from ..notebook.cells import Cell, Slot

KIT = "mlgrader_kit"
SUITE_FILE = "public_tests.json"
HANDOUT_FILE = "handout.json"


@dataclass(frozen=True)
class Release:
    name: str
    folder: Path
    slots: tuple[Slot, ...]
    suite: Suite
    cell_seconds: float


def dump_handout(name: str, slots: tuple[Slot, ...], cell_seconds: float) -> bytes:
    cells = [[slot.role, vars(slot.released)] for slot in slots]
    return json.dumps({"name": name, "cell_seconds": cell_seconds, "cells": cells}).encode()


def load_release() -> Release:
    kit = Path(__file__).resolve().parents[1]
    handout = json.loads((kit / HANDOUT_FILE).read_bytes())
    slots = tuple(Slot(Cell(**cell), role, cell["source"]) for role, cell in handout["cells"])
    suite = load_suite((kit / SUITE_FILE).read_bytes())
    return Release(handout["name"], kit.parent, slots, suite, handout["cell_seconds"])
