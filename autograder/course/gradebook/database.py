"""Open the gradebook. Reading it changes nothing, and no transaction lasts long."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from nbgrader import api, dbutil
from sqlalchemy import Connection, create_engine, delete, insert, select
from sqlalchemy.exc import SQLAlchemyError

from ...errors import Refusal
from ..layout import Course
from ..staging import Staging, carry_out
from .tables import MOVES, OUR_TABLES, exists

_BUSY_SECONDS = 60


class Gradebook:
    def __init__(self, course: Course) -> None:
        self.course = course
        self._is_sqlite = course.gradebook_url.get_backend_name() == "sqlite"
        options = {"timeout": _BUSY_SECONDS} if self._is_sqlite else {}
        self._engine = create_engine(course.gradebook_url, connect_args=options)
        self._has_our_tables = False

    def close(self) -> None:
        self._engine.dispose()

    @contextlib.contextmanager
    def reading(self) -> Iterator[Connection]:
        """All that is read inside is from one moment."""
        with self._engine.connect() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, inside `locked`. The formgrader waits for it, for 5 s at most."""
        with self._engine.begin() as connection:
            if self._is_sqlite:
                # Before reading, so that no mark can be saved between our read and our write.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Take the course's lock, and finish what a command that was cut short left undone."""
        with self.course.locked():
            if not self._has_our_tables:
                with self.writing() as connection:
                    OUR_TABLES.create_all(connection)
                self._has_our_tables = True
            self._finish_moves()
            yield

    @contextlib.contextmanager
    def writing_and_publishing(self, staging: Staging, assignment: str) -> Iterator[Connection]:
        """A transaction that also publishes `staging`: both happen, or neither does."""
        with self.writing() as connection:
            yield connection
            for move in staging.moves:
                staged, destination = map(self._from_root, move)
                row = {"assignment": assignment, "staged": staged, "destination": destination}
                connection.execute(insert(MOVES), row)
            staging.is_promised = True
        self._finish_moves()

    def require_finished(self, assignment: str) -> None:
        with self.reading() as connection:
            waiting = select(MOVES).filter_by(assignment=assignment)
            if exists(connection, MOVES) and connection.execute(waiting).first():
                raise Refusal(
                    f"A build or a collection of {assignment} has not finished. If it was cut "
                    f"short, `mlgrader grade {assignment}` finishes it."
                )

    def _from_root(self, path: Path) -> str:
        """Relative, so that a copy of the course never moves files in the original."""
        for root in (self.course.root, Path(os.path.abspath(self.course.directory.root))):
            if path.is_relative_to(root):
                return path.relative_to(root).as_posix()
        return str(path)

    def _finish_moves(self) -> None:
        with self.reading() as connection:
            rows = connection.execute(select(MOVES).order_by(MOVES.c.id)).all()
        if rows:
            root = self.course.root
            carry_out((root / row.staged, root / row.destination) for row in rows)
            with self.writing() as connection:
                connection.execute(delete(MOVES))


def course_id(course: Course) -> str:
    return str(course.directory.course_id or "default_course")


@contextlib.contextmanager
def open_gradebook(course: Course, *, create: bool = False) -> Iterator[Gradebook]:
    url = course.gradebook_url
    is_file = url.get_backend_name() == "sqlite" and url.database
    if not create and is_file and not Path(url.database or "").exists():
        raise Refusal(
            f"There is no gradebook at {url.database}. Run this in the course folder, after "
            "`mlgrader build` or `nbgrader generate_assignment`."
        )
    try:
        if create:
            _create(course)
        with contextlib.closing(Gradebook(course)) as book:
            yield book
    except (SQLAlchemyError, ImportError) as error:
        cause = str(getattr(error, "orig", None) or error).strip().splitlines()[0]
        raise Refusal(f"The gradebook {url} cannot be used: {cause}") from error


def _create(course: Course) -> None:
    from alembic.script import ScriptDirectory

    def version() -> str:
        return str(ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head())

    # nbgrader would start `alembic` to learn this, which takes seconds and needs it on the PATH.
    theirs, api.get_alembic_version = api.get_alembic_version, version
    try:
        with course.locked():
            api.Gradebook(course.gradebook_url, course_id(course)).close()
    finally:
        api.get_alembic_version = theirs
