"""The oracle: what the solution's run shows about how to score each test, and which to doubt."""

from __future__ import annotations

import ast
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..errors import GraderError, Held, Refusal
from ..judge.verdicts import Status
from ..notebook.cells import Cell
from ..notebook.names import parse
from ..sandbox.files import Files
from ..wire.messages import CellRun, Failure
from .assignment import Assignment
from .causes import Cause, kind_of
from .marking import mark_ending
from .results import GradedCell, GradedNotebook, Mark, Result

# Times, durations, rates, paths and addresses.
_INCIDENTAL = re.compile(
    r"\d{4}-\d\d-\d\d|\d+(?::\d\d)+(?:[.,]\d+)?"
    r"|[\d.]+(?:e-?\d+)? ?(?:[nµum]?s|sec\w*|min\w*|it/s)\b"
    r"|(?<![\w/])[~.]*/[^\s:'\"]+|0x[0-9a-f]{6,}"
)
_SCORE_NAME = re.compile(r"point|pts|score|mark|grade|credit", re.I)


@dataclass(frozen=True)
class Expected:
    """What came of one test in the solution's run."""

    run: CellRun
    # Why the solution fails the test, if it does.
    fault: Cause | None
    tried_network: bool


# By notebook name and test name. A test that is not here keeps the mark from the student's run.
Oracle = dict[tuple[str, str], Expected]


def as_notebook(cells: Iterable[Cell]) -> bytes:
    """The smallest notebook file from which `read_cells` gives these cells back."""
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


def run_solution(assignment: Assignment, grade: Callable[[Files], Result]) -> Oracle:
    """Grade the solution. Raises `Refusal` if it cannot run, or fails for lack of a package."""
    files = {f"{h.name}.ipynb": as_notebook(h.solution) for h in assignment.handouts if h.solution}
    try:
        result = grade(files | assignment.solved_files) if files else Result(())
    except GraderError as error:
        raise Refusal(f"Your own solution to {assignment.name} could not run: {error}") from error
    except Held:
        return {}
    return {
        (notebook.name, name): expected
        for notebook in result.notebooks
        if notebook.was_submitted
        for name, expected in _expectations(assignment, notebook)
    }


def needs_oracle(result: Result) -> bool:
    """Whether the solution must be run: a test is in doubt, lost points or may end in a value."""
    return any(
        cell.mark.doubt
        or cell.mark.score not in (None, cell.mark.points)
        or (cell.placed.run_as == "test" and _may_end_in_a_value(cell.placed.cell.source))
        for notebook in result.notebooks
        for cell in notebook.cells
        if cell.mark is not None
    )


def _may_end_in_a_value(source: str) -> bool:
    tree = parse(source)
    if not tree or not tree.body or "%" in source:
        return True
    last = tree.body[-1]
    return isinstance(last, ast.Expr) and not re.match(r"print\(|[\w.]*assert", ast.unparse(last))


def _expectations(
    assignment: Assignment, notebook: GradedNotebook
) -> Iterator[tuple[str, Expected]]:
    cells = notebook.cells
    failures = [failure for cell in cells for failure in cell.run.failures]
    answers = [c.placed for c in cells if c.placed.slot and c.placed.slot.role == "answer"]
    code = [placed for placed in answers if placed.cell.kind == "code"]
    is_blank = bool(code) and not any(placed.changed for placed in code)
    has_stubs = is_blank or any(failure.kind == "NotImplementedError" for failure in failures)
    imports = [f for f in failures if f.kind in ("ModuleNotFoundError", "ImportError")]
    imports = [failure for failure in imports if "'google" not in failure.message]
    tried_network = any(cell.run.tried_network for cell in cells)
    for index, cell in enumerate(cells):
        mark = cell.mark
        if mark is None or mark.status is None:
            continue
        # If the solution has unwritten answers, only a test that scored anyway tells anything.
        is_telling = not (is_blank or cell.run.failures) and mark.score != 0
        if has_stubs and not mark.cause and not is_telling:
            continue
        errors = _errors(cells[:index], cell)
        # A test that scored nothing has failed if an error came before it, or it tallies points.
        is_nothing = not mark.score and (errors or _ends_in_tally(cell.placed.cell.source))
        is_failed = mark.is_failed_attempt and bool(
            mark.cause or cell.run.failures or mark.verdict or is_nothing
        )
        is_downloaded = mark.cause and kind_of(mark.cause) != "package"
        if is_failed and imports and not is_downloaded:
            raise Refusal(
                f"Your own solution to {notebook.name} fails on this host with "
                f"{imports[0].summary()}. Install what it needs, and grade again."
            )
        fault = None
        if is_failed:
            why = f" ({errors[0].summary()[:200]})" if errors else ""
            key = mark.cause or f"solution:{_label(assignment, notebook.name, mark.name)}"
            fault = Cause(key, f"your own solution fails this test too{why}")
        yield mark.name, Expected(cell.run._replace(outputs=()), fault, tried_network)


def _errors(earlier: Sequence[GradedCell], test: GradedCell) -> list[Failure]:
    """The errors that may explain a failed test: earlier ones outside tests, then its own."""
    untested = [cell for cell in earlier if cell.mark is None or cell.mark.status is None]
    return [failure for cell in (*untested, test) for failure in cell.run.failures]


def _label(assignment: Assignment, notebook: str, test: str) -> str:
    return f"{notebook}/{test}" if len(assignment.handouts) > 1 else test


def read_by_oracle(assignment: Assignment, result: Result, oracle: Oracle) -> Result:
    def reread(notebook: str, cell: GradedCell) -> Mark | None:
        mark = cell.mark
        if mark is None or (expected := oracle.get((notebook, mark.name))) is None:
            return mark
        if expected.fault is not None:
            has_own_cause = mark.cause and expected.fault.key.startswith("solution:")
            is_affected = mark.is_failed_attempt and not has_own_cause
            return mark.doubted(expected.fault) if is_affected else mark
        if mark.is_weakly_doubted and expected.tried_network:
            mark = mark.as_it_fell()
        has_ended = cell.placed.run_as == "test" and mark.status is not Status.NOT_ATTEMPTED
        if not has_ended or cell.run.failures or cell.run.tampered:
            return mark
        label = _label(assignment, notebook, mark.name)
        is_tally = cell.run.value is not None and _ends_in_tally(cell.placed.cell.source)
        return _read_ending(mark, cell.run, expected.run, label, is_tally=is_tally)

    return result.with_marks(reread) if oracle else result


def _read_ending(
    mark: Mark, run: CellRun, solution: CellRun, label: str, *, is_tally: bool
) -> Mark:
    """Mark an assert cell that raised nothing: compare its value and stderr with the oracle."""
    if run.complaint and not solution.complaint:
        return mark
    if run.complaint:
        quiet = _read_ending(mark, run._replace(complaint=""), solution, label, is_tally=is_tally)
        if _essence(run.complaint) == _essence(solution.complaint) or quiet.score == 0:
            return quiet
        reason = "it wrote other text to stderr than in your own solution's run"
        if quiet.score != mark.points:
            # Neither ruling would give the score that its last value stands for.
            return Mark(mark.name, mark.points, None, Status.WRONG, reason)
        return mark if mark.cause else mark.doubted(Cause(f"stderr:{label}", reason))
    by_ending = mark_ending(mark.name, mark.points, run)
    is_deciding = solution.value is not None and (
        mark_ending(mark.name, mark.points, solution._replace(complaint="")).status is Status.PASSED
    )
    if is_tally:
        return mark if mark.cause else by_ending
    if _is_same_value(run, solution):
        return mark_ending(mark.name, mark.points, CellRun())
    if mark.cause:
        return mark
    if is_deciding and run.value is not None:
        return by_ending
    reason = f"it ends in {_describe(run)}, and in {_describe(solution)} for your own solution"
    return by_ending.doubted(Cause(f"value:{label}", reason))


def _ends_in_tally(source: str) -> bool:
    """Whether a test ends in a count of points, as in `points = 0`, `points += 1`, `points`.

    That value is the score, even if the solution does not get all the points.
    """
    tree = parse(source)
    last = tree.body[-1] if tree and tree.body else None
    name = getattr(last.value, "id", "") if isinstance(last, ast.Expr) else ""
    amounts = [
        node.value
        for node in ast.walk(tree or ast.Pass())
        if isinstance(node, (ast.Assign, ast.AugAssign))
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if getattr(target, "id", None) == name
    ]
    is_counted = bool(amounts) and all(isinstance(amount, ast.Constant) for amount in amounts)
    return is_counted and _SCORE_NAME.search(name) is not None


def _essence(text: str) -> list[str]:
    return _INCIDENTAL.sub("", text).split()


def _is_same_value(run: CellRun, solution: CellRun) -> bool:
    got, wanted = run.value, solution.value
    if isinstance(got, float) and isinstance(wanted, float):
        both_nan = math.isnan(got) and math.isnan(wanted)
        return both_nan or math.isclose(got, wanted, rel_tol=1e-6, abs_tol=1e-9)
    return got is wanted and run.mask == solution.mask


def _describe(run: CellRun) -> str:
    if run.mask:
        return f"a mask that is {'all' if run.value else 'not all'} true"
    if isinstance(run.value, float):
        return f"{run.value:.8g}"
    return "no number" if run.value is None else str(run.value)
