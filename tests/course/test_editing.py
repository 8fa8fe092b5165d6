"""Editing an assignment after students have handed it in."""

import copy
import errno
import shutil

import pytest

from autograder.course import staging
from tests.support import notebooks as nb
from tests.support import views
from tests.support.courses import (
    HOMEWORK,
    RIGHT,
    configure,
    edit,
    generate,
    mark_by_hand,
    mlgrader,
    page,
    plain_course,
    submit,
    write,
)

pytestmark = pytest.mark.usefixtures("warm")
CHECKS = '''
from autograder.authoring import Exercise

def scale(x):
    return x * 0.5

def twice_scaled(x):
    return x * 0.25

first = Exercise(scale, points=2)
second = Exercise(twice_scaled, points=3, uses=[first])

@first.case
@second.case
def a_number(rng):
    """A number."""
    return (rng.uniform(1, 2),)
'''
NOTEBOOK = """
# %% [markdown]
# Scale by teh unit.

# %%
unit = 50

# %%
unit /= 100  # in per cents

# %%
def scale(x):
    ### BEGIN SOLUTION
    return x * unit
    ### END SOLUTION

# %%
def twice_scaled(x):
    ### BEGIN SOLUTION
    return scale(scale(x))
    ### END SOLUTION

# %% [markdown]
# Wich is larger?

# %% [markdown] answer="larger" points=4
# The first, as the unit is below one.

# %% [markdown]
# That is al.
"""
ANSWERS = {"scale": "return unit * x", "twice_scaled": "return scale(scale(x))"}
TOTALS = {"ann": 9, "bob": 3}


@pytest.fixture(scope="module")
def graded(tmp_path_factory, warm):
    """ann is right, and marked 4 of 4. bob's first function is wrong, and his text is blank."""
    course = tmp_path_factory.mktemp("edited") / "course"
    write(course, {".mlgrader/seed": "a seed for the tests alone"})
    write(course / "assignments/hw", {"checks.py": CHECKS, "notebook.py": NOTEBOOK})
    views.behind_nbgrader(course)
    mlgrader(course, "build")
    release = nb.load(course / "release/hw/hw.ipynb")
    submit(course, "ann", nb.answered(release, **ANSWERS, larger="The first."))
    submit(course, "bob", nb.answered(release, **{**ANSWERS, "scale": "return x"}))
    mlgrader(course, "grade", "hw")
    mark_by_hand(course, "ann", "larger", 4)
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == TOTALS
    return course


@pytest.fixture
def course(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "course")


def rebuild(course, *edits, status=0):
    for old, new in edits:
        for file in (course / "assignments/hw").glob("*.py"):
            file.write_text(file.read_text().replace(old, new))
    return mlgrader(course, "build", status=status)


def test_prose_and_comments_change_no_score_and_unsettle_no_mark(course):
    rebuild(course, ("teh", "the"), ("Wich", "Which"), ("per cents", "percent"))
    rebuild(course, ("That is al.", "Nothing follows.\n\n# %% [markdown]\n# A new remark."))
    assert views.agreed(course) == TOTALS
    assert "graded 0 submissions" in mlgrader(course, "grade", "hw").out
    for text in (page(course, "ann"), (course / "autograded/ann/hw/hw.ipynb").read_text()):
        assert "Which is larger" in text and "Wich" not in text and "teh" not in text
    assert "Changed" not in mlgrader(course, "grade", "hw", "--force").out
    assert views.agreed(course) == TOTALS
    assert "Before grading" not in page(course, "ann") and "is al." not in page(course, "ann")
    assert "Total" in mlgrader(course, "score", "hw", "submitted/ann/hw", "--min-score", 5).out


def test_corrected_code_runs_in_place_of_the_old(course):
    rebuild(course, ("unit /= 100  # in per cents", "unit = unit * 0.01\nassert unit < 1"))
    assert views.in_csv(course) == {"ann": None, "bob": None}
    assert "Not final" in page(course, "ann")
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == TOTALS


def test_an_old_copy_of_a_locked_cell_is_known_even_with_no_edition_kept(course):
    rebuild(course, ("# in per cents", "# as a share"))
    shutil.rmtree(course / "editions")
    mlgrader(course, "grade", "hw", "--force")
    assert views.agreed(course) == TOTALS


@pytest.mark.parametrize("points", [1, 8])
def test_a_mark_out_of_other_points_must_be_given_again(course, points):
    rebuild(course, ("points=4", f"points={points}"))
    assert "1 answer to mark" in mlgrader(course, "grade", "hw").out
    assert views.agreed(course) == {"ann": None, "bob": 3}
    assert "4 for now" in page(course, "ann") and "to be marked again" in page(course, "ann")
    mark_by_hand(course, "ann", "larger", points)
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == {"ann": 5 + points, "bob": 3}


def test_a_mark_given_after_the_points_changed_stands(course):
    rebuild(course, ("points=4", "points=8"))
    mark_by_hand(course, "ann", "larger", 7)
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == {"ann": 12, "bob": 3}


def test_a_renamed_exercise_keeps_its_score_and_its_helpers(course):
    rebuild(course, ("scale(", "shrink("), ("(scale,", "(shrink,"))
    assert views.in_csv(course) == {"ann": None, "bob": None}
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == TOTALS
    assert "scale has been renamed" in page(course, "ann")


def test_a_rename_that_is_undone_loses_nothing(course):
    rebuild(course, ("twice_scaled", "quarter"))
    rebuild(course, ("quarter", "twice_scaled"))
    assert views.agreed(course) == TOTALS
    mlgrader(course, "grade", "hw", "--force")
    assert views.agreed(course) == TOTALS


def test_a_renamed_question_takes_its_answers_along(course):
    mark_by_hand(course, "ann", "larger", None)
    rebuild(course, ('answer="larger"', 'answer="compare"'))
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == {"ann": None, "bob": 3}
    assert (
        nb.find(nb.load(course / "autograded/ann/hw/hw.ipynb"), "compare")["source"] == "The first."
    )


def test_a_rename_that_would_lose_extra_credit_is_refused(course):
    mark_by_hand(course, "bob", "test_twice_scaled", None, extra=1)
    assert "extra credit" in rebuild(course, ("twice_scaled", "quarter"), status=1).err
    assert views.agreed(course) == {"ann": 9, "bob": 4}


@pytest.mark.parametrize("failing", [1, 3, 6, 8])
def test_a_build_that_is_cut_short_is_finished_by_the_next_command(course, monkeypatch, failing):
    move, calls = staging._move, []

    def until_full(source, target):
        calls.append(source)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(staging, "_move", until_full)
        assert "No space" in rebuild(course, ("points=2", "points=6"), status=1).err
    assert "has not finished" in mlgrader(course, "export", status=1).err
    assert "has changed since" not in mlgrader(course, "grade", "hw").out
    assert views.agreed(course) == {"ann": 13, "bob": 3}


def test_the_report_does_not_need_working_checks(course):
    edit(course / "assignments/hw/checks.py", "def scale(x):", "def scale(x)")
    assert "SyntaxError" in mlgrader(course, "report", "hw").err
    assert views.in_report(course) == TOTALS


def regenerate(course, change):
    cells = copy.deepcopy(HOMEWORK)
    change(cells)
    generate(course, "hw", {"hw.ipynb": nb.notebook(cells)})


def test_in_a_plain_course_old_copies_of_unlocked_cells_are_ours_too(plain, right):
    submit(plain, "ann", nb.answered(right, why="Because."))
    submit(plain, "bob", right)
    mlgrader(plain, "grade", "hw")
    mark_by_hand(plain, "ann", "why", 1)

    def correct(cells):
        cells[-2]["source"] = "Why is that so?"
        cells[1]["source"] += "\nPOWER = 2"
        cells[-3]["source"] += "\nassert POWER == 2"

    regenerate(plain, correct)
    assert "graded 2 submissions" in mlgrader(plain, "grade", "hw").out
    assert views.in_csv(plain) == {"ann": 6, "bob": 5}


def test_points_changed_by_stock_nbgrader_unsettle_a_mark(plain, right):
    submit(plain, "ann", nb.answered(right, why="Because."))
    mlgrader(plain, "grade", "hw")
    mark_by_hand(plain, "ann", "why", 1)
    regenerate(plain, lambda cells: cells[-1]["metadata"]["nbgrader"].update(points=5))
    mlgrader(plain, "grade", "hw")
    assert views.in_csv(plain) == {"ann": None}


def tag_to_skip(course):
    regenerate(course, lambda cells: cells[2]["metadata"].update(tags=["skip-execution"]))


@pytest.mark.parametrize(
    "change",
    [
        tag_to_skip,
        lambda course: edit(course / "source/hw/hw.ipynb", "return x**2", "return x**3"),
        lambda course: write(course, {"source/hw/data.csv": "1"}),
        lambda course: write(course.parent, {"shared/deep/data.csv": "2"}),
        lambda course: configure(course, "c.MLGrader.readable = []"),
        lambda course: configure(course, "c.Execute.timeout = 5"),
        lambda course: configure(course, "c.MLGrader.memory_mb = 512"),
        lambda course: configure(course, "c.MLGrader.timezone = 'America/Havana'"),
    ],
)
def test_whatever_affects_a_score_is_in_the_fingerprint(plain, right, change):
    write(plain.parent, {"shared/deep/data.csv": "1"})
    configure(plain, "c.MLGrader.readable = ['../shared']", "c.MLGrader.timezone = 'Asia/Shanghai'")
    submit(plain, "ann", right, **{"timestamp.txt": "2027-01-10 10:00:00 CST"})
    mlgrader(plain, "grade", "hw")
    (plain.parent / "shared/deep/data.csv").touch()
    assert views.in_csv(plain) == {"ann": 5}
    change(plain)
    assert views.in_csv(plain) == {"ann": None}
    assert "graded 1 submission" in mlgrader(plain, "grade", "hw").out


def test_an_edition_that_is_added_by_hand_leads_to_a_regrade(plain, right, blank):
    submit(plain, "ann", right)

    def correct(cells):
        cells[1]["source"] += "\nnp.POWER = 2"
        cells[-3]["source"] += "\nassert np.POWER == 2"

    regenerate(plain, correct)
    mlgrader(plain, "grade", "hw")
    assert views.in_csv(plain) == {"ann": 2}
    write(plain, {"editions/hw/first week/hw.ipynb": blank})
    mlgrader(plain, "grade", "hw")
    assert views.in_csv(plain) == {"ann": 5}


def test_with_no_release_a_later_note_in_the_source_is_not_shown(plain, right):
    submit(plain, "ann", right)
    mlgrader(plain, "grade", "hw")
    shutil.rmtree(plain / "release")
    write(plain, {"source/hw/hw.ipynb": nb.notebook([*HOMEWORK, nb.text("For markers only.")])})
    mlgrader(plain, "grade", "hw", "--force")
    assert views.in_csv(plain) == {"ann": 5} and "markers only" not in page(plain, "ann")


def test_a_question_that_was_never_released_is_nobodys_zero(plain, right):
    release = (plain / "release/hw/hw.ipynb").read_bytes()
    regenerate(plain, lambda cells: cells.append(nb.written("more", 1)))
    write(plain, {"release/hw/hw.ipynb": release})
    submit(plain, "ann", right)
    assert "has a cell more" in mlgrader(plain, "grade", "hw", status=1).err


def test_a_repository_in_the_release_outlasts_a_build_and_generate(course):
    write(course, {"release/hw/.git/HEAD": "ref: refs/heads/main"})
    rebuild(course, ("teh", "the"))
    views.press(course, "generate_assignment", "hw")
    assert (course / "release/hw/.git/HEAD").read_text() == "ref: refs/heads/main"


def test_reordering_the_handout_unsettles_no_mark(tmp_path):
    cells = [*HOMEWORK, nb.task("tidy", 2, "Be tidy.")]
    blank = plain_course(tmp_path, cells)
    submit(tmp_path, "ann", nb.answered(blank, **RIGHT))
    mlgrader(tmp_path, "grade", "hw")
    mark_by_hand(tmp_path, "ann", "tidy", 2)
    generate(
        tmp_path, "hw", {"hw.ipynb": nb.notebook(cells[:3] + cells[6:9] + cells[3:6] + cells[9:])}
    )
    assert "graded 1 submission" in mlgrader(tmp_path, "grade", "hw").out
    assert views.in_csv(tmp_path) == {"ann": 7}


def test_an_answer_keeps_the_given_names_that_it_was_written_with(course):
    rebuild(course, ("unit", "factor"))
    mlgrader(course, "grade", "hw")
    assert views.agreed(course) == TOTALS
