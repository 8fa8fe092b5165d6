"""init, new, build and verify, and a regrade after the checks change."""

import re
import shutil
import sqlite3
import zipfile
from pathlib import Path

import pytest
from nbgrader.api import get_alembic_version

from tests.support import notebooks as nb
from tests.support.courses import (
    edit,
    environment,
    grades,
    mark_by_hand,
    mlgrader,
    page,
    snapshot,
    submit,
    totals,
)

NAME = "least_squares"
GUIDE = Path(__file__).parents[2] / "docs/authoring.md"


@pytest.fixture
def week(built):
    mlgrader(built, "new", "week")
    return built / "assignments/week"


def add_the_guides_exercise(folder):
    checks, cell = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.S)[:2]
    for name, text in (("checks.py", checks), ("notebook.py", cell)):
        (folder / name).write_text((folder / name).read_text() + "\n" + text)


def test_init_warns_that_solutions_are_public_and_spares_a_used_folder(tmp_path):
    assert "solutions to these assignments are public" in mlgrader(tmp_path, "init", "a").out
    mlgrader(tmp_path, "init", "b")
    seeds = [tmp_path / name / ".mlgrader/seed" for name in "ab"]
    assert seeds[0].read_text() != seeds[1].read_text()
    assert seeds[0].stat().st_mode & 0o077 == 0
    assert "not empty" in mlgrader(tmp_path, "init", "a", status=1).err


def test_the_guide_leads_to_an_exercise_that_verifies(built, week):
    add_the_guides_exercise(week)
    run = mlgrader(built, "verify", "week", "--mutants", "--seeds", "3")
    assert re.search(r"hinge_risk .* ok", run.out)
    assert re.search(r"\b0 of \d\d mutants keep full marks", run.out)


@pytest.mark.parametrize(
    ("file", "old", "new", "problem"),
    [
        ("notebook.py", "/ len(y)", "/ 10", "the model solution fails one_example"),
        (
            "checks.py",
            "abs(np.mean(y - predictions))",
            "absolute_risk(y, predictions)",
            "gets full marks",
        ),
        ("checks.py", "close_to(1e-8)", "close_to(100)", "errors_cancel gets full marks"),
        ("notebook.py", "plt.show()", "dropped_function()", "fails at cell 7, line 6"),
        ("notebook.py", '# %% tags=["explore"]', "# %%", "Should that cell be tagged explore?"),
    ],
)
def test_verify_can_fail(built, week, file, old, new, problem):
    edit(week / file, old, new)
    assert problem in mlgrader(built, "verify", "week", status=1).out


def test_verify_lists_a_mutant_that_a_weak_test_misses(built, week):
    edit(week / "checks.py", "np.resize([1, -1], 10)", "np.resize([-1], 10)")
    edit(week / "checks.py", "rng.normal(size=1), rng.normal(size=1)", "np.ones(1), np.zeros(1)")
    run = mlgrader(built, "verify", "week", "--mutants", status=1)
    assert "+ return (y - predictions).sum() / len(y)" in run.out


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("checks.py", "y = rng.normal(size=10)", "y = rng.nromal(size=10)", "checks.py, line 18"),
        ("checks.py", '"""A sample of one."""', "", "needs a docstring"),
        ("notebook.py", "def absolute_risk", "def other", "(nothing defines absolute_risk)"),
        ("notebook.py", "    ### END SOLUTION\n", "", "do not pair up"),
        (
            "notebook.py",
            "import numpy as np",
            "import numpy as np\n# a seed for the tests alone",
            "the secret seed",
        ),
        (
            "notebook.py",
            "plt.show()",
            "def f(y, predictions):\n    return np.mean(np.abs(y-predictions))",
            "the reference for",
        ),
        (
            "notebook.py",
            "plt.show()",
            "def f(y, predictions):\n    return np.abs(y - predictions).sum() / len(y)",
            "the model answer to",
        ),
        ("checks.py", "return y, y + rng", "return absolute_risk, y + rng", "TypeError"),
        (
            "checks.py",
            "risk = Exercise(absolute_risk, points=2, accept=close_to(1e-8))",
            "from autograder.authoring import satisfies\n"
            "def same(answer, expected, *args):\n    yield answer != absolute_risk(*args), 'No.'\n"
            "risk = Exercise(absolute_risk, points=2, accept=satisfies(same))",
            "which a rule or a public case needs",
        ),
    ],
)
def test_a_failed_build_says_why_and_changes_nothing(built, week, file, old, new, cause):
    mlgrader(built, "build", "week")
    edit(week / file, old, new)
    before = snapshot(built)
    assert cause in mlgrader(built, "build", "week", status=1).err
    assert snapshot(built) == before


def test_a_stray_copy_of_the_solutions_is_not_released(built, week):
    shutil.copy(week / "notebook.py", week / "notebook_old.py")
    assert "names: notebook_old.py." in mlgrader(built, "build", "week", status=1).err


def test_edits_in_source_are_not_overwritten_but_running_it_is_no_edit(built, solved):
    source = built / "source" / NAME / f"{NAME}.ipynb"
    ran = nb.load(source)
    ran["cells"][2] |= {"execution_count": 1}
    source.write_bytes(nb.dump(ran))
    mlgrader(built, "build", NAME)
    edit(source, "Measuring error", "Measuring mistakes")
    assert "changed by hand" in mlgrader(built, "build", NAME, status=1).err
    assert "Measuring mistakes" in source.read_text()
    mlgrader(built, "build", NAME, "--force")
    (source.parent / "extra.csv").write_text("1")
    assert "added by hand" in mlgrader(built, "build", NAME, status=1).err


def test_a_rebuild_gives_the_same_tests_and_another_seed_only_other_hidden_ones(built, monkeypatch):
    hidden = built / ".mlgrader/tests" / f"{NAME}.json"
    before = hidden.read_bytes(), snapshot(built / "release")
    mlgrader(built, "build", NAME)
    assert (hidden.read_bytes(), snapshot(built / "release")) == before
    monkeypatch.setenv("MLGRADER_SEED", "quite another seed than before")
    mlgrader(built, "build", NAME)
    assert hidden.read_bytes() != before[0]
    assert snapshot(built / "release") == before[1]
    assert f"{NAME}/{NAME}.ipynb" in zipfile.ZipFile(built / "uploads" / f"{NAME}.zip").namelist()
    monkeypatch.setenv("MLGRADER_SEED", "")
    assert "could be guessed" in mlgrader(built, "build", NAME, status=1).err


def test_a_regrade_after_new_points_and_a_new_exercise(built, week):
    mlgrader(built, "build", "week")
    submit(built, "one", nb.load(built / "source/week/week.ipynb"), "week")
    mlgrader(built, "grade", "week")
    mark_by_hand(built, "one", "best_constant", 0.5, "Nearly.", "week")
    edit(week / "checks.py", "points=2", "points=4")
    edit(week / "notebook.py", "import numpy as np", "import numpy as np\nimport math")
    add_the_guides_exercise(week)
    assert "has changed since `mlgrader build week`" in mlgrader(built, "grade", "week").out
    mlgrader(built, "build", "week")
    assert "the tests changed after grading" in mlgrader(built, "export", "week").err
    run = mlgrader(built, "grade", "week")
    assert "test_absolute_risk 2 -> 4 (the tests or the points changed)" in run.out
    assert "test_hinge_risk none -> 0 (the exercise was added)" in run.out
    assert totals(built, "week") == {"one": 4.5}
    assert grades(built, "week")["one"]["week", "best_constant", "Grade"] == (None, False)
    assert "Nearly." in page(built, "one", "week")
    edit(week / "notebook.py", "best_constant", "renamed")
    assert "made by hand" in mlgrader(built, "build", "week", status=1).err
    assert totals(built, "week") == {"one": 4.5}


def test_a_new_gradebook_has_the_schema_version_that_nbgrader_would_give_it(built, monkeypatch):
    monkeypatch.setenv("PATH", environment()["PATH"])
    with sqlite3.connect(built / "gradebook.db") as database:
        assert [*database.execute("select * from alembic_version")] == [(get_alembic_version(),)]
