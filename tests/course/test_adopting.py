import json
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from autograder.authoring.examples import like, some_rows
from autograder.course.build.adoption.asserts import accepted_errors, loosest_tolerance
from autograder.engine import pool
from tests.support import notebooks as nb
from tests.support.courses import (
    configure,
    generate,
    gradebook,
    grades,
    mlgrader,
    snapshot,
    totals,
    write,
)

RAISES = "try:\n    scale([1.0], by=0)\nexcept (ValueError, ZeroDivisionError):\n    pass\nelse:\n    assert False"
FIRST = [
    nb.code(
        "import numpy as np\nfrom numpy.testing import assert_allclose\nfrom layers import relu"
    ),
    nb.given("constant", "OFFSET = 0.25\ndef shifted(x):\n    return x - OFFSET"),
    nb.answer("spread(x)", "return shifted(x.max() - x.min()) + 0.25"),
    nb.asserts(
        "spreads",
        2,
        "assert_allclose(spread(np.array([0.5, 2.25, 7.75])), 7.25, rtol=1e-5)\nassert spread(np.zeros(3)) == 0",
        "assert_allclose(spread(np.linspace(0.125, 31.5, 500)), 31.375)",
    ),
    nb.answer("scale(x, by=1)", "if by == 0:\n    raise ValueError\nreturn [n / by for n in x]"),
    nb.asserts("scales", 1, "assert scale([1.5, 3.5, 4.5], by=2) == [0.75, 1.75, 2.25]"),
    nb.asserts("refuses", 1, RAISES),
    nb.asserts("relus", 1, "assert relu(np.array([-1.5, 2.5, 0.75])).sum() == 3.25"),
    nb.written("why", 1),
]
SECOND = [
    nb.code("import random\nimport pandas as pd\nLIMIT = 3"),
    nb.cell("code", "### BEGIN SOLUTION\nbest = 4711\n### END SOLUTION", "best", solution=True),
    nb.answer("column_sums(table)", "return table.sum()"),
    nb.code("sums = column_sums(pd.read_csv('data/table.csv') + best)"),
    nb.asserts("sums", 1, "assert sums['a'] > 9000"),
    nb.answer("roll()", "return random.random()"),
    nb.asserts("rolls", 1, "assert roll() < LIMIT"),
    nb.answer("apply(f)", "return f(-1)"),
    nb.asserts("applies", 1, "assert apply(abs) == 1"),
    nb.answer("double(n)", "return 2 * n"),
    nb.asserts("doubles", 1, "assert double(2) == 4 and best > 0"),
    nb.answer("unused()", "return 1"),
]
LAYERS = (
    "def relu(x):\n    ### BEGIN SOLUTION\n    return x * (x > 0) + 0.0\n    ### END SOLUTION\n"
)
FILES = {
    "part one.ipynb": nb.notebook(FIRST),
    "two.ipynb": nb.notebook(SECOND),
    "layers.py": LAYERS,
    "data/table.csv": "a,b\n1.5,2\n2.5,7\n",
    "hw_solution.txt": "Nothing names this file.",
    "old/draft.ipynb": nb.notebook(SECOND),
}


def hand_in(course, student, *edits):
    """The solved files, each with these replacements."""
    for file in ("part one.ipynb", "two.ipynb", "layers.py"):
        text = LAYERS if file == "layers.py" else (course / "source/hw" / file).read_text()
        for old, new in edits:
            text = text.replace(old, new)
        write(course / "submitted" / student / "hw", {file: text})


@pytest.fixture(scope="module")
def adopted(tmp_path_factory, warm):
    """A plain course that was graded and marked, and then adopted. Not to be changed."""
    course = tmp_path_factory.mktemp("adopted")
    configure(course, "c.Autograde.exclude_overwriting = {'hw': ['layers.py']}")
    generate(course, "hw", FILES)
    hand_in(course, "ann")
    hand_in(course, "bob", ("x * (x > 0)", "x"), ("LIMIT = 3", "LIMIT = 0"))
    mlgrader(course, "grade", "hw")
    source = snapshot(course / "source")
    said = mlgrader(course, "new", "hw", "--from", "source/hw").out
    assert snapshot(course / "source") == source
    return SimpleNamespace(course=course, said=said, folder=course / "assignments/hw")


def test_building_what_was_adopted_changes_no_score_and_loses_no_file(adopted, tmp_path):
    course = shutil.copytree(adopted.course, tmp_path / "course")
    with gradebook(course) as book:
        book.find_grade("why", "part one", "hw", "ann").manual_score = 0.5
        book.db.commit()
    before = grades(course)
    mlgrader(course, *adopted.said.partition("Next: mlgrader ")[2].split())
    mlgrader(course, "grade", "hw", "--force")
    assert grades(course) == before
    assert totals(course) == {"ann": 9.5, "bob": 7}
    released = {
        path.relative_to(course / "release/hw").parts[0] for path in snapshot(course / "release/hw")
    }
    assert released >= {"part one.ipynb", "two.ipynb", "data", "hw_solution.txt", "layers.py"}
    assert not released & {"private", "drafts", "checks", "old"}
    assert (adopted.folder / "private/unreleased/old/draft.ipynb").exists()
    assert "hw_solution.txt looks like a solution" in adopted.said


def test_each_function_is_drafted_or_named_with_the_reason(adopted):
    drafted = {path.stem for path in (adopted.folder / "drafts").iterdir()}
    assert drafted == {"spread", "scale", "relu", "column_sums"}
    for reason in (
        "roll: in rolls, roll is random",
        "apply: in applies, an argument of apply cannot cross",
        "double: in doubles, the test also reads best",
        "unused: the tests never reach it",
    ):
        assert reason in adopted.said
    spread = (adopted.folder / "drafts/spread.py").read_text()
    assert "spreads in part one.ipynb, for 2 of the points" in spread
    assert "np.array([0.5, 2.25, 7.75])" in spread
    assert "close_to(1e-05" in spread
    assert spread.count("hidden=True") == spread.count('stored("private/') == 1


def test_taken_drafts_verify_keep_secrets_and_tell_right_from_wrong(adopted, tmp_path):
    course = shutil.copytree(adopted.course, tmp_path / "course")
    folder = course / "assignments/hw"
    for draft in (folder / "drafts").iterdir():
        shutil.move(draft, folder / "checks")
    for path in (folder / "notebooks").iterdir():
        document, replaced = nb.load(path), {"spreads", "scales", "refuses", "relus", "sums"}
        document["cells"] = [
            cell
            for cell in document["cells"]
            if cell["metadata"].get("nbgrader", {}).get("grade_id") not in replaced
        ]
        path.write_bytes(nb.dump(document))
    mlgrader(course, "verify", "hw")
    mlgrader(course, "build", "hw", "--force")
    # Its input is made from an answer.
    assert "hidden=True" in (folder / "checks/column_sums.py").read_text()
    spread = "shifted(x.max() - x.min()) + 0.25"
    hand_in(course, "other_style", (spread, "np.ptp(x)"), ("raise ValueError", "1 / 0"))
    hand_in(course, "memorised", (spread, "7.25 * bool(x.any())"))
    hand_in(course, "edge", (spread, "np.ptp(x) or 1"))
    hand_in(course, "lenient", ("raise ValueError", "return x"))
    mlgrader(course, "grade", "hw")
    scores = totals(course)
    assert scores["ann"] == scores["other_style"] == 9
    assert (scores["memorised"], scores["lenient"]) == (7, 8)
    assert 7 < scores["edge"] < 9


def test_an_old_folder_from_elsewhere_is_adopted_where_nothing_can_run(
    plain, tmp_path, monkeypatch
):
    old = [nb.code("x = 1"), nb.answer("one()", "return x"), nb.asserts("ones", 1, "assert one()")]
    for cell in old[1:]:
        del cell["metadata"]["nbgrader"]["schema_version"], cell["metadata"]["nbgrader"]["task"]
    document = {**nb.notebook([]), "cells": old, "nbformat_minor": 0}
    write(tmp_path / "theirs", {"source/ps1/p.ipynb": b"\xef\xbb\xbf" + nb.dump(document)})
    configure(tmp_path / "theirs", "c.Execute.timeout = 300", "raise SystemExit")
    monkeypatch.setattr(pool, "_CAN_FORK", False)
    monkeypatch.setattr(pool.Pool, "grade", lambda *_: pool.require_grading_host())
    said = mlgrader(plain, "new", "week-1", "--from", tmp_path / "theirs/source/ps1").out
    assert "There are no drafts. The solution cannot run here" in said
    assert "`c.Execute.timeout = 300`" in said
    mlgrader(plain, "build", "week-1")
    released = json.loads((plain / "release/week-1/p.ipynb").read_text())
    assert nb.find(released, "ones")["metadata"]["nbgrader"]["points"] == 1


def test_another_name_must_keep_the_files_that_students_edit(adopted):
    run = mlgrader(adopted.course, "new", "other", "--from", "source/hw", status=1)
    assert "Give 'other' the same list" in run.err


def one_cell(cell, **kernel):
    return {"p.ipynb": nb.notebook([cell], nb.KERNEL | kernel)}


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("ps1", {}, "is not a folder"),
        ("ps1", {"data.csv": "1"}, "has no notebook"),
        ("ps1", {"p.ipynb": "<html>"}, "p.ipynb is not a notebook"),
        ("ps1", one_cell(nb.cell("code", "1", "t", grade=True)), "does not have points"),
        ("ps1", one_cell(nb.code("1"), language="R"), "only Python"),
        ("ps1", one_cell(nb.asserts("t", 1, "### AUTOTEST f(1)")), "--source_with_tests"),
        ("ps1", one_cell(nb.cell("code", "### BEGIN SOLUTION", "a", solution=True)), "no end"),
        ("ps1", {**one_cell(nb.code("1")), "layers.py": LAYERS}, "exclude_overwriting"),
        ("ps1", {**one_cell(nb.code("1")), "checks.py": ""}, "means something else"),
        (
            "ps1",
            {
                "../../nbgrader_config.py": "c.ClearHiddenTests.begin_test_delimeter = 'SECRET'",
                "p.ipynb": "",
            },
            "begin_test_delimeter",
        ),
        ("hw", one_cell(nb.code("1")), "is another assignment"),
        ("../ps1", one_cell(nb.code("1")), "cannot name"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(plain, tmp_path, name, files, message):
    write(tmp_path / "theirs/source/ps1", files)
    before = snapshot(plain)
    run = mlgrader(plain, "new", name, "--from", tmp_path / "theirs/source/ps1", status=1)
    assert message in run.err
    assert snapshot(plain) == before


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("assert f(1) == 2", None),
        ("assert np.allclose(f(1), 2, atol=1e-3)", (1e-3, 1e-5)),
        ("assert_almost_equal(f(1), 2, 3)\nassert_almost_equal(f(1), 2)", (1.5e-3, 0)),
        ("assert abs(f(1) - 2) < 0.5", (0.5, 0)),
        ("assert f(1) == pytest.approx(2, rel=0.01)", (1e-12, 0.01)),
        ("assert round(f(1), 2) == 2", (0.01, 0)),
    ],
)
def test_the_tolerance_is_read_from_the_asserts(test, expected):
    assert loosest_tolerance([test]) == (expected and pytest.approx(expected))


def test_only_built_in_errors_that_the_test_names_are_accepted():
    raised = ["KeyError", "LookupError", "Exception"]
    assert accepted_errors("with pytest.raises(LookupError): f()", raised) == ("LookupError",)
    assert accepted_errors("assert_raises(Mine, f)", ["Mine", "Exception"]) == ()


def test_new_numbers_keep_what_an_answer_may_rely_on():
    rng = np.random.default_rng(0)
    X = np.c_[np.ones(20), rng.uniform(0, 1, 20)].astype("float32")
    fixed = rng.choice([-1.0, 1.0], 20), np.cov(rng.normal(size=(3, 9))), [0.2, 0.3, 0.5], 0.1
    table = pd.DataFrame({"id": [4, 9, 2], "x": [0.5, np.nan, 3.25]})
    new_X, rising, new_table, *same = like(rng, (X, [0.0, 0.1, 0.1, 0.9], table, *fixed))
    assert new_X.dtype == X.dtype and (new_X[:, 0] == 1).all()
    assert (new_X[:, 1] != X[:, 1]).all() and 0 < new_X.min() <= new_X.max() <= 1
    assert 0 == rising[0] < rising[1] == rising[2] < rising[3] < 0.9
    assert list(new_table.id) == [4, 9, 2] and list(new_table.x.isna()) == [False, True, False]
    assert not new_table.equals(table)
    assert all(map(np.array_equal, same, fixed))


def test_some_rows_keeps_examples_with_their_labels():
    X, y, w = some_rows(
        np.random.default_rng(0), (np.arange(90).reshape(30, 3), pd.Series(range(30)), np.ones(3))
    )
    assert 20 < len(X) < 30 and len(w) == 3
    assert [y[row] for row in range(len(X))] == list(X[:, 0] // 3)
