"""The commands around grading: collect, report, history, export, and a demo of them all."""

from __future__ import annotations

import shutil
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import Refusal
from ..reports.text import count, one_line, short, some
from .console import Name, Names, Student, app, complain, progress_bar, say, this_gradebook


class Target(str, Enum):
    csv = "csv"
    canvas = "canvas"
    moodle = "moodle"
    feedback = "feedback"


@app.command()
def collect(
    name: Name,
    archive: Annotated[
        Path, typer.Argument(metavar="ARCHIVE", help="The zip, or its unpacked folder.")
    ],
) -> None:
    """Unpack a Canvas, Moodle or Blackboard download into submitted/."""
    from ..course.lms import collecting

    with this_gradebook() as book:
        found = collecting.collect(book, name, archive)
    say(
        f"{found.lms.title()}: {len(found.new)} new, {len(found.updated)} resubmitted, "
        f"{len(found.unchanged)} unchanged. Every attempt is in collected/{name}/."
    )
    if found.late:
        say(f"Marked late: {some(found.late)}.")
    if found.lms == "blackboard" and not book.course.settings.timezone:
        say("Blackboard's times name no zone. Set c.MLGrader.timezone and collect again.")
    if found.renamed:
        say("Renamed, because Windows or macOS cannot hold the name:")
    for line in found.renamed:
        say(f"  {one_line(line)}")
    if found.unplaced:
        say("Not placed:")
    for line in found.unplaced:
        say(f"  {one_line(line)}")
    say(f"Next: mlgrader grade {name}")


@app.command()
def report(name: Name) -> None:
    """Write a page on how the class did, and on what needs you."""
    from ..course.grading.ledger import Ledger
    from ..course.grading.reporting import write_report

    with this_gradebook() as book:
        say(f"Wrote {short(write_report(Ledger.open(book, name)))}.")


@app.command()
def history(name: Name, student: Student = None) -> None:
    """List each change to a score, with its reason."""
    from ..course.grading import reporting
    from ..course.grading.ledger import Ledger

    with this_gradebook() as book:
        lines = list(reporting.history(Ledger.open(book, name), student))
    say("\n".join(lines) or "No score has changed since it was first given.")


@app.command()
def export(
    names: Names = None,
    to: Annotated[
        Target, typer.Option(help="A table of your own, an LMS's file, or a zip of the pages.")
    ] = Target.csv,
    download: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FILE", help="The Canvas gradebook or Moodle worksheet to fill."
        ),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The assignment's title in Canvas.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write. By default, in uploads/.")
    ] = None,
) -> None:
    """Write the final grades, or the feedback pages, to a file."""
    from ..course.lms import exporting
    from ..course.lms.standing import assignments_with_work, read_standings
    from ..course.staging import write_whole

    if to is Target.moodle and not download:
        raise Refusal(
            "Download the assignment's grading worksheet from Moodle, and give it as --from."
        )
    if download and to not in (Target.canvas, Target.moodle):
        raise Refusal("--from goes with --to canvas or --to moodle.")
    with this_gradebook() as book:
        chosen = names or assignments_with_work(book)
        if not chosen:
            raise Refusal("No assignment has submissions yet.")
        if len(chosen) > 1 and (column or to in (Target.moodle, Target.feedback)):
            raise Refusal(f"That is for one assignment at a time. Name one of {', '.join(chosen)}.")
        everything = [read_standings(book, name) for name in chosen]
        if to is Target.canvas:
            result = exporting.canvas_csv(everything, download, column)
        elif to is Target.moodle and download:
            result = exporting.moodle_csv(everything[0], download)
        elif to is Target.feedback:
            result = exporting.feedback_zip(everything[0])
        else:
            result = exporting.plain_csv(everything)
    file = {Target.csv: "grades.csv", Target.feedback: "feedback.zip"}.get(to, f"{to.value}.csv")
    output = output or book.course.root / "uploads" / "-".join([*(names or []), file])
    if download and output.exists() and output.samefile(download):
        raise Refusal(f"{output} is the download itself. Choose another --output.")
    write_whole(output, result.content)
    for warning in result.warnings:
        complain(warning)
    say(f"Wrote {short(output)}, with {count(result.written, 'final grade')}.")


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make it.")] = Path("demo"),
) -> None:
    """Make a course and a simulated class, and grade it."""
    from ..course.build.building import build
    from ..course.build.demo import NAME, simulate_class
    from ..course.build.scaffolding import init_course
    from ..course.gradebook.database import open_gradebook
    from ..course.grading.overview import overview
    from ..course.grading.reporting import write_report
    from ..course.grading.running import Request, grade_class
    from ..engine.pool import Pool, require_grading_host, usable_cores

    require_grading_host()
    mark = folder / ".mlgrader" / "demo"
    if mark.exists():
        # Only what the demo itself made, in case it has since become someone's course.
        if _stamp(folder) != mark.read_text():
            raise Refusal(f"{folder} has changed since the demo made it. Name another folder.")
        shutil.rmtree(folder)
    course = init_course(folder, only=[NAME])
    with open_gradebook(course, create=True) as book:
        build(book, course.authored([NAME])[0])
        plans = simulate_class(course)
        say(
            f"Made {folder}, with {len(plans)} simulated students: right, mistaken, blank, hanging."
        )
        with Pool(warm=usable_cores()) as pool:
            request = Request(NAME, sandboxed=_has_sandbox())
            grading = grade_class(book, request, pool, usable_cores(), progress_bar)
        say("\n".join(overview(grading)))
        say(f"Class report: {short(write_report(grading.recorder.ledger))}")
    mark.write_text(_stamp(folder))
    scores = {s: each.total for s, each in grading.recorder.scores.items() if each.sheets}
    if wrong := [plan.student for plan in plans if scores.get(plan.student) != plan.score]:
        raise Refusal(f"{some(wrong)} did not get the score that they were built to get.")
    say(f"All {len(plans)} got the result that they were built to get.")


def _stamp(folder: Path) -> str:
    from ..course.assignment.files import read_folder
    from ..engine.assignment import digest_files

    return digest_files(read_folder(folder, [".mlgrader", "uploads", "reports"]))


def _has_sandbox() -> bool:
    from ..sandbox.client import ForkServer
    from ..sandbox.policy import Policy
    from ..sandbox.proof import require_proof

    try:
        with ForkServer() as server:
            server.configure(Policy())
            require_proof(server, Policy())
    except Refusal as refusal:
        say(str(refusal).partition(" To run")[0])
        say("The demo goes on without the sandbox, because its submissions are our own.")
        return False
    return True
