"""nbgrader's buttons and commands, in a course that has mlgrader behind them."""

import shutil

import pytest
from nbgrader.exchange import ExchangeFactory

from autograder.course.layout import Course
from autograder.course.stock.lines import CONFIG_LINES
from tests.support import notebooks as nb
from tests.support import views
from tests.support.courses import (
    RIGHT,
    configure,
    edit,
    generate,
    gradebook,
    grades,
    mark_by_hand,
    mlgrader,
    page,
    snapshot,
    submit,
    totals,
    write,
)
from tests.support.views import press

pytestmark = pytest.mark.usefixtures("warm")
HIDDEN = "15.375"


@pytest.fixture
def course(plain):
    views.behind_nbgrader(plain)
    return plain


def add_cell(notebook, cell):
    document = nb.load(notebook)
    document["cells"].append({**cell, "id": "added"})
    notebook.write_bytes(nb.dump(document))


def test_autograde_grades_a_renamed_notebook(course, right):
    write(course, {"submitted/ann/hw/hw (1).ipynb": right})
    assert "graded 1 submission" in press(course, "autograde", "hw", "ann")
    assert views.agreed(course) == {"ann": 5}
    assert (course / "autograded/ann/hw/hw.ipynb").exists()


def test_autograde_gives_the_reason_for_a_hold_and_no_zero(course, right):
    submit(course, "ann", right)
    submit(course, "bob", "{")
    press(course, "autograde", "hw", "ann")
    submit(course, "ann", right, **{"hw copy.ipynb": nb.answered(right, why="Or this.")})
    for student, reason in {"ann": "either could be the answer", "bob": "not valid JSON"}.items():
        log = press(course, "autograde", "hw", student, succeeds=False)
        assert reason in log and "Traceback" not in log
    assert views.agreed(course) == {"ann": None, "bob": None}
    assert (course / "autograded/ann/hw/hw.ipynb").exists()
    assert "not valid JSON" in views.stock_csv_rows(course)["bob"]["status"]


def test_autograde_keeps_marks_settled(course, right):
    submit(course, "ann", nb.answered(right, why="Because."))
    press(course, "autograde", "hw", "ann")
    mark_by_hand(course, "ann", "why", 1)
    press(course, "autograde", "hw", "ann")
    assert views.agreed(course) == {"ann": 6}


@pytest.fixture
def hand_in(course, tmp_path):
    """Submit through the exchange. Gives a function that fetches that student's page."""
    desk = tmp_path / "desk"
    desk.mkdir()
    views.with_exchange(desk, f"c.Exchange.cache = {str(desk / 'cache')!r}")
    configure(desk, f"c.Exchange.assignment_dir = {str(desk)!r}")
    press(course, "release_assignment", "hw")

    def act(action):
        own = Course.open(desk)
        own.directory.assignment_id = "hw"
        api = views.formgrader(desk)
        options = {"coursedir": own.directory, "authenticator": api.authenticator}
        getattr(ExchangeFactory(config=own.config), action)(**options).start()

    def hand_in(name, document):
        write(desk / "hw", {name: document})
        act("Submit")
        press(course, "collect", "hw")
        [student] = (path.name for path in (course / "submitted").iterdir())

        def fetch():
            act("FetchFeedback")
            return max(desk.glob("hw/feedback/*/*.html")).read_text()

        return student, fetch

    return hand_in


@pytest.mark.parametrize("name", ["hw.ipynb", "My Homework.ipynb"])
def test_released_feedback_has_the_latest_marks_under_any_name(course, hand_in, blank, name):
    student, fetch = hand_in(name, nb.answered(blank, mean="return 3 + (len(x) == 1)", why="So."))
    press(course, "autograde", "hw", student)
    assert "has answers to mark" in press(course, "generate_feedback", "hw")
    assert HIDDEN not in page(course, student) and "a hidden test failed" in page(course, student)
    mark_by_hand(course, student, "why", 0.5, "Say more.")
    press(course, "release_feedback", "hw")
    assert views.on_page(fetch()) == 0.5 and "Say more." in fetch()


def test_a_student_whose_new_attempt_is_held_is_told_so(course, hand_in, right):
    student, fetch = hand_in("hw.ipynb", right)
    mlgrader(course, "grade", "hw")
    hand_in("hw.ipynb", "{")
    mlgrader(course, "grade", "hw")
    press(course, "release_feedback", "hw", student)
    assert "not a zero" in fetch()


def test_release_sends_out_nothing_that_mlgrader_did_not_draw(course, right, tmp_path):
    submit(course, "ann", right, **{"submission_secret.txt": b"\xff\xfe"})
    submit(course, "bob", right)
    mlgrader(course, "grade", "hw", "--student", "ann")
    for student in ("ann", "bob", "gone"):
        stamps = {"timestamp.txt": "", "submission_secret.txt": student}
        write(course / "feedback" / student / "hw", {"hw.html": HIDDEN, "x.html": HIDDEN, **stamps})
    assert "bob: not graded yet" in press(course, "release_feedback", "hw")
    [released] = (tmp_path / "exchange/course/feedback").iterdir()
    assert views.on_page(released.read_text()) == 5


def test_a_failed_generate_leaves_the_release(course, right):
    submit(course, "ann", right)
    mlgrader(course, "grade", "hw")
    before = snapshot(course / "release")
    add_cell(course / "source/hw/hw.ipynb", nb.written("more", 1, "A second model answer."))
    log = press(course, "generate_assignment", "hw", succeeds=False)
    assert (
        "Cannot add or remove cells" in log
        and "left as they were" in log
        and "Traceback" not in log
    )
    assert snapshot(course / "release") == before
    mlgrader(course, "grade", "hw", "--force")
    assert "model answer" not in page(course, "ann")


def test_without_our_lines_a_failed_generate_leads_to_a_refusal(plain, right):
    views.with_exchange(plain)
    submit(plain, "ann", right)
    mlgrader(plain, "grade", "hw")
    original = (plain / "source/hw/hw.ipynb").read_bytes()
    add_cell(plain / "source/hw/hw.ipynb", nb.written("more", 1, "A second model answer."))
    press(plain, "generate_assignment", "hw", succeeds=False)
    assert "the cell more in its source" in mlgrader(plain, "grade", "hw", status=1).err
    write(plain, {"source/hw/hw.ipynb": original})
    assert "graded 0 submissions" in mlgrader(plain, "grade", "hw").out
    assert "model answer" not in page(plain, "ann")


def test_generate_refuses_an_edit_to_a_built_source(built, solved):
    name = "least_squares"
    views.with_exchange(built)
    before = snapshot(built / "release")
    press(built, "generate_assignment", name)
    assert snapshot(built / "release").keys() == before.keys()
    with gradebook(built) as book:
        assert "grade-with-mlgrader" in book.find_notebook(name, name).kernelspec
    hidden = "\\n### BEGIN HIDDEN TESTS\\nassert False\\n### END HIDDEN TESTS"
    edit(
        built / f"source/{name}/{name}.ipynb",
        'check(\\"fit_ridge\\")',
        f'check(\\"fit_ridge\\"){hidden}',
    )
    before = snapshot(built / "release")
    assert "changed by hand" in press(built, "generate_assignment", name, succeeds=False)
    assert snapshot(built / "release") == before

    write(built, {"nbgrader_config.py": "c = get_config()\n"})
    views.with_exchange(built, *views.OLD_LINES)
    press(built, "generate_assignment", name)
    submit(built, "ann", solved, name)
    assert "would never run" in mlgrader(built, "grade", name, status=1).err


def test_the_lines_of_the_first_version_still_grade(plain, right, blank):
    views.with_exchange(plain, *views.OLD_LINES)
    submit(plain, "ann", right)
    write(plain, {"submitted/bob/hw/renamed.ipynb": nb.answered(blank, mean=RIGHT["mean"])})
    press(plain, "autograde", "hw", "*")
    assert totals(plain) == {"ann": 5, "bob": 2}
    before = grades(plain), snapshot(plain / "autograded"), snapshot(plain / "feedback")
    assert "graded 0 submissions" in mlgrader(plain, "grade", "hw").out
    assert (grades(plain), snapshot(plain / "autograded"), snapshot(plain / "feedback")) == before


def test_an_older_course_is_told_which_lines_it_lacks(plain, built_template, right):
    submit(plain, "ann", right)
    assert not mlgrader(plain, "grade", "hw").err
    assert not mlgrader(built_template, "history", "least_squares").err
    views.with_exchange(
        plain, *views.OLD_LINES, "c.ExportApp.plugin_class = 'nbgrader.plugins.CsvExportPlugin'"
    )
    said = mlgrader(plain, "history", "hw").err.splitlines()
    assert "nbgrader_config.py" in said[0]
    lines = [line.strip() for line in said[1:]]
    assert lines == [line for line in CONFIG_LINES.values() if "ExportApp" not in line]
    configure(plain, *lines)
    assert not mlgrader(plain, "history", "hw").err
    shutil.rmtree(plain / "feedback")
    press(plain, "autograde", "hw", "ann")
    press(plain, "generate_assignment", "hw")
    press(plain, "generate_feedback", "hw")
    assert views.on_page(page(plain, "ann")) == 5


def test_nbgraders_export_quotes_names_and_keeps_its_zero_for_no_work(course, right):
    with gradebook(course) as book:
        book.add_student("ann", last_name='Smith, "Jr."')
        book.add_student("absent", last_name="=1+1")
    submit(course, "ann", right)
    submit(course, "new", right)
    mlgrader(course, "grade", "hw", "--student", "ann")
    rows = views.stock_csv_rows(course)
    shown = {s: (row["last_name"], row["score"], row["max_score"]) for s, row in rows.items()}
    assert shown == {
        "absent": ("'=1+1", "0.0", "6.0"),
        "ann": ('Smith, "Jr."', "5.0", "6.0"),
        "new": ("", "", "6.0"),
    }


@pytest.mark.parametrize("is_graded", [False, True])
def test_a_generate_that_fails_on_its_second_notebook_leaves_the_first_ones_tests(
    tmp_path, is_graded
):
    def source(name, points):
        cells = [
            nb.answer("one()", "return 1"),
            nb.asserts("test", points, "one()"),
            nb.written(name, 1),
        ]
        return nb.notebook(cells)

    course = tmp_path / "course"
    generate(course, "hw", {"a.ipynb": source("why", 1), "b.ipynb": source("how", 1)})
    views.behind_nbgrader(course)
    work = nb.answered(nb.load(course / "release/hw/a.ipynb"), one="return 1", why="Because.")
    write(course, {"submitted/ann/hw/a.ipynb": work})
    if is_graded:
        mlgrader(course, "grade", "hw")
    broken = nb.notebook([nb.asserts("test", 1, "### BEGIN HIDDEN TESTS")])
    write(
        course / "source/hw",
        {"a.ipynb": source("why" if is_graded else "reason", 7), "b.ipynb": broken},
    )
    press(course, "generate_assignment", "hw", succeeds=False)
    mlgrader(course, "grade", "hw")
    row = views.csv_rows(course)["ann"]
    assert (row["a/test"], row["a/why"], row["total"]) == ("1", "", "")
