"""The commands around grading: collect, report, history, export, and a demo of them all."""

from __future__ import annotations

import shutil
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import Refusal
from ..reports.text import count, one_line, some
from .console import Name, Names, app, changing, complain, say, short, this_course


class Target(str, Enum):
    csv = "csv"
    canvas = "canvas"
    moodle = "moodle"
    feedback = "feedback"


@app.command()
def collect(name: Name, archive: Annotated[Path, typer.Argument(metavar="ARCHIVE")]) -> None:
    """Unpack a Canvas, Moodle or Blackboard download into submitted/."""
    from ..course.lms import collecting

    course = this_course()
    with changing(course) as book:
        found = collecting.collect(course, book, name, archive)
    say(
        f"{found.lms.title()}: {len(found.new)} new, {len(found.updated)} resubmitted, "
        f"{len(found.unchanged)} unchanged. Every attempt is in collected/{name}/."
    )
    if found.late:
        say(f"Marked late: {some(found.late)}.")
    if found.lms == "blackboard" and not course.settings.timezone:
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
    """Write the class report."""
    from ..course.lms.standing import settled
    from ..course.reporting import write_report

    course = this_course()
    with changing(course) as book:
        recorder = settled(course, book, name)
        if not recorder.records:
            raise Refusal(f"Nothing of {name} is graded yet. Run `mlgrader grade {name}`.")
        say(f"Wrote {short(write_report(course, recorder))}.")


@app.command()
def history(
    name: Name,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Only this student.")] = None,
) -> None:
    """List each change to a score since it was first given, and its reason."""
    from ..course.lms.standing import settled
    from ..course.records import read_changes

    course = this_course()
    with changing(course) as book:
        settled(course, book, name)
        with book.engine.begin() as connection:
            changes = [c for c in read_changes(connection, name) if student in (None, c[1].student)]
    for time, change in changes:
        say(one_line(f"{time:%Y-%m-%d %H:%M} UTC {change.student}: {change}"))
    if not changes:
        say("No score has changed since it was first given.")


@app.command()
def export(
    names: Names = None,
    to: Annotated[Target, typer.Option(help="What to write.")] = Target.csv,
    download: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="F", help="The Canvas gradebook or Moodle worksheet to fill."
        ),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The assignment's title in Canvas.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="F", help="Where to write. By default, in uploads/.")
    ] = None,
) -> None:
    """Write grades, or the feedback pages, for upload."""
    from ..course.lms import exporting
    from ..course.lms.standing import settled, standings

    course = this_course()
    with changing(course) as book:
        chosen = names or sorted(
            each.name
            for each in book.assignments
            if each.num_submissions or course.students(each.name)
        )
        if not chosen:
            raise Refusal("No assignment has submissions yet.")
        if len(chosen) > 1 and (column or to in (Target.moodle, Target.feedback)):
            raise Refusal(f"That is for one assignment at a time. Name one of {', '.join(chosen)}.")
        everything = [standings(course, book, settled(course, book, name)) for name in chosen]
    if to is Target.canvas:
        result = exporting.canvas_csv(everything, download, column)
    elif to is Target.moodle and download:
        result = exporting.moodle_csv(everything[0], download)
    elif to is Target.moodle:
        raise Refusal(
            "Download the assignment's grading worksheet from Moodle, and give it as --from."
        )
    elif download:
        raise Refusal("--from goes with --to canvas or --to moodle.")
    elif to is Target.feedback:
        result = exporting.feedback_zip(course, everything[0])
    else:
        result = exporting.plain_csv(everything)
    file = {Target.csv: "grades.csv", Target.feedback: "feedback.zip"}.get(to, f"{to.value}.csv")
    output = output or course.root / "uploads" / "-".join([*(names or []), file])
    if download and output.exists() and output.samefile(download):
        raise Refusal(f"{output} is the download itself. Choose another --output.")
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(result.content)
    for warning in result.warnings:
        complain(warning)
    say(f"Wrote {short(output)}, with {count(result.written, 'final grade')}.")


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo")) -> None:
    """Make a course and a simulated class, and grade it."""
    from ..course.building import build
    from ..course.demo import NAME, simulate_class
    from ..course.reporting import write_report
    from ..course.scaffolding import init_course
    from ..engine.pool import Pool, require_grading_host, usable_cores
    from .grading import grade_course

    require_grading_host()
    mark = folder / ".mlgrader" / "demo"
    if mark.exists():
        # Only what the demo itself made, in case it has since become someone's course.
        if _stamp(folder) != mark.read_text():
            raise Refusal(f"{folder} has changed since the demo made it. Name another folder.")
        shutil.rmtree(folder)
    course = init_course(folder, only=[NAME])
    with changing(course, create=True) as book:
        build(course, book, course.authored([NAME])[0])
    plans = simulate_class(course)
    say(f"Made {folder}, with {len(plans)} simulated students: right, mistaken, blank, hanging.")
    with Pool(warm=usable_cores()) as pool:
        recorder = grade_course(course, NAME, pool, usable_cores(), sandboxed=_has_sandbox())
    with course.locked():
        say(f"Class report: {short(write_report(course, recorder))}")
    mark.write_text(_stamp(folder))
    scores = {student: sheets[NAME].score for student, sheets in recorder.sheets.items()}
    if wrong := [plan.student for plan in plans if scores.get(plan.student) != plan.score]:
        raise Refusal(f"{some(wrong)} did not get the score that they were built to get.")
    say(f"All {len(plans)} got the result that they were built to get.")


def _stamp(folder: Path) -> str:
    from ..course.loading import read_folder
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
