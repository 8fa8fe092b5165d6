"""What all commands share."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..reports.text import one_line, printable

if TYPE_CHECKING:
    from ..course.gradebook.database import Gradebook
    from ..course.layout import Course

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib import metadata

        say(f"mlgrader {metadata.version('mlgrader')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Show the version and exit.", is_eager=True, callback=_show_version
        ),
    ] = False,
) -> None:
    """Write, release and grade a machine-learning course's assignments.

    Run the commands in the course's folder. `mlgrader demo` shows a whole class.
    """


def _name(text: str) -> str:
    # Completing a folder's name in the shell adds a slash.
    return text.rstrip("/" + os.sep)


Name = Annotated[str, typer.Argument(metavar="NAME", help="The assignment's name.", parser=_name)]
Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="NAME", help="The assignments' names. All by default.", parser=_name),
]
Student = Annotated[str | None, typer.Option(metavar="ID", help="Only this student.")]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run the code unconfined, with all of your own access.")
]


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def complain(text: str) -> None:
    print(f"mlgrader: {one_line(text)}", file=sys.stderr, flush=True)


def this_course() -> Course:
    from ..course.layout import Course
    from ..course.stock.lines import missing_lines

    course = Course.open(Path.cwd())
    course.notify = complain
    if lines := missing_lines(course):
        complain(
            "nbgrader's commands and buttons can show hidden tests or give a wrong score in this "
            "course. Add these lines to nbgrader_config.py, and restart the formgrader:"
        )
        print(*(f"    {line}" for line in lines), sep="\n", file=sys.stderr, flush=True)
    return course


def this_gradebook() -> contextlib.AbstractContextManager[Gradebook]:
    from ..course.gradebook.database import open_gradebook

    return open_gradebook(this_course())


@contextlib.contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich import console, progress

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=total)
        yield lambda: bar.advance(task)
