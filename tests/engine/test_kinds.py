"""Variables, classes and modules, through the sandbox and in the students' kit."""

import json
import shutil
import sys
from dataclasses import replace

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.course.assignment.loading import load_assignment
from autograder.course.gradebook.database import open_gradebook
from autograder.course.layout import Course
from autograder.errors import Held
from autograder.reports.ci_files import gradescope_json
from autograder.reports.summary import summarise
from tests.support import notebooks as nb
from tests.support.courses import environment, mlgrader, shell, write
from tests.support.engine import feedback, grader_of, load, scores, shown, verdict

CHECKS = {
    "checks/__init__.py": 'PACKAGES = ["numpy"]',
    "checks/layers.py": '''
from autograder.authoring import Exercise
from nn import layers, net

double = Exercise(layers.double, points=1, module="nn.layers", seconds=0.5)
quadruple = Exercise(net.quadruple, points=1, module="nn.net", uses=[double])

@double.case
@quadruple.case
def three(rng):
    """Three numbers."""
    return rng.normal(size=3)
''',
    "checks/models.py": '''
from autograder.authoring import Exercise, Value
from .layers import double, three

class Mean:
    def fit(self, y):
        self.level_ = y.mean()
        return self
    def predict(self, n):
        return [self.level_] * n

def residuals(y):
    return y - y.mean()

def fitted_level(Model, y):
    return Model().fit(y).level_

def predicted(Model, y):
    return Model().fit(y).predict(2)

fit = Exercise(Mean, name="fit", points=1, drive=fitted_level)
predict = Exercise(Mean, name="predict", points=1, drive=predicted)
for each in (fit, predict, Exercise(residuals, points=1, uses=[fit, predict])):
    each.case(three)

sizes = Value("sizes", [31337, 5], points=1)
Value("picks", {"A", "C"}, points=1, choices="ABCD")
Value("total", 2 * 31342, points=1, uses=[sizes, double])

@sizes.mistake
def backwards():
    """The greater goes first."""
    return [5, 31337]
''',
}
LAYERS = "def double(x):\n    ### BEGIN SOLUTION\n    return x + x\n    ### END SOLUTION\n"
NET = (
    "from .layers import double as twice\n\ndef quadruple(x):\n"
    "    ### BEGIN SOLUTION\n    return twice(twice(x))\n    ### END SOLUTION\n"
)
MEAN = """class Mean:
    def fit(self, y):
        ### BEGIN SOLUTION
        self.level_ = sum(y) / len(y)
        return self
        ### END SOLUTION
    def predict(self, n):
        ### BEGIN SOLUTION
        return n * [self.level_]
        ### END SOLUTION"""
RESIDUALS = "import copy\nmodel = copy.deepcopy(Mean().fit(y))\nmodel.tag = 1\nreturn y - model.predict(3) + 0 * model.level_"
CELLS = [
    "# %%\nimport nn.layers, nn.net",
    f"# %%\n{MEAN}",
    "# %%\n" + nb.answer("residuals(y)", RESIDUALS)["source"],
    "# %%\n### BEGIN SOLUTION\nsizes = [31337, 5]\n### END SOLUTION",
    '# %%\n### BEGIN SOLUTION\npicks = ["A", "C"]\n### END SOLUTION',
    "# %%\n### BEGIN SOLUTION\ntotal = nn.layers.double(sum(sizes))\n### END SOLUTION",
    '# %% test="test_positive" points=1\nassert min(sizes) > 0\n'
    "### BEGIN HIDDEN TESTS\nassert len(sizes) != 3\n### END HIDDEN TESTS",
]
NAMES = [
    "fit",
    "predict",
    "residuals",
    "sizes",
    "picks",
    "total",
    "positive",
    "double",
    "quadruple",
]
FULL = dict.fromkeys(NAMES, 1)
MODULES = {"nn/layers.py": LAYERS, "nn/net.py": NET}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    files = {**CHECKS, **MODULES, "notebook.py": "\n\n".join(CELLS)}
    write(folder / "assignments/toy", files)
    write(folder, {".mlgrader/seed": "the seed of the toy course"})
    mlgrader(folder, "build")
    return folder


def notebook(course, after="", **sources):
    document = nb.load(course / "source/toy/toy.ipynb")
    for name, source in sources.items():
        nb.find(document, name)["source"] = source
    document["cells"].append({**nb.code(after), "id": "after"})
    return document


@pytest.fixture(scope="module")
def grade_with(course):
    with grader_of(replace(load(course, "toy"), cell_seconds=1)) as grade:

        def grade_with(after="", modules=MODULES, **sources):
            files = {name: text.encode() for name, text in modules.items()}
            return grade(notebook(course, after, **sources), files)

        grade_with.assignment = grade.assignment
        yield grade_with


def test_it_verifies_and_its_mutants_are_tried_in_classes_variables_and_modules(course):
    out = mlgrader(course, "verify", "--mutants").out
    survivors = {line.strip() for line in out.split("keep full marks")[1].split("\n")}
    assert survivors & {*NAMES} == {"residuals"}
    assert int(out.split(" mutants")[0].split()[-1]) > 15


def test_a_class_is_lent_so_that_its_mistake_is_charged_once(grade_with):
    result = grade_with(Mean=MEAN.replace("/ len(y)", ""))
    assert scores(result) == {**FULL, "fit": 0, "predict": 0}
    assert verdict(result, "residuals").excused == ("Mean",)


def test_a_lent_object_shows_nothing_private(grade_with):
    wrong = MEAN.replace("/ len(y)", "")
    for reach in ("__getattr__('__class__')", "__getattr__('__dict__')", "__setattr__('_x', 1)"):
        body = f"def residuals(y):\n    m = Mean().fit(y)\n    m.{reach}\n    return y - m.level_"
        assert scores(grade_with(Mean=wrong, residuals=body))["residuals"] == 0


def test_an_unwritten_method_is_named_and_costs_only_its_own_exercises(grade_with):
    result = grade_with(Mean=MEAN.replace("return n * [self.level_]", "raise NotImplementedError"))
    assert scores(result) == {**FULL, "predict": 0, "residuals": 0}
    assert verdict(result, "predict").public_report == "Mean.predict is not attempted yet."


def test_a_library_cannot_be_the_answer_behind_a_drive(grade_with):
    source = "from mpmath.ctx_mp import MPContext as Base\nclass Mean(Base): pass"
    assert "It calls mpmath" in verdict(grade_with(Mean=source), "fit").public_report


@pytest.mark.parametrize(
    ("changes", "lost"),
    [
        ({"after": "sizes.reverse()\npicks = 'B'"}, []),
        ({"after": "%reset -f"}, []),
        ({"picks": "picks = 'c, a'", "sizes": "import numpy\nsizes = numpy.array([31337.0, 5])"}, []),
        ({"picks": "raise NotImplementedError", "after": "picks = 'AC'"}, []),
        ({"picks": "picks = 'A'", "after": "picks = 'AC'"}, ["picks"]),
        ({"picks": "picks = 'ABCD'"}, ["picks"]),
        ({"picks": "picks = type('Same', (), {'__eq__': lambda *a: True})()"}, ["picks"]),
        ({"picks": "picks = iter(int, 1)"}, ["picks"]),
    ],
)  # fmt: skip
def test_a_variable_is_read_at_its_check_cell_or_else_at_the_end(grade_with, changes, lost):
    assert scores(grade_with(**changes)) == {**FULL, **dict.fromkeys(lost, 0)}


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ("picks = ...", "not attempted", "not attempted"),
        ("picks = 1 / 0", "crashed", "ZeroDivisionError"),
        ("picks = ['A'", "crashed", "SyntaxError"),
        ("picks = [*iter(lambda: sum(range(10**6)), 1)]", "crashed", "Over the limit of time"),
    ],
)
def test_a_variable_that_is_not_set_says_why(grade_with, source, status, words):
    judged = verdict(grade_with(picks=source), "picks")
    assert judged.status == status and words in judged.public_report


def test_a_variable_is_judged_again_with_the_right_earlier_ones_out_of_sight(grade_with):
    total = "total = 2 * sum(sizes)\nprint(sizes)"
    result = grade_with(sizes="sizes = [1, 2]", total=total)
    assert scores(result) == {**FULL, "sizes": 0}
    assert (verdict(result, "total").excused, shown(result)) == (("sizes",), "[1, 2]\n")
    assert scores(grade_with(sizes="sizes = [1, 2]", total="total = sum(sizes)"))["total"] == 0
    assert scores(grade_with(sizes="sizes = ...", total=total))["total"] == 0


def test_before_the_deadline_a_right_and_a_wrong_value_look_alike(grade_with, course):
    def visible(result):
        tests = json.loads(gradescope_json(result))["tests"]
        return [test for test in tests if test["visibility"] == "visible"]

    wrong = {"sizes": "sizes = [5, 31337]", "picks": "picks = 'B'"}
    result = grade_with(**wrong)
    assert visible(result) == visible(grade_with())
    assert "The greater goes first" in summarise(result)
    with open_gradebook(Course.open(course)) as book:
        practice = load_assignment(book, "toy", practice=True)
    released = b"".join(p.read_bytes() for p in (course / "release").rglob("*") if p.is_file())
    assert not [s for s in (b"31337", b"62684", b"greater goes") if s in released + practice.suite]
    with grader_of(practice) as grade:
        wrong["sizes"] = "sizes = [1, 2, 3]"
        assert scores(grade_with(**wrong))["positive"] == 0
        assert scores(grade(notebook(course, **wrong), practice.solved_files)) == FULL


@pytest.mark.parametrize("body", ["return x", "while True: pass"])
def test_a_helper_is_lent_wherever_it_was_imported_to(grade_with, body):
    result = grade_with(modules={**MODULES, "nn/layers.py": LAYERS.replace("return x + x", body)})
    assert scores(result) == {**FULL, "double": 0}


def test_a_module_that_does_not_compile_says_where(grade_with):
    result = grade_with(modules={**MODULES, "nn/net.py": NET.replace("(x))", "(x)")})
    assert scores(result) == {**FULL, "quadruple": 0}
    assert "nn/net.py, line 5" in verdict(result, "quadruple").public_report


@pytest.mark.parametrize("name", ["layers.py", "nn/Layers (1).py", "work/layers-2.py.txt"])
def test_a_module_is_found_under_the_name_that_an_upload_gave_it(grade_with, course, name):
    stub = (course / "release/toy/nn/layers.py").read_text()
    result = grade_with(modules={"nn/net.py": NET, "nn/layers.py": stub, name: LAYERS})
    assert (scores(result), result.notes[0]) == (FULL, f"{name} was graded as nn/layers.py")


def test_a_flattened_package_keeps_the_students_own_module_and_is_shown(grade_with):
    layers = "from .mine import TWO\ndef double(x): return TWO * x"
    result = grade_with(modules={"layers.py": layers, "net.py": NET, "mine.py": "TWO = 2"})
    assert scores(result) == FULL
    assert "mine" in feedback(grade_with.assignment, result).split("<code>nn/layers.py")[-1]


def test_a_missing_module_is_flagged_and_two_rivals_are_held(grade_with):
    result = grade_with(modules={"nn/layers.py": LAYERS})
    assert scores(result) == {**FULL, "quadruple": 0}
    assert "nn/net.py was not handed in" in result.flags[0]
    with pytest.raises(Held, match=r"either could be nn/net\.py"):
        grade_with(modules={"net.py": NET, "net (1).py": NET + "x = 1"})


@pytest.fixture
def desk(course, tmp_path):
    desk = shutil.copytree(course / "release/toy", tmp_path / "toy")
    write(desk, {"toy.ipynb": notebook(course, sizes="sizes = [0, 0]")})
    return desk


def test_pytest_at_home_tests_modules_forms_and_assert_cells(desk):
    write(desk, {"nn/layers.py": LAYERS})
    out = shell(desk, sys.executable, "-m", "pytest", "-q", check=False).stdout
    assert "2 failed, 7 passed" in out
    assert "quadruple is not attempted yet" in out and "assert min(sizes) > 0" in out
    assert "checked for their form only" in out


def test_a_check_cell_tests_the_module_as_it_is_saved_now(desk, monkeypatch):
    monkeypatch.setenv("PATH", environment()["PATH"])
    document = nbformat.read(desk / "toy.ipynb", 4)
    edit = f"open('nn/layers.py', 'w').write({LAYERS!r})\ncheck('double')"
    document.cells.append(nbformat.v4.new_code_cell(edit))
    client = NotebookClient(document, allow_errors=True, resources={"metadata": {"path": desk}})
    outputs = (output for cell in client.execute().cells for output in cell.outputs)
    said = "\n".join(output.get("text") or output.get("evalue", "") for output in outputs)
    assert said.index("double is not attempted") < said.index("double: 1 of 1 public tests passed")
    assert "predict: 1 of 1" in said and "sizes has the right form" in said
