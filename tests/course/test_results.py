"""One stored result: every view agrees, pages are redrawn, and reading writes nothing."""

import errno
import os
import re
import shutil
import sqlite3
import threading
from pathlib import Path

import pytest

from autograder.course import staging
from autograder.course.gradebook.database import open_gradebook
from autograder.course.grading.ledger import Ledger
from autograder.course.grading.running import Request, grade_class
from autograder.course.layout import Course
from autograder.engine.pool import Pool
from autograder.errors import GraderError
from tests.support import notebooks as nb
from tests.support import views
from tests.support.courses import (
    RIGHT,
    configure,
    generate,
    gradebook,
    grades,
    mark_by_hand,
    mlgrader,
    page,
    plain_course,
    snapshot,
    submit,
    totals,
    write,
)

pytestmark = pytest.mark.usefixtures("warm")
HIDDEN = "15.375"


@pytest.fixture
def course(plain, blank):
    """ann is right, and bob's squares are wrong. Both are marked."""
    views.behind_nbgrader(plain)
    for student, squares in {"ann": "return x * x", "bob": "return x + x"}.items():
        document = nb.answered(blank, mean=RIGHT["mean"], squares=squares, why="Because.")
        submit(plain, student, document, **{"timestamp.txt": "2027-02-01 10:00:00 UTC"})
    mlgrader(plain, "grade", "hw")
    for student in ("ann", "bob"):
        mark_by_hand(plain, student, "why", 1)
    mlgrader(plain, "grade", "hw")
    return plain


def test_late_overridden_and_extra_credit_work_agrees_and_is_labelled(course):
    configure(course, "c.MLGrader.due = {'hw': '2027-01-31 07:00 UTC'}")
    configure(course, "c.MLGrader.late_penalty_per_day = 0.25")
    configure(course, "c.MLGrader.extensions = {'hw': {'bob': 2}}")
    mark_by_hand(course, "bob", "test_squares", 3)
    mark_by_hand(course, "bob", "test_mean", None, extra=1.5)
    with gradebook(course) as book:
        book.find_comment("squares", "hw", "hw", "bob").manual_comment = "A near miss."
        book.db.commit()
    assert views.in_formgrader(course) == views.in_csv(course) == {"ann": 3, "bob": 7.5}
    assert [each["score"] for each in views.formgrader(course).get_students()] == [3, 7.5]
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == totals(course) == {"ann": 3, "bob": 7.5}
    remarks = {student: row["remarks"] for student, row in views.csv_rows(course).items()}
    assert remarks == {
        "ann": "1 day 3 h late, 3 off",
        "bob": "1.5 extra credit for test_mean; test_squares set by hand, in place of 0",
    }
    assert all(text in (course / "reports/hw.html").read_text() for text in remarks.values())
    assert "1 day 3 h late" in page(course, "ann")
    assert "1 day 3 h late" in (course / "autograded/ann/hw/hw.ipynb").read_text()
    summary = page(course, "bob").partition("<h2>")[0]
    for label in ("set by hand, in place of 0", "+1.5 extra credit", "A near miss."):
        assert label in summary
    assert "3.5 /" not in page(course, "bob")
    row = views.stock_csv_rows(course)["ann"]
    assert [row[key] for key in ("raw_score", "late_submission_penalty")] == ["6.0", "3.0"]
    api = views.formgrader(course)
    assert api.get_submission("hw", "ann")["score"] == api.get_student("ann")["score"] == 3
    assert [each["score"] for each in api.get_student_submissions("ann")] == [3]
    assert [each["score"] for each in api.get_student_notebook_submissions("ann", "hw")] == [3]
    assert sorted(each["score"] for each in api.get_notebook_submissions("hw", "hw")) == [3, 7.5]


def test_work_that_becomes_unreadable_is_held_everywhere_and_keeps_its_marks(course):
    good = (course / "submitted/ann/hw/hw.ipynb").read_bytes()
    submit(course, "ann", "{")
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == {"ann": None, "bob": 3}
    assert "not a zero" in page(course, "ann") and "not valid JSON" in page(course, "ann")
    assert grades(course)["ann"]["hw", "test_mean", "Grade"] == (None, True)
    assert not views.formgrader(course).get_submission("hw", "ann")["autograded"]
    assert "Held, with no score" in (course / "autograded/ann/hw/hw.ipynb").read_text()
    submit(course, "ann", good)
    assert "Changed" not in mlgrader(course, "grade", "hw").out
    assert views.agreed(course) == {"ann": 6, "bob": 3}


def test_a_page_that_is_missing_stale_or_not_ours_is_drawn_again(course):
    ours = {student: page(course, student) for student in ("ann", "bob")}
    notebook = (course / "autograded/bob/hw/hw.ipynb").read_bytes()
    write(course, {"feedback/ann/hw/hw.html": f"<html>assert mean(x) == {HIDDEN}</html>"})
    write(course, {"feedback/bob/hw/hw.html": ours["bob"].replace(">3 <span>", ">6 <span>")})
    shutil.rmtree(course / "autograded/bob")
    assert views.exported_pages(course) == ours
    said = mlgrader(course, "grade", "hw").out
    assert "graded 0 submissions" in said and "the pages of ann were not mlgrader's" in said
    assert {student: page(course, student) for student in ours} == ours
    assert (course / "autograded/bob/hw/hw.ipynb").read_bytes() == notebook


def test_in_a_plain_course_nbgraders_page_is_never_exported(plain, right):
    views.with_exchange(plain)
    submit(plain, "ann", nb.answered(right, why="Because."))
    mlgrader(plain, "grade", "hw")
    mark_by_hand(plain, "ann", "why", 1)
    views.press(plain, "generate_feedback", "hw")
    assert HIDDEN in page(plain, "ann")
    mark_by_hand(plain, "ann", "why", 0.5)
    [exported] = views.exported_pages(plain).values()
    assert views.on_page(exported) == 5.5 and HIDDEN not in exported
    assert not mlgrader(plain, "grade", "hw").err
    assert page(plain, "ann") == exported


def test_work_that_nbgrader_alone_graded_is_exported_with_a_page_of_ours(plain, right):
    with gradebook(plain) as book:
        book.add_student("old")
        for grade in book.add_submission("hw", "old").notebooks[0].grades:
            grade.auto_score, grade.needs_manual_grade = 1, False
        book.db.commit()
    write(plain, {"feedback/old/hw/hw.html": HIDDEN})
    submit(plain, "old", right)
    submit(plain, "new", right)
    mlgrader(plain, "grade", "hw", "--student", "new")
    assert page(plain, "old") == HIDDEN
    assert views.in_csv(plain) == {"new": 5, "old": 3}
    assert views.on_page(views.exported_pages(plain)["old"]) == 3
    assert "only scores and comments" in mlgrader(plain, "export", "hw", "--to", "feedback").err


def test_a_score_that_nbgrader_overwrote_is_not_final_until_it_is_put_back(course):
    with gradebook(course) as book:
        book.find_grade("test_mean", "hw", "hw", "ann").auto_score = 0
        book.db.commit()
    assert "other scores than mlgrader gave" in views.csv_rows(course)["ann"]["status"]
    assert "graded 0 submissions" in mlgrader(course, "grade", "hw").out
    assert views.agreed(course) == {"ann": 6, "bob": 3}


def test_a_command_that_reads_writes_nothing(course, tmp_path):
    mark_by_hand(course, "ann", "why", 0.5)
    shutil.rmtree(course / ".mlgrader")
    shutil.rmtree(course / "feedback/bob")
    before = {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in course.rglob("*")}
    assert "since the last grade ann: why 1 -> 0.5" in mlgrader(course, "history", "hw").out
    for target in ("csv", "canvas", "feedback"):
        mlgrader(course, "export", "hw", "--to", target, "--output", tmp_path / target)
    mlgrader(course, "score", "hw", "submitted/ann/hw")
    assert views.in_report(course) == {"ann": 5.5, "bob": 3}
    shutil.rmtree(course / "reports")
    after = {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in course.rglob("*")}
    assert after == before


def test_marking_and_handing_back_go_on_during_a_long_grade(course, warm, monkeypatch):
    is_running, may_end = threading.Event(), threading.Event()

    def slowly(pool, assignment, files):
        is_running.set()
        may_end.wait(60)
        return warm.grade(assignment, files)

    def grade():
        with open_gradebook(Course.open(course)) as book, Pool() as pool:
            grade_class(book, Request("hw", force=True), pool, 1)

    monkeypatch.setattr(Pool, "grade", slowly)
    monkeypatch.setattr("autograder.course.layout._QUIET_WAIT_SECONDS", 0.1)
    grading = threading.Thread(target=grade)
    grading.start()
    try:
        assert is_running.wait(60)
        mark_by_hand(course, "ann", "why", 0.25, "Marked meanwhile.")
        views.press(course, "release_feedback", "hw")
        assert views.in_csv(course) == {"ann": 5.25, "bob": 3}
        assert "at work on hw" in views.press(course, "autograde", "hw", "ann", succeeds=False)
        assert grading.is_alive()
    finally:
        may_end.set()
        grading.join()
    assert views.agreed(course) == {"ann": 5.25, "bob": 3}
    assert "Marked meanwhile." in page(course, "ann")


def test_no_mark_can_be_saved_between_reading_the_rows_and_writing_them(course, monkeypatch):
    fetch, errors = Ledger.fetch, []

    def then_mark(ledger, rows, connection, students):
        stored = fetch(ledger, rows, connection, students)
        with sqlite3.connect(course / "gradebook.db", timeout=0) as other:
            try:
                other.execute("update grade set manual_score = 0")
            except sqlite3.OperationalError as error:
                errors.append(str(error))
        return stored

    monkeypatch.setattr(Ledger, "fetch", then_mark)
    mlgrader(course, "grade", "hw", "--force", "--student", "ann")
    assert errors == ["database is locked"] * 2


def test_a_crash_names_a_log_and_ends_with_its_submission(course, warm, monkeypatch):
    def crash(pool, assignment, files):
        if "crash.txt" in files:
            raise GraderError("the grader failed with KeyError('secret')", "Traceback: all of it")
        return warm.grade(assignment, files)

    monkeypatch.setattr(Pool, "grade", crash)
    shutil.copytree(course / "submitted/ann", course / "submitted/cat")
    write(course, {"submitted/cat/hw/crash.txt": ""})
    for command, status in ((["grade", "hw"], 1), (["score", "hw", "submitted/cat/hw"], 5)):
        run = mlgrader(course, *command, status=status)
        log = re.search(r"traceback is in (\S+)", run.out + run.err)[1]
        assert Path(log).read_text() == "Traceback: all of it"
    views.press(course, "generate_feedback", "hw")
    assert "no fault of yours" in page(course, "cat") and "secret" not in page(course, "cat")
    shutil.rmtree(course / "submitted/cat")
    assert "Needs you" not in mlgrader(course, "grade", "hw").out
    assert views.agreed(course) == {"ann": 6, "bob": 3}
    assert not (course / "feedback/cat/hw").exists()


def test_a_crash_of_the_command_itself_is_one_line_and_a_log(course, monkeypatch):
    monkeypatch.setattr(Ledger, "everyone", lambda ledger: 1 / 0)
    said = mlgrader(course, "report", "hw", status=1).err
    assert said.count("\n") == 1 and "ZeroDivisionError" in said
    assert "in write_report" in Path(said.split()[-1]).read_text()


def test_a_folder_that_cannot_be_replaced_stops_only_that_run(course, monkeypatch):
    def read_only(source, target):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(staging, "_move", read_only)
        mark_by_hand(course, "ann", "why", 0)
        said = mlgrader(course, "grade", "hw", "--force", status=1).err
    assert re.search(r"feedback/\w+/hw: Permission denied", said)
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == {"ann": 5, "bob": 3}
    assert not (course / ".mlgrader/staging").exists()


@pytest.mark.parametrize("folder", ["what?now", "100%25 [sure]"])
def test_a_course_may_have_any_path(plain, right, folder):
    course = plain.rename(plain.with_name(folder))
    submit(course, "ann", right)
    mlgrader(course, "grade", "hw")
    assert views.in_csv(course) == {"ann": 5}
    assert os.listdir(course.parent) == [folder]


def test_a_hidden_folder_is_named(course):
    shutil.copytree(course / "submitted/ann", course / "submitted/.ann")
    shutil.copytree(course / "submitted/ann", course / "submitted/.ipynb_checkpoints")
    said = mlgrader(course, "grade", "hw").out
    assert ".ann is held" in said and "begins with a dot" in said and "checkpoints" not in said
    assert views.in_csv(course) == {".ann": None, "ann": 6, "bob": 3}


def test_any_text_and_any_value_is_stored_and_read_back(tmp_path):
    tests = [nb.asserts("test_nan", 1, "one()"), nb.asserts("test_text", 1, "noisy()")]
    blank = plain_course(
        tmp_path, [nb.answer("one()", "return 1"), nb.answer("noisy()", "pass"), *tests]
    )
    noisy = "print('\\ud800\\0')\nraise ValueError('\\udcff')"
    submit(tmp_path, "odd", nb.answered(blank, one="return float('nan')", noisy=noisy))
    mlgrader(tmp_path, "grade", "hw")
    before = snapshot(tmp_path / "feedback"), snapshot(tmp_path / "autograded")
    for folder in ("feedback", "autograded"):
        shutil.rmtree(tmp_path / folder)
    assert "graded 0 submissions" in mlgrader(tmp_path, "grade", "hw").out
    assert (snapshot(tmp_path / "feedback"), snapshot(tmp_path / "autograded")) == before
    assert "ValueError: \\udcff" in page(tmp_path, "odd")


def test_a_damaged_record_is_a_clear_error(course):
    with sqlite3.connect(course / "gradebook.db") as database:
        database.execute("""update mlgrader_record set details = '{"format": 2, "marks": 7}'""")
    assert "is damaged" in mlgrader(course, "report", "hw", status=1).err
    with sqlite3.connect(course / "gradebook.db") as database:
        database.execute("""update mlgrader_record set details = '{"format": 3}'""")
    assert "a newer mlgrader" in mlgrader(course, "report", "hw", status=1).err


PICTURE = "iVBORw0KGgo"


def drawn(document, picture):
    document = nb.answered(document, why="![](attachment:p.png) and ![](p.png)")
    nb.find(document, "why")["attachments"] = {"p.png": {"image/png": picture}}
    return document


@pytest.mark.parametrize("change", ["indent", "pasted", "linked", "module", "nothing"])
def test_a_new_attempt_unsettles_a_mark_whatever_it_changes(plain, blank, change):
    def hand_in(changed):
        body = "for _ in x:\n    pass\n" + "    " * (changed != "indent") + "return x * 0"
        document = nb.answered(blank, mean="import own\nreturn own.mean(x)", squares=body)
        module = "from numpy import mean" if changed == "module" else "mean = len"
        files = {"p.png": "ab"[changed == "linked"], "own.py": module, "log.txt": changed}
        submit(plain, "ann", drawn(document, PICTURE + "AB"[changed == "pasted"]), **files)
        mlgrader(plain, "grade", "hw")

    hand_in("")
    for cell in ("test_mean", "test_squares", "why"):
        mark_by_hand(plain, "ann", cell, 1)
    hand_in(change)
    row = views.csv_rows(plain)["ann"]
    unsettled = [cell for cell in ("test_mean", "test_squares", "why") if not row[cell]]
    expected = {"indent": ["test_squares"], "module": ["test_mean"], "nothing": []}
    assert unsettled == expected.get(change, ["why"])


def test_the_penalty_is_a_share_of_all_notebooks_together(tmp_path):
    source = nb.notebook([nb.answer("one()", "return 1"), nb.asserts("test", 5, "assert one()")])
    generate(tmp_path, "hw", {"a.ipynb": source, "b.ipynb": source})
    configure(tmp_path, "c.MLGrader.due = {'hw': '2027-01-01 UTC'}")
    configure(tmp_path, "c.MLGrader.late_penalty_per_day = 0.1")
    blank = nb.load(tmp_path / "release/hw/a.ipynb")
    files = {"a.ipynb": nb.answered(blank, one="return 1"), "b.ipynb": blank}
    write(tmp_path / "submitted/ann/hw", {**files, "timestamp.txt": "2027-01-04 12:00:00 UTC"})
    mlgrader(tmp_path, "grade", "hw")
    assert views.in_csv(tmp_path) == totals(tmp_path) == {"ann": 2}
    (tmp_path / "autograded/ann/hw/b.ipynb").unlink()
    mlgrader(tmp_path, "grade", "hw")
    assert (tmp_path / "autograded/ann/hw/b.ipynb").exists()


def test_work_that_nbgrader_graded_is_not_final_after_a_new_attempt_and_outlasts_a_hold(
    plain, right
):
    first, later = ({"timestamp.txt": f"2027-01-0{day} 10:00:00 UTC"} for day in (1, 2))
    with gradebook(plain) as book:
        book.add_student("ann")
        for grade in (
            book.add_submission("hw", "ann", timestamp=first["timestamp.txt"]).notebooks[0].grades
        ):
            grade.manual_score, grade.needs_manual_grade = 1, False
        book.db.commit()
    submit(plain, "ann", right, **later)
    assert views.in_csv(plain) == {"ann": None}
    submit(plain, "ann", "{", **first)
    mlgrader(plain, "grade", "hw")
    shutil.rmtree(plain / "submitted/ann")
    assert "ann is still held" in mlgrader(plain, "grade", "hw").out
    submit(plain, "ann", right, **first)
    mlgrader(plain, "grade", "hw")
    assert views.in_csv(plain) == {"ann": 3}


def test_notebooks_whose_names_are_swapped_are_graded(tmp_path):
    sources = {
        f"{name}.ipynb": nb.notebook(
            [nb.answer(f"{name}()", "return 1"), nb.asserts(f"test_{name}", 1, f"assert {name}()")]
        )
        for name in "ab"
    }
    for name, source in sources.items():
        for cell in source["cells"]:
            cell["id"] += name[0]
    generate(tmp_path, "hw", sources)
    write(
        tmp_path / "submitted/ann/hw",
        {"a.ipynb": sources["b.ipynb"], "b.ipynb": sources["a.ipynb"]},
    )
    mlgrader(tmp_path, "grade", "hw")
    assert views.in_csv(tmp_path) == {"ann": 2}
