"""What grading a submission gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from ..judge.verdicts import Status, Verdict
from ..notebook.cells import Placed
from ..sandbox.files import Files
from ..wire.messages import CellRun
from .causes import Cause, Rulings, ruled_score


@dataclass(frozen=True)
class Mark:
    """The automatic grade of one cell. A score of None is left to a person."""

    name: str
    points: float
    score: float | None
    status: Status | None = None
    # Why a test that should have decided did not. For the instructor.
    doubt: str = ""
    verdict: Verdict | None = None
    # The key of the doubt's `Cause`, if it has one, and the score that the test would have had.
    cause: str = ""
    fell: float | None = None
    # See `Cause.is_weak`.
    is_weakly_doubted: bool = False

    @property
    def is_failed_attempt(self) -> bool:
        return self.status not in (None, Status.PASSED, Status.NOT_ATTEMPTED)

    def doubted(self, cause: Cause) -> Mark:
        fell = self.fell if self.cause else self.score
        doubt = {"doubt": cause.reason, "cause": cause.key, "is_weakly_doubted": cause.is_weak}
        return replace(self, score=None, fell=fell, **doubt)  # type: ignore[arg-type]

    def as_it_fell(self) -> Mark:
        return Mark(self.name, self.points, self.fell, self.status, verdict=self.verdict)

    def ruled(self, rulings: Rulings) -> Mark:
        """With the score that `mlgrader accept` gave to its cause, if any."""
        score = ruled_score(self.cause, self.fell, self.points, rulings)
        if score is None:
            return self
        status = Status.PASSED if score == self.points else self.status
        return replace(self.as_it_fell(), score=score, status=status)


@dataclass(frozen=True)
class GradedCell:
    placed: Placed
    run: CellRun
    # The part of the run that the student may see.
    shown: CellRun
    mark: Mark | None


@dataclass(frozen=True)
class GradedNotebook:
    name: str
    cells: tuple[GradedCell, ...]
    # Where it was in the submission. Empty if it was not handed in.
    path: str
    # The images that its cells link to or saved, as far as the student may see them.
    pictures: Files = field(default_factory=dict)
    # All the images that it saved.
    saved: Files = field(default_factory=dict)

    @property
    def was_submitted(self) -> bool:
        return bool(self.path)

    @property
    def marks(self) -> list[Mark]:
        return [cell.mark for cell in self.cells if cell.mark is not None]


@dataclass(frozen=True)
class Result:
    notebooks: tuple[GradedNotebook, ...]
    # What was repaired. The student sees these too.
    notes: tuple[str, ...] = ()
    # What the instructor should look at, besides the marks that are in doubt.
    flags: tuple[str, ...] = ()

    @property
    def marks(self) -> Iterator[Mark]:
        return (mark for notebook in self.notebooks for mark in notebook.marks)

    @property
    def score(self) -> float:
        return round(sum(mark.score or 0 for mark in self.marks), 6)

    @property
    def points(self) -> float:
        return sum(mark.points for mark in self.marks)

    @property
    def flags_and_doubts(self) -> list[str]:
        return [*self.flags, *(f"{mark.name}: {mark.doubt}" for mark in self.marks if mark.doubt)]

    def with_marks(self, remark: Callable[[str, GradedCell], Mark | None]) -> Result:
        """`remark` gets a notebook's name and one of its cells."""

        def remarked(notebook: str, cell: GradedCell) -> GradedCell:
            mark = remark(notebook, cell)
            return (
                cell if mark is cell.mark else GradedCell(cell.placed, cell.run, cell.shown, mark)
            )

        notebooks = (
            replace(each, cells=tuple(remarked(each.name, cell) for cell in each.cells))
            for each in self.notebooks
        )
        return replace(self, notebooks=tuple(notebooks))

    def with_rulings(self, rulings: Rulings) -> Result:
        return self.with_marks(lambda _, cell: cell.mark and cell.mark.ruled(rulings))
