"""Grade a class: submitted/ to the gradebook, autograded/ and feedback/."""

from __future__ import annotations

import fnmatch
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import Protocol

from ..engine.assignment import Assignment, digest_files
from ..engine.oracle import Oracle, read_by_oracle, run_solution
from ..engine.results import Result
from ..engine.submission import Files, read_submission
from ..errors import Held, Refusal
from .layout import Course
from .recorder import BATCH, Graded, Recorder
from .times import read_timestamp

# Results are committed this often, so that little is lost if the run is killed.
_COMMIT_SECONDS = 1.0
_BATCH_BYTES = 64 * 2**20


class Graders(Protocol):
    """Where notebooks run: this machine's `Pool`, or a cluster."""

    def grade(self, assignment: Assignment, files: Files) -> Result: ...

    def close(self) -> None: ...


def choose_students(course: Course, assignment: str, student: str | None) -> list[str]:
    everyone = course.students(assignment)
    pattern = student or course.directory.student_id
    chosen = [pattern] if pattern in everyone else fnmatch.filter(everyone, pattern)
    if not chosen:
        where = course.folder("submitted", assignment, student or "STUDENT")
        raise Refusal(f"There is nothing to grade: no folder {where}.")
    for name in chosen:
        if len(name) > 128 or not name.isprintable():
            raise Refusal(f"The submitted folder {name!a} cannot be a student's id. Rename it.")
    return chosen


def read_files(course: Course, assignment: Assignment, student: str) -> Files:
    folder = course.folder("submitted", assignment.name, student)
    return read_submission(folder, course.directory.ignore, assignment)


def grade_student(course: Course, assignment: Assignment, graders: Graders, student: str) -> Graded:
    try:
        files = read_files(course, assignment, student)
        timestamp = read_timestamp(course, files.get("timestamp.txt"))
        result = graders.grade(assignment, files)
    except Held as held:
        return Graded(student, "", {}, None, held)
    return Graded(student, digest_files(files), files, timestamp, result)


def with_oracle(assignment: Assignment, graded: Graded, oracle: Oracle) -> Graded:
    if isinstance(graded.outcome, Held):
        return graded
    return replace(graded, outcome=read_by_oracle(assignment, graded.outcome, oracle))


def stale_students(course: Course, recorder: Recorder, students: Iterable[str]) -> list[str]:
    """Those whose files or tests have changed since they were graded."""

    def is_current(student: str) -> bool:
        try:
            return student in recorder.records and recorder.is_current(
                student, digest_files(read_files(course, recorder.assignment, student))
            )
        except Held:
            return False

    return [student for student in students if not is_current(student)]


def students_to_grade(course: Course, recorder: Recorder, students: Sequence[str]) -> list[str]:
    doubtful = filter(recorder.is_worth_retrying, students)
    return sorted({*stale_students(course, recorder, students), *doubtful})


def grade_class(
    course: Course,
    recorder: Recorder,
    students: Sequence[str],
    graders: Graders,
    jobs: int,
    on_graded: Callable[[], None] = lambda: None,
) -> None:
    """Grade and record `students`, `jobs` at a time. `graders` is closed afterwards."""
    assignment = recorder.assignment
    with ThreadPoolExecutor(jobs) as threads:
        try:
            oracle = threads.submit(run_solution, assignment, partial(graders.grade, assignment))
            work = partial(grade_student, course, assignment, graders)
            for batch in _batches(lambda s: threads.submit(work, s), students, jobs, on_graded):
                # Nothing is recorded until the instructor's own solution has been seen to work.
                recorder.record([with_oracle(assignment, each, oracle.result()) for each in batch])
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            graders.close()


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
    return shown + sum(map(len, graded.files.values()))
