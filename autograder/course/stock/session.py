"""What every command behind nbgrader starts from."""

from __future__ import annotations

import contextlib
import fnmatch
from collections.abc import Iterator

from nbgrader.coursedir import CourseDirectory
from traitlets.config import LoggingConfigurable

from ...crashes import with_log
from ...errors import Refusal
from ...reports.text import one_line
from ..gradebook.cells import assignment_names
from ..gradebook.database import Gradebook
from ..layout import Course


@contextlib.contextmanager
def behind(
    caller: LoggingConfigurable, directory: CourseDirectory, failure: type[BaseException]
) -> Iterator[Course]:
    """The course, with our messages in nbgrader's log. A refusal ends as `failure`."""
    course = None
    try:
        course = Course(caller.config, directory)
        course.notify = lambda message: caller.log.warning("%s", one_line(message))
        yield course
    except (Refusal, OSError) as error:
        reason = one_line(with_log(error, course.logs if course else None))
        caller.log.error("%s", reason)
        # An exit's message would be printed a second time.
        raise (SystemExit(1) if failure is SystemExit else failure(reason)) from None


def chosen_assignments(book: Gradebook) -> list[str]:
    """nbgrader takes a pattern. One that matches nothing is kept, to be refused by name."""
    pattern = book.course.directory.assignment_id
    with book.reading() as connection:
        names = assignment_names(connection)
    matching = [name for name in fnmatch.filter(names, pattern) if book.course.students(name)]
    return [pattern] if pattern in names or not matching else matching
