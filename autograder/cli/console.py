"""What all commands share."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..reports.text import one_line, printable

if TYPE_CHECKING:
    from ..course.layout import Course

app = typer.Typer(
    help="Write, release and grade a machine-learning course's assignments.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _name(text: str) -> str:
    # Completing a folder's name in the shell adds a slash.
    return text.rstrip("/" + os.sep)


Name = Annotated[str, typer.Argument(metavar="NAME", help="The assignment.", parser=_name)]
Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME]...", help="The assignments. All by default.", parser=_name),
]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run the code unconfined, with all of your own access.")
]


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def complain(text: str) -> None:
    print(f"mlgrader: {one_line(text)}", file=sys.stderr, flush=True)


def short(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def this_course() -> Course:
    from ..course.layout import Course

    return Course.open(Path.cwd())


@contextlib.contextmanager
def changing(course: Course, *, create: bool = False) -> Iterator[Any]:
    """The course's gradebook, with other mlgrader commands kept out."""
    from ..course.gradebook import open_gradebook, require_gradebook

    if not create:
        require_gradebook(course)
    with (
        course.locked(lambda: complain("Waiting for another mlgrader command in this course.")),
        open_gradebook(course, create=create) as book,
    ):
        yield book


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
