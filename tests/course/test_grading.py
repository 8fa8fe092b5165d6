"""`mlgrader grade` in a plain nbgrader course."""

import shutil
import stat

import pytest

from tests.support import notebooks as nb
from tests.support.courses import (
    HOMEWORK,
    RIGHT,
    configure,
    generate,
    gradebook,
    grades,
    mark_by_hand,
    mlgrader,
    page,
    plain_course,
    submit,
    totals,
    write,
)


def test_a_class_is_recorded_and_only_changes_are_graded_again(plain, right, blank):
    submit(
        plain, "right", right, **{"timestamp.txt": "2027-01-01 10:00:00.5 UTC", "notes.txt": "x"}
    )
    submit(plain, "blank", blank)
    submit(plain, "broken", "{")
    run = mlgrader(plain, "grade", "hw")
    assert totals(plain) == {"right": 5, "blank": 0}
    assert "broken is held, with no score: hw.ipynb is not valid JSON" in run.out
    assert grades(plain)["blank"]["hw", "mean", "Comment"] == "No response."
    graded = plain / "autograded/right/hw"
    names = ["hw.ipynb", "notes.txt", "submission_secret.txt", "timestamp.txt"]
    assert sorted(path.name for path in graded.iterdir()) == names
    assert stat.S_IMODE((graded / "hw.ipynb").stat().st_mode) == 0o444
    assert not (plain / "autograded/broken").exists()
    with gradebook(plain) as book:
        assert str(book.find_submission("hw", "right").timestamp) == "2027-01-01 10:00:00.500000"

    submit(plain, "broken", right)
    assert "graded 1 submission in" in mlgrader(plain, "grade", "hw").out
    assert "graded 0 submissions" in mlgrader(plain, "grade", "hw/").out
    assert "graded 1 sub" in mlgrader(plain, "grade", "hw", "--force", "--student", "blank").out
    shutil.rmtree(plain / "feedback/right")
    assert "graded 0 sub" in mlgrader(plain, "grade", "hw").out
    assert "5 <span>out of 6" in page(plain, "right")
    assert totals(plain) == {"right": 5, "blank": 0, "broken": 5}


def test_marks_by_hand_reach_the_page_and_survive_a_regrade(plain, right):
    right = nb.answered(right, why="Because.")
    for student in ("same", "changed"):
        submit(plain, student, right)
    assert "2 answers to mark" in mlgrader(plain, "grade", "hw").out
    assert "Still to be marked by hand: 1" in page(plain, "same")
    for student in ("same", "changed"):
        mark_by_hand(plain, student, "why", 0.5, "Half of $x^2$ <script>")
    assert "graded 0 submissions" in mlgrader(plain, "grade", "hw").out
    assert "5.5 <span>out of 6" in page(plain, "same")
    assert "<math><msup><mi>x</mi><mn>2</mn></msup></math></span> &lt;script" in page(plain, "same")

    nb.find(right, "squares")["source"] += " + 1"
    submit(plain, "same", right)
    submit(plain, "changed", nb.answered(right, why="On second thoughts."))
    run = mlgrader(plain, "grade", "hw")
    assert "same: test_squares 3 -> 0 (a new submission)" in run.out
    assert totals(plain) == {"same": 2.5, "changed": 2.5}
    flags = {student: rows["hw", "why", "Grade"][1] for student, rows in grades(plain).items()}
    assert flags == {"same": False, "changed": True}
    assert "Half of" in page(plain, "changed")
    history = mlgrader(plain, "history", "hw", "--student", "same").out.splitlines()
    assert [line.partition("same: ")[2] for line in history] == [
        "why none -> 0.5 (marked by hand)",
        "test_squares 3 -> 0 (a new submission)",
    ]


def test_the_courses_own_settings_are_followed(tmp_path):
    write(
        tmp_path,
        {
            "policy.py": (
                "from nbgrader.plugins import BasePlugin\n"
                "class PerHour(BasePlugin):\n"
                "    def late_submission_penalty(self, student, score, seconds):\n"
                "        return seconds / 3600\n"
            )
        },
    )
    configure(
        tmp_path,
        "c.CourseDirectory.directory_structure = '{student_id}/{nbgrader_step}/{assignment_id}'",
        "c.CourseDirectory.submitted_directory = 'in'",
        f"c.CourseDirectory.db_url = 'sqlite:///{tmp_path}/gradebook.db'",
        "c.CourseDirectory.ignore = ['junk*']",
        "c.CourseDirectory.student_id_exclude = 'staff'",
        "c.ExecutePreprocessor.timeout = 1",
        "c.Autograde.exclude_overwriting = {'hw': ['mine.py']}",
        "c.AssignLatePenalties.plugin_class = 'policy.PerHour'",
        "c.ClearHiddenTests.begin_test_delimeter = 'SECRET FROM HERE'",
        "c.ClearHiddenTests.end_test_delimeter = 'SECRET TO HERE'",
    )
    scheme = (
        "Discuss.\n=== BEGIN MARK SCHEME ===\nGive a point for candour.\n=== END MARK SCHEME ==="
    )
    cells = [
        nb.code("import os, mine, ours"),
        nb.answer("spin()", "return 1"),
        nb.asserts(
            "test_mine", 4, "# SECRET FROM HERE\nassert mine.VALUE == 1234\n# SECRET TO HERE"
        ),
        nb.asserts("test_ours", 2, "assert ours.VALUE == 1 and not os.path.exists('junk.txt')"),
        nb.asserts("test_spin", 1, "spin()"),
        nb.task("discuss", 3, scheme),
    ]
    release = plain_course(tmp_path, cells, **{"mine.py": "VALUE = 1234", "ours.py": "VALUE = 1"})
    with gradebook(tmp_path) as book:
        book.update_or_create_assignment("hw", duedate="2027-01-01 12:00:00 UTC")
    files = {"hw.ipynb": nb.answered(release, spin="while True: pass"), "ours.py": "VALUE = 2"}
    files |= {"junk.txt": "", "timestamp.txt": "\ufeff2027-01-01 13:30:00 +0100\r\n"}
    write(tmp_path / "own/in/hw", {**files, "mine.py": "VALUE = 0"})
    write(tmp_path / "stock/in/hw", files)
    write(tmp_path / "staff/in/hw", files)
    mlgrader(tmp_path, "grade", "hw")
    assert totals(tmp_path) == {"own": 1.5, "stock": 5.5}
    assert grades(tmp_path)["own"]["hw", "discuss", "Grade"] == (None, True)
    feedback = (tmp_path / "own/feedback/hw/hw.html").read_text()
    assert "more than 1 s of CPU time" in feedback
    assert "1234" not in feedback
    assert "candour" not in feedback


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("c.Autograde.autograde_preprocessors = ['my.Step']", "Autograde.autograde_preprocessors"),
        ("c.Autograde.post_convert_hook = print", "Autograde.post_convert_hook"),
        ("c.Execute.timeout_func = len", "Execute.timeout_func"),
        ("c.Execute.kernel_name = 'ir'", "Execute.kernel_name"),
        ("c.OverwriteCells.enabled = False", "OverwriteCells.enabled"),
        ("c.MLGrader.memory = 1", "no setting c.MLGrader.memory"),
        ("c.MLGrader.late_penalty_per_day = 10", "late_penalty_per_day"),
        ("c.MLGrader.due = {'hw': '2027-02-01 10:00'}", "needs a time zone"),
        ("c.MLGrader.due = {'hw': '01/02/2027 10:00 UTC'}", "either way round"),
        ("c.MLGrader.due = {'hw': '2027-02-01 10:00 Mars/Olympus'}", "no time zone Mars/Olympus"),
        ("c.MLGrader.due = {'hw': '10:00 UTC'}", "needs a year"),
        ("c.MLGrader.due = {'homework': '2027-02-01 UTC'}", "homework"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused_by_name(plain, right, line, named):
    submit(plain, "one", right)
    configure(plain, line)
    error = mlgrader(plain, "grade", "hw", status=1).err
    assert named in error
    assert error.count("\n") == 1
    assert totals(plain) == {}


def test_data_elsewhere_is_nobodys_zero_and_can_be_made_readable(tmp_path):
    write(tmp_path, {"data/value": "7"})
    test = nb.asserts(
        "test_value", 1, f"assert one() == int(open('{tmp_path}/data/value').read()) - 6"
    )
    course = tmp_path / "course"
    submit(
        course,
        "one",
        nb.answered(plain_course(course, [nb.answer("one()", "return 1"), test]), one="return 1"),
    )
    out = mlgrader(course, "grade", "hw").out
    assert "your own solution fails this test too" in out
    assert f"mlgrader accept hw path:{tmp_path}/data" in out
    assert grades(course)["one"]["hw", "test_value", "Grade"] == (None, True)
    configure(course, f"c.MLGrader.readable = ['{tmp_path}']")
    mlgrader(course, "grade", "hw")
    assert grades(course)["one"]["hw", "test_value", "Grade"] == (1, False)
    assert "The sandbox holds" in mlgrader(course, "doctor").out
    configure(course, "c.MLGrader.readable = ['source/hw']")
    assert "is private" in mlgrader(course, "grade", "hw", status=1).err


def test_other_refusals(plain, right, tmp_path):
    assert "no gradebook" in mlgrader(tmp_path, "grade", "hw", status=1).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["course"]
    assert "It has: hw" in mlgrader(plain, "grade", "hv", status=1).err
    assert "nothing to grade" in mlgrader(plain, "grade", "hw", status=1).err
    kernel = {"display_name": "R", "language": "R", "name": "ir"}
    generate(plain, "r", {"r.ipynb": nb.notebook([nb.asserts("t", 1, "stop()")], kernel)})
    assert "the kernel ir" in mlgrader(plain, "grade", "r", status=1).err
    generate(plain, "hw", {"hw.ipynb": nb.notebook([nb.code("import gone as np"), *HOMEWORK[2:]])})
    submit(plain, "one", right)
    assert "No module named 'gone'" in mlgrader(plain, "grade", "hw", status=1).err
    assert totals(plain) == {}


def test_the_late_penalty_is_never_stale(plain, blank):
    times = {
        "early": "02-01 22:59",
        "grace": "02-01 23:10",
        "day": "02-01 23:20",
        "days": "02-04 10:00",
    }
    for student, time in times.items():
        document = nb.answered(blank, **RIGHT, why="Because.")
        submit(plain, student, document, **{"timestamp.txt": f"2027-{time}:00 UTC"})
    configure(
        plain, "c.MLGrader.timezone = 'Europe/Paris'", "c.MLGrader.due = {'hw': '2027-02-01'}"
    )
    configure(plain, "c.MLGrader.late_penalty_per_day = 0.25", "c.MLGrader.grace_minutes = 15")
    mlgrader(plain, "grade", "hw")
    assert totals(plain) == {"early": 5, "grace": 5, "day": 3.5, "days": 0.5}
    assert "Late penalty" in page(plain, "day")
    configure(plain, "c.MLGrader.extensions = {'hw': {'day': 1, 'days': '3 Feb 2027 12:00'}}")
    assert "graded 0 submissions" in mlgrader(plain, "grade", "hw").out
    assert totals(plain) == {"early": 5, "grace": 5, "day": 5, "days": 3.5}
    assert "Late penalty" not in page(plain, "day")
    configure(plain, "c.MLGrader.extensions = {}", "c.MLGrader.late_penalty_per_day = 1")
    mark_by_hand(plain, "day", "why", 1)
    assert "late penalty 0 -> 6" in mlgrader(plain, "grade", "hw").out
    assert totals(plain) == {"early": 5, "grace": 5, "day": 0, "days": 0}


def test_an_import_that_is_the_answer_is_not_supplied(tmp_path):
    stub = nb.answer("unused()", "pass")
    stub["source"] = "### BEGIN SOLUTION\nimport math as m\n### END SOLUTION"
    blank = plain_course(
        tmp_path, [stub, nb.asserts("test_import", 1, "assert m.__name__ == 'math'")]
    )
    submit(tmp_path, "blank", blank)
    for student, module in {"right": "math", "wrong": "cmath"}.items():
        nb.find(blank, "unused")["source"] = f"import {module} as m"
        submit(tmp_path, student, blank)
    mlgrader(tmp_path, "grade", "hw")
    assert totals(tmp_path) == {"blank": 0, "right": 1, "wrong": 0}


def test_each_test_that_the_solution_fails_has_its_own_cause(tmp_path):
    tests = [
        nb.asserts(f"test_{word}", 1, f"assert one() == 2, '{word}'")
        for word in ("first", "second")
    ]
    blank = plain_course(tmp_path, [nb.answer("one()", "return 1"), *tests])
    submit(tmp_path, "a", nb.answered(blank, one="return 1"))
    assert "AssertionError: second" in mlgrader(tmp_path, "grade", "hw").out


def test_a_line_removed_from_a_locked_cell_does_not_return_as_an_addition(tmp_path):
    def cells(*lines):
        data = nb.given("data", "\n".join(["data = [2, 1]", *lines]))
        return [data, nb.asserts("test", 1, "assert data == [2, 1]")]

    submit(tmp_path, "early", plain_course(tmp_path, cells("data.sort()")))
    late = plain_course(tmp_path, cells())
    nb.find(late, "data")["source"] += "\ndata.sort()"
    submit(tmp_path, "added", late)
    mlgrader(tmp_path, "grade", "hw")
    assert totals(tmp_path) == {"early": 1, "added": 0}
