"""mlgrader beside stock nbgrader, and behind it."""

import shutil
from pathlib import Path

import nbgrader
import pytest
from nbgrader.nbgraderformat import read as read_as_nbgrader

from tests.support import notebooks as nb
from tests.support.courses import (
    configure,
    generate,
    gradebook,
    grades,
    mlgrader,
    page,
    shell,
    submit,
    totals,
    write,
)

GUIDE = Path(nbgrader.__file__).parent / "docs/source/user_guide"
NAME = "least_squares"


def test_nbgraders_own_example_gets_the_same_grades_cell_by_cell(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    shutil.copytree(GUIDE / "submitted", ours / "submitted")
    generate(ours, "ps1", {path.name: path.read_bytes() for path in GUIDE.glob("source/ps1/*")})
    (ours / "submitted/partial/ps1").mkdir(parents=True)
    shutil.copy(GUIDE / "submitted/hacker/ps1/problem2.ipynb", ours / "submitted/partial/ps1")
    shutil.copytree(ours, theirs)
    shell(theirs, "nbgrader", "autograde", "ps1")
    run = mlgrader(ours, "grade", "ps1")
    expected, got = grades(theirs, "ps1"), grades(ours, "ps1")
    assert len(expected["hacker"]) > 15
    assert [got[student] for student in ("hacker", "bitdiddle")] == [
        expected["hacker"],
        expected["bitdiddle"],
    ]
    assert totals(ours, "ps1") == totals(theirs, "ps1")
    assert "partial: problem1.ipynb was not handed in" in run.out
    for path in ours.glob("autograded/*/ps1/*.ipynb"):
        assert read_as_nbgrader(str(path), 4).cells
    shell(ours, "nbgrader", "generate_feedback", "ps1", "--force")
    assert "hacker" in shell(ours, "nbgrader", "db", "student", "list").stdout


def test_autotest_cells_are_graded(tmp_path):
    files = {path.name: path.read_bytes() for path in GUIDE.glob("source/ps1_autotest/problem1*")}
    write(tmp_path, {"autotests.yml": (GUIDE / "autotests.yml").read_bytes()})
    write(tmp_path / "source/auto", files)
    shell(tmp_path, "nbgrader", "generate_assignment", "auto")
    write(tmp_path / "submitted/right/auto", files)
    shutil.copytree(tmp_path / "release/auto", tmp_path / "submitted/blank/auto")
    mlgrader(tmp_path, "grade", "auto")
    with gradebook(tmp_path) as book:
        cells = book.find_notebook("problem1", "auto")
        answers = {cell.name for cell in cells.solution_cells}
        automatic = sum(cell.max_score for cell in cells.grade_cells if cell.name not in answers)
    assert totals(tmp_path, "auto") == {"blank": 0, "right": automatic}
    assert automatic > 0


@pytest.fixture
def with_class(built, solved, tmp_path):
    escape = f"open({str(tmp_path / 'escaped')!r}, 'w')"
    mistaken = nb.rewritten(solved, fit_ridge="return X[0], 0")
    mistaken["cells"].append(nb.code(escape))
    submit(built, "right", solved, NAME)
    submit(built, "mistaken", mistaken, NAME)
    return built


def test_stock_autograde_runs_our_engine_and_sandbox(with_class, tmp_path):
    own = shutil.copytree(with_class, tmp_path / "own")
    mlgrader(own, "grade", NAME)
    shell(with_class, "nbgrader", "autograde", NAME)
    assert grades(with_class, NAME) == grades(own, NAME)
    assert totals(with_class, NAME) == {"right": 20, "mistaken": 17}
    assert page(with_class, "mistaken", NAME) == page(own, "mistaken", NAME)
    assert not (tmp_path / "escaped").exists()
    assert "graded 0 submissions" in mlgrader(with_class, "grade", NAME).out


def test_nbgrader_without_our_config_runs_nothing_and_scores_nothing(with_class, tmp_path):
    shell(with_class, "nbgrader", "generate_assignment", NAME, "--force")
    assert (with_class / "release" / NAME / "mlgrader_kit/public_tests.json").exists()
    configure(with_class, "import a_module_that_is_not_there")
    assert shell(with_class, "nbgrader", "autograde", NAME, check=False).returncode != 0
    rows = [row for cells in grades(with_class, NAME).values() for row in cells.values()]
    assert set(rows) == {None, (None, True)}
    assert not (tmp_path / "escaped").exists()
    assert "a_module_that_is_not_there" in mlgrader(with_class, "grade", NAME, status=1).err
