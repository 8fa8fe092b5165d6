"""init --empty and init --from."""

import pytest

from autograder.course.layout import Course
from autograder.course.stock.lines import CONFIG_LINES
from tests.support.courses import configure, mlgrader, snapshot, write

CONFIG = """\
import own_limits
c = get_config()
c.CourseDirectory.course_id = "ml"
c.CourseDirectory.root = {root!r}
c.Execute.timeout = own_limits.SECONDS
c.MLGrader.readable = ["shared"]
c.MLGrader.due = {{
    "hw": "2026-02-01 23:59",
}}
# c.MLGrader.extensions = {{
#     "hw": {{"cat": 3}},
# }}

LATE = {{"ann": 2}}
# An extension is a number of days, or a new due date.
# c.MLGrader.extensions = {{"least_squares": {{"student_id": 2}}}}
# Dan is in hospital.
c.MLGrader.extensions = {{"hw": LATE}}
for student in []:
    c.MLGrader.extensions["hw"]["bob"] = 1
"""


def test_an_empty_course_takes_a_first_assignment(tmp_path):
    assert "with no assignments" in mlgrader(tmp_path, "init", "ml", "--empty").out
    course = tmp_path / "ml"
    assert "mlgrader new NAME" in mlgrader(course, "build", status=1).err
    mlgrader(course, "new", "week")
    assert "Built release/week" in mlgrader(course, "build").out


def test_a_new_year_has_the_material_and_nothing_of_the_students(plain, tmp_path):
    configure(plain)
    mlgrader(plain, "new", "week")
    mlgrader(plain, "build", "week")
    write(
        plain,
        {
            "nbgrader_config.py": CONFIG.format(root=str(plain)),
            "own_limits.py": "SECONDS = 7",
            "shared/big.csv": "1",
            "roster.csv": "ann",
            "submitted/ann/hw/hw.ipynb": "{}",
            "assignments/week/private/labels.csv": "1",
        },
    )
    (plain / "assignments/week/big.csv").symlink_to(plain / "shared/big.csv")
    before = snapshot(plain)
    run = mlgrader(tmp_path, "init", "ml", "--from", plain)
    new = Course.open(tmp_path / "ml")
    assert "with week, hw." in run.out
    assert "Not copied: editions, gradebook.db, release, roster.csv, uploads." in run.out
    assert snapshot(plain) == before
    assert (new.root, new.directory.course_id) == (tmp_path / "ml", "ml_2")
    assert (new.config.Execute.timeout, new.settings.due, new.settings.extensions) == (7, {}, {})
    assert new.seed() != Course.open(plain).seed()
    assert [path.name for path in (new.root / "source").iterdir()] == ["hw"]
    assert not any((new.root / "submitted").iterdir())
    assert (new.root / "assignments/week/private/labels.csv").exists()
    assert (new.root / "assignments/week/big.csv").resolve() == new.root / "shared/big.csv"
    config = (new.root / "nbgrader_config.py").read_text()
    assert all(config.count(line) == 1 for line in CONFIG_LINES.values())
    assert "2026-02-01" in config and "ann" not in config and "bob" not in config
    assert "cat" not in config and "Dan" not in config and "student_id" in config


@pytest.mark.parametrize(
    "line",
    ['c.MLGrader.update(due={"hw": "2026-02-01"})', 'c.CourseDirectory.release_directory = "{}"'],
)
def test_a_setting_that_would_outlast_the_year_is_refused(plain, tmp_path, line):
    configure(plain, line.replace("{}", str(plain / "release")))
    run = mlgrader(tmp_path, "init", "ml", "--from", plain, status=1)
    assert "would still be in force" in run.err
    assert not any((tmp_path / "ml").iterdir())


def test_last_year_must_be_another_course(plain, tmp_path):
    assert "is not a course" in mlgrader(tmp_path, "init", "ml", "--from", "none", status=1).err
    assert "is inside" in mlgrader(plain, "init", "ml", "--from", ".", status=1).err
