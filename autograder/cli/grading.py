"""The commands that run students' code."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import Refusal
from ..reports.text import some
from .console import (
    Name,
    NoSandbox,
    Student,
    app,
    complain,
    progress_bar,
    say,
    this_course,
    this_gradebook,
)

if TYPE_CHECKING:
    from ..course.grading.running import Workers

_UNCONFINED = "The sandbox is off: submitted code runs with all of your own access."


@app.command()
def grade(
    name: Name,
    student: Student = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also grade what has not changed.")
    ] = False,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Run N notebooks at once. One a core by default."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade what is new or changed, and update the feedback."""
    from ..engine.pool import Pool, usable_cores

    workers: Workers
    if scheduler:
        from ..engine.cluster import Cluster

        workers = cluster = Cluster(scheduler)
        jobs = jobs or cluster.capacity
    else:
        jobs = jobs or usable_cores()
        workers = Pool(warm=1 if student else min(jobs, 2))
    if no_sandbox:
        complain(_UNCONFINED)
    try:
        # Imported after the workers have started, so that both warm up at once.
        from ..course.grading.overview import overview
        from ..course.grading.running import Request, grade_class

        with this_gradebook() as book:
            pattern = student or book.course.directory.student_id
            request = Request(name, pattern, force, sandboxed=not no_sandbox)
            grading = grade_class(book, request, workers, jobs, progress_bar)
    finally:
        workers.close()
    say("\n".join(overview(grading)))
    if failed := [each.student for each in grading.held if each.record.is_grader_error]:
        raise Refusal(f"The grader failed on the work of {some(failed)}, which has no score.")


@app.command()
def score(
    name: Name,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A notebook, or its folder.")],
    practice: Annotated[
        bool, typer.Option("--practice", help="Use other hidden inputs than `grade` does.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    gradescope: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write Gradescope's results.json.")
    ] = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Write plain JSON.")] = None,
    min_score: Annotated[
        float | None, typer.Option(metavar="POINTS", help="Exit with status 3 below this score.")
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade one submission, print its score, and record nothing.

    Exit status: 0 graded, 1 could not start, 3 below --min-score, 4 held, 5 grader error.
    """
    from ..engine.pool import Pool, require_grading_host

    require_grading_host()
    if not path.exists():
        raise Refusal(f"{path} does not exist.")
    if no_sandbox:
        complain(_UNCONFINED)
    with Pool() as pool:
        from ..course.assignment.loading import load_assignment
        from ..standalone.scoring import Destinations, score_submission

        with this_gradebook() as book:
            assignment = load_assignment(book, name, sandboxed=not no_sandbox, practice=practice)
        course, destinations = book.course, Destinations(junit, gradescope, json)
        status = score_submission(
            assignment, path, pool, destinations, min_score, course.directory.ignore, course.logs
        )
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
    """Settle the tests that have no score for one cause.

    They get the scores that they would have had without it. No notebook is run.
    """
    from ..course.grading import accepting
    from ..course.grading.overview import describe_changes

    with this_gradebook() as book:
        changes = accepting.accept(
            book, name, cause, None if undo else "passed" if as_passed else "fell"
        )
    for line in describe_changes(name, changes):
        say(line)
    if undo:
        say(f"Tests of {name} with this cause have no score again.")
    else:
        say(f"This holds for later submissions of {name} too, until you repeat it with --undo.")


@app.command()
def doctor() -> None:
    """Say how this machine confines students' code, and prove it."""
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
