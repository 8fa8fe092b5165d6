"""Each shipped assignment builds, verifies, and works in a student's hands."""

import doctest
import re
import shutil
import sys

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from autograder.authoring.model import run_source
from autograder.authoring.own_modules import OwnModules
from autograder.course.build import verifying
from autograder.course.build.scaffolding import SHIPPED
from autograder.course.layout import assignments_in
from autograder.engine.oracle import as_notebook
from autograder.reports.markup import markdown
from tests.support.courses import environment, mlgrader, shell

NAMES = sorted(assignments_in(SHIPPED))


@pytest.fixture(scope="module", params=NAMES)
def desk(request, built_template, tmp_path_factory):
    """A release with the model solutions filled in."""
    name = request.param
    course = shutil.copytree(built_template, tmp_path_factory.mktemp(name) / "course")
    mlgrader(course, "build", name)
    shutil.copy(course / "source" / name / f"{name}.ipynb", course / "release" / name)
    for module in modules_in(course / "release" / name):
        shutil.copy(SHIPPED / name / module.name, module)
    return course / "release" / name


def modules_in(desk):
    return [path for path in desk.glob("*.py") if (SHIPPED / desk.name / path.name).exists()]


def notebook_in(desk):
    return nbformat.read(desk / f"{desk.name}.ipynb", 4)


def test_it_verifies(desk, monkeypatch):
    # The exploration cells are slow, and a real kernel runs them below.
    monkeypatch.setattr(verifying, "_explored", lambda handout: as_notebook(handout.solution))
    assert "FAILS" not in mlgrader(desk.parents[1], "verify", desk.name).out


def test_it_passes_its_own_pytest(desk):
    assert " passed" in shell(desk, sys.executable, "-m", "pytest", "-q").stdout


def test_it_runs_in_a_real_kernel_and_draws(desk, monkeypatch):
    monkeypatch.setenv("PATH", environment()["PATH"])
    ran = NotebookClient(notebook_in(desk), resources={"metadata": {"path": desk}}).execute()
    outputs = [output for cell in ran.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []


def test_its_maths_is_typeset(desk):
    html = "".join(
        markdown(c.source, trusted=True)
        for c in notebook_in(desk).cells
        if c.cell_type == "markdown"
    )
    assert "<math" in html
    assert re.findall(r".{0,30}(?:\$|\\[a-z]{2}).{0,30}", html) == []


def test_its_docstring_examples_are_true(desk, monkeypatch):
    monkeypatch.chdir(desk)
    cells = [cell for cell in notebook_in(desk).cells if cell.cell_type == "code"]
    labels = [
        (cell.source, cell.metadata.nbgrader) for cell in cells if "nbgrader" in cell.metadata
    ]
    namespace = {"__name__": "__main__"}
    with OwnModules(desk).first():
        for source in (source for source, label in labels if not label.grade):
            run_source(source, "<cell>", namespace)
    answers = [source for source, label in labels if label.solution and not label.grade]
    answers += [module.read_text("utf-8") for module in modules_in(desk)]
    number = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*(?:e[+-]?\d+)?|inf)|True|False|None")
    for name in re.findall(r"^(?:def|class) (\w+)", "\n".join(answers), re.M):
        examples = doctest.DocTestParser().get_examples(namespace[name].__doc__)
        assert examples or name.startswith("plot_"), name
        for example in examples:
            if not example.want:
                exec(example.source, namespace)
                continue
            got, wanted = (
                number.findall(text)
                for text in (repr(eval(example.source, namespace)), example.want)
            )
            if got != wanted:
                got, wanted = (
                    np.array(
                        sorted(map(float, each)) if "{" in example.want else list(map(float, each))
                    )
                    for each in (got, wanted)
                )
                np.testing.assert_allclose(got, wanted, rtol=5e-3, atol=1e-9, err_msg=name)
