"""The commands that run students' code."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import Refusal
from .console import Name, NoSandbox, app, changing, complain, progress_bar, say, this_course

if TYPE_CHECKING:
    from ..course.grading import Graders
    from ..course.layout import Course
    from ..course.recorder import Recorder

_UNCONFINED = "The sandbox is off: submitted code runs with all of your own access."


@app.command()
def grade(
    name: Name,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Only this student.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Also what has not changed.")] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Notebooks at once. One for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade submitted/ into the gradebook, autograded/ and feedback/."""
    from ..engine.pool import Pool, usable_cores

    graders: Graders
    if scheduler:
        from ..engine.cluster import Cluster

        graders = cluster = Cluster(scheduler)
        jobs = jobs or cluster.capacity
    else:
        jobs = jobs or usable_cores()
        graders = Pool(warm=1 if student else min(jobs, 2))
    if no_sandbox:
        complain(_UNCONFINED)
    try:
        course = this_course()
        recorder = grade_course(
            course, name, graders, jobs, student, force=force, sandboxed=not no_sandbox
        )
    finally:
        graders.close()
    if faults := sum(bool(r.held and r.is_our_fault) for r in recorder.records.values()):
        raise Refusal(f"The grader failed on {faults} of the submissions. They have no score.")


def grade_course(
    course: Course,
    name: str,
    graders: Graders,
    jobs: int,
    student: str | None = None,
    *,
    force: bool = False,
    sandboxed: bool = True,
) -> Recorder:
    from ..course.grading import choose_students, grade_class, students_to_grade
    from ..course.loading import load_assignment
    from ..course.recorder import Recorder
    from .overview import show_overview

    began = time.monotonic()
    with changing(course) as book:
        recorder = Recorder(course, book, load_assignment(course, book, name, sandboxed=sandboxed))
        everyone = choose_students(course, name, student)
        students = everyone if force else students_to_grade(course, recorder, everyone)
        if students:
            with progress_bar(f"Grading {name}", len(students)) as advance:
                grade_class(course, recorder, students, graders, jobs, advance)
        recorder.refresh()
    show_overview(course, recorder, everyone, students, time.monotonic() - began)
    return recorder


@app.command()
def score(
    name: Name,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A notebook, or its folder.")],
    practice: Annotated[
        bool, typer.Option("--practice", help="Use other inputs than the final grading does.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="F", help="Write JUnit XML.")] = None,
    gradescope: Annotated[
        Path | None, typer.Option(metavar="F", help="Write Gradescope's results.json.")
    ] = None,
    json: Annotated[Path | None, typer.Option(metavar="F", help="Write plain JSON.")] = None,
    min_score: Annotated[
        float | None, typer.Option(metavar="POINTS", help="Exit with status 3 below this score.")
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade one submission with the hidden tests, and record nothing.

    Exit status: 0 graded, 1 could not start, 3 below --min-score, 4 held, 5 grader error.
    """
    from ..engine.pool import Pool, require_grading_host

    require_grading_host()
    if not path.exists():
        raise Refusal(f"{path} does not exist.")
    if no_sandbox:
        complain(_UNCONFINED)
    with Pool() as pool:
        from ..course.gradebook import open_gradebook
        from ..course.loading import load_assignment
        from ..reports.scoring import Destinations, score_submission

        course = this_course()
        with open_gradebook(course) as book:
            assignment = load_assignment(
                course, book, name, sandboxed=not no_sandbox, practice=practice
            )
        destinations = Destinations(junit, gradescope, json)
        ignore = course.directory.ignore
        status = score_submission(assignment, path, pool, destinations, min_score, ignore)
    raise typer.Exit(status)


@app.command()
def accept(
    name: Name,
    cause: Annotated[str, typer.Argument(metavar="CAUSE", help="As `grade` names it.")],
    as_passed: Annotated[
        bool, typer.Option("--as-passed", help="The value or text is only shown: give full marks.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Leave them without a score again.")] = False,
) -> None:
    """Give the tests that have no score for this cause the scores that they fell to."""
    from ..course.lms.standing import settled
    from ..course.rulings import write_ruling
    from ..engine.causes import is_about_meaning
    from .overview import show_changes

    if as_passed and not is_about_meaning(cause):
        raise Refusal(f"Those tests failed, so --as-passed is not for {cause}. Mark them by hand.")
    course = this_course()
    with changing(course) as book:
        recorder = settled(course, book, name)
        findings = (each for record in recorder.records.values() for each in record.cells.values())
        known = {each["cause"] for each in findings if "cause" in each}
        if cause not in (known := known | recorder.assignment.rulings.keys()):
            listed = ", ".join(sorted(known)) or "none"
            raise Refusal(f"No test of {name} lacks a score for {cause}. The causes are: {listed}.")
        write_ruling(book, name, cause, None if undo else "passed" if as_passed else "fell")
        recorder = settled(course, book, name)
    show_changes(recorder)
    if undo:
        say(f"Tests of {name} with this cause have no score again.")
    else:
        say(f"This holds for later submissions of {name} too, until you repeat it with --undo.")


@app.command()
def doctor() -> None:
    """Say how this host confines student code, and prove it."""
    from ..engine.pool import require_grading_host

    require_grading_host()
    from ..sandbox.client import ForkServer, refusal
    from ..sandbox.describing import describe
    from ..sandbox.policy import Policy
    from ..sandbox.proof import try_everything

    course = this_course()
    is_course = any(
        (course.root / name).exists() for name in ("nbgrader_config.py", "gradebook.db")
    )
    policy = course.policy(sandboxed=True) if is_course else Policy()
    with ForkServer() as server:
        server.configure(policy)
        findings = try_everything(server, policy)
    for line in describe(server):
        say(line)
    for finding in findings:
        say(f"  {'ok    ' if finding.holds else 'BROKEN'}  {finding}")
    limits = policy.limits
    say(
        f"Limits for a notebook: {limits.memory_mb} MB of memory, {limits.processes} processes and "
        f"threads, {limits.file_mb} MB a file, {limits.disk_mb} MB of files."
    )
    if broken := [str(finding) for finding in findings if not finding.holds]:
        raise refusal("; ".join(broken))
    say("The sandbox holds.")
