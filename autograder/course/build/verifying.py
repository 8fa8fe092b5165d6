"""Prove an assignment's checks, without building it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from ...authoring.freezing import freeze
from ...authoring.model import Model, model_of
from ...authoring.mutants import Mutant, try_mutants
from ...authoring.proof import Proof, prove
from ...engine.assignment import Assignment
from ...engine.oracle import as_notebook
from ...engine.pool import Pool
from ...engine.results import GradedCell, Result
from ...judge.session import OVER_LIMIT
from ...judge.storage import bulk_files, load_suite
from ...judge.verdicts import Status
from ...notebook.handouts import Handout
from ...sandbox.files import Files
from ...wire.messages import Failure
from ..assignment.assembling import assemble
from ..layout import Course
from .building import Built, prepare
from .release.clearing import markers_of

# Each with whether it is a fault.
Findings = Iterator[tuple[str, bool]]


@dataclass(frozen=True)
class Verification:
    proofs: list[Proof]
    # What went wrong with the solved and the blank notebook, graded as a submission would be.
    problems: list[str]
    # What may be meant, such as an error in a cell that students can edit.
    remarks: list[str]
    mutants: list[Mutant]

    @property
    def holds(self) -> bool:
        return not self.problems and not any(proof.problems for proof in self.proofs)


def verify(
    course: Course, folder: Path, pool: Pool, *, seeds: int, mutants: bool, sandboxed: bool
) -> Verification:
    seed = course.seed()
    built = prepare(course, folder, seed)
    assignment = _assignment(course, built, sandboxed=sandboxed)
    findings = dict(_grade_whole_notebooks(assignment, built, pool))
    problems, remarks = ([text for text in findings if findings[text] is f] for f in (True, False))
    suite, markers = load_suite(built.suite, assignment.bulk), markers_of(course)
    others = {number: f"{seed} {number}" for number in range(1, seeds)}
    # Where the handout's data comes from the seed too, the solution must run again for each.
    is_rebuilt = built.checks.seed.was_drawn_from
    with _model_of(built, assignment) as model:
        proofs = prove(built.checks, suite, model)
        for number, other in others.items() if not is_rebuilt else ():
            _add(proofs, prove(built.checks, freeze(built.checks, other), model), number)
        tried = [
            m for answer in model.answers if mutants for m in try_mutants(suite, answer, markers)
        ]
    for number, other in others.items() if is_rebuilt else ():
        built = prepare(course, folder, other)
        assignment = _assignment(course, built, sandboxed=sandboxed)
        suite = load_suite(built.suite, assignment.bulk)
        with _model_of(built, assignment) as model:
            _add(proofs, prove(built.checks, suite, model), number)
    return Verification(proofs, problems, remarks, tried)


def _add(proofs: list[Proof], more: list[Proof], seed: int) -> None:
    for proof, other in zip(proofs, more, strict=True):
        proof.add(other, seed)


def _assignment(course: Course, built: Built, *, sandboxed: bool) -> Assignment:
    parts = built.name, built.handouts, built.source, built.suite
    bulk = built.checks.bulk.files(bulk_files(built.suite))
    assignment = assemble(course, *parts, sandboxed=sandboxed, solved_files=built.solved_files)
    return replace(assignment, bulk=bulk)


def _model_of(built: Built, assignment: Assignment) -> AbstractContextManager[Model]:
    return model_of(built.checks, built.handouts, assignment.files | built.solved_files)


def _grade_whole_notebooks(assignment: Assignment, built: Built, pool: Pool) -> Findings:
    handouts = assignment.handouts

    def grade(notebooks: Files) -> Iterator[tuple[str, GradedCell]]:
        return _named_cells(pool.grade(assignment, notebooks))

    def of(files: Files) -> Files:
        return {f"{each.name}.ipynb": files[f"{each.name}.ipynb"] for each in handouts}

    yield from _flaws_of_solved(grade(of(built.source) | built.solved_files))
    if any(slot.role == "explore" for each in handouts for slot in each.slots):
        explored = {f"{each.name}.ipynb": _explored(each) for each in handouts}
        yield from _flaws_of_solved(grade(explored | built.solved_files))
    for name, cell in grade(of(built.release)):
        mark, slot = cell.mark, cell.placed.slot
        if mark and mark.verdict and (mark.score or mark.status is not Status.NOT_ATTEMPTED):
            why = "".join(f": {case.explanation}" for case in mark.verdict.failed[:1])
            yield f"in the blank {name}, {mark.name} counts as attempted{why}", True
        elif mark and mark.score:
            yield f"in the blank {name}, {mark.name} earns points", False
        if cell.run.failures and slot and slot.role == "given":
            failure = _described(cell.run.failures[0])
            # nbgrader's authors lock cells that need an answer, and mean it.
            is_ours = str(slot.released.grade_id).startswith("given_")
            advice = "Should that cell be tagged explore?"
            yield f"the blank {name} fails at {failure}. {advice}", is_ours


def _named_cells(result: Result) -> Iterator[tuple[str, GradedCell]]:
    for notebook in result.notebooks:
        name = f"{notebook.name}.ipynb" if len(result.notebooks) > 1 else "notebook"
        yield from ((name, cell) for cell in notebook.cells)


def _flaws_of_solved(cells: Iterator[tuple[str, GradedCell]]) -> Findings:
    for name, cell in cells:
        role = cell.placed.slot and cell.placed.slot.role
        for failure in cell.run.failures:
            if role == "explore" and failure.kind.startswith(OVER_LIMIT):
                # At home it has no limit. What follows may need it, so that tells nothing.
                return
            yield f"the solved {name} fails at {_described(failure)}", role != "plain"
        if cell.mark and cell.mark.status not in (None, Status.PASSED):
            yield f"the solved {name} loses points on {cell.mark.name}", True


def _explored(handout: Handout) -> bytes:
    """The solution with every exploration cell edited, which makes grading run it."""
    exploring = {slot.released.id for slot in handout.slots if slot.role == "explore"}
    return as_notebook(
        replace(cell, source=f"{cell.source}\n#") if cell.id in exploring else cell
        for cell in handout.solution
    )


def _described(failure: Failure) -> str:
    return " ".join(map(str.strip, failure.lines()))
