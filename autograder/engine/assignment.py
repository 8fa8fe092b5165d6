"""Everything that grading needs to know about an assignment, as plain data."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from functools import cached_property

from ..notebook.cells import Slot
from ..notebook.comments import without_comments
from ..notebook.handouts import Handout
from ..sandbox.policy import Policy
from .causes import Ruling
from .records import cell_key


@dataclass(frozen=True)
class Assignment:
    name: str
    handouts: tuple[Handout, ...]
    # Data and modules that come with the notebooks. They replace the student's copies.
    files: dict[str, bytes] = field(default_factory=dict)
    # The files that students are meant to edit, and that are therefore not replaced.
    editable: tuple[str, ...] = ()
    # Those of them that `build` cleared, with their solutions. No student's code may see these.
    solved_files: dict[str, bytes] = field(default_factory=dict)
    # The judged exercises, as `judge.storage` writes them.
    suite: bytes | None = None
    cell_seconds: float = 30
    # A test is not failed for what it writes to stderr if this pattern is found in it.
    ignored_stderr: str = ""
    policy: Policy = field(default_factory=Policy)
    # What `mlgrader accept` was told, by cause.
    rulings: dict[str, Ruling] = field(default_factory=dict)
    # The suite's large arrays, as `judge.bulk` files them. The suite has their digests.
    bulk: dict[str, bytes] = field(default_factory=dict)

    def label(self, handout: Handout, slot: Slot) -> str:
        """A graded cell's name in tables."""
        name = slot.exercise or slot.released.grade_id or ""
        return f"{handout.name}/{name}" if len(self.handouts) > 1 else name

    @cached_property
    def points_by_cell(self) -> dict[str, float]:
        return {
            cell_key(handout.name, slot.released.grade_id): slot.points
            for handout in self.handouts
            for slot in handout.slots
            if slot.points is not None
        }

    @property
    def points(self) -> float:
        return sum(self.points_by_cell.values())

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything in here that could change a score, but not with prose or comments.

        Rulings are left out, because they apply to a result that is already made.
        """
        notebooks = [(each.name, list(_what_is_graded(each))) for each in self.handouts]
        limits = self.cell_seconds, astuple(self.policy.limits)
        facts = ascii((notebooks, self.editable, self.ignored_stderr, limits)).encode()
        solved = {f"solved/{name}": data for name, data in self.solved_files.items()}
        tests = {"suite": self.suite or b"", "rest": facts, **solved}
        return digest_files(tests) + digest_files(self.files)

    @cached_property
    def wording(self) -> str:
        """Changes with every edit to a handout."""
        editions = [(each.slots, each.earlier) for each in self.handouts]
        return digest_files({"handouts": ascii(editions).encode()})


def _what_is_graded(handout: Handout) -> Iterator[object]:
    for slot in handout.slots:
        if slot.takes_marks:
            yield slot.released.grade_id, slot.released.kind, slot.role, slot.points
        if slot.released.kind == "code" and (code := without_comments(slot.source)):
            yield code, without_comments(slot.released.source), slot.role, slot.is_skipped
    # The solution's run decides how each test is read.
    solution = (cell.source for cell in handout.solution if cell.kind == "code")
    yield from filter(None, map(without_comments, solution))


def digest_files(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(ascii((name, len(files[name]))).encode())
        digest.update(files[name])
    return digest.hexdigest()[:24]
