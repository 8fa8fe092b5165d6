"""Grade the instructor's own solution first, so that a fault of the host is nobody's zero."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ..errors import GraderError, Held, Refusal
from ..judge.verdicts import Status
from ..notebook.cells import Cell
from ..wire.messages import Failure
from .assignment import Assignment
from .results import GradedCell, Mark, Result
from .submission import Files

# The tests that the instructor's solution fails, by notebook and name, with the reason.
Doubts = dict[tuple[str, str], str]


def as_notebook(cells: Iterable[Cell]) -> bytes:
    """The least file from which `read_cells` gives these cells back."""
    saved = [
        {
            "cell_type": cell.kind,
            "id": cell.id,
            "source": cell.source,
            "metadata": {"nbgrader": {"grade_id": cell.grade_id}},
        }
        for cell in cells
    ]
    return json.dumps({"cells": saved}).encode()


def rehearse(assignment: Assignment, grade: Callable[[Files], Result]) -> Doubts:
    """Raises `Refusal` if the solution fails for lack of a package."""
    files = {f"{h.name}.ipynb": as_notebook(h.solution) for h in assignment.handouts if h.solution}
    try:
        result = grade(files) if files else Result(())
    except GraderError as error:
        raise Refusal(f"Your own solution to {assignment.name} could not run: {error}") from error
    except Held:
        return {}
    doubts = {}
    for notebook in (notebook for notebook in result.notebooks if notebook.was_submitted):
        failures = [failure for cell in notebook.cells for failure in cell.run.failures]
        # Where the source has only stubs, it says nothing about the tests.
        has_stubs = any(failure.kind == "NotImplementedError" for failure in failures)
        imports = [f for f in failures if f.kind in ("ModuleNotFoundError", "ImportError")]
        imports = [failure for failure in imports if "'google" not in failure.message]
        failed = [cell for cell in notebook.cells if _has_failed(cell, has_stubs)]
        if failed and imports:
            raise Refusal(
                f"Your own solution to {notebook.name} fails on this host with "
                f"{imports[0].summary()}. Install what it needs, and grade again."
            )
        for cell in failed:
            assert cell.mark is not None
            causes = _causes(notebook.cells, cell)
            cause = f" ({causes[0].summary()[:200]})" if causes else ""
            doubts[notebook.name, cell.mark.name] = f"your own solution fails this test too{cause}"
    return doubts


def _causes(cells: Sequence[GradedCell], test: GradedCell) -> list[Failure]:
    """An earlier error outside the tests, such as missing data, is likelier than the test's own."""
    earlier = cells[: cells.index(test)]
    untested = [cell for cell in earlier if cell.mark is None or cell.mark.status is None]
    return [failure for cell in (*untested, test) for failure in cell.run.failures]


def _is_failed_attempt(mark: Mark) -> bool:
    return mark.status not in (None, Status.PASSED, Status.NOT_ATTEMPTED)


def _has_failed(cell: GradedCell, has_stubs: bool) -> bool:
    mark = cell.mark
    if mark is None or not _is_failed_attempt(mark):
        return False
    if has_stubs:
        return bool(mark.doubt)
    return bool(cell.run.failures) or mark.verdict is not None or not mark.score


def with_doubts(result: Result, doubts: Doubts) -> Result:
    """Leave to a person each failure of a test that the instructor's solution fails too."""

    def doubted(notebook: str, cell: GradedCell) -> GradedCell:
        mark = cell.mark
        if mark is None or not _is_failed_attempt(mark):
            return cell
        doubt = doubts.get((notebook, mark.name))
        return replace(cell, mark=mark.doubted(doubt)) if doubt else cell

    if not doubts:
        return result
    notebooks = tuple(
        replace(notebook, cells=tuple(doubted(notebook.name, cell) for cell in notebook.cells))
        for notebook in result.notebooks
    )
    return replace(result, notebooks=notebooks)
