"""An instructor's modules may have the names of our packages, or of installed ones."""

import sys

import pytest

from autograder.course.build import verifying
from tests.support.courses import (
    PROGRAMS,
    configure,
    mlgrader,
    shell,
    submit,
    totals,
    write,
)

PLUGIN = """
from nbgrader.plugins import BasePlugin

class OnePoint(BasePlugin):
    def late_submission_penalty(self, student, score, seconds):
        import its_helper
        return its_helper.POINTS
"""


def test_a_course_builds_beside_modules_with_our_names(built):
    names = ("assignments", "autograder", "reference", "jupytext", "clarabel")
    write(built, {f"{name}.py": "OWNER = 'the course'" for name in names})
    configure(built, "import reference", "assert reference.OWNER == 'the course'")
    done = shell(built, PROGRAMS / "mlgrader", "build", "least_squares")
    assert "Built release/least_squares" in done.stdout


@pytest.mark.parametrize(
    "setting",
    [
        "import late; c.AssignLatePenalties.plugin_class = late.OnePoint",
        "c.AssignLatePenalties.plugin_class = 'late.OnePoint'",
        "c.AssignLatePenalties.plugin_class = 'reference.OnePoint'",
    ],
)
def test_a_plugin_is_found_in_the_course(plain, right, setting):
    write(plain, {"late.py": PLUGIN, "reference.py": PLUGIN, "its_helper.py": "POINTS = 1"})
    configure(plain, setting, "c.MLGrader.due = {'hw': '2027-02-01 12:00 UTC'}")
    submit(plain, "ann", right, **{"timestamp.txt": "2027-02-02 12:00 UTC"})
    shell(plain, PROGRAMS / "mlgrader", "grade", "hw")
    assert totals(plain) == {"ann": 4}


def with_helper(course, name, helper, function):
    """The model answer imports the helper as it runs, and the checks import our packages."""
    mlgrader(course, "new", name)
    folder = course / "assignments" / name
    notebook, checks = ((folder / f"{file}.py").read_text() for file in ("notebook", "checks"))
    notebook = notebook.replace("import numpy as np", f"import numpy as np\nimport {helper}")
    answer = f"from {helper} import {function}\n    return {function}(y - predictions)"
    files = {
        "notebook.py": notebook.replace("return np.abs(y - predictions)", answer),
        "checks.py": checks + "\nfrom reference import least_squares\n",
        f"{helper}.py": f"def {function}(x):\n    return abs(x)\n",
    }
    write(folder, files)


@pytest.mark.parametrize("helper", ["autograder", "reference", "helpers"])
def test_each_assignment_gets_its_own_helper(built, helper, monkeypatch):
    # This is about the proofs, which run in our own process.
    monkeypatch.setattr(verifying, "_grade_whole_notebooks", lambda *arguments: ())
    with_helper(built, "one", helper, "size")
    with_helper(built, "two", helper, "magnitude")
    mlgrader(built, "build", "one", "two")
    assert b"def size" in (built / f"release/one/{helper}.py").read_bytes()
    before = sys.modules.get(helper)
    assert mlgrader(built, "verify", "one", "two", "--mutants").out.count("  ok") == 2
    assert sys.modules.get(helper) is before
