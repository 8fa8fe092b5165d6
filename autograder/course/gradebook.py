"""Open nbgrader's gradebook, and the tables that mlgrader adds to it."""

from __future__ import annotations

import contextlib
import os
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbgrader.api import Assignment, Gradebook
from sqlalchemy import Boolean, Column, DateTime, Float, Integer, MetaData, String, Table, Text
from sqlalchemy.engine import make_url
from sqlalchemy.exc import SQLAlchemyError

from ..errors import Refusal
from .layout import Course

OUR_TABLES = MetaData()

# What was last made of each submission. `details` is JSON: see `records.Record`.
RECORDS = Table(
    "mlgrader_record",
    OUR_TABLES,
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("published", Boolean, nullable=False),
    Column("details", Text, nullable=False),
)

CHANGES = Table(
    "mlgrader_change",
    OUR_TABLES,
    Column("id", Integer, primary_key=True),
    Column("time", DateTime, nullable=False),
    Column("assignment", String(128), nullable=False),
    Column("student", String(128), nullable=False),
    Column("item", String(300), nullable=False),
    Column("old", Float),
    Column("new", Float),
    Column("reason", Text, nullable=False),
)

# See `engine.causes`.
RULINGS = Table(
    "mlgrader_ruling",
    OUR_TABLES,
    Column("assignment", String(128), nullable=False),
    Column("cause", Text, nullable=False),
    Column("ruling", String(16), nullable=False),
)


def require_gradebook(course: Course) -> None:
    url = make_url(course.directory.db_url)
    is_file = url.get_backend_name() == "sqlite" and url.database
    if is_file and not Path(url.database or "").exists():
        raise Refusal(
            f"There is no gradebook at {url.database}. Run this in the course folder, after "
            "`mlgrader build` or `nbgrader generate_assignment`."
        )


@contextlib.contextmanager
def open_gradebook(course: Course, *, create: bool = False) -> Iterator[Any]:
    if not create:
        require_gradebook(course)
    url = make_url(course.directory.db_url)
    # To start a gradebook, nbgrader runs the `alembic` that is installed beside it.
    programs = sysconfig.get_path("scripts")
    if programs not in os.get_exec_path():
        os.environ["PATH"] = os.pathsep.join([programs, *os.get_exec_path()])
    try:
        with Gradebook(
            course.directory.db_url, course.directory.course_id or "default_course"
        ) as book:
            yield book
    except (SQLAlchemyError, ImportError) as error:
        cause = str(getattr(error, "orig", None) or error).strip().splitlines()[0]
        raise Refusal(f"The gradebook {url} cannot be used: {cause}") from error


def find_assignment(book: Any, name: str) -> Any:
    assignment = book.db.query(Assignment).filter_by(name=name).one_or_none()
    if assignment is None or not assignment.notebooks:
        known = ", ".join(sorted(each.name for each in book.assignments if each.notebooks))
        raise Refusal(
            f"The gradebook has no assignment {name}. It has: {known or 'none'}. "
            f"Run `mlgrader build {name}` or `nbgrader generate_assignment {name}`."
        )
    return assignment
