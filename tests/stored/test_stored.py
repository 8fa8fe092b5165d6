"""Each zip is a graded course as that format version stored it. Never make one again."""

import json
import shutil
import sqlite3
from pathlib import Path

import msgspec
import pytest

from autograder.course.stock.lines import CONFIG_LINES
from autograder.engine.records import FORMAT, Record, Transcript
from tests.support import views
from tests.support.courses import (
    edit,
    mark_by_hand,
    mlgrader,
    page,
    shell,
    snapshot,
    totals,
    write,
)
from tests.support.golden import golden

HERE = Path(__file__).parent
SCORES = {"right_1": 2.5, "mistaken_2": 1.0}
FINAL = {"right_1": 2.5, "mistaken_2": None}
pytestmark = pytest.mark.usefixtures("warm")


def unpacked(version, tmp_path):
    shutil.unpack_archive(HERE / f"version_{version}.zip", tmp_path / "course")
    return tmp_path / "course"


@pytest.fixture(params=range(1, FORMAT + 1))
def course(request, tmp_path):
    return unpacked(request.param, tmp_path)


def formats(course):
    with sqlite3.connect(course / "gradebook.db") as database:
        records = database.execute("select details from mlgrader_record").fetchall()
    return {json.loads(details)["format"] for (details,) in records}


def assert_whole(course):
    history = mlgrader(course, "history", "tiny").out
    assert history.count("\n") == 1 and "UTC right_1: best_constant none -> 0.5" in history
    assert views.in_csv(course, "tiny") == views.in_report(course, "tiny") == FINAL
    assert "Your errors cancel" in (course / "reports/tiny.html").read_text()
    [exported] = views.exported_pages(course, "tiny").values()
    for text in ("2.5 <span>out of 3", "Say why.", "10 predictions, some too high", "<math"):
        assert text in exported


def test_it_is_read_whole_and_left_as_it_is(course):
    before = snapshot(course)
    assert_whole(course)
    shutil.rmtree(course / "reports")
    assert snapshot(course) == before


def test_it_is_migrated_whole_with_no_notebook_run(course):
    assert "graded 0 submissions" in mlgrader(course, "grade", "tiny").out
    assert formats(course) == {FORMAT}
    shutil.rmtree(course / "feedback")
    assert_whole(course)
    mark_by_hand(course, "mistaken_2", "best_constant", 1, "Just so.", "tiny")
    assert "graded 0 submissions" in mlgrader(course, "grade", "tiny").out
    assert views.in_csv(course, "tiny") == totals(course, "tiny") == {**FINAL, "mistaken_2": 2}
    assert page(course, "mistaken_2", "tiny").count("Just so.") == 2
    assert "Your errors cancel" in page(course, "mistaken_2", "tiny")


def test_its_prose_can_be_corrected(course):
    edit(course / "assignments/tiny/notebook.py", "Which constant", "What constant")
    mlgrader(course, "build", "tiny")
    assert "Changed" not in mlgrader(course, "grade", "tiny", "--force").out
    assert views.in_csv(course, "tiny") == FINAL


@pytest.mark.parametrize("rebuilt", [False, True])
def test_it_regrades_to_the_same_scores(course, rebuilt):
    if rebuilt:
        mlgrader(course, "build", "tiny")
    mlgrader(course, "grade", "tiny", "--force")
    assert totals(course, "tiny") == SCORES
    assert "Say why." in page(course, "right_1", "tiny")


def test_its_release_still_tests_an_answer(course):
    shutil.copy(course / "submitted/right_1/tiny/tiny.ipynb", course / "release/tiny")
    assert "1 passed" in shell(course / "release/tiny", "pytest").stdout


def test_version_1_is_told_the_lines_that_make_its_buttons_safe(tmp_path):
    course = unpacked(1, tmp_path)
    said = mlgrader(course, "history", "tiny").err
    assert all(line in said for line in CONFIG_LINES.values())
    views.with_exchange(course, *map(str.strip, said.splitlines()[1:]))
    mark_by_hand(course, "right_1", "best_constant", 1, name="tiny")
    for button in ("generate_feedback", "release_feedback", "generate_assignment"):
        views.press(course, button, "tiny")
    assert views.agreed(course, "tiny") == {**FINAL, "right_1": 3}
    assert "10 predictions, some too high" in page(course, "right_1", "tiny")


def test_a_page_of_version_1_that_nbgrader_replaced_is_not_taken_for_ours(tmp_path):
    course = unpacked(1, tmp_path)
    forged = "<!DOCTYPE html>\n<html>HIDDEN" + page(course, "right_1", "tiny").replace(
        "Say", "HIDDEN"
    )
    write(course, {"feedback/right_1/tiny/tiny.html": forged})
    [exported] = views.exported_pages(course, "tiny").values()
    assert views.on_page(exported) == 2.5 and "Say why." in exported and "HIDDEN" not in exported
    assert "graded 1 submission" in mlgrader(course, "grade", "tiny").out
    assert_whole(course)


def test_version_2_keeps_rulings_editions_pictures_and_holds(tmp_path):
    course = unpacked(2, tmp_path)
    views.with_exchange(course)
    for folder in ("feedback", "autograded"):
        shutil.rmtree(course / folder)
    assert "graded 0 submissions" in mlgrader(course, "grade", "plain").out
    expected = {"right_1": 5.5, "mistaken_2": 1, "held_3": None}
    assert views.agreed(course, "plain") == expected
    for text in ("Well put.", "+1 extra credit", "1 h late", "Why?", "data:image/png"):
        assert text in page(course, "right_1", "plain")
    assert (course / "autograded/right_1/plain/empty.png").read_bytes().startswith(b"\x89PNG")
    mlgrader(course, "grade", "plain", "--force")
    assert views.agreed(course, "plain") == expected


def test_a_suite_of_version_2_regrades_every_kind_of_exercise_to_the_same_scores(tmp_path):
    shutil.unpack_archive(HERE / "suite_version_2.zip", tmp_path)
    assert "graded 0 submissions" in mlgrader(tmp_path, "grade", "week").out
    assert "Changed" not in mlgrader(tmp_path, "grade", "week", "--force").out
    assert totals(tmp_path, "week") == {"right_1": 29, "mistaken_2": 6}
    assert "That is the recall" in page(tmp_path, "mistaken_2", "week")


def test_the_stored_classes_change_only_on_purpose():
    """Before you update this file, read the rule at the top of engine/records.py."""
    text = "".join(sorted(set(fields(msgspec.inspect.type_info(tuple[Record, Transcript])))))
    assert text == golden(HERE / "fields.txt", text)


def fields(kind):
    """A line for each class that is stored inside this type, with its fields in order."""
    own = getattr(kind, "fields", ())
    if own:
        yield f"{kind.cls.__name__}: {', '.join(field.name for field in own)}\n"
    inner = [getattr(kind, name, None) for name in ("item_type", "value_type")]
    inner += [*getattr(kind, "item_types", ()), *getattr(kind, "types", ())]
    for part in filter(None, [*inner, *(field.type for field in own)]):
        yield from fields(part)
