"""Prove an assignment's checks, without building it."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from ...authoring.freezing import freeze
from ...authoring.mutants import Mutant, try_mutants
from ...authoring.own_modules import OwnModules
from ...authoring.proof import Proof, model_namespace, prove
from ...engine.assignment import Assignment
from ...engine.pool import Pool
from ...errors import Refusal
from ...judge.storage import load_suite
from ...judge.verdicts import Status
from ...sandbox.files import Files
from ..assignment.assembling import assemble
from ..layout import Course
from .building import Built, prepare


@dataclass(frozen=True)
class Verification:
    proofs: list[Proof]
    # What went wrong with the solved and the blank notebook, graded as a submission would be.
    problems: list[str]
    mutants: list[Mutant]

    @property
    def holds(self) -> bool:
        return not self.problems and not any(proof.problems for proof in self.proofs)


def verify(
    course: Course, folder: Path, pool: Pool, *, seeds: int, mutants: bool, sandboxed: bool
) -> Verification:
    seed = course.seed()
    built = prepare(course, folder, seed)
    suite = load_suite(built.suite)
    parts = built.name, [built.handout], built.source, built.suite
    assignment = assemble(course, *parts, sandboxed=sandboxed)
    problems = list(_grade_whole_notebooks(assignment, built, pool))
    solved, slots = built.handout.solution, built.handout.slots
    run = {slot.released.grade_id for slot in slots if slot.role in ("given", "answer")}
    sources = {c.grade_id: c.source for c in solved if c.kind == "code" and c.grade_id in run}
    with _in_copy_of(assignment.files):
        try:
            model = model_namespace(sources.values())
        except Exception as error:
            raise Refusal(f"{folder / 'notebook.py'} fails with {error!r}.") from error
        others = (freeze(built.checks, f"{seed} {number}") for number in range(1, seeds))
        proofs = prove(built.checks, chain([suite], others), model)
        exercises = suite.exercises if mutants else ()
        tried = [
            m
            for exercise in exercises
            for m in try_mutants(suite, exercise, sources[exercise.name], model)
        ]
    return Verification(proofs, problems, tried)


@contextlib.contextmanager
def _in_copy_of(files: Files) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, data in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)
        # Bans tell the author's modules by the working directory.
        # On macOS, `folder` is only a link to that.
        with OwnModules(Path.cwd()).first():
            yield


def _grade_whole_notebooks(assignment: Assignment, built: Built, pool: Pool) -> Iterator[str]:
    name = f"{built.name}.ipynb"
    [solved] = pool.grade(assignment, {name: built.source[name]}).notebooks
    for cell in solved.cells:
        for failure in cell.run.failures:
            yield "the solved notebook fails at " + " ".join(map(str.strip, failure.lines()))
        if cell.mark and cell.mark.status not in (None, Status.PASSED):
            yield f"the solved notebook loses points on {cell.mark.name}"
    [blank] = pool.grade(assignment, {name: built.release[name]}).notebooks
    for cell in blank.cells:
        if cell.mark and (cell.mark.score or cell.mark.status is not Status.NOT_ATTEMPTED):
            yield f"in the blank notebook, {cell.mark.name} does not count as not attempted"
        if cell.run.failures:
            error = cell.run.failures[0].summary()
            yield f"the blank notebook fails with {error}. Should that cell be tagged explore?"
