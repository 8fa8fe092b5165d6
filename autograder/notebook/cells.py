"""The cells of a submission, of the handout, and of the repaired notebook that joins them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

# plain: free to edit. explore: plain, but not worth running. given: locked. answer: the student's
# to fill in. test: an assert cell. check: stands for a judged exercise.
Role = Literal["plain", "explore", "given", "answer", "test", "check"]
EXPLORE_TAG = "explore"


@dataclass(frozen=True)
class Cell:
    """A cell as the student saved it."""

    kind: str
    source: str
    grade_id: str | None = None
    id: str | None = None
    # File name to MIME type to base64, for images pasted into a markdown cell.
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)
    # nbgrader's digest of the cell as it was released to this student.
    checksum: str | None = None
    # Its nbgrader label says that it is the instructor's.
    is_locked: bool = False


@dataclass(frozen=True)
class Slot:
    """A cell of the handout."""

    released: Cell
    role: Role
    # The instructor's version, with any hidden tests.
    source: str
    points: float | None = None
    hidden_lines: frozenset[int] = frozenset()
    # The cell's metadata, as nbgrader expects to find it in autograded/.
    metadata: dict[str, Any] = field(default_factory=dict)
    # The instructor has tagged it as a cell that is never run.
    is_skipped: bool = False
    # For a check, the exercise that it stands for.
    exercise: str = ""

    @property
    def takes_marks(self) -> bool:
        """Whether the gradebook has a score or a comment for it."""
        return self.role == "answer" or self.points is not None

    @property
    def is_prose(self) -> bool:
        return self.released.kind == "markdown" and self.role != "answer"

    @property
    def is_locked(self) -> bool:
        return self.role in ("given", "test", "check")


@dataclass(frozen=True)
class Placed:
    """A cell of the repaired notebook."""

    cell: Cell
    slot: Slot | None
    # How to run it, as a `Step.role`. None if it is not run.
    run_as: str | None
    # Whether the student wrote anything in it, or may have written it elsewhere.
    changed: bool


def squeeze(source: str) -> str:
    """The text without its spacing, which editors change freely."""
    return "".join(source.split())
