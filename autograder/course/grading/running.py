"""Grade a class. This is the way from the command to the gradebook, top to bottom."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from ...engine.assignment import Assignment
from ...engine.causes import may_clear_by_itself
from ...engine.oracle import Oracle, read_by_oracle, run_solution
from ...engine.results import Result
from ...errors import Held, Refusal
from ...sandbox.files import Files
from ...scores import Scores, State
from ..assignment.editions import keep_current_edition
from ..gradebook.database import Gradebook
from ..staging import Staging
from .ledger import BATCH, Ledger
from .recording import Graded, Recorder
from .submissions import choose_students

# Results are committed this often, so that little is lost if the run is killed.
_COMMIT_SECONDS = 1.0
_BATCH_BYTES = 64 * 2**20

# Given a title and a total, it gives the function to call after each step.
Progress = Callable[[str, int], contextlib.AbstractContextManager[Callable[[], None]]]


class Workers(Protocol):
    """Where notebooks run: this machine's `Pool`, or a cluster."""

    def grade(self, assignment: Assignment, files: Files) -> Result: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Request:
    assignment: str
    # An id, or a pattern such as `a*`.
    students: str = "*"
    force: bool = False
    sandboxed: bool = True
    # For another command that is at work on the assignment. Otherwise that is a refusal.
    wait: bool = True
    # None leaves it to the course's settings.
    may_add_students: bool | None = None


@dataclass(frozen=True)
class ClassRun:
    """What came of a request."""

    recorder: Recorder
    chosen: list[str]
    # Those of them whose notebooks were run.
    run: list[str]
    seconds: float

    @property
    def held(self) -> list[Scores]:
        everyone = map(self.recorder.scores.__getitem__, self.chosen)
        return [scores for scores in everyone if scores.state is State.HELD]


def grade_class(
    book: Gradebook,
    request: Request,
    workers: Workers,
    jobs: int,
    progress: Progress = lambda title, total: contextlib.nullcontext(lambda: None),
) -> ClassRun:
    """Grade `jobs` submissions at a time. `workers` is closed afterwards."""
    course, name, began = book.course, request.assignment, time.monotonic()
    with course.assignment_locked(name, wait=request.wait):
        with book.locked(), Staging(course) as staging:
            keep_current_edition(course, name, staging)
            staging.publish()
        ledger = Ledger.open(book, name, sandboxed=request.sandboxed)
        chosen = choose_students(ledger.submitted, request.students)
        if not chosen and (request.students != "*" or not ledger.everyone()):
            where = course.folder("submitted", name, request.students.replace("*", "STUDENT"))
            raise Refusal(f"There is nothing to grade: no folder {where}.")
        run = chosen if request.force else _needing_a_run(ledger, chosen)
        recorder = Recorder(ledger, may_add_students=request.may_add_students)
        if run:
            with progress(f"Grading {name}", len(run)) as advance:
                _grade_and_record(recorder, run, workers, jobs, advance)
        recorder.refresh()
    return ClassRun(recorder, chosen, run, time.monotonic() - began)


def _needing_a_run(ledger: Ledger, students: Sequence[str]) -> list[str]:
    def needs_a_run(scores: Scores) -> bool:
        record = scores.record
        if scores.state in (State.HELD, State.CHANGED, State.NOT_GRADED) or not record.transcript:
            return True
        autograded = ledger.course.folder("autograded", ledger.assignment.name, scores.student)
        # Format 1 stored nothing from which these could be drawn again.
        notebooks = (autograded / f"{name}.ipynb" for name in record.paths)
        if record.transcript == "pages" and not all(map(Path.exists, notebooks)):
            return True
        # A cause such as a missing package may have been cured since.
        unscored = (line.mark for line in scores.lines if line.mark and line.score is None)
        return any(may_clear_by_itself(mark.cause) for mark in unscored)

    return [student for student, scores in ledger.scores(students).items() if needs_a_run(scores)]


def _grade_and_record(
    recorder: Recorder,
    students: Sequence[str],
    workers: Workers,
    jobs: int,
    on_graded: Callable[[], None],
) -> None:
    assignment = recorder.ledger.assignment
    with ThreadPoolExecutor(jobs) as threads:
        try:
            oracle = threads.submit(run_solution, assignment, partial(workers.grade, assignment))
            work = partial(_grade_one, recorder.ledger, workers)
            for batch in _batches(lambda s: threads.submit(work, s), students, jobs, on_graded):
                # Nothing is recorded until the instructor's own solution has been seen to work.
                recorder.record([_reread(assignment, each, oracle.result()) for each in batch])
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            workers.close()


def _grade_one(ledger: Ledger, workers: Workers, student: str) -> Graded:
    handed_in = None
    try:
        handed_in = ledger.handed_in(student)
        return Graded(student, handed_in, workers.grade(ledger.assignment, handed_in.files))
    except Held as held:
        return Graded(student, handed_in, held)


def _reread(assignment: Assignment, graded: Graded, oracle: Oracle) -> Graded:
    if isinstance(graded.outcome, Held):
        return graded
    return replace(graded, outcome=read_by_oracle(assignment, graded.outcome, oracle))


def _batches(
    submit: Callable[[str], Future[Graded]],
    students: Sequence[str],
    jobs: int,
    on_graded: Callable[[], None],
) -> Iterator[list[Graded]]:
    waiting = list(reversed(students))
    running: set[Future[Graded]] = set()
    batch: list[Graded] = []
    size, committed = 0, time.monotonic()
    # Enough work is queued to keep every core busy while a batch is recorded, and no more.
    ahead = 2 * jobs
    while waiting or running:
        while waiting and len(running) < ahead:
            running.add(submit(waiting.pop()))
        done, running = wait(running, _COMMIT_SECONDS, FIRST_COMPLETED)
        for future in done:
            batch.append(future.result())
            size += _size(batch[-1])
            on_graded()
        is_due = time.monotonic() - committed >= _COMMIT_SECONDS or not (waiting or running)
        if batch and (is_due or len(batch) >= BATCH or size > _BATCH_BYTES):
            while waiting and len(running) < ahead + len(batch) // 2:
                running.add(submit(waiting.pop()))
            yield batch
            batch, size, committed = [], 0, time.monotonic()


def _size(graded: Graded) -> int:
    notebooks = () if isinstance(graded.outcome, Held) else graded.outcome.notebooks
    outputs = (output for n in notebooks for cell in n.cells for output in cell.run.outputs)
    shown = sum(len(part) for output in outputs for part in output.data.values())
    shown += sum(len(data) for n in notebooks for data in n.saved.values())
    return shown + sum(map(len, graded.handed_in.files.values() if graded.handed_in else ()))
