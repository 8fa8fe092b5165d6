"""Everything that grading needs to know about an assignment, as plain data."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..notebook.cells import Cell, Slot
from ..sandbox.policy import Policy
from .causes import Ruling


@dataclass(frozen=True)
class Handout:
    name: str
    slots: tuple[Slot, ...]
    # The instructor's solved notebook. Empty if the course does not have it.
    solution: tuple[Cell, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Assignment:
    name: str
    handouts: tuple[Handout, ...]
    # Data and modules that come with the notebooks. They replace the student's copies.
    files: dict[str, bytes] = field(default_factory=dict)
    # The files that students are meant to edit, and that are therefore not replaced.
    editable: tuple[str, ...] = ()
    # The judged exercises, as `judge.storage` writes them.
    suite: bytes | None = None
    cell_seconds: float = 30
    # A test is not failed for what it writes to stderr if this pattern is found in it.
    ignored_stderr: str = ""
    policy: Policy = field(default_factory=Policy)
    # What `mlgrader accept` was told, by cause.
    rulings: dict[str, Ruling] = field(default_factory=dict)

    def label(self, handout: Handout, slot: Slot) -> str:
        """A graded cell's name in tables."""
        name = slot.released.grade_id or ""
        name = name.removeprefix("test_") if slot.role == "check" else name
        return f"{handout.name}/{name}" if len(self.handouts) > 1 else name

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that could change a score."""
        slots = [
            (handout.name, slot.released, slot.role, slot.source, slot.points)
            for handout in self.handouts
            for slot in handout.slots
        ]
        # Spelled as in format 1, so that the results that it stored stay current.
        limits = f"{repr(self.policy.limits)[:-1]}, open_files=256)"
        settings = f"({self.editable!r}, {self.cell_seconds!r}, {self.ignored_stderr!r}, {limits})"
        facts = {"suite": self.suite or b"", "rest": f"({slots!r}, {settings})".encode()}
        return digest_files(facts) + digest_files(self.files)


def digest_files(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(ascii((name, len(files[name]))).encode())
        digest.update(files[name])
    return digest.hexdigest()[:24]
