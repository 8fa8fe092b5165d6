from dataclasses import replace

import pytest

from tests.support.engine import grader_of, load


@pytest.fixture(scope="module")
def grade(plain_template):
    """Grades the plain homework, with 1 s of CPU time for a cell."""
    with grader_of(replace(load(plain_template, "hw"), cell_seconds=1)) as grade:
        yield grade
